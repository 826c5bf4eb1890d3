//! Reads and checks the `#[sync(..)]` marks of a struct.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Fields, GenericArgument, Ident, LitInt, LitStr,
    Meta, PathArguments, Result, Type, Visibility,
};

pub struct ParsedStruct {
    pub ident: Ident,
    pub vis: Visibility,
    pub name: String,
    pub on_server: bool,
    pub entity_visible: Option<Expr>,
    /// In order of name.
    pub fields: Vec<ParsedField>,
}

#[derive(Clone)]
pub enum Counterpart {
    Type(Box<Type>),
    Name(LitStr),
}

pub struct ParsedField {
    pub ident: Ident,
    pub name: String,
    /// As declared.
    pub ty: Type,
    /// Without the `Option` of a client's lazy field.
    pub value: Type,
    /// The type of a list's items.
    pub item: Option<Type>,
    /// It is a client's lazy field.
    pub optional: bool,
    pub marks: FieldMarks,
}

#[derive(Default)]
pub struct FieldMarks {
    pub synced: bool,
    pub skip: bool,
    pub list: bool,
    pub lazy: bool,
    pub writable: bool,
    pub throttle: u64,
    pub counterpart: Option<Counterpart>,
    pub check: Option<Expr>,
    pub visible: Option<Expr>,
    pub send_first: Option<Expr>,
    pub receive_first: Option<Expr>,
}

/// Calls `read` with the name of each option, and says whether there was any `#[sync]`.
pub fn options(
    attrs: &[Attribute],
    mut read: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<bool> {
    let (mut marked, mut seen) = (false, Vec::new());
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("sync")) {
        marked = true;
        if !matches!(attr.meta, Meta::Path(_)) {
            attr.parse_nested_meta(|meta| {
                let name = meta.path.require_ident()?.to_string();
                if seen.contains(&name) {
                    return Err(meta.error(format!("`{name}` is given twice: keep one")));
                }
                read(&name, &meta)?;
                seen.push(name);
                Ok(())
            })?;
        }
    }
    Ok(marked)
}

impl Counterpart {
    fn parse(meta: &ParseNestedMeta<'_>) -> Result<Self> {
        let value = meta.value()?;
        match value.peek(LitStr) {
            true => value.parse().map(Self::Name),
            false => value.parse().map(Self::Type),
        }
    }
}

impl ParsedStruct {
    pub fn parse(input: DeriveInput) -> Result<Self> {
        let DeriveInput {
            attrs,
            vis,
            ident,
            generics,
            data,
        } = input;
        let (mut side, mut counterpart, mut name) = (None, None, ident.unraw().to_string());
        let mut entity_visible = None;
        options(&attrs, |option, meta| {
            match option {
                "server" | "client" if side.is_some() => {
                    return Err(meta.error("a struct lives on one side: write one for each"));
                }
                "server" | "client" => side = Some(option == "server"),
                "counterpart" => counterpart = Some(Counterpart::parse(meta)?),
                "name" => name = meta.value()?.parse::<LitStr>()?.value(),
                "entity_visible" => entity_visible = Some(meta.value()?.parse()?),
                _ => {
                    return Err(meta.error(
                        "expected `server`, `client`, `counterpart`, `name` or `entity_visible`",
                    ));
                }
            }
            Ok(())
        })?;
        let refuse = |message: &str| Err(Error::new(ident.span(), message));
        let Some(on_server) = side else {
            return refuse(
                "say where this struct lives: add `#[sync(server)]` or `#[sync(client)]`",
            );
        };
        if !on_server && entity_visible.is_some() {
            return refuse(
                "the server decides who sees an entity: move `entity_visible` to one of its structs",
            );
        }
        if !generics.params.is_empty() {
            return refuse("a synchronized struct cannot be generic: write one for each type");
        }
        let fields = match data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => data.fields,
            _ => {
                return refuse(
                    "`Synced` needs a struct with named fields: put this in a field of one",
                );
            }
        };
        let fields = fields
            .into_iter()
            .map(|field| ParsedField::parse(field, on_server, counterpart.as_ref()));
        let mut fields = fields.collect::<Result<Vec<_>>>()?;
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            ident,
            vis,
            name,
            on_server,
            entity_visible,
            fields,
        })
    }
}

impl ParsedField {
    fn parse(
        field: syn::Field,
        on_server: bool,
        counterpart: Option<&Counterpart>,
    ) -> Result<Self> {
        let (ident, ty) = (field.ident.expect("the fields are named"), field.ty);
        let name = ident.unraw().to_string();
        let mut marks = FieldMarks::parse(&field.attrs)?;
        let refuse = |problem: &str| Error::new(ident.span(), format!("`{name}` {problem}"));
        if let Some(problem) = marks.conflict(on_server) {
            return Err(refuse(problem));
        }
        if name == "attach" {
            return Err(refuse(
                "is the name of a generated function: rename the field",
            ));
        }
        if marks.synced {
            marks.counterpart = marks.counterpart.or(counterpart.cloned());
        }
        let optional = marks.lazy && !on_server;
        let value = match optional {
            true => inside(&ty, "Option").ok_or_else(|| {
                refuse("is lazy, so a client lacks it until it is fetched: make it an `Option<..>`")
            })?,
            false => ty.clone(),
        };
        let item = marks.list.then(|| {
            inside(&value, "Vec")
                .ok_or_else(|| refuse("is marked `list`: write its type as `Vec<..>`"))
        });
        Ok(Self {
            item: item.transpose()?,
            ident,
            name,
            ty,
            value,
            optional,
            marks,
        })
    }
}

impl FieldMarks {
    fn parse(attrs: &[Attribute]) -> Result<Self> {
        let (mut marks, mut others) = (Self::default(), false);
        let marked = options(attrs, |option, meta| {
            match option {
                "skip" => marks.skip = true,
                "list" => marks.list = true,
                "lazy" => marks.lazy = true,
                "writable" => marks.writable = true,
                "throttle" => marks.throttle = meta.value()?.parse::<LitInt>()?.base10_parse()?,
                "counterpart" => marks.counterpart = Some(Counterpart::parse(meta)?),
                "check" => marks.check = Some(meta.value()?.parse()?),
                "visible" => marks.visible = Some(meta.value()?.parse()?),
                "send_first" => marks.send_first = Some(meta.value()?.parse()?),
                "receive_first" => marks.receive_first = Some(meta.value()?.parse()?),
                _ => {
                    return Err(meta.error(
                        "expected `counterpart`, `throttle`, `list`, `lazy`, `writable`, `check`, \
                         `visible`, `send_first`, `receive_first` or `skip`",
                    ));
                }
            }
            others |= option != "skip";
            Ok(())
        })?;
        marks.synced = others || (marked && !marks.skip);
        Ok(marks)
    }

    fn conflict(&self, on_server: bool) -> Option<&'static str> {
        let (to_client, to_server) = match on_server {
            true => (&self.send_first, &self.receive_first),
            false => (&self.receive_first, &self.send_first),
        };
        Some(if self.skip && self.synced {
            "is skipped, so its other marks mean nothing: remove them or `skip`"
        } else if !on_server && (self.writable || self.check.is_some()) {
            "is on the client, and the server decides who writes: move `writable` and `check` to its counterpart"
        } else if !on_server && self.visible.is_some() {
            "is on the client, and the server decides who sees it: move `visible` to its counterpart"
        } else if on_server && !self.writable && (self.check.is_some() || to_server.is_some()) {
            "is never written by a client: mark it `writable`, or remove `check` and `receive_first`"
        } else if self.lazy && to_client.is_some() {
            "is lazy, so it is not in the server's first synchronization: remove `lazy` or its own half"
        } else if self.list && to_server.is_some() {
            "is a list, which a client sends item by item: remove its own half of the client's first synchronization"
        } else {
            return None;
        })
    }
}

/// The `T` of a type written as `wrapper<T>`.
fn inside(ty: &Type, wrapper: &str) -> Option<Type> {
    let last = match ty {
        Type::Group(group) => return inside(&group.elem, wrapper),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .filter(|last| last.ident == wrapper)?,
        _ => return None,
    };
    match &last.arguments {
        PathArguments::AngleBracketed(arguments) => match arguments.args.first()? {
            GenericArgument::Type(inner) => Some(inner.clone()),
            _ => None,
        },
        _ => None,
    }
}

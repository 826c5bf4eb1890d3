//! Reads the struct and its attributes, and refuses the mistakes that syntax alone shows.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Generics, Ident, LitStr, Path, Result, Type,
};

pub struct Struct {
    pub name: Ident,
    pub generics: Generics,
    /// What `crate = ..` says.
    pub root: Option<Path>,
    /// Those that are not skipped, in ascending order of id.
    pub fields: Vec<Field>,
    /// The local and skipped fields that serde, unlike this derive, would write.
    pub kept_back: Vec<Ident>,
}

pub struct Field {
    pub name: Ident,
    pub ty: Type,
    pub id: String,
    pub is_local: bool,
    pub kind: Option<LitStr>,
}

impl Struct {
    pub fn parse(input: DeriveInput) -> Result<Self> {
        let refuse = |what: &str, remedy: &str| {
            let message = format!("`Memory` cannot be derived for {what}; {remedy}");
            Err(Error::new(input.ident.span(), message))
        };
        let declared = match input.data {
            Data::Struct(data) => data.fields,
            Data::Enum(_) => {
                let remedy = "derive serde's traits, and make it a field or wrap it in `Value`";
                return refuse("an enum", remedy);
            }
            Data::Union(_) => return refuse("a union", "use a struct"),
        };
        if matches!(declared, Fields::Unnamed(_)) {
            return refuse("a tuple struct", "name its fields, since each is a row");
        }
        let root = root_of(&input.attrs)?;
        let (mut fields, mut errors) = (Vec::<Field>::new(), Vec::new());
        let mut kept_back = Vec::new();
        for field in declared {
            let name = field.ident.clone().filter(|_| !serde_skips(&field.attrs));
            let parsed = Field::parse(field);
            if matches!(parsed, Ok(None | Some(Field { is_local: true, .. }))) {
                kept_back.extend(name);
            }
            match parsed {
                Ok(Some(new)) => match fields.iter().find(|old| old.id == new.id) {
                    Some(Field { id, name, .. }) => {
                        let message = format!("the field `{name}` already has the id `{id}`");
                        errors.push(Error::new(new.name.span(), message));
                    }
                    None => fields.push(new),
                },
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
        }
        let mut errors = errors.into_iter();
        if let Some(mut all) = errors.next() {
            all.extend(errors);
            return Err(all);
        }
        fields.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self {
            name: input.ident,
            generics: input.generics,
            root,
            fields,
            kept_back,
        })
    }
}

impl Field {
    /// `None` for a field that is skipped.
    fn parse(field: syn::Field) -> Result<Option<Self>> {
        let name = field.ident.expect("tuple structs were refused");
        let (mut skip, mut local, mut kind, mut rename) = (None, None, None, None);
        each_option(&field.attrs, |option| {
            match &*word_of(&option) {
            "skip" => set(&mut skip, (), &option),
            "local" => set(&mut local, (), &option),
            "kind" => set(&mut kind, text_of(&option)?, &option),
            "rename" => set(&mut rename, text_of(&option)?, &option),
            _ => Err(option.error(
                "unknown option; a field takes `skip`, `local`, `rename = \"..\"` and `kind = \"..\"`",
            )),
        }
        })?;
        if skip.is_some() {
            if local.is_some() || kind.is_some() || rename.is_some() {
                let message = "a skipped field has no row, so `skip` takes no other option";
                return Err(Error::new(name.span(), message));
            }
            return Ok(None);
        }
        Ok(Some(Self {
            id: rename.map_or_else(|| name.unraw().to_string(), |id| id.value()),
            name,
            ty: field.ty,
            is_local: local.is_some(),
            kind,
        }))
    }
}

fn serde_skips(attributes: &[Attribute]) -> bool {
    let lists = attributes
        .iter()
        .filter_map(|one| one.meta.require_list().ok());
    let serdes = lists.filter(|list| list.path.is_ident("serde"));
    let mut words = serdes.flat_map(|list| list.tokens.clone());
    words.any(|word| matches!(&*word.to_string(), "skip" | "skip_serializing"))
}

fn root_of(attributes: &[Attribute]) -> Result<Option<Path>> {
    let mut root = None;
    each_option(attributes, |option| {
        if word_of(&option) != "crate" {
            return Err(option.error("unknown option; the struct takes only `crate = path`"));
        }
        let value = option.value()?;
        let path = match value.parse::<Option<LitStr>>()? {
            Some(quoted) => quoted.parse_with(Path::parse_mod_style)?,
            None => value.call(Path::parse_mod_style)?,
        };
        set(&mut root, path, &option)
    })?;
    Ok(root)
}

fn each_option(
    attributes: &[Attribute],
    mut read: impl FnMut(ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes
        .iter()
        .filter(|one| one.path().is_ident("memory"));
    ours.try_for_each(|one| one.parse_nested_meta(&mut read))
}

fn word_of(option: &ParseNestedMeta<'_>) -> String {
    let word = option.path.get_ident();
    word.map(Ident::to_string).unwrap_or_default()
}

fn text_of(option: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let text: LitStr = option.value()?.parse()?;
    if text.value().is_empty() {
        return Err(Error::new(text.span(), "the name is empty"));
    }
    Ok(text)
}

fn set<T>(slot: &mut Option<T>, value: T, option: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(option.error(format!("`{}` is given twice", word_of(option)))),
        None => Ok(()),
    }
}

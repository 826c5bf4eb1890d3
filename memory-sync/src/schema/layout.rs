//! One side's schema, sorted by name so that no id depends on an order of declaration.

use std::any::TypeId;

use serde::{Serialize, de::DeserializeOwned};

use super::access::{Object, SightRule};
use super::declared::Declared;
use super::field::Field;
use super::function::{Call, Function};
use super::handshake::SchemaDescription;
use crate::data::{Cell, Map, encode};
use crate::ids::FieldId;
use crate::wire::OVERHEAD;
use crate::{Error, SyncOptions};

const UNREADABLE: &str = "has a type that bincode's format cannot read back: \
    do without serde's `untagged`, `tag` and `flatten`, and without untyped values";

/// Which fields a rule reads cannot be told. One that read such a field would find its default
/// after a take or a load has brought the struct back, and show what was hidden.
const SKIPPED_BESIDE_A_RULE: &str = "is marked `skip`, so it does not roll back, but its struct \
    has a rule of visibility that could read it: remove `skip`, or move the field to another \
    struct on the same entity";

pub(crate) struct Layout {
    pub on_server: bool,
    pub options: SyncOptions,
    pub structs: Vec<StructLayout>,
    /// The synchronized ones first. On the server, their places are their ids on the wire.
    pub fields: Vec<Field>,
    pub functions: Vec<Function>,
    pub description: SchemaDescription,
    /// Whether anything can be hidden from a client.
    pub has_rules: bool,
    by_type: Map<TypeId, usize>,
}

pub(crate) struct StructLayout {
    pub name: &'static str,
    pub new: fn() -> Box<Object>,
    /// The id of the field in each slot.
    pub fields: Vec<FieldId>,
    /// The cells of a default value.
    pub defaults: Vec<Cell>,
    pub has_synced: bool,
    pub entity_visible: Option<SightRule>,
}

impl Layout {
    pub fn new(
        mut declared: Declared,
        on_server: bool,
        options: SyncOptions,
    ) -> Result<Self, Error> {
        options.validate()?;
        declared.structs.sort_by_key(|each| each.name);
        declared.functions.sort_by_key(|each| each.name);
        no_repeats(declared.structs.iter().map(|each| each.name))?;
        no_repeats(declared.functions.iter().map(|each| each.name))?;
        if let Some(function) = declared.functions.iter().find(|each| each.shape.is_none()) {
            return Err(Error::schema(function.name, UNREADABLE));
        }

        let (mut structs, mut fields, mut by_type) = (Vec::new(), Vec::new(), Map::default());
        let mut has_rules = false;
        for (owner, each) in declared.structs.into_iter().enumerate() {
            let has_rule = each.entity_visible.is_some()
                || each.fields.iter().any(|field| field.visible.is_some());
            if let Some(skipped) = each.skipped.first().filter(|_| has_rule) {
                let path = format!("{}.{skipped}", each.name);
                return Err(Error::schema(path, SKIPPED_BESIDE_A_RULE));
            }
            has_rules |= has_rule;
            let default = (each.new)();
            let mut defaults = Vec::new();
            let has_synced = each.fields.iter().any(|field| field.synced);
            for (slot, mut field) in each.fields.into_iter().enumerate() {
                field.path = format!("{}.{}", each.name, field.name);
                (field.owner, field.slot) = (owner, slot);
                let halves = field.send_first.iter().chain(&field.receive_first);
                if halves
                    .map(|half| half.shape)
                    .chain([field.shape])
                    .any(|shape| shape.is_none())
                {
                    return Err(Error::schema(field.path, UNREADABLE));
                }
                let cell = field.load(&*default)?;
                field.validate(&cell, 0, &options)?;
                defaults.push(cell);
                fields.push(field);
            }
            by_type.insert(each.type_id, owner);
            structs.push(StructLayout {
                name: each.name,
                new: each.new,
                fields: vec![0; defaults.len()],
                defaults,
                has_synced,
                entity_visible: each.entity_visible,
            });
        }
        fields.sort_by_key(|field| !field.synced);
        for (id, field) in fields.iter().enumerate() {
            structs[field.owner].fields[field.slot] = id;
        }
        throttle(&mut fields, on_server, &options)?;

        let names: Vec<_> = structs.iter().map(|each| each.name).collect();
        let description = SchemaDescription::of(&names, &fields, &declared.functions, &options);
        let len = description.encode().len();
        options.fit_value(len).map_err(|_| {
            let least = len + OVERHEAD;
            Error::Options(format!(
                "`max_packet_bytes` must be at least {least}, to carry the schema"
            ))
        })?;
        let functions = declared.functions;
        Ok(Self {
            on_server,
            options,
            structs,
            fields,
            functions,
            description,
            has_rules,
            by_type,
        })
    }

    /// The place of a struct among `structs`.
    #[inline]
    pub fn find(&self, type_id: TypeId) -> Option<usize> {
        self.by_type.get(&type_id).copied()
    }

    /// A call of the function `name`, which the game makes or requests.
    pub fn encode_call(
        &self,
        name: &str,
        arguments: &(impl Serialize + DeserializeOwned),
    ) -> Result<Call, Error> {
        let id = self.functions.binary_search_by_key(&name, |each| each.name);
        let id = id.map_err(|_| not_in_schema(name))?;
        let arguments = encode(arguments).map_err(|error| Error::wrong_type(name, error))?;
        self.options.fit_value(arguments.len())?;
        Ok((id, arguments[..].into()))
    }

    pub fn synced_field(&self, id: FieldId) -> Result<&Field, Error> {
        let field = self.fields.get(id).filter(|field| field.synced);
        field.ok_or(Error::UnknownField(id))
    }
}

pub(crate) fn not_in_schema(name: &str) -> Error {
    Error::schema(
        name,
        "is not in the schema: add it to the tuple in `Server<..>` or `Client<..>`",
    )
}

fn no_repeats(sorted: impl Iterator<Item = &'static str> + Clone) -> Result<(), Error> {
    let repeat = sorted.clone().zip(sorted.skip(1)).find(|(a, b)| a == b);
    repeat.map_or(Ok(()), |(name, _)| {
        Err(Error::schema(
            name,
            "is in the schema twice: list it once, or give one another name",
        ))
    })
}

fn throttle(fields: &mut [Field], on_server: bool, options: &SyncOptions) -> Result<(), Error> {
    let (option, throttles) = match on_server {
        true => ("throttles", &options.throttles),
        false => ("client_throttles", &options.client_throttles),
    };
    for (path, ticks) in throttles {
        match fields
            .iter_mut()
            .find(|field| field.synced && field.path == *path)
        {
            Some(field) => field.throttle = *ticks,
            None => {
                let known = fields.iter().filter(|field| field.synced);
                let known: Vec<_> = known.map(|field| &*field.path).collect();
                return Err(Error::Options(format!(
                    "`{option}` names `{path}`, which is not a synchronized field; there are: {}",
                    known.join(", ")
                )));
            }
        }
    }
    Ok(())
}

//! A hash of what a type looks like in bytes, so that two builds can compare their types.
//!
//! It runs the type's `Deserialize` on made-up input, once for each variant of each enum, and
//! notes what is asked for. Names of fields and variants count; names of types do not. A type that
//! rejects the made-up input is known only as far as it read.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet};

use serde::de::value::{Error as Stop, U32Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, Visitor};

type StaticName = &'static str;

/// Ends a run through an enum whose every variant holds the enum again.
const MAX_REPEATS: usize = 8;

/// `None` for a type that needs a self-describing format.
pub(crate) fn shape_of<T: DeserializeOwned>() -> Option<u64> {
    let mut tracer = Tracer::default();
    tracer.runs.push(BTreeMap::new());
    while let Some(choices) = tracer.runs.pop() {
        tracer.choices = choices;
        let _ = T::deserialize(&mut tracer);
    }
    let lines: Vec<_> = tracer.lines.into_iter().collect();
    (!tracer.unreadable).then(|| xxhash_rust::xxh3::xxh3_64(lines.join("\n").as_bytes()))
}

#[derive(Default)]
struct Tracer {
    lines: BTreeSet<String>,
    path: String,
    /// The lists, maps, options and enums around the present value. One that repeats is recursion.
    open: Vec<StaticName>,
    /// The variant to take at each path in this run, if not the first.
    choices: BTreeMap<String, usize>,
    runs: Vec<BTreeMap<String, usize>>,
    /// The path at which each enum's variants are explored.
    explored: BTreeMap<StaticName, String>,
    unreadable: bool,
}

impl Tracer {
    fn note(&mut self, what: &str) -> bool {
        self.lines.insert(format!("{}:{what}", self.path))
    }

    fn at<T>(&mut self, step: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let len = self.path.len();
        self.path.extend(["/", step]);
        let value = read(self);
        self.path.truncate(len);
        value
    }

    /// Enters a `T`, and tells `read` inside how many others it already is.
    fn enter<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&mut Self, usize) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let name = type_name::<T>();
        let repeats = self.open.iter().filter(|open| **open == name).count();
        self.note(what);
        self.open.push(name);
        let value = self.at(what, |this| read(this, repeats));
        self.open.pop();
        value
    }

    fn items(&mut self, len: usize, names: &'static [StaticName]) -> MadeUpItems<'_> {
        MadeUpItems {
            tracer: self,
            names,
            next: 0,
            len,
        }
    }
}

macro_rules! leaves {
    ($($method:ident $what:literal $visit:ident($($sample:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
            self.note($what);
            visitor.$visit($($sample)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Tracer {
    type Error = Stop;

    leaves! {
        deserialize_bool "bool" visit_bool(false); deserialize_char "char" visit_char('a');
        deserialize_i8 "i8" visit_i8(1); deserialize_u8 "u8" visit_u8(1);
        deserialize_i16 "i16" visit_i16(1); deserialize_u16 "u16" visit_u16(1);
        deserialize_i32 "i32" visit_i32(1); deserialize_u32 "u32" visit_u32(1);
        deserialize_i64 "i64" visit_i64(1); deserialize_u64 "u64" visit_u64(1);
        deserialize_i128 "i128" visit_i128(1); deserialize_u128 "u128" visit_u128(1);
        deserialize_f32 "f32" visit_f32(1.0); deserialize_f64 "f64" visit_f64(1.0);
        deserialize_str "text" visit_str("a"); deserialize_string "text" visit_str("a");
        deserialize_bytes "bytes" visit_bytes(&[1; 16]);
        deserialize_byte_buf "bytes" visit_bytes(&[1; 16]);
        deserialize_unit "unit" visit_unit();
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Stop> {
        self.unreadable = true;
        Err(Stop::custom("untyped"))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: StaticName,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: StaticName,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.enter("option", |this, repeats| match repeats {
            0 => visitor.visit_some(this),
            _ => visitor.visit_none(),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.enter("list", |this, repeats| {
            visitor.visit_seq(this.items(usize::from(repeats == 0), &[]))
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.enter("map", |this, repeats| {
            visitor.visit_map(this.items(usize::from(repeats == 0), &[]))
        })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_seq(self.items(len, &[]))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: StaticName,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: StaticName,
        fields: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_seq(self.items(fields.len(), fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: StaticName,
        variants: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.enter("enum", |this, repeats| {
            if variants.is_empty() || repeats > MAX_REPEATS {
                return Err(Stop::custom("endless"));
            }
            let is_new = this.note(&variants.join("|"));
            let home = this.explored.entry(type_name::<V::Value>());
            if *home.or_insert_with(|| this.path.clone()) == this.path && is_new {
                for variant in 1..variants.len() {
                    let mut choices = this.choices.clone();
                    choices.insert(this.path.clone(), variant);
                    this.runs.push(choices);
                }
            }
            // Inside itself, it tries one variant after another in search of one that ends.
            let chosen = this.choices.get(&this.path).copied();
            let variant = chosen.unwrap_or(repeats % variants.len());
            this.at(variants[variant], |this| {
                visitor.visit_enum(MadeUpVariant(this, variant))
            })
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct MadeUpItems<'a> {
    tracer: &'a mut Tracer,
    names: &'static [StaticName],
    next: usize,
    len: usize,
}

impl<'de> de::SeqAccess<'de> for MadeUpItems<'_> {
    type Error = Stop;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Stop> {
        if self.next == self.len {
            return Ok(None);
        }
        let step = format!("{}{}", self.next, self.names.get(self.next).unwrap_or(&""));
        self.next += 1;
        self.tracer
            .at(&step, |tracer| seed.deserialize(tracer))
            .map(Some)
    }
}

impl<'de> de::MapAccess<'de> for MadeUpItems<'_> {
    type Error = Stop;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Stop> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Stop> {
        self.tracer.at("value", |tracer| seed.deserialize(tracer))
    }
}

struct MadeUpVariant<'a>(&'a mut Tracer, usize);

impl<'de> de::EnumAccess<'de> for MadeUpVariant<'_> {
    type Error = Stop;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Stop> {
        Ok((seed.deserialize(U32Deserializer::new(self.1 as u32))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for MadeUpVariant<'_> {
    type Error = Stop;

    fn unit_variant(self) -> Result<(), Stop> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Stop> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_seq(self.0.items(len, &[]))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_seq(self.0.items(fields.len(), fields))
    }
}

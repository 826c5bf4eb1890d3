//! Finds each [`Entity`](crate::Entity) in a value, at any depth.

use std::any::type_name;

use serde::ser::{self, Serialize, Serializer};

use crate::Entity;
use crate::ids::{EntityKey, EntityNumber};

/// In ascending order, each once.
pub(super) fn entities_in(value: &impl Serialize) -> Result<Vec<EntityKey>, memory_core::Error> {
    let mut finder = Finder::default();
    let walked = value.serialize(&mut finder);
    walked.map_err(|error| memory_core::Error::Other(error.to_string()))?;
    finder.found.sort_unstable();
    finder.found.dedup();
    Ok(finder.found)
}

#[derive(Default)]
struct Finder {
    found: Vec<EntityKey>,
    is_in_entity: bool,
}

type Failure = serde::de::value::Error;
type Outcome<T = ()> = Result<T, Failure>;
type Name = &'static str;

/// Methods that look at none of their arguments.
macro_rules! ignore {
    ($output:ty, $value:expr; $($method:ident($($type:ty),*))*) => {$(
        fn $method(self, $(_: $type),*) -> Outcome<$output> {
            Ok($value(self))
        }
    )*};
}

impl Serializer for &mut Finder {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    ignore! { (), |_| ();
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_i128(i128) serialize_u8(u8) serialize_u16(u16) serialize_u64(u64)
        serialize_u128(u128) serialize_str(&str) serialize_bytes(&[u8]) serialize_none()
        serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }

    ignore! { Self, std::convert::identity;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(Name, usize) serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct(Name, usize) serialize_struct_variant(Name, u32, Name, usize)
    }

    fn serialize_u32(self, number: u32) -> Outcome {
        if std::mem::take(&mut self.is_in_entity) {
            self.found.push(EntityKey::of(Entity(number)));
        }
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Outcome {
        self.is_in_entity = type_name::<T>() == type_name::<EntityNumber>();
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Outcome {
        value.serialize(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! visit_parts {
    ($($compound:ident: $($method:ident($($name:ty)?))*;)*) => {$(
        impl ser::$compound for &mut Finder {
            type Ok = ();
            type Error = Failure;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Outcome {
                part.serialize(&mut **self)
            })*

            fn end(self) -> Outcome {
                Ok(())
            }
        }
    )*};
}
visit_parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}

//! The JSON text of a note.
//!
//! The text counts in the digest, so it must not depend on serde_json's features, which any crate
//! in a build can turn on. `preserve_order` leaves keys unsorted. `arbitrary_precision` writes an
//! `f32` with fewer digits, and keeps a parsed number as it was spelled.

use std::any::type_name;
use std::mem;

use serde::de::DeserializeOwned;
use serde::ser::{self, Serialize, SerializeSeq, Serializer};
use serde_json::{Number, Value};

use crate::codec::is_hashed;

pub(crate) fn text_of<T: Serialize + DeserializeOwned>(note: &T) -> serde_json::Result<String> {
    // JSON writes NaN as null without complaint, which only reading it back reveals.
    let readable = |text: String| serde_json::from_str::<T>(&text).map(|_| text);
    let json = serde_json::to_value(Steady(note))?;
    // Only `arbitrary_precision` carries an integer past 64 bits, and only if it is not rounded.
    readable(text(json.clone(), rounded)).or_else(|_| readable(text(json, Number::clone)))
}

/// `json` with its keys sorted, and each number put through `respell`.
fn text(mut json: Value, respell: fn(&Number) -> Number) -> String {
    let mut pending = vec![&mut json];
    while let Some(value) = pending.pop() {
        match value {
            Value::Number(number) => *number = respell(number),
            Value::Array(items) => pending.extend(items),
            Value::Object(map) => {
                let mut entries: Vec<_> = mem::take(map).into_iter().collect();
                entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                map.extend(entries);
                pending.extend(map.values_mut());
            }
            _ => {}
        }
    }
    json.to_string()
}

/// The `u64`, `i64` or `f64` that serde_json keeps by default, for which `-0` is a float.
fn rounded(number: &Number) -> Number {
    let negative = || number.as_i64().filter(|integer| *integer < 0);
    (number.as_u64().map(Number::from))
        .or_else(|| negative().map(Number::from))
        .or_else(|| Number::from_f64(number.as_f64()?))
        .unwrap_or_else(|| number.clone())
}

/// Wraps a value or a serializer, to fix what a JSON value has already forgotten: an `f32` is
/// written as an `f64`, and a `HashSet` is sorted.
struct Steady<T>(T);

impl<T: Serialize + ?Sized> Serialize for Steady<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Steady(serializer))
    }
}

type Name = &'static str;

macro_rules! forward {
    (plain $($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
    (with a value $($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<T>(self, $($name: $type,)* value: &T) -> Result<S::Ok, S::Error>
        where
            T: Serialize + ?Sized,
        {
            self.0.$method($($name,)* &Steady(value))
        }
    )*};
    (with parts $($method:ident($($name:ident: $type:ty),*) -> $compound:ident)*) => {$(
        type $compound = Steady<S::$compound>;

        fn $method(self, $($name: $type),*) -> Result<Self::$compound, S::Error> {
            self.0.$method($($name),*).map(Steady)
        }
    )*};
}

impl<S: Serializer> Serializer for Steady<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        self.0.serialize_f64(value.into())
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        if !is_hashed(type_name::<I>()) {
            let mut list = self.serialize_seq(None)?;
            (items.into_iter()).try_for_each(|item| list.serialize_element(&item))?;
            return list.end();
        }
        let items = (items.into_iter()).map(|item| serde_json::to_value(Steady(&item)));
        let mut items = (items.collect::<Result<Vec<_>, _>>()).map_err(ser::Error::custom)?;
        items.sort_by_cached_key(|item| text(item.clone(), Number::clone));
        self.0.collect_seq(items)
    }

    forward! { plain
        serialize_i8(v: i8) serialize_i16(v: i16) serialize_i32(v: i32) serialize_i64(v: i64)
        serialize_u8(v: u8) serialize_u16(v: u16) serialize_u32(v: u32) serialize_u64(v: u64)
        serialize_i128(v: i128) serialize_u128(v: u128) serialize_f64(v: f64)
        serialize_bool(v: bool) serialize_char(v: char) serialize_str(v: &str)
        serialize_bytes(v: &[u8]) serialize_none() serialize_unit()
        serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }
    forward! { with a value
        serialize_some()
        serialize_newtype_struct(name: Name)
        serialize_newtype_variant(name: Name, index: u32, variant: Name)
    }
    forward! { with parts
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_map(len: Option<usize>) -> SerializeMap
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct
        serialize_struct(name: Name, len: usize) -> SerializeStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant
    }
}

macro_rules! forward_parts {
    ($($compound:ident $method:ident($($field:ident)?) { $($more:tt)* })*) => {$(
        impl<S: ser::$compound> ser::$compound for Steady<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            fn $method<T>(&mut self, $($field: Name,)? part: &T) -> Result<(), S::Error>
            where
                T: Serialize + ?Sized,
            {
                self.0.$method($($field,)? &Steady(part))
            }

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }

            $($more)*
        }
    )*};
}
forward_parts! {
    SerializeStruct serialize_field(name) {}
    SerializeStructVariant serialize_field(name) {}
    SerializeTupleStruct serialize_field() {}
    SerializeTupleVariant serialize_field() {}
    SerializeTuple serialize_element() {}
    SerializeSeq serialize_element() {}
    SerializeMap serialize_value() {
        // A key becomes the same string in every build, and an `f32` keeps its short form.
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
            self.0.serialize_key(key)
        }
    }
}

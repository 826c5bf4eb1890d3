//! Finds each number and each item of a list in the bytes of a world, by the names of its fields.

use std::fmt::Error;
use std::ops::Range;

use serde::ser::{self, Serialize, Serializer};

/// What some bytes stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer, a `bool`, or the tag of an option or a variant.
    Integer,
    /// An `f32`.
    Float,
    /// An item of a list, whose length is that many bytes before it.
    Item(usize),
}

/// Some bytes of a world.
#[derive(Clone, Debug)]
pub struct Field {
    /// The fields that lead there, joined by dots. A place in a tuple counts as a field, and all
    /// from 3 on as one. A tag ends with `tag`, and an item of a list with `item`.
    pub path: String,
    /// What the bytes stand for.
    pub kind: Kind,
    /// 0 for the image without its shapes, and from 1 on the shape of each collider.
    pub run: usize,
    /// Where the bytes are in that.
    pub bytes: Range<usize>,
}

/// The fields of `world`, which is taken to be in bincode's format.
pub fn survey(world: &impl Serialize) -> Vec<Field> {
    let mut survey = Survey::default();
    world.serialize(&mut survey).expect("a world has bytes");
    survey.fields
}

#[derive(Default)]
struct Survey {
    fields: Vec<Field>,
    path: Vec<String>,
    run: usize,
    at: usize,
    shapes: usize,
}

impl Survey {
    fn note(&mut self, last: Option<&str>, kind: Kind, bytes: Range<usize>) {
        let path: Vec<_> = self.path.iter().map(String::as_str).chain(last).collect();
        let (path, run) = (path.join("."), self.run);
        self.fields.push(Field {
            path,
            kind,
            run,
            bytes,
        });
    }

    fn number(&mut self, last: Option<&str>, kind: Kind, len: usize) -> Result<(), Error> {
        self.at += len;
        self.note(last, kind, self.at - len..self.at);
        Ok(())
    }

    fn tag(&mut self, len: usize) -> Result<(), Error> {
        self.number(Some("tag"), Kind::Integer, len)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: String, value: &T) -> Result<(), Error> {
        let is_shape = self.run == 0 && name == "shape";
        let at = self.at;
        if is_shape {
            self.shapes += 1;
            (self.run, self.at) = (self.shapes, 0);
        }
        self.path.push(name);
        value.serialize(&mut *self)?;
        self.path.pop();
        if is_shape {
            (self.run, self.at) = (0, at);
        }
        Ok(())
    }

    fn parts(&mut self, tag: usize) -> Result<Parts<'_>, Error> {
        if tag > 0 {
            self.tag(tag)?;
        }
        Ok(Parts {
            start: self.at,
            count: 0,
            survey: self,
        })
    }
}

/// The parts of a list, a tuple or a struct.
struct Parts<'a> {
    survey: &'a mut Survey,
    start: usize,
    count: usize,
}

macro_rules! numbers {
    ($($method:ident($type:ty) $kind:ident)*) => {$(
        fn $method(self, _: $type) -> Result<(), Error> {
            self.number(None, Kind::$kind, size_of::<$type>())
        }
    )*};
}

macro_rules! methods {
    ($($method:ident($($argument:ty),*) -> $output:ty = |$own:pat_param| $body:expr;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            let $own = self;
            $body
        }
    )*};
}

type Name = &'static str;

impl<'a> Serializer for &'a mut Survey {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    numbers! {
        serialize_bool(bool) Integer serialize_f32(f32) Float serialize_f64(f64) Integer
        serialize_i8(i8) Integer serialize_i16(i16) Integer serialize_i32(i32) Integer
        serialize_i64(i64) Integer serialize_u8(u8) Integer serialize_u16(u16) Integer
        serialize_u32(u32) Integer serialize_u64(u64) Integer serialize_u128(u128) Integer
    }

    methods! {
        serialize_char(char) -> () = |_| Err(Error);
        serialize_str(&str) -> () = |_| Err(Error);
        serialize_bytes(&[u8]) -> () = |_| Err(Error);
        serialize_unit() -> () = |_| Ok(());
        serialize_unit_struct(Name) -> () = |_| Ok(());
        serialize_none() -> () = |own| own.tag(1);
        serialize_unit_variant(Name, u32, Name) -> () = |own| own.tag(4);
        serialize_tuple(usize) -> Parts<'a> = |own| own.parts(0);
        serialize_tuple_struct(Name, usize) -> Parts<'a> = |own| own.parts(0);
        serialize_struct(Name, usize) -> Parts<'a> = |own| own.parts(0);
        serialize_tuple_variant(Name, u32, Name, usize) -> Parts<'a> = |own| own.parts(4);
        serialize_struct_variant(Name, u32, Name, usize) -> Parts<'a> = |own| own.parts(4);
        serialize_map(Option<usize>) -> Parts<'a> = |own| own.serialize_seq(None);
        serialize_seq(Option<usize>) -> Parts<'a> = |own| {
            let parts = own.parts(0)?;
            parts.survey.at += 8;
            Ok(parts)
        };
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.tag(1)?;
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        self.tag(4)?;
        value.serialize(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! parts {
    ($($trait:ident { $($method:ident($($key:ident)?) |$own:ident, $value:ident| $body:expr;)+ })*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($key: Name,)?
                $value: &T,
            ) -> Result<(), Error> {
                let $own = self;
                $body
            })+

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() |own, value| own.item(value); }
    SerializeTuple { serialize_element() |own, value| own.place(value); }
    SerializeTupleStruct { serialize_field() |own, value| own.place(value); }
    SerializeTupleVariant { serialize_field() |own, value| own.place(value); }
    SerializeStruct { serialize_field(key) |own, value| own.survey.field(key.into(), value); }
    SerializeStructVariant { serialize_field(key) |own, value| own.survey.field(key.into(), value); }
    SerializeMap {
        serialize_key() |own, value| own.survey.field("key".into(), value);
        serialize_value() |own, value| own.survey.field("value".into(), value);
    }
}

impl Parts<'_> {
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let from = self.survey.at;
        value.serialize(&mut *self.survey)?;
        let (kind, bytes) = (Kind::Item(from - self.start), from..self.survey.at);
        self.survey.note(Some("item"), kind, bytes);
        Ok(())
    }

    fn place<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.count += 1;
        // Or an array of voxels would have more paths than all the rest.
        let place = (self.count - 1).min(3);
        self.survey.field(place.to_string(), value)
    }
}

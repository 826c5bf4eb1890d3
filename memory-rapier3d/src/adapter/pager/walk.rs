//! Walks the outer structs of a value, to find its lists.

use std::fmt;

use serde::ser::{self, Impossible, Serialize};

use memory_core::Error;

/// Hears of what a [`walk`] meets.
pub trait Visit: Sized {
    /// A field of a struct. [`walk`] it to hear of what is inside.
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error>;

    /// A list, whose items are not walked.
    fn list<I: Iterator<Item: Serialize>>(&mut self, items: I, len: usize) -> Result<(), Error>;

    /// A value that is neither a struct nor a list.
    fn scalar<T: Serialize + ?Sized>(&mut self, _value: &T) -> Result<(), Error> {
        Ok(())
    }

    /// Any value, before it is known what it is.
    fn meets<T: ?Sized>(&mut self, _value: &T) {}
}

/// Tells `visitor` what `value` is made of.
#[inline(always)]
pub fn walk<T: Serialize + ?Sized>(visitor: &mut impl Visit, value: &T) -> Result<(), Error> {
    visitor.meets(value);
    match value.serialize(Walker(visitor)) {
        Ok(()) => Ok(()),
        Err(Halt::Leaf) => visitor.scalar(value),
        Err(Halt::Failed(error)) => Err(*error),
    }
}

#[derive(Debug)]
enum Halt {
    /// The value is neither a struct nor a list, and nothing of it has been written.
    Leaf,
    Failed(Box<Error>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Halt {}

impl ser::Error for Halt {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::Encode(message.to_string()).into()
    }
}

struct Walker<'a, V>(&'a mut V);

type Never = Impossible<(), Halt>;
type Name = &'static str;

macro_rules! leaves {
    ($($method:ident $(<$t:ident>)? ($($argument:ty),*) -> $ok:ty;)*) => {$(
        fn $method $(<$t: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<$ok, Halt> {
            Err(Halt::Leaf)
        }
    )*};
}

impl<V: Visit> ser::Serializer for Walker<'_, V> {
    type Ok = ();
    type Error = Halt;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Self;
    type SerializeStructVariant = Never;

    leaves! {
        serialize_bool(bool) -> (); serialize_char(char) -> ();
        serialize_i8(i8) -> (); serialize_u8(u8) -> ();
        serialize_i16(i16) -> (); serialize_u16(u16) -> ();
        serialize_i32(i32) -> (); serialize_u32(u32) -> ();
        serialize_i64(i64) -> (); serialize_u64(u64) -> ();
        serialize_i128(i128) -> (); serialize_u128(u128) -> ();
        serialize_f32(f32) -> (); serialize_f64(f64) -> ();
        serialize_str(&str) -> (); serialize_bytes(&[u8]) -> ();
        serialize_none() -> (); serialize_some<T>(&T) -> ();
        serialize_unit() -> (); serialize_unit_struct(Name) -> ();
        serialize_unit_variant(Name, u32, Name) -> ();
        serialize_newtype_variant<T>(Name, u32, Name, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Halt> {
        Ok(walk(self.0, value)?)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Halt> {
        Ok(self)
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Halt> {
        Ok(self)
    }

    #[inline(always)]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Halt> {
        let items = items.into_iter();
        match items.size_hint() {
            (len, Some(most)) if len == most => Ok(self.0.list(items, len)?),
            _ => Err(Halt::Leaf),
        }
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<V: Visit> ser::SerializeTupleStruct for Walker<'_, V> {
    type Ok = ();
    type Error = Halt;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Halt> {
        Ok(walk(self.0, value)?)
    }

    fn end(self) -> Result<(), Halt> {
        Ok(())
    }
}

impl<V: Visit> ser::SerializeStruct for Walker<'_, V> {
    type Ok = ();
    type Error = Halt;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        field: Name,
        value: &T,
    ) -> Result<(), Halt> {
        Ok(self.0.field(field, value)?)
    }

    fn end(self) -> Result<(), Halt> {
        Ok(())
    }
}

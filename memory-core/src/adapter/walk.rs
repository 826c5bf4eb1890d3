//! Walks the outer structs of a value, to find the lists that a [`Draft`] cuts into pages.

use std::fmt;

use serde::ser::{self, Impossible, Serialize};

use super::{Draft, Plan};
use crate::Error;

pub(super) fn walk<T, P>(draft: &mut Draft<'_>, value: &T, plan: &P) -> Result<(), Error>
where
    T: Serialize + ?Sized,
    P: Plan,
{
    match value.serialize(Walker { draft, plan }) {
        Ok(()) => Ok(()),
        Err(Halt::Leaf) => draft.scalar(value),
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

struct Walker<'a, 'b, P> {
    draft: &'a mut Draft<'b>,
    plan: &'a P,
}

type Never = Impossible<(), Halt>;
type Name = &'static str;

macro_rules! leaves {
    ($($method:ident $(<$t:ident>)? ($($argument:ty),*) -> $ok:ty;)*) => {$(
        fn $method $(<$t: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<$ok, Halt> {
            Err(Halt::Leaf)
        }
    )*};
}

impl<P: Plan> ser::Serializer for Walker<'_, '_, P> {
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

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Halt> {
        value.serialize(self)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Halt> {
        Ok(self)
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Halt> {
        Ok(self)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Halt> {
        let items = items.into_iter();
        match items.size_hint() {
            (len, Some(most)) if len == most => Ok(self.draft.list(items, len, self.plan)?),
            _ => Err(Halt::Leaf),
        }
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<P: Plan> ser::SerializeTupleStruct for Walker<'_, '_, P> {
    type Ok = ();
    type Error = Halt;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Halt> {
        Ok(walk(self.draft, value, self.plan)?)
    }

    fn end(self) -> Result<(), Halt> {
        Ok(())
    }
}

impl<P: Plan> ser::SerializeStruct for Walker<'_, '_, P> {
    type Ok = ();
    type Error = Halt;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        field: Name,
        value: &T,
    ) -> Result<(), Halt> {
        self.draft.path.push(field);
        if self.plan.defers(&self.draft.path[1..]) {
            self.draft.defer();
        } else {
            walk(self.draft, value, self.plan)?;
        }
        self.draft.path.pop();
        Ok(())
    }

    fn end(self) -> Result<(), Halt> {
        Ok(())
    }
}

//! The deserializer. It reads a list of chunks without joining them.
//!
//! A chunk may end only before an item of a list, or after its last.

use std::cell::RefCell;
use std::fmt;

use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::cold::cold;
use crate::Error;

/// How many more list items than bytes one input may claim, in all of its lists together.
///
/// An item that takes any bytes has a first byte that is no other item's first, so only those that
/// take none, such as `()`, need this allowance. Without a bound, eight bytes could keep the
/// decoder counting for centuries; with one for each list, a list of lists takes quadratic time.
const MAX_EMPTY_ITEMS: usize = 1 << 20;

pub(super) const UNTYPED: &str =
    "bincode's format cannot read tagged, untagged, flattened or untyped values";

/// The fields of a struct, the variants of an enum, or one sort of number.
pub type Names = &'static [&'static str];

/// Hands the deserializer fields that are not in the bytes, or that it reads faster itself.
pub trait Supply {
    /// Whether every struct asks for exactly its own fields, as derived code does, and never
    /// reads until there are no more. Fields then need no counting.
    const EXACT_STRUCTS: bool = false;

    /// Whether to compile a quicker way for lists that are empty.
    #[doc(hidden)]
    const MANY_EMPTY_LISTS: bool = false;

    /// Whether the bytes are in one chunk, so that no list need look for the next.
    #[doc(hidden)]
    const ONE_CHUNK: bool = false;

    /// Whether it hears [`enters`](Self::enters) and [`leaves`](Self::leaves).
    #[doc(hidden)]
    const HEARS_TYPES: bool = false;

    /// The next field, if fields of type `T` are supplied and not decoded. It may be read off
    /// the front of `rest`, which must otherwise stay as it is.
    #[inline(always)]
    fn supply<T>(&mut self, _rest: &mut &[u8]) -> Option<T> {
        None
    }

    /// Hears that a field or an item begins, with `unread` bytes to go.
    #[inline(always)]
    fn begins_part(&mut self, _unread: usize) {}

    /// Hears that a struct with these `fields` begins, with `unread` bytes to go.
    #[inline(always)]
    fn begins_struct(&mut self, _unread: usize, _fields: &'static [&'static str]) {}

    /// Hears what the type asks for next.
    #[inline(always)]
    fn asks_for(&mut self, _names: Names) {}

    /// Hears that it asks for a variant.
    #[inline(always)]
    fn asks_for_one_of(&mut self, _variants: Names) {}

    /// Hears that a list of `T` has ended.
    #[inline(always)]
    fn ends_list<T>(&mut self) {}

    /// Hears that a field, an item or the content of a variant is read as a `T`.
    #[doc(hidden)]
    #[inline(always)]
    fn enters<T>(&mut self) {}

    /// Hears that it has been read, or has failed.
    #[doc(hidden)]
    #[inline(always)]
    fn leaves(&mut self) {}

    /// Hears that a struct or an enum is read by a `V`, and says whether that is known to be derived.
    #[doc(hidden)]
    #[inline(always)]
    fn visits<'de, V: Visitor<'de>>(&mut self) -> bool {
        false
    }

    /// Hears that the items of a list or map begin, with `unread` bytes to go.
    #[doc(hidden)]
    #[inline(always)]
    fn begins_list(&mut self, _unread: usize) {}
}

impl Supply for () {}

struct OneChunk;

impl Supply for OneChunk {
    const ONE_CHUNK: bool = true;
}

/// A failure, whose cause waits in [`CAUSE`].
///
/// It has no size, so a `Result` lays a value out as it is. With even one word beside it, three
/// floats are written one by one and read back as 4 and 8 bytes, which stalls the processor for
/// longer than the rest of the decoding takes.
#[derive(Debug)]
pub(crate) struct Fault(());

thread_local! {
    static CAUSE: RefCell<Error> = const { RefCell::new(Error::Decode(String::new())) };
}

impl Fault {
    #[cold]
    #[inline(never)]
    fn new(cause: Error) -> Self {
        CAUSE.set(cause);
        Self(())
    }
}

impl From<Fault> for Error {
    fn from(_: Fault) -> Self {
        CAUSE.with_borrow(Error::clone)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match CAUSE.with_borrow(Error::clone) {
            Error::Decode(message) => f.write_str(&message),
            other => other.fmt(f),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    #[cold]
    #[inline(never)]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Error::Decode(message.to_string()))
    }
}

#[cold]
#[inline(never)]
fn ends_early() -> Fault {
    fault("the bytes end early")
}

#[cold]
#[inline(never)]
fn fault(message: &'static str) -> Fault {
    de::Error::custom(message)
}

pub(crate) struct Decoder<'de, S> {
    /// The unread part of the present chunk.
    rest: &'de [u8],
    later: std::vec::IntoIter<&'de [u8]>,
    later_len: usize,
    depth_left: usize,
    max_nesting: usize,
    items_left: usize,
    supply: S,
}

impl<'de, S: Supply> Decoder<'de, S> {
    pub fn new(first: &'de [u8], later: Vec<&'de [u8]>, max_nesting: usize, supply: S) -> Self {
        let later_len: usize = later.iter().map(|chunk| chunk.len()).sum();
        Self {
            rest: first,
            later_len,
            later: later.into_iter(),
            depth_left: max_nesting,
            max_nesting,
            items_left: (first.len() + later_len).saturating_add(MAX_EMPTY_ITEMS),
            supply,
        }
    }

    pub fn finish(self) -> Result<(), Error> {
        match self.unread() {
            0 => Ok(()),
            left => Err(Error::Decode(format!("{left} bytes are left over"))),
        }
    }

    #[inline(always)]
    fn unread(&self) -> usize {
        self.rest.len() + self.later_len
    }

    #[inline(always)]
    fn get<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else {
            // Writing the cursor here too lets the compiler drop its writes between fields.
            self.rest = &[];
            return Err(ends_early());
        };
        self.rest = rest;
        Ok(*bytes)
    }

    /// Moves on to the next chunk if this one is read.
    #[inline(always)]
    pub fn turn(&mut self) {
        if self.rest.is_empty() {
            self.next_chunk();
        }
    }

    #[cold]
    #[inline(never)]
    fn next_chunk(&mut self) {
        self.rest = self
            .later
            .find(|chunk| !chunk.is_empty())
            .unwrap_or_default();
        self.later_len -= self.rest.len();
    }

    /// The length of a list or map.
    #[inline(always)]
    fn count(&mut self) -> Result<usize, Fault> {
        let count = u64::from_le_bytes(self.get()?);
        if count > self.items_left as u64 {
            return Err(fault("a length is greater than the bytes that follow it"));
        }
        self.items_left -= count as usize;
        self.supply.begins_list(self.unread());
        Ok(count as usize)
    }

    fn slice(&mut self, len: u64) -> Result<&'de [u8], Fault> {
        let slice = usize::try_from(len)
            .ok()
            .and_then(|len| self.rest.split_off(..len));
        slice.ok_or_else(|| fault("a length is greater than the bytes that follow it"))
    }

    fn blob(&mut self) -> Result<&'de [u8], Fault> {
        let len = u64::from_le_bytes(self.get()?);
        self.slice(len)
    }

    #[inline(always)]
    fn fields<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        if const { S::EXACT_STRUCTS } {
            visitor.visit_seq(FieldDecoder(self))
        } else {
            de::Deserializer::deserialize_tuple(self, len, visitor)
        }
    }

    #[inline(always)]
    fn element<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        self.supply.begins_part(self.unread());
        if let Some(value) = self.supply.supply(&mut self.rest) {
            return Ok(Some(value));
        }
        match self.part(seed) {
            Ok(value) => Ok(Some(value)),
            Err(fault) => {
                cold();
                Err(fault)
            }
        }
    }

    #[inline(always)]
    fn part<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Fault> {
        if const { !S::HEARS_TYPES } {
            return seed.deserialize(self);
        }
        self.supply.enters::<T::Value>();
        let value = seed.deserialize(&mut *self);
        self.supply.leaves();
        value
    }

    /// Every recursive type passes through a list, a map, an option or an enum, which call this.
    #[inline(always)]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth_left == 0 {
            return Err(self.too_deep());
        }
        self.depth_left -= 1;
        let _level = DepthGuard(self);
        read(_level.0)
    }

    #[cold]
    fn too_deep(&self) -> Fault {
        Fault::new(Error::Limit {
            name: "max_nesting",
            limit: self.max_nesting,
        })
    }
}

/// Leaves a level on drop, so that the value read inside it is built in place and not moved.
struct DepthGuard<'a, 'de, S>(&'a mut Decoder<'de, S>);

impl<S> Drop for DepthGuard<'_, '_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.depth_left += 1;
    }
}

macro_rules! numbers {
    ($($method:ident $visit:ident $number:ty;)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.supply.asks_for(&[stringify!($number)]);
            visitor.$visit(<$number>::from_le_bytes(self.get()?))
        }
    )*};
}

macro_rules! unsupported {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
            Err(fault(UNTYPED))
        }
    )*};
}

impl<'de, S: Supply> de::Deserializer<'de> for &mut Decoder<'de, S> {
    type Error = Fault;

    numbers! {
        deserialize_i8 visit_i8 i8; deserialize_u8 visit_u8 u8;
        deserialize_i16 visit_i16 i16; deserialize_u16 visit_u16 u16;
        deserialize_i32 visit_i32 i32; deserialize_u32 visit_u32 u32;
        deserialize_i64 visit_i64 i64; deserialize_u64 visit_u64 u64;
        deserialize_i128 visit_i128 i128; deserialize_u128 visit_u128 u128;
        deserialize_f32 visit_f32 f32; deserialize_f64 visit_f64 f64;
    }
    unsupported!(deserialize_any deserialize_identifier deserialize_ignored_any);

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.supply.asks_for(&["bool"]);
        match self.get()? {
            [byte @ (0 | 1)] => visitor.visit_bool(byte == 1),
            _ => Err(fault("a bool is neither 0 nor 1")),
        }
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.supply.asks_for(&["char"]);
        let len = self
            .rest
            .first()
            .map_or(1, |first| first.leading_ones().max(1));
        let bytes = self.slice(len.into())?;
        let char = str::from_utf8(bytes)
            .ok()
            .and_then(|text| text.chars().next());
        visitor.visit_char(char.ok_or_else(|| fault("a char is not UTF-8"))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.supply.asks_for(&["str"]);
        let text = str::from_utf8(self.blob()?);
        visitor.visit_borrowed_str(text.map_err(|_| fault("a string is not UTF-8"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.supply.asks_for(&["bytes"]);
        visitor.visit_borrowed_bytes(self.blob()?)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.supply.asks_for(&["Option"]);
        match self.get()? {
            [0] => visitor.visit_none(),
            [1] => self.nested(|this| visitor.visit_some(this)),
            _ => Err(fault("the tag of an option is neither 0 nor 1")),
        }
    }

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        // Derived code also reads its one field from a list, and only then names the field's type.
        if const { S::HEARS_TYPES } && self.supply.visits::<V>() {
            return self.fields(1, visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let left = self.count()?;
        if const { S::MANY_EMPTY_LISTS } && left == 0 {
            return self.nested(|decoder| visitor.visit_seq(NoItems(decoder)));
        }
        self.nested(|decoder| visitor.visit_seq(ItemDecoder::<S, true> { decoder, left }))
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        left: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_seq(ItemDecoder::<S, false> {
            decoder: self,
            left,
        })
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.supply.visits::<V>();
        self.fields(len, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let left = self.count()?;
        self.nested(|decoder| visitor.visit_map(ItemDecoder { decoder, left }))
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.supply.begins_struct(self.unread(), fields);
        self.supply.asks_for(fields);
        self.supply.visits::<V>();
        self.fields(fields.len(), visitor)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.supply.asks_for_one_of(variants);
        self.supply.visits::<V>();
        self.nested(|this| visitor.visit_enum(this))
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields of a struct, uncounted.
struct FieldDecoder<'a, 'de, S>(&'a mut Decoder<'de, S>);

impl<'de, S: Supply> de::SeqAccess<'de> for FieldDecoder<'_, 'de, S> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        self.0.element(seed)
    }

    #[inline(always)]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.0.element(std::marker::PhantomData)
    }
}

/// A list that is empty, for which a visitor's loop compiles to nothing.
struct NoItems<'a, 'de, S>(&'a mut Decoder<'de, S>);

impl<'de, S: Supply> de::SeqAccess<'de> for NoItems<'_, 'de, S> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        _: T,
    ) -> Result<Option<T::Value>, Fault> {
        self.0.turn();
        self.0.supply.ends_list::<T::Value>();
        Ok(None)
    }
}

/// The fields of a tuple, or with `LIST` the items of a list, between which a chunk may end.
struct ItemDecoder<'a, 'de, S, const LIST: bool> {
    decoder: &'a mut Decoder<'de, S>,
    left: usize,
}

impl<'de, S: Supply, const LIST: bool> de::SeqAccess<'de> for ItemDecoder<'_, 'de, S, LIST> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        if const { LIST && !S::ONE_CHUNK } {
            self.decoder.turn();
        }
        if self.left == 0 {
            match LIST {
                true => self.decoder.supply.ends_list::<T::Value>(),
                false => cold(),
            }
            return Ok(None);
        }
        self.left -= 1;
        self.decoder.element(seed)
    }

    #[inline(always)]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de, S: Supply> de::MapAccess<'de> for ItemDecoder<'_, 'de, S, true> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        self.decoder.supply.begins_part(self.decoder.unread());
        seed.deserialize(&mut *self.decoder)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de, S: Supply> de::EnumAccess<'de> for &mut Decoder<'de, S> {
    type Error = Fault;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Fault> {
        let index = u32::from_le_bytes(self.get()?);
        Ok((seed.deserialize(index.into_deserializer())?, self))
    }
}

impl<'de, S: Supply> de::VariantAccess<'de> for &mut Decoder<'de, S> {
    type Error = Fault;

    #[inline(always)]
    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    #[inline(always)]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Fault> {
        self.part(seed)
    }

    #[inline(always)]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.fields(len, visitor)
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.supply.begins_struct(self.unread(), fields);
        self.supply.asks_for(fields);
        self.fields(fields.len(), visitor)
    }
}

/// Decodes all of `bytes`, following at most `max_nesting` levels.
pub(crate) fn decode_within<'de, T: serde::Deserialize<'de>>(
    bytes: &'de [u8],
    max_nesting: usize,
) -> Result<T, Error> {
    decode_supplied(bytes, max_nesting, OneChunk)
}

/// The same, with a `supply` that listens.
pub(super) fn decode_supplied<'de, T: serde::Deserialize<'de>>(
    bytes: &'de [u8],
    max_nesting: usize,
    supply: impl Supply,
) -> Result<T, Error> {
    let mut decoder = Decoder::new(bytes, Vec::new(), max_nesting, supply);
    let value = T::deserialize(&mut decoder)?;
    decoder.finish()?;
    Ok(value)
}

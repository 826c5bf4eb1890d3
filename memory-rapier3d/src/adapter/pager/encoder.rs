//! The serializer for an engine's own types, which the pager fills its buffers with.
//!
//! Nearly all of bincode's time goes into a capacity check and a length update per float. Here
//! the cursor is the unwritten rest of a buffer, passed down by value and handed back as serde's
//! `Ok`, so it lives in two registers. Each struct checks once for [`ROOM`], from which the
//! compiler proves the checks of its fields away. When room runs out, the buffer grows and the
//! value starts over. That takes a `Serialize` that passes errors on as they are, so a user's
//! types go through the core's codec instead.

use std::{fmt, mem};

use serde::ser::{self, Serialize};

use memory_core::Error;

/// Spare bytes that a struct asks for before its first field.
pub const ROOM: usize = 512;

const NO_LENGTH: &str = "a list or map must know its length";

/// Marks a path as unlikely. Without it the compiler gives each `?` even odds, concludes that the
/// tenth field of a struct is hardly ever reached, and stops inlining there.
#[cold]
#[inline]
fn cold() {}

/// Changes what the serializer writes. All methods are resolved at compile time.
pub trait Filter: Copy {
    /// Whether to leave out the field `owner.field`, whose type is `T`. `room` is the number of
    /// unwritten bytes.
    #[inline(always)]
    fn omits<T: ?Sized>(self, _owner: &'static str, _field: &'static str, _room: usize) -> bool {
        false
    }

    /// Whether to fail at the unit variant `owner::variant`.
    #[inline(always)]
    fn refuses(self, _owner: &'static str, _variant: &'static str) -> bool {
        false
    }
}

impl Filter for () {}

/// One word, so that a result fits two registers. `None` means that the room ran out.
#[derive(Debug)]
#[allow(clippy::box_collection)]
pub struct Stop(Option<Box<String>>);

#[inline(always)]
fn full<T>() -> Result<T, Stop> {
    cold();
    Err(Stop(None))
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_deref().map_or("the buffer is full", |text| text))
    }
}

impl std::error::Error for Stop {}

impl ser::Error for Stop {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Some(Box::new(message.to_string())))
    }
}

/// Bytes written so far, followed by room that is already initialized.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// An empty buffer whose room is `bytes`.
    pub fn over(bytes: Vec<u8>) -> Self {
        Self { bytes, len: 0 }
    }

    /// The written bytes, and at most half as much of room.
    pub fn into_room(mut self) -> Vec<u8> {
        if self.bytes.capacity() > self.len + self.len / 2 + 4 * ROOM {
            self.bytes.truncate(self.len + self.len / 8 + ROOM);
            self.bytes.shrink_to_fit();
        }
        self.bytes
    }

    /// Moves written bytes down to `to`.
    #[inline]
    pub fn move_down(&mut self, from: std::ops::Range<usize>, to: usize) {
        self.bytes.copy_within(from, to);
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn push<T, F>(&mut self, value: &T, filter: F) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
        F: Filter,
    {
        loop {
            let room = &mut self.bytes[self.len..];
            match value
                .serialize(Encoder { room, filter })
                .map(|rest| rest.len())
            {
                Ok(rest) => {
                    self.len = self.bytes.len() - rest;
                    return Ok(());
                }
                Err(stop) => self.recover(stop)?,
            }
        }
    }

    /// Pushes every item, with the cursor kept in registers between them.
    #[inline]
    pub fn extend<I, F>(&mut self, items: I, filter: F) -> Result<(), Error>
    where
        I: Iterator<Item: Serialize>,
        F: Filter,
    {
        self.extend_noting(items, filter, |_| {})
    }

    /// The same, telling `note` where each item ends.
    #[inline]
    pub fn extend_noting<I, F>(
        &mut self,
        mut items: I,
        filter: F,
        mut note: impl FnMut(usize),
    ) -> Result<(), Error>
    where
        I: Iterator<Item: Serialize>,
        F: Filter,
    {
        loop {
            let total = self.bytes.len();
            let mut room = &mut self.bytes[self.len..];
            let (item, rest) = loop {
                let rest = room.len();
                let Some(item) = items.next() else {
                    self.len = total - rest;
                    return Ok(());
                };
                match item.serialize(Encoder { room, filter }) {
                    Ok(after) => room = after,
                    Err(_) => break (item, rest),
                }
                note(total - room.len());
            };
            self.len = total - rest;
            self.push_cold(&item, filter)?;
            note(self.len);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_cold(&mut self, value: &impl Serialize, filter: impl Filter) -> Result<(), Error> {
        self.push(value, filter)
    }

    #[cold]
    fn recover(&mut self, stop: Stop) -> Result<(), Error> {
        if let Some(message) = stop.0 {
            return Err(Error::Encode(*message));
        }
        // The room at least doubles, since the value starts over.
        self.grow(self.bytes.len() - self.len);
        Ok(())
    }

    #[cold]
    fn grow(&mut self, least: usize) {
        let more = least + self.bytes.len() / 8 + 2 * ROOM;
        self.bytes.reserve_exact(more);
        self.bytes.resize(self.bytes.len() + more, 0);
    }

    /// The offset at which a [`Filter`] saw `room`, during the last push.
    #[inline]
    pub fn offset_of(&self, room: usize) -> usize {
        self.bytes.len() - room
    }

    /// Appends bytes that are encoded already.
    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        if self.bytes.len() < end {
            self.grow(bytes.len());
        }
        self.bytes[self.len..end].copy_from_slice(bytes);
        self.len = end;
    }

    #[inline]
    pub fn written(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

struct Encoder<'a, F> {
    room: &'a mut [u8],
    filter: F,
}

type Rest<'a> = Result<&'a mut [u8], Stop>;

impl<'a, F: Filter> Encoder<'a, F> {
    #[inline(always)]
    fn put<const N: usize>(self, bytes: [u8; N]) -> Rest<'a> {
        let Some((slot, rest)) = self.room.split_first_chunk_mut() else {
            return full();
        };
        *slot = bytes;
        Ok(rest)
    }

    #[inline(always)]
    fn after<const N: usize>(self, bytes: [u8; N]) -> Result<Self, Stop> {
        let filter = self.filter;
        let room = self.put(bytes)?;
        Ok(Self { room, filter })
    }

    #[inline(always)]
    fn after_len(self, len: Option<usize>) -> Result<Self, Stop> {
        let len = len.ok_or_else(|| ser::Error::custom(NO_LENGTH))?;
        self.after((len as u64).to_le_bytes())
    }

    #[inline(always)]
    fn put_slice(self, bytes: &[u8]) -> Rest<'a> {
        let Some((slot, rest)) = self.room.split_at_mut_checked(bytes.len()) else {
            return full();
        };
        slot.copy_from_slice(bytes);
        Ok(rest)
    }

    #[inline(always)]
    fn with_room(self, room: usize) -> Result<Self, Stop> {
        if self.room.len() < room {
            return full();
        }
        Ok(self)
    }

    #[inline(always)]
    fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        let (room, filter) = (mem::take(&mut self.room), self.filter);
        match value.serialize(Self { room, filter }) {
            Ok(room) => self.room = room,
            Err(stop) => {
                cold();
                return Err(stop);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn collect<I: IntoIterator<Item: Serialize>>(self, items: I) -> Rest<'a> {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let mut this = self.after_len(most.filter(|most| *most == least))?;
        for item in items {
            this.write(&item)?;
        }
        Ok(this.room)
    }
}

macro_rules! numbers {
    ($($method:ident: $number:ty),*) => {$(
        #[inline(always)]
        fn $method(self, value: $number) -> Rest<'a> {
            self.put(value.to_le_bytes())
        }
    )*};
}

impl<'a, F: Filter> ser::Serializer for Encoder<'a, F> {
    type Ok = &'a mut [u8];
    type Error = Stop;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = FieldEncoder<'a, F>;
    type SerializeStructVariant = FieldEncoder<'a, F>;

    numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    numbers!(serialize_i128: i128, serialize_u128: u128, serialize_f32: f32, serialize_f64: f64);

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Rest<'a> {
        self.put([value.into()])
    }

    fn serialize_char(self, value: char) -> Rest<'a> {
        self.put_slice(value.encode_utf8(&mut [0; 4]).as_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Rest<'a> {
        self.serialize_bytes(value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Rest<'a> {
        self.after_len(Some(value.len()))?.put_slice(value)
    }

    #[inline(always)]
    fn serialize_none(self) -> Rest<'a> {
        self.put([0])
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Rest<'a> {
        value.serialize(self.after([1])?)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Rest<'a> {
        Ok(self.room)
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Rest<'a> {
        Ok(self.room)
    }

    #[inline(always)]
    fn serialize_unit_variant(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
    ) -> Rest<'a> {
        if self.filter.refuses(owner, name) {
            return Err(ser::Error::custom(format_args!(
                "{owner}::{name} is refused"
            )));
        }
        self.put(index.to_le_bytes())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Rest<'a> {
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        value: &T,
    ) -> Rest<'a> {
        value.serialize(self.after(index.to_le_bytes())?)
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Stop> {
        self.after_len(len)
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self, Stop> {
        self.with_room(ROOM / 8)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Stop> {
        self.with_room(ROOM / 16)
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Stop> {
        self.after(index.to_le_bytes())
    }

    #[inline(always)]
    fn serialize_map(self, len: Option<usize>) -> Result<Self, Stop> {
        self.after_len(len)
    }

    #[inline(always)]
    fn serialize_struct(
        self,
        owner: &'static str,
        len: usize,
    ) -> Result<FieldEncoder<'a, F>, Stop> {
        // Small structs ask for less, so that the check of the one around them covers them.
        let encoder = self.with_room((len * 32).min(ROOM))?;
        Ok(FieldEncoder { encoder, owner })
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        owner: &'static str,
        len: usize,
    ) -> Result<FieldEncoder<'a, F>, Stop> {
        self.after(index.to_le_bytes())?
            .serialize_struct(owner, len)
    }

    #[inline(always)]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Rest<'a> {
        self.collect(items)
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Rest<'a> {
        self.collect(entries)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident: $($method:ident)+;)*) => {$(
        impl<'a, F: Filter> ser::$compound for Encoder<'a, F> {
            type Ok = &'a mut [u8];
            type Error = Stop;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
                self.write(value)
            })+

            #[inline(always)]
            fn end(self) -> Rest<'a> {
                Ok(self.room)
            }
        }
    )*};
}
compounds! {
    SerializeSeq: serialize_element;
    SerializeTuple: serialize_element;
    SerializeTupleStruct: serialize_field;
    SerializeTupleVariant: serialize_field;
    SerializeMap: serialize_key serialize_value;
}

struct FieldEncoder<'a, F> {
    encoder: Encoder<'a, F>,
    owner: &'static str,
}

macro_rules! structs {
    ($($compound:ident),*) => {$(
        impl<'a, F: Filter> ser::$compound for FieldEncoder<'a, F> {
            type Ok = &'a mut [u8];
            type Error = Stop;

            #[inline(always)]
            fn serialize_field<T>(&mut self, field: &'static str, value: &T) -> Result<(), Stop>
            where
                T: Serialize + ?Sized,
            {
                let Encoder { room, filter } = &self.encoder;
                if filter.omits::<T>(self.owner, field, room.len()) {
                    return Ok(());
                }
                self.encoder.write(value)
            }

            #[inline(always)]
            fn end(self) -> Rest<'a> {
                Ok(self.encoder.room)
            }
        }
    )*};
}
structs!(SerializeStruct, SerializeStructVariant);

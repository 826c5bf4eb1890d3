//! The serializer for any type. It tells a [`Sink`] the bytes of a value, and what they stand for.
//!
//! Each part hands its [`Shape`] up as serde's `Ok`.
//!
//! It visits each part of a value once and raises no error that bincode would not, so a
//! `Serialize` may wrap, swallow or unwrap what it gets back.
//!
//! The Rapier adapter has a faster serializer for Rapier's own types (`pager/encoder.rs`). That one
//! may start a value over, which a hand-written `Serialize` might not bear.

use std::any::type_name;
use std::iter::Take;

use serde::ser::{self, Serialize};

use super::failure::Failure;
use super::hazard::{Hazard, MARK};
use super::shape::Shape;

pub(super) const NO_LENGTH: &str = "a list or map must know its length";

pub(super) type Name = &'static str;
type Written = Result<Shape, Failure>;
type Added = Result<(), Failure>;

/// The way from a value to one of its parts.
#[derive(Clone, Copy)]
pub(super) enum PathStep {
    Field(Name),
    /// A field of a tuple.
    Index(usize),
    /// An item of a list, or a key or value of a map.
    Item,
    Variant(Name),
}

/// How many items the first run of a list has, and each later one but the last. Neither is 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cut {
    pub first: usize,
    pub each: usize,
}

/// Receives a value. Only [`put`](Self::put) carries what is in bincode's format.
pub(super) trait Sink: Sized {
    /// What it remembers while a list or map is written.
    type List;

    fn put(&mut self, bytes: &[u8]);

    /// `is_hashed` says whether the order of the items is an accident of hashing.
    fn open_list(&mut self, is_hashed: bool) -> Self::List;

    /// Follows each item of a list, and each entry of a map.
    fn end_item(&mut self, _list: &mut Self::List, _item: Shape) {}

    /// Gives the shape of the items if it has put them in another order.
    fn close_list(&mut self, _list: Self::List) -> Option<Shape> {
        None
    }

    /// Lends `fill` what room it has for items of `list`, and gives the number of bytes that `fill`
    /// says it wrote. It hears nothing else of them.
    fn put_directly(
        &mut self,
        _list: &Self::List,
        _fill: impl FnOnce(&mut [u8]) -> usize,
    ) -> usize {
        0
    }

    /// `part` comes next.
    fn meets<T: ?Sized>(&mut self, _part: &T) {}

    /// A list has written its length. If it is to be cut, the shapes of its items go to
    /// [`end_run`](Self::end_run), and are no part of its own.
    fn cut(&mut self, _items: usize) -> Option<Cut> {
        None
    }

    fn end_run(&mut self, _items: Shape) {}

    /// Follows the last run of a list.
    fn end_runs(&mut self) {}

    /// A list fails, though a `Serialize` around it may go on.
    fn fails(&mut self) {}

    /// Gives the name of the type that comes next.
    fn name(&mut self, _name: Name) {}

    fn enter(&mut self, _step: PathStep) {}

    /// Undoes the last [`enter`](Self::enter). A part that fails is not left.
    fn leave(&mut self) {}

    fn open_struct(&mut self) {}

    /// A field is left out, as by `skip_serializing_if`.
    fn left_out(&mut self, _field: Name) {}

    /// The part that is being written is a hazard, unless a mark excuses it.
    fn hazard(&mut self, _hazard: Hazard) {}

    /// A `NeverIterated` begins or ends.
    fn cross_mark(&mut self, _is_entering: bool) {}

    #[inline(always)]
    fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.meets(value);
        value.serialize(Writer(self))
    }
}

#[inline(always)]
fn write_part<T: Serialize + ?Sized>(sink: &mut impl Sink, step: PathStep, value: &T) -> Written {
    sink.enter(step);
    let shape = sink.write(value)?;
    sink.leave();
    Ok(shape)
}

/// Whether this type is a reference to a collection whose order is an accident of hashing. Ordered
/// maps such as `IndexMap` must keep theirs, and only the name tells them apart.
#[inline(always)]
pub(crate) fn is_hashed(type_name: &str) -> bool {
    // The compiler works out this half, and so drops the sorting from any other list's loop.
    (type_name.starts_with("&std::") || type_name.starts_with("&hashbrown::"))
        && names_a_hash_map(type_name)
}

fn names_a_hash_map(type_name: &str) -> bool {
    let name = type_name.split('<').next().unwrap_or_default();
    name.ends_with("::HashMap") || name.ends_with("::HashSet")
}

struct Writer<'a, S>(&'a mut S);

impl<'a, S: Sink> Writer<'a, S> {
    #[inline(always)]
    fn leaf(self, name: Name, bytes: &[u8]) -> Written {
        self.0.name(name);
        self.0.put(bytes);
        Ok(Shape::named(name))
    }

    #[inline]
    fn blob(self, name: Name, bytes: &[u8]) -> Written {
        self.0.put(&(bytes.len() as u64).to_le_bytes());
        self.leaf(name, bytes)
    }

    /// `collection` is the name of the type that has the items, if that is known.
    #[inline(always)]
    fn list(self, len: Option<usize>, collection: &str) -> Result<ItemWriter<'a, S>, Failure> {
        let len = len.ok_or_else(|| ser::Error::custom(NO_LENGTH))?;
        self.0.put(&(len as u64).to_le_bytes());
        let is_hashed = is_hashed(collection);
        if is_hashed {
            self.0.hazard(Hazard::HashOrder);
        }
        let list = self.0.open_list(is_hashed && len > 1);
        Ok(ItemWriter {
            cut: self.0.cut(len),
            sink: self.0,
            list,
            count: 0,
            shape: Shape::default(),
            first: Shape::default(),
            key: Shape::default(),
        })
    }

    #[inline(always)]
    fn fields(self, name: Name) -> FieldWriter<'a, S> {
        self.0.name(name);
        FieldWriter {
            sink: self.0,
            owner: name,
            count: 0,
            shape: Shape::named(name),
            in_variant: false,
        }
    }

    #[inline(always)]
    fn variant(self, owner: Name, index: u32, variant: Name) -> FieldWriter<'a, S> {
        self.0.enter(PathStep::Variant(variant));
        self.0.put(&index.to_le_bytes());
        FieldWriter {
            shape: Shape::named(owner).called(variant),
            in_variant: true,
            ..self.fields(owner)
        }
    }
}

fn exact_len(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|most| *most == least)
}

macro_rules! numbers {
    ($($method:ident $number:ty),*) => {$(
        #[inline(always)]
        fn $method(self, value: $number) -> Written {
            self.leaf(stringify!($number), &value.to_le_bytes())
        }
    )*};
}

impl<'a, S: Sink> ser::Serializer for Writer<'a, S> {
    type Ok = Shape;
    type Error = Failure;
    type SerializeSeq = ItemWriter<'a, S>;
    type SerializeMap = ItemWriter<'a, S>;
    type SerializeTuple = FieldWriter<'a, S>;
    type SerializeTupleStruct = FieldWriter<'a, S>;
    type SerializeTupleVariant = FieldWriter<'a, S>;
    type SerializeStruct = FieldWriter<'a, S>;
    type SerializeStructVariant = FieldWriter<'a, S>;

    numbers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    numbers!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    numbers!(serialize_u128 u128, serialize_i128 i128, serialize_f32 f32, serialize_f64 f64);

    #[inline]
    fn serialize_bool(self, value: bool) -> Written {
        self.leaf("bool", &[value.into()])
    }

    fn serialize_char(self, value: char) -> Written {
        self.leaf("char", value.encode_utf8(&mut [0; 4]).as_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Written {
        self.blob("str", value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.blob("bytes", value)
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.leaf("None", &[0])
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.0.put(&[1]);
        Ok(self.0.write(value)?.called("Some"))
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.serialize_unit_struct("()")
    }

    #[inline(always)]
    fn serialize_unit_struct(self, name: Name) -> Written {
        self.fields(name).close()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, owner: Name, index: u32, variant: Name) -> Written {
        self.variant(owner, index, variant).close()
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Written {
        if name != MARK {
            return self.fields(name).only(value);
        }
        self.0.cross_mark(true);
        let written = self.0.write(value);
        self.0.cross_mark(false);
        written
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        owner: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Written {
        self.variant(owner, index, variant).only(value)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<ItemWriter<'a, S>, Failure> {
        self.list(len, "")
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<ItemWriter<'a, S>, Failure> {
        self.list(len, "")
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<FieldWriter<'a, S>, Failure> {
        Ok(self.fields("tuple"))
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<FieldWriter<'a, S>, Failure> {
        Ok(self.fields(name))
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        owner: Name,
        index: u32,
        variant: Name,
        _: usize,
    ) -> Result<FieldWriter<'a, S>, Failure> {
        Ok(self.variant(owner, index, variant))
    }

    #[inline(always)]
    fn serialize_struct(self, name: Name, _: usize) -> Result<FieldWriter<'a, S>, Failure> {
        self.0.open_struct();
        Ok(self.fields(name))
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        owner: Name,
        index: u32,
        variant: Name,
        _: usize,
    ) -> Result<FieldWriter<'a, S>, Failure> {
        let fields = self.variant(owner, index, variant);
        fields.sink.open_struct();
        Ok(fields)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let items = items.into_iter();
        let list = self.list(exact_len(&items), type_name::<I>())?;
        list.fill(
            items,
            #[inline(always)]
            |list, item, rest| {
                list.item(&item)?;
                if let Some(width) = width_of_number(type_name::<I::Item>()) {
                    list.more_numbers(width, rest);
                }
                Ok(())
            },
        )
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Written {
        let entries = entries.into_iter();
        let map = self.list(exact_len(&entries), type_name::<I>())?;
        map.fill(
            entries,
            #[inline(always)]
            |map, (key, value), _| ser::SerializeMap::serialize_entry(map, &key, &value),
        )
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// A list or a map, being written.
struct ItemWriter<'a, S: Sink> {
    sink: &'a mut S,
    list: S::List,
    cut: Option<Cut>,
    /// Of the items so far, or of those in this run.
    count: usize,
    shape: Shape,
    first: Shape,
    /// Of the entry that is being written.
    key: Shape,
}

impl<S: Sink> ItemWriter<'_, S> {
    #[inline(always)]
    fn add(&mut self, item: Shape) {
        self.sink.end_item(&mut self.list, item);
        // In most lists all items are alike, and then only the first one counts.
        if item != self.first {
            self.shape = self.shape.with(self.count, item);
            if self.count == 0 {
                self.first = item;
            }
        }
        self.count += 1;
    }

    #[inline(always)]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Added {
        let shape = write_part(self.sink, PathStep::Item, value)?;
        self.add(shape);
        Ok(())
    }

    /// Writes items like the last one, a number of `width` bytes, for which the sink has room.
    #[inline(always)]
    fn more_numbers(&mut self, width: usize, items: impl Iterator<Item: Serialize>) {
        let len = self.sink.put_directly(&self.list, |room| {
            let mut len = 0;
            for (slot, item) in room.chunks_exact_mut(width).zip(items) {
                let _ = Slot(slot).write(&item);
                len += width;
            }
            len
        });
        self.count += len / width;
    }

    /// `write` gets an item, and the rest of its run.
    #[inline(always)]
    fn fill<I: Iterator>(
        mut self,
        mut items: I,
        write: impl Fn(&mut Self, I::Item, Take<&mut I>) -> Added,
    ) -> Written {
        let mut len = self.cut.map_or(usize::MAX, |cut| cut.first);
        loop {
            while self.count < len {
                let Some(item) = items.next() else { break };
                let rest = items.by_ref().take(len - self.count - 1);
                if let Err(failure) = write(&mut self, item, rest) {
                    self.sink.fails();
                    return Err(failure);
                }
            }
            let Some(cut) = self.cut else { break };
            if self.count == 0 {
                self.sink.end_runs();
                break;
            }
            self.sink.end_run(self.shape);
            (len, self.count, self.shape, self.first) = (cut.each, 0, Shape(0), Shape(0));
        }
        self.close()
    }

    #[inline(always)]
    fn close(self) -> Written {
        let items = self.sink.close_list(self.list).unwrap_or(self.shape);
        Ok(items.called("list"))
    }
}

/// How many bytes an item of this type has, if it is a reference to a common number.
#[inline(always)]
fn width_of_number(type_name: &str) -> Option<usize> {
    match type_name {
        "&u8" | "&i8" | "&bool" => Some(1),
        "&u16" | "&i16" => Some(2),
        "&u32" | "&i32" | "&f32" => Some(4),
        "&u64" | "&i64" | "&f64" => Some(8),
        _ => None,
    }
}

/// The room for one number.
struct Slot<'a>(&'a mut [u8]);

impl Sink for Slot<'_> {
    type List = ();

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.0.copy_from_slice(bytes);
    }

    fn open_list(&mut self, _: bool) {}
}

/// A tuple, a struct or a variant, being written.
struct FieldWriter<'a, S> {
    sink: &'a mut S,
    /// The name of its type.
    owner: Name,
    count: usize,
    shape: Shape,
    in_variant: bool,
}

impl<S: Sink> FieldWriter<'_, S> {
    #[inline(always)]
    fn add(&mut self, field: Shape) -> Added {
        self.shape = self.shape.with(self.count, field);
        self.count += 1;
        Ok(())
    }

    #[inline(always)]
    fn unnamed<T: Serialize + ?Sized>(&mut self, value: &T) -> Added {
        let shape = write_part(self.sink, PathStep::Index(self.count), value)?;
        self.add(shape)
    }

    #[inline(always)]
    fn only<T: Serialize + ?Sized>(mut self, value: &T) -> Written {
        let shape = self.sink.write(value)?;
        self.add(shape)?;
        self.close()
    }

    #[inline(always)]
    fn close(self) -> Written {
        if self.in_variant {
            self.sink.leave();
        }
        Ok(self.shape)
    }
}

macro_rules! compound {
    ($compound:ident for $state:ident { $($methods:tt)* }) => {
        impl<S: Sink> ser::$compound for $state<'_, S> {
            type Ok = Shape;
            type Error = Failure;

            $($methods)*

            #[inline(always)]
            fn end(self) -> Written {
                self.close()
            }
        }
    };
    ($compound:ident for $state:ident: $method:ident = $own:ident) => {
        compound!($compound for $state {
            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Added {
                self.$own(value)
            }
        });
    };
    ($compound:ident with names) => {
        compound!($compound for FieldWriter {
            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: Name, value: &T) -> Added {
                if let Some(hazard) = Hazard::of_field(self.owner, field) {
                    self.sink.hazard(hazard);
                }
                let shape = write_part(self.sink, PathStep::Field(field), value)?;
                self.add(shape.called(field))
            }

            fn skip_field(&mut self, field: Name) -> Added {
                self.sink.left_out(field);
                Ok(())
            }
        });
    };
}

compound!(SerializeSeq for ItemWriter: serialize_element = item);
compound!(SerializeTuple for FieldWriter: serialize_element = unnamed);
compound!(SerializeTupleStruct for FieldWriter: serialize_field = unnamed);
compound!(SerializeTupleVariant for FieldWriter: serialize_field = unnamed);
compound!(SerializeStruct with names);
compound!(SerializeStructVariant with names);
compound!(SerializeMap for ItemWriter {
    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Added {
        self.key = write_part(self.sink, PathStep::Item, key)?;
        Ok(())
    }

    #[inline(always)]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Added {
        let value = write_part(self.sink, PathStep::Item, value)?;
        self.add(self.key.with(0, value));
        Ok(())
    }

    #[inline(always)]
    fn serialize_entry<K, V>(&mut self, key: &K, value: &V) -> Added
    where
        K: Serialize + ?Sized,
        V: Serialize + ?Sized,
    {
        self.serialize_key(key)?;
        self.serialize_value(value)
    }
});

//! The serializer for any type. It tells a [`Sink`] the bytes of a value, and what they stand for.
//!
//! It visits each part of a value once and raises no error that bincode would not, so a
//! `Serialize` may wrap, swallow or unwrap what it gets back.

use std::any::type_name;

use serde::ser::{self, Serialize};

use super::hazard::{Hazard, MARK};

pub(super) const NO_LENGTH: &str = "a list or map must know its length";

pub(super) type Failure = serde::de::value::Error;
pub(super) type Name = &'static str;
type Written = Result<(), Failure>;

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

/// Receives a value. Only [`put`](Self::put) carries what is in bincode's format.
pub(super) trait Sink: Sized {
    /// What it remembers while a list or map is written.
    type List;

    fn put(&mut self, bytes: &[u8]);

    /// `is_hashed` says whether the order of the items is an accident of hashing.
    fn open_list(&mut self, is_hashed: bool) -> Self::List;

    /// Follows each item of a list, and each entry of a map.
    fn end_item(&mut self, _list: &mut Self::List) {}

    fn close_list(&mut self, _list: Self::List) {}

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
        value.serialize(Writer(self))
    }
}

#[inline(always)]
fn write_part<T: Serialize + ?Sized>(sink: &mut impl Sink, step: PathStep, value: &T) -> Written {
    sink.enter(step);
    sink.write(value)?;
    sink.leave();
    Ok(())
}

/// Whether this type is a reference to a collection whose order is an accident of hashing. Ordered
/// maps such as `IndexMap` must keep theirs, and only the name tells them apart.
#[inline]
pub(crate) fn is_hashed(type_name: &str) -> bool {
    (type_name.starts_with("&std::") || type_name.starts_with("&hashbrown::")) && {
        let name = type_name.split('<').next().unwrap_or_default();
        name.ends_with("::HashMap") || name.ends_with("::HashSet")
    }
}

struct Writer<'a, S>(&'a mut S);

impl<'a, S: Sink> Writer<'a, S> {
    #[inline(always)]
    fn leaf(self, name: Name, bytes: &[u8]) -> Written {
        self.0.name(name);
        self.0.put(bytes);
        Ok(())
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
        Ok(ItemWriter { sink: self.0, list })
    }

    #[inline(always)]
    fn fields(self, name: Name) -> FieldWriter<'a, S> {
        self.0.name(name);
        FieldWriter {
            sink: self.0,
            owner: name,
            count: 0,
            in_variant: false,
        }
    }

    #[inline(always)]
    fn variant(self, owner: Name, index: u32, variant: Name) -> FieldWriter<'a, S> {
        self.0.enter(PathStep::Variant(variant));
        self.0.put(&index.to_le_bytes());
        FieldWriter {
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
    type Ok = ();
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
        self.0.write(value)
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
        let mut items = items.into_iter();
        let mut list = self.list(exact_len(&items), type_name::<I>())?;
        items.try_for_each(|item| list.last_of_item(&item))?;
        list.close()
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Written {
        let mut entries = entries.into_iter();
        let mut map = self.list(exact_len(&entries), type_name::<I>())?;
        entries.try_for_each(|(key, value)| {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)
        })?;
        map.close()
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
}

impl<S: Sink> ItemWriter<'_, S> {
    /// Writes an item of a list, or the value of an entry.
    #[inline(always)]
    fn last_of_item<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        write_part(self.sink, PathStep::Item, value)?;
        self.sink.end_item(&mut self.list);
        Ok(())
    }

    #[inline(always)]
    fn close(self) -> Written {
        self.sink.close_list(self.list);
        Ok(())
    }
}

/// A tuple, a struct or a variant, being written.
struct FieldWriter<'a, S> {
    sink: &'a mut S,
    /// The name of its type.
    owner: Name,
    count: usize,
    in_variant: bool,
}

impl<S: Sink> FieldWriter<'_, S> {
    #[inline(always)]
    fn unnamed<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.count += 1;
        write_part(self.sink, PathStep::Index(self.count - 1), value)
    }

    #[inline(always)]
    fn only<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.sink.write(value)?;
        self.close()
    }

    #[inline(always)]
    fn close(self) -> Written {
        if self.in_variant {
            self.sink.leave();
        }
        Ok(())
    }
}

macro_rules! compound {
    ($compound:ident for $state:ident { $($methods:tt)* }) => {
        impl<S: Sink> ser::$compound for $state<'_, S> {
            type Ok = ();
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
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.$own(value)
            }
        });
    };
    ($compound:ident with names) => {
        compound!($compound for FieldWriter {
            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: Name, value: &T) -> Written {
                if let Some(hazard) = Hazard::of_field(self.owner, field) {
                    self.sink.hazard(hazard);
                }
                write_part(self.sink, PathStep::Field(field), value)
            }

            fn skip_field(&mut self, field: Name) -> Written {
                self.sink.left_out(field);
                Ok(())
            }
        });
    };
}

compound!(SerializeSeq for ItemWriter: serialize_element = last_of_item);
compound!(SerializeTuple for FieldWriter: serialize_element = unnamed);
compound!(SerializeTupleStruct for FieldWriter: serialize_field = unnamed);
compound!(SerializeTupleVariant for FieldWriter: serialize_field = unnamed);
compound!(SerializeStruct with names);
compound!(SerializeStructVariant with names);
compound!(SerializeMap for ItemWriter {
    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        write_part(self.sink, PathStep::Item, key)
    }

    #[inline(always)]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.last_of_item(value)
    }
});

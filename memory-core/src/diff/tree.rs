//! Any serde value as a tree of named fields, for comparing it and for describing its layout.

use std::any::type_name;
use std::collections::BTreeSet;
use std::fmt;

use serde::ser::{self, Serialize};

use crate::Error;
use crate::codec::is_hashed;
use crate::store::Hasher;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tree {
    /// The name of a type, and a text that tells any two of its values apart.
    Leaf(&'static str, String),
    /// The name of an enum's variant or nothing, and the children.
    Branch(&'static str, Vec<(Key, Tree)>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Field(&'static str),
    Index(usize),
    Entry(String),
}

impl Tree {
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        value
            .serialize(Builder)
            .map_err(|error| Error::Encode(error.to_string()))
    }

    fn paths(&self, path: &str, all: &mut BTreeSet<String>) {
        match self {
            Self::Leaf(name, _) => drop(all.insert(format!("{path}:{name}"))),
            Self::Branch(variant, children) => {
                for (place, (key, child)) in children.iter().enumerate() {
                    let path = match key {
                        Key::Field(field) => format!("{path}{variant}.{place}{field}"),
                        _ => format!("{path}{variant}[]"),
                    };
                    child.paths(&path, all);
                }
            }
        }
    }
}

/// A hash of the names, order and types of the fields that `value` serializes, whatever their
/// values and however long its lists.
pub fn layout_of<T: Serialize + ?Sized>(value: &T) -> Result<u128, Error> {
    let mut paths = BTreeSet::new();
    Tree::of(value)?.paths("", &mut paths);
    let mut hasher = Hasher::default();
    paths.iter().for_each(|path| hasher.text(path));
    Ok(hasher.finish().value)
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(field) => write!(f, ".{field}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Entry(key) => write!(f, "[{key}]"),
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(_, text) => f.write_str(text),
            Self::Branch(variant, children) => {
                write!(f, "{variant}(")?;
                for (index, (key, child)) in children.iter().enumerate() {
                    f.write_str(if index > 0 { ", " } else { "" })?;
                    match key {
                        Key::Field(key) => write!(f, "{key}: {child}")?,
                        Key::Entry(key) => write!(f, "{key}: {child}")?,
                        Key::Index(_) => write!(f, "{child}")?,
                    }
                }
                f.write_str(")")
            }
        }
    }
}

type Failure = serde::de::value::Error;
type Built = Result<Tree, Failure>;
type Name = &'static str;

struct Builder;

struct Children {
    variant: Name,
    list: Vec<(Key, Tree)>,
    /// The key of the map entry whose value comes next.
    key: Option<String>,
}

fn children(variant: Name) -> Result<Children, Failure> {
    Ok(Children {
        variant,
        list: Vec::new(),
        key: None,
    })
}

macro_rules! leaves {
    ($($method:ident $type:ty;)*) => {$(
        fn $method(self, value: $type) -> Built {
            Ok(Tree::Leaf(stringify!($type), format!("{value:?}")))
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $type:ty;)*) => {$(
        fn $method(self, value: $type) -> Built {
            Ok(Tree::Leaf(stringify!($type), match value.is_nan() {
                true => format!("NaN({:#x})", value.to_bits()),
                false => format!("{value:?}"),
            }))
        }
    )*};
}

impl ser::Serializer for Builder {
    type Ok = Tree;
    type Error = Failure;
    type SerializeSeq = Children;
    type SerializeTuple = Children;
    type SerializeTupleStruct = Children;
    type SerializeTupleVariant = Children;
    type SerializeMap = Children;
    type SerializeStruct = Children;
    type SerializeStructVariant = Children;

    leaves! {
        serialize_i8 i8; serialize_i16 i16; serialize_i32 i32; serialize_i64 i64;
        serialize_u8 u8; serialize_u16 u16; serialize_u32 u32; serialize_u64 u64;
        serialize_i128 i128; serialize_u128 u128; serialize_bool bool; serialize_char char;
        serialize_str &str; serialize_bytes &[u8];
    }
    floats!(serialize_f32 f32; serialize_f64 f64;);

    fn serialize_none(self) -> Built {
        Ok(Tree::Leaf("option", "None".into()))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Built {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Built {
        Ok(Tree::Leaf("unit", "()".into()))
    }

    fn serialize_unit_struct(self, _: Name) -> Built {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, owner: Name, _: u32, variant: Name) -> Built {
        Ok(Tree::Leaf(owner, variant.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Built {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Built {
        Ok(match value.serialize(self)? {
            Tree::Branch("", children) => Tree::Branch(variant, children),
            other => Tree::Branch(variant, vec![(Key::Index(0), other)]),
        })
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Children, Failure> {
        children("")
    }

    fn serialize_tuple(self, _: usize) -> Result<Children, Failure> {
        children("")
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Children, Failure> {
        children("")
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Children, Failure> {
        children(variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Children, Failure> {
        children("")
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Children, Failure> {
        children("")
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Children, Failure> {
        children(variant)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Built {
        let mut list = children("")?;
        for item in items {
            list.push(None, &|| item.serialize(Builder))?;
        }
        Ok(list.finish(type_name::<I>()))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

// Nothing here is generic that need not be: it is compiled for each of an engine's types.
impl Children {
    #[inline(never)]
    fn push(&mut self, field: Option<Name>, child: &dyn Fn() -> Built) -> Result<(), Failure> {
        let key = field.map(Key::Field).or(self.key.take().map(Key::Entry));
        self.list
            .push((key.unwrap_or(Key::Index(self.list.len())), child()?));
        Ok(())
    }

    /// `collection` is the name of the type that had the children.
    #[inline(never)]
    fn finish(mut self, collection: &str) -> Tree {
        if is_hashed(collection) {
            self.list.sort_by(|a, b| a.1.cmp(&b.1));
            (0..)
                .zip(&mut self.list)
                .for_each(|(index, child)| child.0 = Key::Index(index));
        }
        Tree::Branch(self.variant, self.list)
    }
}

macro_rules! compounds {
    ($($compound:ident $method:ident($($name:ident)?) {$($more:tt)*})*) => {$(
        impl ser::$compound for Children {
            type Ok = Tree;
            type Error = Failure;

            fn $method<T>(&mut self, $($name: Name,)? value: &T) -> Result<(), Failure>
            where
                T: Serialize + ?Sized,
            {
                self.push(None$(.or(Some($name)))?, &|| value.serialize(Builder))
            }

            $($more)*

            fn end(self) -> Built {
                Ok(self.finish(""))
            }
        }
    )*};
}
compounds! {
    SerializeSeq serialize_element() {}
    SerializeTuple serialize_element() {}
    SerializeTupleStruct serialize_field() {}
    SerializeTupleVariant serialize_field() {}
    SerializeStruct serialize_field(field) {}
    SerializeStructVariant serialize_field(field) {}
    SerializeMap serialize_value() {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Failure> {
            self.key = Some(key.serialize(Builder)?.to_string());
            Ok(())
        }
    }
}

//! Turns a live record into the one that some bytes describe, where it lies.
//!
//! It serializes the record with the bytes in hand. Each plain number is set from them, and
//! anything else must already be as they say. That is as quick as encoding, and allocates nothing.
//!
//! Each function says whether it got to the end. If not, the record is a mixture of the two, and
//! must be decoded. What serde skips stays as it was, and so does a collider's shape.

use std::cell::Cell;
use std::{fmt, mem, slice};

use serde::ser::{self, Impossible, Serialize};

use super::plain;
use super::raw::{Leaf, Twin, is, with_twin};
use crate::layout::Points;
use crate::rapier::prelude::*;

/// A body or a collider.
#[inline]
pub fn record(record: &mut impl Serialize, bytes: &[u8]) -> bool {
    matches!(write(record, bytes, &InnerLists::default()), Ok([]))
}

/// An edge of the contact graph, given the way to its pair.
#[inline]
pub fn edge<E: Serialize>(
    edge: &mut E,
    pair: impl Fn(&mut E) -> &mut ContactPair,
    bytes: &[u8],
) -> bool {
    let PairContacts::Rigid(rigid) = &mut pair(edge).contacts else {
        return false;
    };
    let mut both = [&mut rigid.manifolds, &mut rigid.solver_clusters].map(mem::take);
    let lists = InnerLists {
        manifolds: Cell::new(both.iter_mut()),
        ..InnerLists::default()
    };
    let is_done = matches!(write(edge, bytes, &lists), Ok([]));
    if let PairContacts::Rigid(rigid) = &mut pair(edge).contacts {
        [rigid.manifolds, rigid.solver_clusters] = both;
    }
    is_done
}

fn manifolds<'b>(list: &mut Vec<ContactManifold>, bytes: &'b [u8]) -> Unread<'b> {
    let (len, mut rest) = bytes.split_first_chunk().ok_or(Misfit)?;
    list.resize_with(u64::from_le_bytes(*len) as usize, ContactManifold::new);
    for manifold in list {
        let lists = InnerLists::default();
        rest = write(manifold, rest, &lists)?;
        manifold.points.clear();
        (manifold.points).extend(plain::points(&mut lists.points.get()).ok_or(Misfit)?);
        let contacts = &mut manifold.data.solver_contacts;
        contacts.clear();
        contacts.extend(plain::contacts(&mut lists.contacts.get()).ok_or(Misfit)?);
    }
    Ok(rest)
}

#[inline(always)]
fn write<'b>(
    record: &mut impl Serialize,
    rest: &'b [u8],
    lists: &InnerLists<'_, 'b>,
) -> Unread<'b> {
    with_twin(record, |copy, twin| {
        let to = &Destination { twin, lists };
        copy.serialize(Overwriter { rest, to })
    })
}

/// The lists within a record. They are public, so they are written from outside it.
#[derive(Default)]
struct InnerLists<'a, 'b> {
    /// Those of a pair, taken out of it.
    manifolds: Cell<slice::IterMut<'a, Vec<ContactManifold>>>,
    /// Where the bytes of a manifold's begin.
    points: Cell<&'b [u8]>,
    contacts: Cell<&'b [u8]>,
}

struct Destination<'t, 'a, 'b> {
    twin: Twin<'t>,
    lists: &'t InnerLists<'a, 'b>,
}

/// The record differs from the bytes in something that cannot be set.
#[derive(Debug)]
struct Misfit;

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Misfit {}

impl ser::Error for Misfit {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

/// Without the hint the compiler stops inlining after a few fields.
#[cold]
#[inline]
fn misfit() -> Misfit {
    Misfit
}

type Unread<'b> = Result<&'b [u8], Misfit>;

#[derive(Clone, Copy)]
struct Overwriter<'t, 'a, 'b> {
    rest: &'b [u8],
    to: &'t Destination<'t, 'a, 'b>,
}

#[inline(always)]
fn byte(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

#[inline(always)]
fn optional_body(rest: &mut &[u8]) -> Option<Option<RigidBodyHandle>> {
    if byte(rest)? == 0 {
        return Some(None);
    }
    plain::one(rest).map(Some)
}

impl<'b> Overwriter<'_, '_, 'b> {
    /// Reads past `bytes`, which must come next.
    #[inline(always)]
    fn past<const N: usize>(self, bytes: [u8; N]) -> Result<Self, Misfit> {
        match self.rest.split_first_chunk() {
            Some((next, rest)) if *next == bytes => Ok(Self { rest, ..self }),
            _ => Err(misfit()),
        }
    }

    #[inline(always)]
    fn leaf<L: Leaf, T: ?Sized>(
        mut self,
        seen: &T,
        read: impl FnOnce(&mut &'b [u8]) -> Option<L>,
    ) -> Option<Unread<'b>> {
        let set = self.to.twin.setter(seen)?;
        Some(
            read(&mut self.rest)
                .map(set)
                .map(|()| self.rest)
                .ok_or_else(misfit),
        )
    }

    #[inline(always)]
    fn value<T: Serialize + ?Sized>(mut self, seen: &T) -> Unread<'b> {
        macro_rules! leaves {
            ($($read:expr),*) => {$(
                if let Some(rest) = self.leaf(seen, $read) {
                    return rest;
                }
            )*};
        }
        leaves!(plain::one::<Real>, plain::one::<u32>, byte, |rest| Some(
            byte(rest)? == 1
        ));
        leaves!(
            plain::one::<Vector>,
            plain::one::<Rotation>,
            plain::one::<Pose>,
            optional_body
        );
        leaves!(
            plain::one::<RigidBodyPosition>,
            plain::one::<RigidBodyVelocity<Real>>
        );
        leaves!(
            plain::one::<MassProperties>,
            plain::one::<RigidBodyHandle>,
            plain::one::<ColliderHandle>
        );
        let lists = self.to.lists;
        if is::<T, Vec<ContactManifold>>() {
            let mut left = lists.manifolds.take();
            let list = left.next().ok_or_else(misfit)?;
            lists.manifolds.set(left);
            return manifolds(list, self.rest);
        } else if is::<T, Points>() {
            lists.points.set(self.rest);
            plain::points(&mut self.rest).map(drop).ok_or_else(misfit)?;
        } else if is::<T, SolverContacts>() {
            lists.contacts.set(self.rest);
            plain::contacts(&mut self.rest)
                .map(drop)
                .ok_or_else(misfit)?;
        } else if !is::<T, SharedShape>() {
            return seen.serialize(self);
        }
        Ok(self.rest)
    }
}

type Name = &'static str;

macro_rules! numbers {
    ($($method:ident $number:ty;)*) => {$(
        #[inline(always)]
        fn $method(self, number: $number) -> Unread<'b> {
            Ok(self.past(number.to_le_bytes())?.rest)
        }
    )*};
}

impl<'b> ser::Serializer for Overwriter<'_, '_, 'b> {
    type Ok = &'b [u8];
    type Error = Misfit;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Impossible<&'b [u8], Misfit>;
    type SerializeMap = Impossible<&'b [u8], Misfit>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Impossible<&'b [u8], Misfit>;

    numbers! {
        serialize_i8 i8; serialize_u8 u8; serialize_i16 i16; serialize_u16 u16;
        serialize_i32 i32; serialize_u32 u32; serialize_i64 i64; serialize_u64 u64;
        serialize_u128 u128; serialize_f32 f32; serialize_f64 f64;
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Unread<'b> {
        self.serialize_u8(value.into())
    }

    #[inline(always)]
    fn serialize_none(self) -> Unread<'b> {
        self.serialize_u8(0)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Unread<'b> {
        self.past([1])?.value(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Unread<'b> {
        Ok(self.rest)
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: Name) -> Unread<'b> {
        Ok(self.rest)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: Name, index: u32, _: Name) -> Unread<'b> {
        self.serialize_u32(index)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Unread<'b> {
        self.value(value)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T>(self, _: Name, index: u32, _: Name, value: &T) -> Unread<'b>
    where
        T: Serialize + ?Sized,
    {
        self.past(index.to_le_bytes())?.value(value)
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Misfit> {
        self.past((len.ok_or(Misfit)? as u64).to_le_bytes())
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self, Misfit> {
        Ok(self)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Misfit> {
        Ok(self)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Misfit> {
        Ok(self)
    }

    fn serialize_char(self, _: char) -> Unread<'b> {
        Err(Misfit)
    }

    fn serialize_str(self, _: &str) -> Unread<'b> {
        Err(Misfit)
    }

    fn serialize_bytes(self, _: &[u8]) -> Unread<'b> {
        Err(Misfit)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Misfit> {
        Err(Misfit)
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Misfit> {
        Err(Misfit)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Misfit> {
        Err(Misfit)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident::$method:ident($($name:ty)?);)*) => {$(
        impl<'b> ser::$compound for Overwriter<'_, '_, 'b> {
            type Ok = &'b [u8];
            type Error = Misfit;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<(), Misfit> {
                self.rest = self.value(value).map_err(|Misfit| misfit())?;
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Unread<'b> {
                Ok(self.rest)
            }
        }
    )*};
}
compounds! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeStruct::serialize_field(Name);
}

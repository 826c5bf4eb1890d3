//! Reads the most numerous of Rapier's plain structs straight from their words.
//!
//! Derived code builds each on the stack and copies it twice, and every copy stalls on the
//! stores before it. Anything unexpected is left to the derived code.

use std::sync::LazyLock;

use super::cast::cast;
use crate::layout::{MOST_POINTS, Points};
use crate::rapier::parry::query::TrackedContact;
use crate::rapier::parry::shape::PackedFeatureId;
use crate::rapier::prelude::*;

pub type Point = TrackedContact<ContactData>;

/// Words that are known to be enough.
pub struct Words<'a>(std::slice::Iter<'a, [u8; 4]>);

/// A type whose bytes are a fixed number of words, any of which are valid.
pub trait Plain: Sized {
    const WORDS: usize;
    fn read(words: &mut Words<'_>) -> Self;
}

impl Plain for u32 {
    const WORDS: usize = 1;

    #[inline(always)]
    fn read(words: &mut Words<'_>) -> Self {
        words.0.next().map_or(0, |word| u32::from_le_bytes(*word))
    }
}

/// Implements [`Plain`] from the fields, in their serialized order, and how to build from them.
macro_rules! plain {
    ($type:ty { $($field:ident: $of:ty),* }) => {
        plain!($type { $($field: $of),* } => Self { $($field),* });
    };
    ($type:ty { $($field:ident: $of:ty),* } => $build:expr) => {
        impl $crate::adapter::plain::Plain for $type {
            const WORDS: usize = 0 $(+ <$of>::WORDS)*;

            #[inline(always)]
            fn read(words: &mut $crate::adapter::plain::Words<'_>) -> Self {
                $(let $field = <$of>::read(words);)*
                $build
            }
        }
    };
}
pub(crate) use plain;

plain!(Real { bits: u32 } => Real::from_bits(bits));
plain!(PackedFeatureId { id: u32 } => Self(id));
plain!(RigidBodyPosition {
    position: Pose,
    next_position: Pose
});
plain!(RigidBodyVelocity<Real> { linvel: Vector, angvel: AngVector });
plain!(Point {
    local_p1: Vector,
    local_p2: Vector,
    dist: Real,
    fid1: PackedFeatureId,
    fid2: PackedFeatureId,
    data: ContactData
});

/// In 3D a word of private padding follows these.
const CONTACT_WORDS: usize = 3 * Vector::WORDS + 2;
const PADDING_WORDS: usize = DIM - 2;

static BLANK_CONTACT: LazyLock<Option<SolverContact>> =
    LazyLock::new(|| memory_core::codec::decode(&[0; 4 * (CONTACT_WORDS + PADDING_WORDS)]).ok());

#[inline(always)]
fn contact(blank: SolverContact, words: &[[u8; 4]]) -> SolverContact {
    let (mut contact, words) = (blank, &mut Words(words.iter()));
    (contact.anchor1, contact.anchor2) = (Plain::read(words), Plain::read(words));
    (contact.dist, contact.tangent_velocity) = (Plain::read(words), Plain::read(words));
    contact.contact_id = [Plain::read(words)];
    contact
}

#[inline(always)]
fn one<T: Plain>(rest: &mut &[u8]) -> Option<T> {
    let words = rest.split_off(..4 * T::WORDS)?;
    Some(T::read(&mut Words(words.as_chunks().0.iter())))
}

/// The words of a list whose items have `each` of them, and the bytes after it.
#[inline(always)]
fn list(rest: &[u8], each: usize) -> Option<(&[[u8; 4]], &[u8])> {
    let (len, rest) = rest.split_first_chunk()?;
    let len = usize::try_from(u64::from_le_bytes(*len))
        .ok()
        .filter(|len| *len <= MOST_POINTS)?;
    let (items, rest) = rest.split_at_checked(len.checked_mul(4 * each)?)?;
    Some((items.as_chunks().0, rest))
}

#[inline]
fn points(rest: &mut &[u8]) -> Option<Points> {
    let words;
    (words, *rest) = list(rest, Point::WORDS)?;
    let items = words.as_chunks::<{ Point::WORDS }>().0.iter();
    Some(
        items
            .map(|words| Point::read(&mut Words(words.iter())))
            .collect(),
    )
}

#[inline]
fn contacts(rest: &mut &[u8]) -> Option<SolverContacts> {
    let (words, after) = list(rest, CONTACT_WORDS + PADDING_WORDS)?;
    let items = words.as_chunks::<{ CONTACT_WORDS + PADDING_WORDS }>().0;
    let is_blank = |words: &[[u8; 4]]| words[CONTACT_WORDS..].iter().all(|word| *word == [0; 4]);
    let blank = BLANK_CONTACT.filter(|_| items.iter().all(|words| is_blank(words)))?;
    *rest = after;
    Some(items.iter().map(|words| contact(blank, words)).collect())
}

/// The next value in `rest`, if `T` is one of these types.
#[inline(always)]
pub fn read<T>(rest: &mut &[u8]) -> Option<T> {
    macro_rules! first_of {
        ($($read:expr),*) => {$(
            if let Some(value) = cast(|| $read(rest)) {
                return Some(value);
            }
        )*};
    }
    first_of!(points, contacts, one::<Pose>, one::<RigidBodyPosition>);
    first_of!(one::<RigidBodyVelocity<Real>>, one::<MassProperties>);
    None
}

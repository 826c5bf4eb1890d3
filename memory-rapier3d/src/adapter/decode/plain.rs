//! Reads the most numerous of Rapier's plain structs straight from their words.
//!
//! Derived code builds each on the stack and copies it twice, and every copy stalls on the
//! stores before it. Anything unexpected is left to the derived code.

use std::sync::LazyLock;

use super::raw::cast;
use super::words::{Plain, Words, plain};
use crate::layout::{MOST_POINTS, Point, Points};
use crate::rapier::parry::shape::PackedFeatureId;
use crate::rapier::prelude::*;

plain!(Real { bits: u32 } => Real::from_bits(bits));
plain!(PackedFeatureId { id: u32 } => Self(id));
plain!(RigidBodyHandle { slot: u32, generation: u32 } => Self::from_raw_parts(slot, generation));
plain!(ColliderHandle { slot: u32, generation: u32 } => Self::from_raw_parts(slot, generation));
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
pub fn one<T: Plain>(rest: &mut &[u8]) -> Option<T> {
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

/// Splits the points of a manifold off the front of `rest`.
#[inline(always)]
pub fn points<'a>(rest: &mut &'a [u8]) -> Option<impl Iterator<Item = Point> + use<'a>> {
    let words;
    (words, *rest) = list(rest, Point::WORDS)?;
    let items = words.as_chunks::<{ Point::WORDS }>().0.iter();
    Some(items.map(|words| Point::read(&mut Words(words.iter()))))
}

/// The same for its solver contacts.
#[inline(always)]
pub fn contacts<'a>(rest: &mut &'a [u8]) -> Option<impl Iterator<Item = SolverContact> + use<'a>> {
    let (words, after) = list(rest, CONTACT_WORDS + PADDING_WORDS)?;
    let items = words.as_chunks::<{ CONTACT_WORDS + PADDING_WORDS }>().0;
    let is_blank = |words: &[[u8; 4]]| words[CONTACT_WORDS..].iter().all(|word| *word == [0; 4]);
    let blank = BLANK_CONTACT.filter(|_| items.iter().all(|words| is_blank(words)))?;
    *rest = after;
    Some(items.iter().map(move |words| contact(blank, words)))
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
    let points = |rest: &mut &[u8]| Some(Points::from_iter(points(rest)?));
    let contacts = |rest: &mut &[u8]| Some(SolverContacts::from_iter(contacts(rest)?));
    first_of!(points, contacts, one::<Pose>, one::<RigidBodyPosition>);
    first_of!(one::<RigidBodyVelocity<Real>>, one::<MassProperties>);
    None
}

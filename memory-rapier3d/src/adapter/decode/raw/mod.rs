//! The only `unsafe` in the family: four ways to what Rapier offers no call for.
//!
//! | Way | Without it | The benchmark |
//! |---|---|---|
//! | [`cast`] hands serde a value of a type that it asks for generically | A take would rebuild each mesh, since Rapier cannot be given a shape without marking its collider as changed | `compare`, on `level` |
//! | [`Fields`] reaches the private lists and maps of a set, and a body's place in its island | A take would rebuild every sleeper, and a prediction would have to disable far bodies | `compare`, on `sleepy` and `joints`; `frame` |
//! | [`with_twin`] writes the private numbers of a record | A take would free and allocate each record that moved | `compare`, on `stacks` |
//! | [`bytes_of`] shows a list of plain numbers as it lies | A hold would encode the whole tree to compare it | `compare`, on `sleepy-20000` |
//!
//! Each writes a valid value of the right type, whatever the input. What Rapier makes of an index
//! that is wrong is the same as when it is decoded: see `memory_core::portable`.

#![allow(unsafe_code)]

mod fields;
mod locate;
mod twin;

use std::mem::{ManuallyDrop, transmute_copy};

pub use fields::{Exchange, Fields, ListTypes, PairMap, Place};
pub use locate::is;
pub use twin::{Leaf, Twin, with_twin};

use crate::layout::Points;
use crate::rapier::parry::partitioning::{BvhNodeIndex, BvhNodeWide};
use crate::rapier::prelude::*;

mod sealed {
    pub trait NoLifetimes: 'static {}
    pub trait NoPadding: Copy {}
}
use sealed::{NoLifetimes, NoPadding};

// The cast is sound only for types without a lifetime anywhere in their parameters.
impl NoLifetimes for SharedShape {}
impl NoLifetimes for Pose {}
impl NoLifetimes for Points {}
impl NoLifetimes for SolverContacts {}
impl NoLifetimes for MassProperties {}
impl NoLifetimes for RigidBodyPosition {}
impl NoLifetimes for RigidBodyVelocity<Real> {}

/// What `make` gives, if `T` is `U`. For any other `T`, `make` is not called.
#[inline(always)]
pub fn cast<T, U: NoLifetimes>(make: impl FnOnce() -> Option<U>) -> Option<T> {
    // The constant spares compiling the rest for each of the many types that cannot match.
    if const { size_of::<T>() == size_of::<U>() } && is::<T, U>() {
        let value = ManuallyDrop::new(make()?);
        // SAFETY: equal ids mean that `T` is `U` up to lifetime parameters, and `U` has none, so
        // the two are one type. `ManuallyDrop` leaves the copy as the only owner.
        return Some(unsafe { transmute_copy::<U, T>(&value) });
    }
    None
}

impl NoPadding for u16 {}
impl NoPadding for u32 {}
impl NoPadding for u128 {}
impl NoPadding for BvhNodeIndex {}
impl NoPadding for BvhNodeWide {}
// Their fields are numbers, and fill them: one index, and twice two corners and two words.
const _: () = assert!(size_of::<BvhNodeIndex>() == size_of::<usize>());
const _: () = assert!(size_of::<BvhNodeWide>() == 4 * (DIM * size_of::<Real>() + 4));

/// The memory of `items`.
pub fn bytes_of<T: NoPadding>(items: &[T]) -> &[u8] {
    // SAFETY: each of its bytes is initialized, and none changes while it is borrowed.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_cast_value_is_owned_exactly_once() {
        let shape = SharedShape::ball(1.0);
        let same: SharedShape = cast(|| Some(shape.clone())).unwrap();
        assert!(Arc::ptr_eq(&shape.0, &same.0));
        assert_eq!(Arc::strong_count(&shape.0), 2);
        drop(same);
        assert_eq!(Arc::strong_count(&shape.0), 1);
    }

    #[test]
    fn no_other_type_is_cast_to() {
        let make = || Some(SharedShape::ball(1.0));
        assert!(cast::<&SharedShape, _>(make).is_none());
        assert!(cast::<(SharedShape,), _>(make).is_none());
        assert!(cast::<[usize; 2], _>(make).is_none());
    }
}

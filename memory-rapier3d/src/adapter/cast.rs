//! The only `unsafe` in the family: handing serde a shape that already exists.
//!
//! Rapier has no way to put a shape into a collider without marking it as changed, which changes
//! the future. So the shape must come out of the deserializer, whose result type is generic.
//! Without this cast every take would rebuild each mesh, as the bincode peer does: compare the
//! two on the `level` scene of the benchmark.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::{ManuallyDrop, transmute_copy};

use crate::rapier::geometry::SharedShape;

/// Whether `T` is `SharedShape`. Unlike `TypeId::of`, this accepts a `T` that is not `'static`.
#[inline(always)]
pub fn is_shape<T: ?Sized>() -> bool {
    typeid::of::<T>() == TypeId::of::<SharedShape>()
}

/// The shape that `make` gives, if `T` is `SharedShape`. For any other `T`, `make` is not called.
#[inline(always)]
pub fn shape_as<T>(make: impl FnOnce() -> Option<SharedShape>) -> Option<T> {
    if !is_shape::<T>() {
        return None;
    }
    let shape = ManuallyDrop::new(make()?);
    // SAFETY: equal ids mean that `T` is `SharedShape` up to lifetime parameters, and
    // `SharedShape` has none, so the two are one type. `ManuallyDrop` leaves the copy as the only
    // owner of the reference count.
    Some(unsafe { transmute_copy::<SharedShape, T>(&shape) })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_cast_shape_is_owned_exactly_once() {
        let shape = SharedShape::ball(1.0);
        let cast: SharedShape = shape_as(|| Some(shape.clone())).unwrap();
        assert!(Arc::ptr_eq(&shape.0, &cast.0));
        assert_eq!(Arc::strong_count(&shape.0), 2);
        drop(cast);
        assert_eq!(Arc::strong_count(&shape.0), 1);
    }

    #[test]
    fn no_other_type_is_cast_to() {
        let make = || Some(SharedShape::ball(1.0));
        assert!(shape_as::<&SharedShape>(make).is_none());
        assert!(shape_as::<(SharedShape,)>(make).is_none());
        assert!(shape_as::<[usize; 2]>(make).is_none());
    }
}

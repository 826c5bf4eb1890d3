//! The only `unsafe` in the family: two ways to write what Rapier offers no call for.
//!
//! [`cast`] hands serde a value of a type that it asks for generically.
//! Rapier has no way to put a shape into a collider without marking it as changed, which changes
//! the future. So the shape must come out of the deserializer, whose result type is generic.
//! Without this cast every take would rebuild each mesh, as the bincode peer does: compare the
//! two on the `level` scene of the benchmark. The same cast hands in what `plain` reads.
//!
//! [`swap_graphs`] moves the pairs of one narrow phase into another. Without it, emptying the
//! narrow phase's cache would take encoding and decoding every pair, once a tick for each user
//! of `DerefMut` or of a `View`: the `steps` benchmark has both costs.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::{ManuallyDrop, swap, transmute_copy};
use std::ptr;

use crate::layout::Points;
use crate::rapier::prelude::*;

mod sealed {
    pub trait NoLifetimes: 'static {}
}
use sealed::NoLifetimes;

// The cast is sound only for types without a lifetime anywhere in their parameters.
impl NoLifetimes for SharedShape {}
impl NoLifetimes for Pose {}
impl NoLifetimes for Points {}
impl NoLifetimes for SolverContacts {}
impl NoLifetimes for MassProperties {}
impl NoLifetimes for RigidBodyPosition {}
impl NoLifetimes for RigidBodyVelocity<Real> {}

/// Whether `T` is `U`. Unlike `TypeId::of`, this accepts a `T` that is not `'static`.
#[inline(always)]
pub fn is<T: ?Sized, U: NoLifetimes>() -> bool {
    typeid::of::<T>() == TypeId::of::<U>()
}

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

/// Swaps the contact graphs of `a` and `b`, and their intersection graphs.
pub fn swap_graphs(a: &mut NarrowPhase, b: &mut NarrowPhase) {
    fn graph<E>(
        owner: &mut NarrowPhase,
        get: fn(&NarrowPhase) -> &InteractionGraph<ColliderHandle, E>,
    ) -> &mut InteractionGraph<ColliderHandle, E> {
        let field = get(owner);
        let offset = (ptr::from_ref(field).addr()).wrapping_sub(ptr::from_ref(owner).addr());
        assert!(offset <= size_of::<NarrowPhase>() - size_of_val(field));
        // SAFETY: `get` gave a valid reference to a graph that lies within `*owner`, at `offset`.
        // Both getters name a plain field, for which any graph is a valid value. The pointer
        // comes from the owner's own `&mut`, which the result goes on borrowing.
        unsafe { &mut *ptr::from_mut(owner).byte_add(offset).cast() }
    }
    let (contacts, overlaps) = (NarrowPhase::contact_graph, NarrowPhase::intersection_graph);
    swap(graph(a, contacts), graph(b, contacts));
    swap(graph(a, overlaps), graph(b, overlaps));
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
    fn swapped_graphs_have_each_others_pairs() {
        let mut world = PhysicsWorld::new();
        for is_sensor in [false, false, true] {
            let ball = ColliderBuilder::ball(1.0).sensor(is_sensor);
            world.insert(RigidBodyBuilder::dynamic(), ball);
        }
        world.step();
        let mut other = NarrowPhase::new();
        swap_graphs(&mut world.narrow_phase, &mut other);
        let counts = [&world.narrow_phase, &other].map(|phase| {
            (
                phase.contact_pairs().count(),
                phase.intersection_pairs().count(),
            )
        });
        assert_eq!(counts, [(0, 0), (1, 2)]);
    }

    #[test]
    fn no_other_type_is_cast_to() {
        let make = || Some(SharedShape::ball(1.0));
        assert!(cast::<&SharedShape, _>(make).is_none());
        assert!(cast::<(SharedShape,), _>(make).is_none());
        assert!(cast::<[usize; 2], _>(make).is_none());
    }
}

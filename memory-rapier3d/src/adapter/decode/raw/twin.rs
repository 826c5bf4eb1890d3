//! Writes the private numbers of a record.
//!
//! Derived `Serialize` shows where each field is, but only behind `&`, through which nothing may
//! be written. So it is shown a bitwise copy, and the record is written at the same offsets.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;

use super::locate::{is, offset_in};
use crate::rapier::prelude::*;

mod sealed {
    pub trait Sealed: Copy + 'static {}
}

/// A type that owns nothing, and whose every value suits every field of that type.
pub trait Leaf: sealed::Sealed {}

macro_rules! leaves {
    ($($leaf:ty),*) => {$(
        impl sealed::Sealed for $leaf {}
        impl Leaf for $leaf {}
    )*};
}
leaves!(
    Real,
    u32,
    u8,
    bool,
    Vector,
    Rotation,
    Pose,
    RigidBodyPosition,
    RigidBodyVelocity<Real>,
    MassProperties,
    RigidBodyHandle,
    ColliderHandle,
    Option<RigidBodyHandle>
);

/// Whether `R` is one of the records that change only through `&mut`, so that a copy behind `&`
/// cannot free or change what the two share.
#[inline(always)]
fn is_record<R>() -> bool {
    fn id_of<E: 'static>(_: fn(&NarrowPhase) -> &[E]) -> TypeId {
        TypeId::of::<E>()
    }
    let edge = id_of(|phase| phase.contact_graph().raw_graph().raw_edges());
    is::<R, RigidBody>()
        || is::<R, Collider>()
        || is::<R, ContactManifold>()
        || typeid::of::<R>() == edge
}

/// A record that can be written wherever its copy shows a [`Leaf`].
#[derive(Clone, Copy)]
pub struct Twin<'a> {
    copy: *const u8,
    record: *mut u8,
    size: usize,
    borrow: PhantomData<&'a mut ()>,
}

/// Calls `work` with a copy of `record`, and with the means to write the record itself.
#[inline(always)]
pub fn with_twin<R, T>(record: &mut R, work: impl FnOnce(&R, Twin<'_>) -> T) -> T {
    assert!(is_record::<R>());
    let (record, mut copy) = (ptr::from_mut(record), MaybeUninit::<R>::uninit());
    // SAFETY: the copy is never dropped, and is only read. What it shares with the record stays
    // alive and unchanged, since a `Twin` writes nothing that owns anything.
    let copy = unsafe {
        ptr::copy_nonoverlapping(record, copy.as_mut_ptr(), 1);
        copy.assume_init_ref()
    };
    let twin = Twin {
        copy: ptr::from_ref(copy).cast(),
        record: record.cast(),
        size: size_of::<R>(),
        borrow: PhantomData,
    };
    work(copy, twin)
}

impl Twin<'_> {
    /// If `seen` is an `L` within the copy: a way to set that `L` of the record.
    #[inline(always)]
    pub fn setter<L: Leaf, T: ?Sized>(self, seen: &T) -> Option<impl FnOnce(L)> {
        let at = offset_in(self.copy, self.size, seen).filter(|_| is::<T, L>())?;
        // SAFETY: the copy has an `L` at `at`, so the record has room for one there, aligned alike.
        // The only variant that a leaf can change is that of an optional handle, whose bytes may
        // be written in either. The pointer comes from the record's `&mut`, which is still lent.
        Some(move |value| unsafe { { self }.record.add(at).cast::<L>().write(value) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leaf_of_the_copy_can_be_set() {
        let mut body = RigidBodyBuilder::dynamic().build();
        with_twin(&mut body, |copy, twin| {
            twin.setter(copy.position()).unwrap()(Pose::from_translation(Vector::X));
            assert_eq!(copy.translation(), Vector::ZERO);
            assert!(twin.setter::<Pose, _>(&Pose::IDENTITY).is_none());
            assert!(twin.setter::<u32, _>(&copy.user_data).is_none());
        });
        assert_eq!(body.translation(), Vector::X);
    }

    #[test]
    #[should_panic = "is_record"]
    fn a_type_that_changes_behind_a_reference_gets_no_twin() {
        with_twin(&mut std::cell::RefCell::new(vec![1]), |_, _| {});
    }
}

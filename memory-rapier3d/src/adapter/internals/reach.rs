//! Rapier's private lists, where they lie.

use std::sync::LazyLock;

use memory_core::adapter::records::Reader;
use memory_core::codec;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lists::List;
use super::pick::UNEXPECTED;
use crate::adapter::decode::Supplier;
use crate::adapter::decode::raw::{Fields, ListTypes};
use crate::rapier::prelude::*;

/// A set that grows with the world, and whose lists can be reached.
pub trait Large: Serialize + DeserializeOwned + Default + 'static {
    /// Its field in `PhysicsWorld`.
    const NAME: &'static str;

    fn fields() -> &'static Fields<Self>;

    /// The items of `list`. It panics if they are of another type.
    #[inline]
    fn list<T: 'static>(&self, list: List) -> &Vec<T> {
        Self::fields().list(self, number(list)).expect(UNEXPECTED)
    }

    #[inline]
    fn list_mut<T: 'static>(&mut self, list: List) -> &mut Vec<T> {
        Self::fields()
            .list_mut(self, number(list))
            .expect(UNEXPECTED)
    }

    /// The address and the length of `list`.
    #[inline]
    fn extent(&self, list: List) -> [usize; 2] {
        Self::fields().extent(self, number(list)).expect(UNEXPECTED)
    }

    #[inline]
    fn count(&self, list: List) -> usize {
        self.extent(list)[1]
    }
}

fn list_types<S: Large>() -> ListTypes {
    let mut types = ListTypes::default();
    let bytes = codec::encode(&S::default()).expect(UNEXPECTED);
    let supplier = Supplier {
        shapes: None,
        list_types: Some(&mut types),
    };
    Reader::of_bytes(&bytes, supplier)
        .read_last::<S>()
        .expect(UNEXPECTED);
    types
}

macro_rules! large {
    ($($set:ty = $name:literal),*) => {
        $(impl Large for $set {
            const NAME: &'static str = $name;

            #[inline]
            fn fields() -> &'static Fields<Self> {
                static FIELDS: LazyLock<Fields<$set>> = LazyLock::new(|| Fields::find(&list_types::<$set>()));
                &FIELDS
            }
        })*

        fn find(list: List) -> Option<usize> {
            match list.set() {
                $($name => <$set>::fields().lists().position(|(path, _)| path == list.path()),)*
                _ => None,
            }
        }
    };
}
large!(
    IslandManager = "islands",
    BroadPhaseBvh = "broad_phase",
    NarrowPhase = "narrow_phase",
    RigidBodySet = "bodies",
    ColliderSet = "colliders",
    ImpulseJointSet = "impulse_joints",
    MultibodyJointSet = "multibody_joints"
);

/// Which of the lists of its [`Large`] set `list` is.
#[inline]
pub fn number(list: List) -> usize {
    static NUMBERS: LazyLock<[Option<usize>; List::ALL.len()]> =
        LazyLock::new(|| List::ALL.map(find));
    NUMBERS[list as usize].expect(UNEXPECTED)
}

//! Parts of a value that would play on differently after a take, though their bytes come back.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

/// Marks a `HashMap` or `HashSet`, or a value that contains some, as one whose order never matters.
///
/// A take builds a hash map anew, with the same entries in another order. A loop over it would
/// then act in another order in a replay, so a hold refuses one that lacks this mark. Use it for a
/// map in which a step only looks things up, and a `BTreeMap` for any other.
///
/// The mark changes neither the bytes nor the kind of what it wraps.
///
/// ```
/// use memory_core::{Memory, NeverIterated, Value};
/// use std::collections::HashMap;
///
/// let names = HashMap::from([(7u64, "Ada".to_owned())]);
/// assert!(Value::new(names.clone()).hold().is_err());
///
/// let names = Value::new(NeverIterated(names));
/// assert_eq!(names.hold()?.kind(), "value<HashMap<u64, String>>");
/// assert_eq!(names[&7], "Ada");
/// # Ok::<(), memory_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NeverIterated<T>(pub T);

/// The name of [`NeverIterated`], to serde and in a type's name.
pub(crate) const MARK: &str = "NeverIterated";

impl<T> Deref for NeverIterated<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for NeverIterated<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> From<T> for NeverIterated<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Hazard {
    /// A hash map or set with no mark around it.
    HashOrder,
    /// A set of Rapier's, by name. It skips fields that a later step needs.
    RapierSet(&'static str),
}

impl Hazard {
    /// Serde gives a type's name without its crate, so a field tells Rapier's from a namesake.
    #[inline(always)]
    pub fn of_field(owner: &'static str, field: &str) -> Option<Self> {
        let is_rapiers = matches!(
            (owner, field),
            ("BroadPhaseBvh", "tree")
                | ("ColliderSet", "modified_colliders")
                | ("ImpulseJointSet", "rb_graph_ids")
                | ("IslandManager", "active_set_epoch")
                | ("MultibodyJointSet", "rb2mb")
                | ("NarrowPhase", "intersection_graph")
                | ("RigidBodySet", "modified_bodies")
                | ("SoftBodySet", "bodies")
        );
        is_rapiers.then_some(Self::RapierSet(owner))
    }

    /// What is wrong, and the way out.
    pub fn words(self) -> (String, &'static str) {
        match self {
            Self::HashOrder => (
                "is a hash map or set, which comes back in another order".into(),
                "use a `BTreeMap` or `BTreeSet`, or wrap it in `NeverIterated` if no step loops over it",
            ),
            Self::RapierSet(name) => (
                format!("is Rapier's `{name}`, which loses state through serde"),
                "hold a `World` of memory-rapier2d or memory-rapier3d, as a row or a field of its own",
            ),
        }
    }
}

/// Follows the marks around the part that is being written.
#[derive(Default)]
pub(super) struct Marks(usize);

impl Marks {
    #[inline(always)]
    pub fn cross(&mut self, is_entering: bool) {
        self.0 = if is_entering { self.0 + 1 } else { self.0 - 1 };
    }

    #[inline(always)]
    pub fn excuse(&self, hazard: Hazard) -> bool {
        matches!(hazard, Hazard::HashOrder) && self.0 > 0
    }
}

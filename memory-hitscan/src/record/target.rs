//! Targets as they are kept: without their poses, so that ticks can share them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use memory_core::adapter::Page;

use super::shape::RecordedShape;
use crate::Struck;
use crate::geometry::LANES;

/// A [`Part`](crate::Part) without its pose.
pub(crate) struct RecordedPart {
    pub name: Cow<'static, str>,
    pub shape: RecordedShape,
}

/// A [`Target`](crate::Target) without its poses.
pub(crate) struct RecordedTarget {
    pub id: u64,
    pub life: u32,
    pub groups: u32,
    pub teleported: bool,
    /// Where its poses start in the tick's, and its blocks in an index. [`TargetSet::new`] sets
    /// them.
    pub first: usize,
    pub first_block: usize,
    /// Shared with other ticks, and with neighbours that are built alike.
    pub parts: Arc<[RecordedPart]>,
}

impl RecordedTarget {
    pub fn new(
        id: u64,
        life: u32,
        groups: u32,
        teleported: bool,
        parts: Arc<[RecordedPart]>,
    ) -> Self {
        Self {
            id,
            life,
            groups,
            teleported,
            first: 0,
            first_block: 0,
            parts,
        }
    }

    pub fn struck(&self, number: usize) -> Struck {
        Struck::Part {
            target: self.id,
            life: self.life,
            name: self.parts[number].name.clone(),
        }
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        let fields = |target: &Self| (target.id, target.life, target.groups, target.teleported);
        fields(self) == fields(other) && Arc::ptr_eq(&self.parts, &other.parts)
    }
}

/// The targets of a tick. Ticks share it for as long as only poses change.
pub(crate) struct TargetSet {
    /// In ascending order of id.
    pub all: Arc<[RecordedTarget]>,
    /// How many poses and blocks all of them take.
    pub poses: usize,
    pub blocks: usize,
    pub page: OnceLock<Page>,
}

impl TargetSet {
    pub fn new(mut targets: Vec<RecordedTarget>) -> Arc<Self> {
        let (mut poses, mut blocks) = (0, 0);
        for target in &mut targets {
            (target.first, target.first_block) = (poses, blocks);
            poses += target.parts.len();
            blocks += target.parts.len().div_ceil(LANES);
        }
        Arc::new(Self {
            all: targets.into(),
            poses,
            blocks,
            page: OnceLock::new(),
        })
    }

    pub fn find(&self, id: u64) -> Option<&RecordedTarget> {
        let at = self.all.binary_search_by_key(&id, |target| target.id);
        at.ok().map(|at| &self.all[at])
    }
}

//! Targets as they are kept: without their poses, so that ticks can share them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use memory_core::adapter::Page;

use super::shape::Solid;
use crate::Struck;
use crate::geometry::LANES;

/// A part without its pose.
pub(crate) struct Limb {
    pub name: Cow<'static, str>,
    pub solid: Solid,
}

/// A target without its poses.
pub(crate) struct Member {
    pub id: u64,
    pub life: u32,
    pub groups: u32,
    pub teleported: bool,
    /// Where its poses start in the frame's, and its blocks in an index. [`Roster::new`] sets them.
    pub first: usize,
    pub first_block: usize,
    /// Shared with other ticks, and with neighbours that are built alike.
    pub limbs: Arc<[Limb]>,
}

impl Member {
    pub fn struck(&self, limb: usize) -> Struck {
        Struck::Part {
            target: self.id,
            life: self.life,
            name: self.limbs[limb].name.clone(),
        }
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        let marks = |member: &Self| (member.id, member.life, member.groups, member.teleported);
        marks(self) == marks(other) && Arc::ptr_eq(&self.limbs, &other.limbs)
    }
}

/// The targets of a tick. Ticks share it for as long as only poses change.
pub(crate) struct Roster {
    /// In ascending order of id.
    pub members: Arc<[Member]>,
    /// How many poses and blocks all of them take.
    pub poses: usize,
    pub blocks: usize,
    pub page: OnceLock<Page>,
}

impl Roster {
    pub fn new(mut members: Vec<Member>) -> Arc<Self> {
        let (mut poses, mut blocks) = (0, 0);
        for member in &mut members {
            (member.first, member.first_block) = (poses, blocks);
            poses += member.limbs.len();
            blocks += member.limbs.len().div_ceil(LANES);
        }
        Arc::new(Self {
            members: members.into(),
            poses,
            blocks,
            page: OnceLock::new(),
        })
    }

    pub fn find(&self, id: u64) -> Option<&Member> {
        let at = self.members.binary_search_by_key(&id, |member| member.id);
        at.ok().map(|at| &self.members[at])
    }
}

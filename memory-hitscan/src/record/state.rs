//! The recorded ticks and the scenery together.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use memory_core::adapter::Live;

use super::scenery::Level;
use super::target::{Member, Roster};
use super::tick::Frame;

/// All that a hold keeps.
#[derive(Clone)]
pub(crate) struct State {
    pub capacity: usize,
    pub level: Arc<Level>,
    /// In ascending order of tick.
    pub frames: VecDeque<Arc<Frame>>,
}

impl Live for State {}

/// How many ticks are searched for a target before a table of all of them is built.
const SEARCHED_TICKS: usize = 128;

impl State {
    /// The life that `member`, which is one of `roster`, was in when it was last recorded.
    pub fn last_life(&self, member: &Member, roster: &Arc<Roster>) -> Option<u32> {
        let mut recent = self.frames.iter().rev().take(SEARCHED_TICKS);
        let last = recent.find_map(|frame| {
            let same = Arc::ptr_eq(&frame.roster, roster);
            same.then_some(member)
                .or_else(|| frame.roster.find(member.id))
        });
        last.map(|last| last.life).or_else(|| {
            let lives = self.frames.back()?.lives.get_or_init(|| self.lives());
            lives.get(&member.id).copied()
        })
    }

    fn lives(&self) -> BTreeMap<u64, u32> {
        let mut rosters: Vec<_> = self.frames.iter().map(|frame| &frame.roster).collect();
        rosters.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let mut lives = BTreeMap::new();
        for member in rosters.iter().flat_map(|roster| &*roster.members) {
            lives.insert(member.id, member.life);
        }
        lives
    }
}

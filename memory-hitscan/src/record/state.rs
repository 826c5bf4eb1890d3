//! The recorded ticks and the scenery together.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use memory_core::adapter::Live;

use super::scenery::ScenerySet;
use super::target::{RecordedTarget, TargetSet};
use super::tick::RecordedTick;

/// All that a hold keeps.
#[derive(Clone)]
pub(crate) struct HitscanState {
    pub capacity: usize,
    pub scenery: Arc<ScenerySet>,
    /// In ascending order of tick.
    pub ticks: VecDeque<Arc<RecordedTick>>,
}

impl Live for HitscanState {}

/// How many ticks are searched for a target before a table of all of them is built.
const SEARCHED_TICKS: usize = 128;

impl HitscanState {
    /// The life that `target`, which is one of `set`, was in when it was last recorded.
    pub fn last_life(&self, target: &RecordedTarget, set: &Arc<TargetSet>) -> Option<u32> {
        let mut recent = self.ticks.iter().rev().take(SEARCHED_TICKS);
        let last = recent.find_map(|recorded| {
            let same = Arc::ptr_eq(&recorded.targets, set);
            same.then_some(target)
                .or_else(|| recorded.targets.find(target.id))
        });
        last.map(|last| last.life).or_else(|| {
            let lives = self.ticks.back()?.lives.get_or_init(|| self.lives());
            lives.get(&target.id).copied()
        })
    }

    fn lives(&self) -> BTreeMap<u64, u32> {
        let mut sets: Vec<_> = self
            .ticks
            .iter()
            .map(|recorded| &recorded.targets)
            .collect();
        sets.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let mut lives = BTreeMap::new();
        for target in sets.iter().flat_map(|set| &*set.all) {
            lives.insert(target.id, target.life);
        }
        lives
    }
}

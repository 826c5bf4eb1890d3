//! Tells apart the entities that have one id in turn.
//!
//! Each id has a number, its *life*. On the server that counts the id's despawns in the present
//! timeline, so a replay that despawns and spawns again arrives at the same entity. On a client it
//! is the [birth](crate::data::ReplicaEntity::birth) of the entity that the scene shows.
//!
//! Lives roll back, but are no part of the image, so no digest depends on them. Each change is a
//! step in a tree of timelines, and a held tick has only its place in that tree.

use std::collections::VecDeque;

use super::map::Map;
use crate::ids::EntityKey;

/// How many of the latest steps a take can always cross. Up to twice as many are kept.
const KEPT_STEPS: usize = 1 << 14;

/// The number of a timeline's last step. They count from 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LifePosition(u64);

#[derive(Clone, Copy)]
struct LifeChange {
    from: LifePosition,
    key: EntityKey,
    before: Option<u64>,
    after: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Lives {
    by_key: Map<EntityKey, u64>,
    position: LifePosition,
    steps: VecDeque<LifeChange>,
    /// How many steps came before those.
    forgotten: u64,
}

impl Lives {
    pub fn get(&self, key: EntityKey) -> Option<u64> {
        self.by_key.get(&key).copied()
    }

    pub fn position(&self) -> LifePosition {
        self.position
    }

    /// `in_use` says whether a life must be kept even when no take can reach its last change.
    pub fn set(&mut self, key: EntityKey, life: Option<u64>, in_use: impl Fn(EntityKey) -> bool) {
        self.steps.push_back(LifeChange {
            from: self.position,
            key,
            before: self.get(key),
            after: life,
        });
        self.position = LifePosition(self.forgotten + self.steps.len() as u64);
        self.put(key, life);
        if self.steps.len() == 2 * KEPT_STEPS {
            self.steps.drain(..KEPT_STEPS);
            self.forgotten += KEPT_STEPS as u64;
            let recent: Map<_, _> = self.steps.iter().map(|step| (step.key, ())).collect();
            self.by_key
                .retain(|key, _| recent.contains_key(key) || in_use(*key));
        }
    }

    /// Moves to a position of any timeline, and returns the ids whose lives may have changed. If a
    /// step on the way is forgotten, nothing changes.
    pub fn go_to(&mut self, target: LifePosition) -> Option<Vec<EntityKey>> {
        let (mut own, mut other) = (self.position, target);
        let (mut undo, mut redo) = (Vec::new(), Vec::new());
        // A step has a greater number than the one that it follows, so the two meet at the fork.
        while own != other {
            let (position, steps) = match own > other {
                true => (&mut own, &mut undo),
                false => (&mut other, &mut redo),
            };
            let step = self.steps[position.0.checked_sub(self.forgotten + 1)? as usize];
            *position = step.from;
            steps.push(step);
        }
        undo.iter().for_each(|step| self.put(step.key, step.before));
        redo.iter()
            .rev()
            .for_each(|step| self.put(step.key, step.after));
        self.position = target;
        Some(undo.iter().chain(&redo).map(|step| step.key).collect())
    }

    fn put(&mut self, key: EntityKey, life: Option<u64>) {
        match life {
            Some(life) => self.by_key.insert(key, life),
            None => self.by_key.remove(&key),
        };
    }
}

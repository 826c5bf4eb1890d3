//! Collisions for sounds and particles: each once, however often its frame runs.

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::{EffectId, EffectStatus, Effects, Tick};

use super::events::Collision;
use super::roster::{Rank, Roster};

/// A collision for sounds and particles, which do not roll back.
///
/// However often its frame runs, it is written once as `Predicted`, and later once as `Cancelled`
/// or `Final`.
#[derive(Clone, Copy, Debug, Message)]
#[non_exhaustive]
pub struct CollisionEffect {
    /// The same in both messages, so that a cancelled sound can be found and stopped.
    pub id: EffectId,
    /// The frame whose step reported it.
    pub frame: Frame,
    /// What has become of it.
    pub status: EffectStatus,
    /// What happened. Its point and its colliders are those of the first run.
    pub collision: Collision,
}

/// A collision that a replay can recognise. A replay that spawns a bullet again gives it another
/// entity and perhaps other handles, but the same rank.
#[derive(Clone)]
struct Touch {
    collision: Collision,
    ranks: [Option<Rank>; 2],
}

impl Touch {
    fn key(&self) -> impl Ord + use<> {
        let (
            [a, b],
            Collision {
                started, sensor, ..
            },
        ) = (self.ranks, self.collision);
        (a.min(b), a.max(b), started, sensor)
    }
}

impl PartialEq for Touch {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// The collisions of the frames that may run again.
#[derive(Default)]
pub struct Once {
    effects: Effects<Touch>,
    /// The tick of this session's frame 0. Sessions follow each other, so that no id comes twice.
    start: Tick,
}

impl Once {
    /// Notes all the collisions of the latest run of `frame`, each with the ranks of its entities.
    pub fn record(
        &mut self,
        frame: Frame,
        collisions: impl IntoIterator<Item = (Collision, [Option<Rank>; 2])>,
    ) {
        let touches = collisions
            .into_iter()
            .map(|(collision, ranks)| Touch { collision, ranks });
        self.effects
            .record_by_key(self.start + tick(frame), touches, Touch::key);
    }

    /// What has become of the collisions, now that no step up to `last_final` will differ.
    pub fn drain(
        &mut self,
        last_final: Frame,
        roster: &Roster,
    ) -> impl Iterator<Item = CollisionEffect> {
        self.effects
            .finalize_before(self.start + tick(last_final) + 1);
        self.effects.drain().map(|effect| {
            let Touch {
                mut collision,
                ranks,
            } = effect.value;
            // In a timeline that cancels it, the rank may be another thing's.
            if effect.status != EffectStatus::Cancelled {
                for (entity, rank) in collision.entities.iter_mut().zip(ranks) {
                    *entity = rank.and_then(|rank| roster.ranked(rank)).unwrap_or(*entity);
                }
            }
            CollisionEffect {
                id: effect.id,
                frame: (effect.tick - self.start) as Frame,
                status: effect.status,
                collision,
            }
        })
    }

    /// Cancels the collisions of the frames after `last_final`, up to `last`, which will never be
    /// confirmed.
    pub fn end(&mut self, last_final: Frame, last: Frame, roster: &Roster) -> Vec<CollisionEffect> {
        (last_final + 1..=last).for_each(|frame| self.record(frame, []));
        let effects = self.drain(last, roster).collect();
        self.start += tick(last);
        effects
    }
}

pub fn tick(frame: Frame) -> Tick {
    frame.unsigned_abs().into()
}

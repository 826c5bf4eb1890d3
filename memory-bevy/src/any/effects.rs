//! Collisions for sounds and particles: each once, however often its frame runs.

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::{EffectId, EffectStatus, Effects, Tick};

use super::events::{Collision, Touch};
use crate::ledger::Ledger;
use crate::stages::tick;

/// A collision for sounds and particles, which do not roll back.
///
/// However often its frame runs, it is written once as `Predicted`, and later once as `Cancelled`
/// or `Final`.
///
/// After a rollback, a collision counts as the same one if the same two entities meet in the same
/// frame, or within two frames of it. Entities count as the same if they have the same place in the
/// order of spawning. A collision that moves by more than two frames is cancelled, and predicted
/// again.
///
/// Read it in `Update`. [`Collision`] has an example.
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

/// The collisions of the frames that may run again.
pub struct Once {
    effects: Effects<Touch>,
    /// The tick of this match's frame 0. Matches follow each other, so that no id comes twice.
    start: Tick,
    /// The last frames that are known never to change, and to have run.
    last_final: Frame,
    furthest: Frame,
}

impl Default for Once {
    fn default() -> Self {
        Self {
            effects: Effects::new().effect_key(Touch::key),
            start: 0,
            last_final: 0,
            furthest: 0,
        }
    }
}

impl Once {
    /// Notes all the collisions of the latest run of `frame`.
    pub fn record(&mut self, frame: Frame, touches: &[Touch], is_whole: bool) {
        self.furthest = self.furthest.max(frame);
        let (tick, touches) = (self.start + tick(frame), touches.iter().cloned());
        match is_whole {
            true => self.effects.record(tick, touches),
            false => self.effects.record_prediction(tick, touches),
        }
    }

    /// What has become of the collisions, now that no step up to `last_final` will differ.
    pub fn drain(
        &mut self,
        last_final: Frame,
        ledger: Option<&Ledger>,
    ) -> impl Iterator<Item = CollisionEffect> {
        self.last_final = self.last_final.max(last_final);
        self.furthest = self.furthest.max(last_final);
        (self.effects).finalize_before(self.start + tick(last_final) + 1);
        let start = self.start;
        self.effects.drain().map(move |mut effect| {
            // In a timeline that cancels it, the rank may be another thing's.
            if let Some(ledger) = ledger.filter(|_| effect.status != EffectStatus::Cancelled) {
                (effect.value.owners.iter_mut()).for_each(|owner| owner.follow(ledger));
            }
            CollisionEffect {
                id: effect.id,
                frame: (effect.tick - start) as Frame,
                status: effect.status,
                collision: effect.value.collision(),
            }
        })
    }

    /// Cancels the collisions that are not final, and never will be. The game goes on from `frame`.
    pub fn start_over(&mut self, frame: Frame) -> Vec<CollisionEffect> {
        (self.last_final + 1..=self.furthest).for_each(|frame| self.record(frame, &[], true));
        let effects = self.drain(self.furthest, None).collect();
        self.start += tick(self.furthest);
        (self.last_final, self.furthest) = (frame, frame);
        effects
    }
}

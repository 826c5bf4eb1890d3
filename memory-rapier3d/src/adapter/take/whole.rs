//! Decodes all of a tick beside the live world, so that a failure changes nothing.
//!
//! A tick from bytes always goes this way. Its sender chose where its pages end, so one that equals
//! the receiver's own page need not have the same items.

use memory_core::Error;

use super::source::{LargeSets, SmallSets, Source};
use crate::adapter::internals::{dispatcher, validate};
use crate::adapter::sets::Sets;
use crate::adapter::tick::shapes::{self, Shapes};
use crate::adapter::tick::unserialized::JointSets;
use crate::rapier::prelude::*;

/// The sets of a tick that grow with the world.
pub struct Whole(LargeSets, JointSets);

impl Whole {
    /// A tick from bytes is checked, and gets the shapes of the receiver's `own` where it has the same.
    pub fn decode(
        source: &Source<'_>,
        small: &SmallSets,
        own: &ColliderSet,
        table: &mut Shapes,
    ) -> Result<Self, Error> {
        let (mut joints, wanted) = (source.joints()?, source.shapes().into_iter());
        let large = match source.unserialized {
            Some(_) => source.large_sets(&mut shapes::live(wanted))?,
            None => {
                let shapes = table.resolve(wanted, own)?;
                validate::shapes(&shapes, own)?;
                source.large_sets(&mut shapes.into_iter())?
            }
        };
        source.receive(small, &large, &mut joints)?;
        Ok(Self(large, joints))
    }

    pub fn commit(self, live: &mut Sets<'_>) {
        let Self(large, joints) = self;
        *live.islands = large.islands;
        *live.broad_phase = large.broad_phase;
        dispatcher::replace(live.narrow_phase, large.narrow_phase);
        *live.bodies = large.bodies;
        *live.colliders = large.colliders;
        (*live.impulse_joints, *live.multibody_joints) = joints;
    }
}

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::ledger::Ledger;

/// Sorts entities alike on every side, in every kind of match. bevy_ggrs's `RollbackOrdered` does
/// that only between peers.
///
/// Sides differ in their `Entity` ids and in the order of their queries, so never sort or hash by
/// `Entity`. Sort by this key wherever the order matters: in a loop that spawns, that pushes one
/// body more than once, or in which one turn can see another's change.
#[derive(SystemParam)]
pub struct SpawnOrder<'w> {
    ledger: Res<'w, Ledger>,
}

impl SpawnOrder<'_> {
    /// A key to sort by. Scenery comes first and then the `Rollback` entities, each in the order of
    /// their spawning. All other entities are equal, and come before those.
    pub fn of(&self, entity: Entity) -> impl Copy + Ord + use<> {
        self.ledger.rank(entity)
    }
}

use bevy::prelude::*;
use memory_rewind::memory_core;
use memory_rewind::{Held, Memory, Row, Rows};

use crate::stages::Stage;

/// The table that a session or a replay holds. Its rows are copies, which are filled before a hold
/// and read after a take.
#[derive(Resource, Default)]
pub struct Tables {
    pub rows: Rows,
    /// Why the last `Gather` could not fill a row.
    pub error: Option<memory_core::Error>,
    /// Whether it found anything or anything has been added since, and the tick of rows that are
    /// all empty. They stay so in a game that registers all its state with bevy_ggrs.
    pub has_any: bool,
    empty: Option<Held>,
    /// Whether the tick that is being restored is not of this game's own past.
    pub is_foreign: bool,
}

impl Tables {
    /// The row that is a table of the components and resources.
    pub const GAME: &str = "game";

    /// Makes the row if it is not there.
    pub fn row<M: Row + Default>(&mut self, id: &str) -> &mut M {
        if self.rows.get::<M>(id).is_none() {
            self.rows.insert(id, M::default());
        }
        self.rows.get_mut(id).expect("it was just made")
    }

    pub fn game(&mut self) -> &mut Rows {
        self.row(Self::GAME)
    }

    pub fn gather(world: &mut World) -> Result<(), memory_core::Error> {
        world.resource_mut::<Self>().has_any = false;
        Stage::Gather.run(world);
        world
            .resource_mut::<Self>()
            .error
            .take()
            .map_or(Ok(()), Err)
    }

    /// Holds the components and resources alone.
    pub fn hold_game(world: &mut World) -> Result<Held, memory_core::Error> {
        let tables = world.resource::<Self>();
        if let Some(empty) = tables.empty.as_ref().filter(|_| !tables.has_any) {
            return Ok(empty.clone());
        }
        Self::gather(world)?;
        let mut tables = world.resource_mut::<Self>();
        let held = tables.game().hold()?;
        tables.empty = Some(held.clone()).filter(|_| !tables.has_any);
        Ok(held)
    }

    /// Whether both the game and `held` have no components and resources.
    pub fn is_empty_as(&self, held: &Held) -> bool {
        !self.has_any && self.empty.as_ref().map(Held::digest) == Some(held.digest())
    }

    /// An observer of what may have given the rows something to hold.
    pub fn stir<E: Event, B: Bundle>(_: On<E, B>, mut tables: ResMut<Self>) {
        tables.has_any = true;
    }
}

/// One number for those rows of a table whose ids count.
pub fn digest_of_rows(held: &Held, counts: impl Fn(&str) -> bool) -> u128 {
    let rows = held.rows().filter(|(id, _)| counts(id));
    rows.fold(0, |sum, (_, row)| sum.rotate_left(1) ^ row.digest())
}

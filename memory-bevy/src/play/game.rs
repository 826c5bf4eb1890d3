//! An app's entities, physics and registered state as one `Memory`.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use bevy_ggrs::RollbackFrameRate;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::memory_core;
use memory_rewind::{Diff, Focus, Held, Memory, Participant, Rows, Tick, Value};
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, PlayerInput};
use crate::course;
use crate::ledger::Ledger;
use crate::stages::{Now, Phase, Stage};
use crate::state::{self, Tables};

/// The row that says which match a tick is of, and when.
const HEAD: &str = "match";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Head {
    frame: Frame,
    rate: u64,
    /// The digest of the bodies that the match began with, if there were any.
    level: Option<u128>,
}

/// What is known of the match's ticks.
#[derive(Resource, Default)]
pub struct Origin {
    level: Option<u128>,
    /// The digest of the last tick from elsewhere, which is of this game's own past since then.
    adopted: Option<u128>,
}

/// The world of a [`Host`](crate::Host) or a [`Guest`](crate::Guest), which stands for the app's.
///
/// It can be held and taken only while the plugin calls a [`Transport`](crate::Transport).
#[derive(Clone, Default)]
pub struct Game(Arc<Mutex<World>>);

impl Game {
    /// Has the app's world for as long as `work` runs.
    pub(super) fn lend<T>(&self, world: &mut World, work: impl FnOnce() -> T) -> T {
        struct Loan<'a>(&'a Game, &'a mut World);

        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                std::mem::swap(self.1, &mut self.0.lock());
            }
        }

        std::mem::swap(world, &mut self.lock());
        let _loan = Loan(self, world);
        work()
    }

    /// Plays the next frame.
    pub(super) fn play<I: PlayerInput>(&self, inputs: Vec<(Participant, I)>, is_prediction: bool) {
        let world = &mut *self.lock();
        world.resource_mut::<Inputs<I>>().0 = inputs;
        world.resource_mut::<Now>().is_prediction = is_prediction;
        course::play_frame(world);
    }

    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lent(&self) -> Result<MutexGuard<'_, World>, memory_core::Error> {
        let absent = "the app's world is out of reach here: make this call in a `Transport`";
        let world = Some(self.lock()).filter(|world| world.contains_resource::<Tables>());
        world.ok_or_else(|| memory_core::Error::Other(absent.into()))
    }
}

impl Memory for Game {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        hold(&mut *self.lent()?)
    }

    fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        take(&mut *self.lent()?, held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, memory_core::Error> {
        self.lent()?.resource::<Tables>().rows.diff(left, right)
    }

    fn motion_of(&self, held: &Held) -> Result<u128, memory_core::Error> {
        self.lent()?.resource::<Tables>().rows.motion_of(held)
    }

    fn narrow(&mut self, focus: &Focus, ticks: Range<Tick>) {
        if let Ok(mut world) = self.lent() {
            with_physics(&mut world, |rows| rows.narrow(focus, ticks));
            world.resource_mut::<Now>().is_narrow = true;
        }
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").finish_non_exhaustive()
    }
}

fn with_physics<T>(world: &mut World, work: impl FnOnce(&mut Rows) -> T) -> T {
    Stage::Lend.run(world);
    let result = work(&mut world.resource_mut::<Tables>().rows);
    Stage::Return.run(world);
    result
}

/// Comes as a match has begun, and makes all the rows.
pub fn note_level(world: &mut World) {
    world.insert_resource(Origin::default());
    // A hold that fails does so again, where it is reported.
    if let Ok(held) = hold(world)
        && !world.resource::<Ledger>().is_empty()
    {
        // The rows beside a world's have a sprite's layer, which a side may have sorted by now.
        let is_level = |id: &str| ![HEAD, Tables::GAME].contains(&id) && !id.contains(' ');
        world.resource_mut::<Origin>().level = Some(state::digest_of_rows(&held, is_level));
    }
}

pub fn hold(world: &mut World) -> Result<Held, memory_core::Error> {
    let head = Head {
        frame: world.resource::<Now>().frame,
        rate: world.resource::<RollbackFrameRate>().0 as u64,
        level: world.resource::<Origin>().level,
    };
    **world.resource_mut::<Tables>().row::<Value<Head>>(HEAD) = head;
    state::list(world);
    Stage::List.run(world);
    Tables::gather(world)?;
    with_physics(world, |rows| rows.hold())
}

fn take(world: &mut World, held: &Held) -> Result<(), memory_core::Error> {
    // A tick that a replay has kept may lie beyond a jump, or come from another app's seek.
    let is_from_elsewhere = held.received().is_some() || world.resource::<Now>().is_seeking;
    let digest = is_from_elsewhere.then(|| held.digest());
    let is_foreign = digest.is_some() && digest != world.resource::<Origin>().adopted;
    if is_foreign {
        expect_same_game(world, held)?;
    }
    with_physics(world, |rows| rows.take(held))?;

    let mut tables = world.resource_mut::<Tables>();
    tables.is_foreign = is_foreign;
    let head = **tables.row::<Value<Head>>(HEAD);
    let mut origin = world.resource_mut::<Origin>();
    (origin.level, origin.adopted) = (head.level, digest.or(origin.adopted));
    world.resource_mut::<RollbackFrameRate>().0 = head.rate as usize;
    let mut now = world.resource_mut::<Now>();
    (now.frame, now.phase, now.is_narrow) = (head.frame, Phase::Restoring, false);
    now.jumps += u64::from(is_foreign);
    now.last_final = now.last_final.min(head.frame);

    state::restore(world);
    for stage in [Stage::Rejoin, Stage::Scatter, Stage::Prune, Stage::Place] {
        stage.run(world);
    }
    world.resource_mut::<Tables>().is_foreign = false;
    world.resource_mut::<Now>().phase = Phase::Outside;
    Ok(())
}

/// A table would drop the rows that a tick lacks, and a level would be drawn over another's bodies.
fn expect_same_game(world: &mut World, held: &Held) -> Result<(), memory_core::Error> {
    let own_level = world.resource::<Origin>().level;
    let mut tables = world.resource_mut::<Tables>();
    expect_same_rows(&tables.rows, held)?;
    let row = |id| held.row(id).expect("it has the same rows");
    expect_same_rows(tables.game(), row(Tables::GAME))?;
    let mut head = Value::new(Head::default());
    head.take(row(HEAD))?;
    let cause = if head.level.zip(own_level).is_some_and(|(it, own)| it != own) {
        "the match began in another level: spawn the same bodies, in the same order, before it"
    } else if head.frame < 0 || !(1..=u32::MAX.into()).contains(&head.rate) {
        "its frame or its frame rate is out of range"
    } else {
        return Ok(());
    };
    Err(memory_core::Error::Other(cause.into()))
}

fn expect_same_rows(own: &Rows, held: &Held) -> Result<(), memory_core::Error> {
    let ours = BTreeSet::from_iter(own.ids());
    let theirs = BTreeSet::from_iter(held.rows().map(|(id, _)| id));
    let Some(id) = ours.symmetric_difference(&theirs).next() else {
        return Ok(());
    };
    let (has, lacks) = match ours.contains(id) {
        true => ("this app", "the tick"),
        false => ("the tick", "this app"),
    };
    Err(memory_core::Error::Other(format!(
        "{has} has `{id}`, and {lacks} does not: add the same plugins and register the same types"
    )))
}

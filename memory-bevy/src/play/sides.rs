//! The app as a host or a guest of a session.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::{Error, Focus, Moment, Participant, Step, TimelineRules, session};

use super::game::Game;
use super::inputs::{Controls, PlayerInput};
use crate::DesyncReport;
use crate::course;
use crate::stages::{Stage, Times};

/// The host of a [`Match`](crate::Match).
pub type Host<I> = session::Host<Rules<I>, I>;

/// The guest of a [`Match`](crate::Match).
pub type Guest<I> = session::Guest<Rules<I>, I>;

/// The rules of a [`Host`] or a [`Guest`]: each tick runs `GgrsSchedule`.
#[derive(Debug, Default)]
pub struct Rules<I>(Vec<(Participant, I)>);

impl<I: PlayerInput> TimelineRules<I> for Rules<I> {
    type World = Game;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Game, (): &(), _: &mut Step<()>) {}

    fn input(&mut self, _: &mut Game, player: Participant, input: &I, _: &mut Step<()>) {
        self.0.push((player, input.clone()));
    }

    fn answer(&mut self, _: &mut Game, _: Participant, (): &(), _: &mut Step<()>) {}

    fn step(&mut self, game: &mut Game, step: &mut Step<()>) {
        game.play(std::mem::take(&mut self.0), step.is_prediction());
    }
}

/// Carries the packets of a [`Host`] or a [`Guest`]. With the feature `renet`, its `Server` and its
/// `Client` are one each. To send packets of your own too, wrap them in a transport of your own.
pub trait Transport<Side>: Send + Sync + 'static {
    /// Gives `side` the packets that have arrived, calls its `update`, and sends its packets. The
    /// plugin calls it once an update.
    fn update(&mut self, side: &mut Side, elapsed: Duration) -> Result<(), Error>;

    /// Sends the last packets, as the [`Match`](crate::Match) is dropped. The host has dismissed its
    /// guests, or the guest has left.
    fn close(mut self: Box<Self>, side: &mut Side) {
        // A guest's update fails once it has left.
        _ = self.update(side, Duration::ZERO);
    }
}

#[cfg(feature = "renet")]
impl<I: PlayerInput> Transport<Host<I>> for memory_rewind::renet::Server {
    fn update(&mut self, host: &mut Host<I>, elapsed: Duration) -> Result<(), Error> {
        Self::update(self, host, elapsed).map(drop)
    }
}

#[cfg(feature = "renet")]
impl<I: PlayerInput> Transport<Guest<I>> for memory_rewind::renet::Client {
    fn update(&mut self, guest: &mut Guest<I>, elapsed: Duration) -> Result<(), Error> {
        Self::update(self, guest, elapsed).map(drop)
    }

    fn close(self: Box<Self>, guest: &mut Guest<I>) {
        self.leave(guest);
    }
}

/// The local players, and the focus that each dimension adds their bodies to.
#[derive(Resource, Default)]
pub struct Nearby {
    pub players: Vec<Participant>,
    pub focus: Option<Focus>,
}

/// A guest's desyncs, until each dimension has named their entities.
#[derive(Resource, Default)]
pub struct Repairs(pub Vec<DesyncReport>);

pub fn update_host<I: PlayerInput>(
    world: &mut World,
    host: &mut Host<I>,
    transport: &mut dyn Transport<Host<I>>,
) -> Result<(), Error> {
    let mut controls = world.resource_mut::<Controls<I>>();
    let seats = controls.seats();
    let players = seats.iter().map(|seat| *seat as Participant).collect();
    let mut gone = std::mem::replace(&mut controls.players, players);
    gone.retain(|player| !controls.players.contains(player));
    gone.into_iter().for_each(|player| host.dismiss(player));
    let given = seats.into_iter().try_for_each(|seat| {
        let mut inputs = controls.drain(seat).into_iter();
        inputs.try_for_each(|input| host.set_input(seat as Participant, input))
    });
    let (game, elapsed) = (host.timeline().world().clone(), elapsed(world));
    let updated = game.lend(world, || transport.update(host, elapsed));
    rest(world, host.timeline().oldest(), host.moment());
    updated.and(given)
}

pub fn update_guest<I: PlayerInput>(
    world: &mut World,
    guest: &mut Guest<I>,
    transport: &mut dyn Transport<Guest<I>>,
) -> Result<(), Error> {
    let players = Vec::from_iter(guest.participant());
    let mut controls = world.resource_mut::<Controls<I>>();
    controls.players.clone_from(&players);
    let mut inputs = controls.drain(0).into_iter();
    let given = match guest.is_playing() {
        true => inputs.try_for_each(|input| guest.set_input(input)),
        false => Ok(()),
    };
    let focus = None;
    world.insert_resource(Nearby { players, focus });
    Stage::Focus.run(world);
    guest.set_focus(world.resource_mut::<Nearby>().focus.take());

    let (game, elapsed) = (guest.timeline().world().clone(), elapsed(world));
    let updated = game.lend(world, || transport.update(guest, elapsed));
    rest(world, guest.timeline().oldest(), guest.moment());
    let desyncs = guest.repairs().filter_map(|repair| repair.report);
    write_repairs(world, desyncs.map(DesyncReport::new).collect());
    updated.and(given)
}

/// The other sides do not wait for a game that pauses or slows its own time.
fn elapsed(world: &World) -> Duration {
    world.resource::<Time<Real>>().delta()
}

fn rest(world: &mut World, oldest: u64, moment: Moment) {
    course::rest(world, oldest as Frame);
    let time = |(tick, fraction): (u64, f32)| tick as f64 + f64::from(fraction);
    *world.resource_mut::<Times>() = Times {
        present: time(moment.now()),
        past: time(moment.past()),
    };
}

fn write_repairs(world: &mut World, reports: Vec<DesyncReport>) {
    if reports.is_empty() {
        return;
    }
    world.resource_mut::<Repairs>().0 = reports;
    Stage::Name.run(world);
    for report in std::mem::take(&mut world.resource_mut::<Repairs>().0) {
        error!("this guest differed from its host, and has been put right: {report}");
        world.write_message(report);
    }
}

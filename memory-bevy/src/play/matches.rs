//! The kinds of match that the plugin runs itself.

use std::fmt;

use bevy::prelude::*;
use bevy_ggrs::RollbackFrameRate;
use memory_rewind::replay::Replay;
use memory_rewind::session::SessionOptions;
use memory_rewind::{Error, Participant};
use serde::{Serialize, de::DeserializeOwned};

use super::game::Game;
use super::inputs::{Controls, Inputs, PlayerInput};
use super::playback::Playback;
use super::sides::{Guest, Host, Transport, update_guest, update_host};
use crate::stages::{Core, Now};
use crate::{PhysicsError, course};

/// A match that runs for as long as it is a resource. It needs the
/// [`MatchPlugin`](crate::MatchPlugin).
///
/// Spawn the level first, or in the same update. For a match between peers, insert bevy_ggrs's
/// `Session` instead: see [`with_ggrs`](crate::MatchPlugin::with_ggrs).
///
/// # The next match
///
/// To end a match, remove the `Match` or the `Session`, or insert the next in its place. Collision
/// effects that were not final are cancelled, and everything stays on screen. As the next match
/// begins, the plugin despawns the `Rollback` entities that were spawned during the last.
///
/// You may despawn the level and spawn another. If you keep it, its bodies and joints begin as they
/// first did, except that an entity which the last match despawned [cannot come
/// back](PhysicsError::UsedLevel). Reset the rest yourself: your components and resources, and what
/// you added through `Physics::world_mut`.
#[derive(Resource)]
pub struct Match<I: PlayerInput> {
    kind: Kind<I>,
    has_begun: bool,
    /// The last error that was reported, as text.
    told: Option<String>,
}

enum Kind<I: PlayerInput> {
    /// With the time that is left over, in frames.
    Alone(f64),
    Host(Box<Side<Host<I>>>),
    Guest(Box<Side<Guest<I>>>),
    Replay(Box<Playback>),
    /// It stands in for another while the frames run, so that they can remove or replace that.
    Running(Core),
}

type Make<S> = Box<dyn FnOnce(Game, SessionOptions) -> Result<S, Error> + Send + Sync>;

struct Side<S> {
    /// A side holds its level as it is made, so that waits for the match's first update.
    make: Option<(SessionOptions, Make<S>)>,
    side: Option<S>,
    /// Present until the match is dropped.
    transport: Option<Box<dyn Transport<S>>>,
}

impl<S: 'static> Side<S> {
    fn new(options: SessionOptions, transport: impl Transport<S>, make: Make<S>) -> Box<Self> {
        Box::new(Self {
            make: Some((options, make)),
            side: None,
            transport: Some(Box::new(transport)),
        })
    }

    fn update(
        &mut self,
        world: &mut World,
        update: impl FnOnce(&mut World, &mut S, &mut dyn Transport<S>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some((options, make)) = self.make.take() {
            let rate = u32::try_from(world.resource::<RollbackFrameRate>().0);
            let options = options.first_tick(0).tick_rate(rate.unwrap_or(u32::MAX));
            let game = Game::default();
            self.side = Some(game.lend(world, || make(game.clone(), options))?);
        }
        match (&mut self.side, &mut self.transport) {
            (Some(side), Some(transport)) => update(world, side, &mut **transport),
            _ => Ok(()),
        }
    }

    fn close(&mut self, leave: impl FnOnce(&mut S)) {
        if let (Some(side), Some(transport)) = (&mut self.side, self.transport.take()) {
            leave(side);
            transport.close(side);
        }
    }
}

impl<I: PlayerInput> Match<I> {
    fn new(kind: Kind<I>) -> Self {
        Self {
            kind,
            has_begun: false,
            told: None,
        }
    }

    /// A match on this machine alone. It follows `Time<Virtual>`, so it can be paused or slowed.
    pub fn alone() -> Self {
        Self::new(Kind::Alone(0.0))
    }

    /// The host of a [session](memory_rewind::session), which guests may join at any time. It never
    /// waits for them. The options' `tick_rate` is set from `RollbackFrameRate`, and `first_tick`
    /// to 0.
    ///
    /// The host's own players have the numbers of their [seats](Controls::set), from 0, so give
    /// guests other numbers. A host that sets no [`Controls`] has no player of its own. Removing
    /// the match dismisses every guest.
    pub fn host(options: SessionOptions, transport: impl Transport<Host<I>>) -> Self {
        let make = |game, options| Host::new(game, default(), options);
        Self::new(Kind::Host(Side::new(options, transport, Box::new(make))))
    }

    /// A guest of such a host, with one player.
    ///
    /// Spawn the same level as the host, and register the same types. Otherwise the guest cannot
    /// join, and the error says that the level differs or names the type.
    ///
    /// To leave, remove the match. Over UDP, that blocks for up to 1.2 seconds, until the host has
    /// heard it.
    pub fn guest(options: SessionOptions, transport: impl Transport<Guest<I>>) -> Self {
        Self::guest_with_profile(options, transport, ())
    }

    /// A guest that brings a value of the game's own, such as a name, for the host to read.
    pub fn guest_with_profile(
        options: SessionOptions,
        transport: impl Transport<Guest<I>>,
        profile: impl Serialize + DeserializeOwned + Send + Sync + 'static,
    ) -> Self {
        let make = move |game, options| Guest::with_profile(game, default(), options, &profile);
        Self::new(Kind::Guest(Side::new(options, transport, Box::new(make))))
    }

    /// Plays what a [`Recording`](crate::Recording) wrote. Spawn the same level as that match had.
    ///
    /// Each frame is checked against the file. If the game has changed so that a frame ends
    /// differently, the playback pauses, and [`PhysicsError::Replay`] names the frame.
    pub fn replay(replay: Replay) -> Self {
        Self::new(Kind::Replay(Box::new(Playback::new(replay))))
    }

    /// The host, from the match's first update on: for its events, its guests, or to turn one away.
    pub fn as_host(&mut self) -> Option<&mut Host<I>> {
        match &mut self.kind {
            Kind::Host(host) => host.side.as_mut(),
            _ => None,
        }
    }

    /// The guest, from the match's first update on: for its status, its figures, or to reconnect.
    pub fn as_guest(&mut self) -> Option<&mut Guest<I>> {
        match &mut self.kind {
            Kind::Guest(guest) => guest.side.as_mut(),
            _ => None,
        }
    }

    /// The replay, to seek in it or set its speed.
    pub fn as_replay(&mut self) -> Option<&mut Playback> {
        match &mut self.kind {
            Kind::Replay(playback) => Some(playback),
            _ => None,
        }
    }

    fn core(&self) -> Core {
        match self.kind {
            Kind::Alone(_) => Core::Alone,
            Kind::Host(_) => Core::Host,
            Kind::Guest(_) => Core::Guest,
            Kind::Replay(_) => Core::Replay,
            Kind::Running(core) => core,
        }
    }

    fn update(&mut self, world: &mut World) -> Result<(), PhysicsError> {
        match &mut self.kind {
            Kind::Alone(spare) => course::run_alone(world, spare, give_inputs::<I>),
            Kind::Host(host) => host
                .update(world, update_host)
                .map_err(PhysicsError::Session)?,
            Kind::Guest(guest) => guest
                .update(world, update_guest)
                .map_err(PhysicsError::Session)?,
            Kind::Replay(playback) => playback.update::<I>(world).map_err(PhysicsError::Replay)?,
            Kind::Running(_) => {}
        }
        Ok(())
    }
}

fn give_inputs<I: PlayerInput>(world: &mut World) {
    let mut controls = world.resource_mut::<Controls<I>>();
    let seats = controls.seats().into_iter();
    let inputs = Vec::from_iter(seats.map(|seat| (seat as Participant, controls.next(seat))));
    controls.players = inputs.iter().map(|(player, _)| *player).collect();
    world.resource_mut::<Inputs<I>>().0 = inputs;
}

impl<I: PlayerInput> Drop for Match<I> {
    fn drop(&mut self) {
        match &mut self.kind {
            // The transport may be what panicked, and a second panic would abort.
            _ if std::thread::panicking() => {}
            Kind::Host(host) => host.close(|host| {
                let guests = Vec::from_iter(host.guests().map(|(guest, _)| guest));
                guests.into_iter().for_each(|guest| host.dismiss(guest));
            }),
            Kind::Guest(guest) => guest.close(Guest::leave),
            Kind::Alone(_) | Kind::Replay(_) | Kind::Running(_) => {}
        }
    }
}

impl<I: PlayerInput> fmt::Debug for Match<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Match").field(&self.core()).finish()
    }
}

/// Begins, updates and ends the match that the game has inserted.
pub fn run<I: PlayerInput>(world: &mut World) {
    let is_loading = course::is_loading(world);
    let running = world.resource::<Now>().core;
    let chosen = world.get_resource::<Match<I>>();
    match chosen.map(|own| (own.core(), own.has_begun)) {
        Some((core, true)) if Some(core) == running => {}
        // The game has called `end_session`, or has given bevy_ggrs a session.
        Some((_, true)) => return drop(world.remove_resource::<Match<I>>()),
        None if running == Some(Core::Ggrs) => return,
        None if running.is_none() => return world.resource_mut::<Controls<I>>().clear(),
        // The next one begins in the next update, once the game has set its controls.
        _ if running.is_some() => return course::end(world),
        _ => {}
    }
    let core = world.resource::<Match<I>>().core();
    if is_loading || core == Core::Alone && world.resource::<Time<Virtual>>().is_paused() {
        world.resource_mut::<Controls<I>>().drop_presses();
    }
    if is_loading {
        return;
    }
    let running = Match::new(Kind::Running(core));
    let mut own = std::mem::replace(&mut *world.resource_mut::<Match<I>>(), running);
    let is_first = !std::mem::replace(&mut own.has_begun, true);
    if is_first || core != Core::Alone {
        course::enter(world, core);
    }
    if is_first && core != Core::Alone {
        course::expect_nothing_of_its_own(world);
    }
    let error = own.update(world).err();
    let text = error.as_ref().map(ToString::to_string);
    if std::mem::replace(&mut own.told, text) != own.told {
        error.into_iter().for_each(|error| error.report(world));
    }
    if let Some(mut present) = world.get_resource_mut::<Match<I>>()
        && matches!(present.kind, Kind::Running(_))
    {
        *present = own;
    }
}

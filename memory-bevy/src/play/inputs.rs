//! What the local players do, and what a frame is given.

use std::collections::{BTreeMap, VecDeque};

use bevy::prelude::*;
use bevy_ggrs::ggrs::{Config, Frame, InputStatus};
use bevy_ggrs::{LocalInputs, LocalPlayers, PlayerInputs, RollbackFrameCount};
use memory_rewind::{Input, Participant};

/// How many presses wait for a frame. A game that is stalled for longer loses the oldest.
const PRESSES: usize = 32;

/// What a game's [`Input`] must be besides. Every such type implements it.
pub trait PlayerInput: Input + PartialEq + Send + Sync + 'static {}

impl<I: Input + PartialEq + Send + Sync + 'static> PlayerInput for I {}

/// Each player's input in the frame that is being played. Read it in `GgrsSchedule`.
///
/// A player is in the match for as long as they have one here. So spawn for a number that is new,
/// and despawn for one that has gone.
///
/// A guest may send any value of the input's type, so your logic must cope with every value.
#[derive(Resource, Clone, Debug, Default)]
pub struct Inputs<I: PlayerInput>(pub(super) Vec<(Participant, I)>);

impl<I: PlayerInput> Inputs<I> {
    /// The input of one player.
    pub fn get(&self, player: Participant) -> Option<&I> {
        let (_, input) = self.0.iter().find(|(own, _)| *own == player)?;
        Some(input)
    }

    /// All of them, in the order of the players' numbers.
    pub fn iter(&self) -> impl Iterator<Item = (Participant, &I)> {
        self.0.iter().map(|(player, input)| (*player, input))
    }
}

/// The current input of each player at this machine. Set it in every update, in
/// [`PhysicsSystems::Input`](crate::PhysicsSystems::Input).
///
/// A *press* is whatever [`Input::without_presses`] removes. Each press is in exactly one frame,
/// however many updates there are to a frame. The rest of an input, such as a held key, is repeated
/// in every frame until it is set again.
#[derive(Resource, Debug, Default)]
pub struct Controls<I: PlayerInput> {
    seats: BTreeMap<usize, Seat<I>>,
    pub(super) players: Vec<Participant>,
    /// What GGRS was last given, and at which frame.
    given: Option<(Frame, Vec<I>)>,
}

#[derive(Debug, Default)]
struct Seat<I> {
    held: I,
    presses: VecDeque<I>,
}

impl<I: PlayerInput> Controls<I> {
    /// Sets the input of a seat. The first player at this machine has seat 0.
    ///
    /// Alone and at a host, each seat that is set joins as the player of that number. Under GGRS the
    /// seats are the session's local players. A guest has only seat 0.
    pub fn set(&mut self, seat: usize, input: I) {
        let seat = self.seats.entry(seat).or_default();
        seat.held = input.without_presses();
        if input != seat.held {
            seat.presses
                .drain(..seat.presses.len().saturating_sub(PRESSES - 1));
            seat.presses.push_back(input);
        }
    }

    /// Ends a seat's inputs, alone or at a host, so that its player leaves the match.
    pub fn remove(&mut self, seat: usize) {
        self.seats.remove(&seat);
    }

    /// The numbers of the players at this machine, by seat. Use them to aim the camera, and never
    /// in the game's logic.
    pub fn players(&self) -> &[Participant] {
        &self.players
    }

    pub(super) fn seats(&self) -> Vec<usize> {
        self.seats.keys().copied().collect()
    }

    /// The input of a seat's next frame.
    pub(super) fn next(&mut self, seat: usize) -> I {
        let next = |seat: &mut Seat<I>| (seat.presses.pop_front()).unwrap_or(seat.held.clone());
        self.seats.get_mut(&seat).map(next).unwrap_or_default()
    }

    /// A seat's presses and then what it holds, for a session, which keeps them itself.
    pub(super) fn drain(&mut self, seat: usize) -> Vec<I> {
        let all = |seat: &mut Seat<I>| seat.presses.drain(..).chain([seat.held.clone()]).collect();
        self.seats.get_mut(&seat).map(all).unwrap_or_default()
    }

    /// No frame is to have them, since the game stands still.
    pub(super) fn drop_presses(&mut self) {
        self.seats
            .values_mut()
            .for_each(|seat| seat.presses.clear());
    }

    /// No match is on.
    pub(super) fn clear(&mut self) {
        *self = default();
    }
}

pub fn give_to_ggrs<C: Config<Input: PlayerInput>>(
    mut commands: Commands,
    mut controls: ResMut<Controls<C::Input>>,
    players: Res<LocalPlayers>,
    frame: Res<RollbackFrameCount>,
) {
    let mut handles = players.0.clone();
    handles.sort_unstable();
    // A session that waits for its peers asks again, and keeps only one of the answers.
    let given = controls.given.take();
    let again = given.filter(|(at, inputs)| *at == frame.0 && inputs.len() == handles.len());
    let inputs = match again {
        Some((_, inputs)) => inputs,
        None => (0..handles.len()).map(|seat| controls.next(seat)).collect(),
    };
    let local = handles.iter().copied().zip(inputs.iter().copied());
    commands.insert_resource(LocalInputs::<C>(local.collect()));
    controls.players = handles.iter().map(|it| *it as Participant).collect();
    controls.given = Some((frame.0, inputs));
}

pub fn take_from_ggrs<C: Config<Input: PlayerInput>>(
    given: Res<PlayerInputs<C>>,
    mut inputs: ResMut<Inputs<C::Input>>,
) {
    let present = (0..).zip(given.iter());
    let present = present.filter(|(_, (_, status))| *status != InputStatus::Disconnected);
    inputs.0 = present
        .map(|(player, (input, _))| (player, *input))
        .collect();
}

//! How a session gives its players' inputs to the timeline.

use std::sync::Arc;

use super::{Encoded, Input, Timeline, TimelineRules};
use crate::{Participant, Tick};

/// The bytes of a player's input from a tick on. With none, the player has left.
type Told = (Tick, Participant, Option<Arc<[u8]>>);

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// The tick on which an input that is stamped so takes effect.
    pub(crate) fn input_tick(&self, stamp: Tick) -> Tick {
        match stamp < self.oldest() {
            true => self.next_to_run(),
            false => stamp,
        }
    }

    /// Takes in an input, in place of those from its tick on. With none, the player leaves.
    pub(crate) fn give(&mut self, player: Participant, tick: Tick, input: Option<Encoded<I>>) {
        self.tracks.add_waiting(player, (tick, input));
        self.touch(tick);
    }

    /// On a host, the inputs of the ticks that have run, if its guests have not been told.
    pub(crate) fn tell_inputs(&mut self) -> Vec<Told> {
        let mut news = Vec::new();
        self.tracks.tell(self.stood, |player, (tick, input)| {
            news.push((*tick, player, input.as_ref().map(|own| own.bytes.clone())));
        });
        news
    }

    /// Each player's last input before `tick`.
    pub(crate) fn inputs_before(&self, tick: Tick) -> Vec<(Participant, Arc<[u8]>)> {
        let inputs = self.tracks.before(tick);
        Vec::from_iter(inputs.map(|(player, _, input)| (player, input.bytes.clone())))
    }

    /// On a guest, takes in what the host has told.
    pub(crate) fn follow_input(
        &mut self,
        player: Participant,
        tick: Tick,
        input: Option<Encoded<I>>,
    ) {
        self.end_edit();
        match self.tracks.add_told(player, (tick, input)) {
            Some(tick) if tick < self.oldest() => self.adrift = true,
            Some(tick) => self.touch(tick),
            None => {}
        }
    }

    /// On a guest that has started over, takes in what `inputs_before` its tick gave the host.
    pub(crate) fn start_inputs(&mut self, inputs: Vec<(Participant, Encoded<I>)>) {
        self.tracks.forget_told();
        self.tracks.drop_waiting(self.tick);
        if let Some(before) = self.tick.checked_sub(1) {
            for (player, input) in inputs {
                self.tracks.add_told(player, (before, Some(input)));
            }
        }
    }

    /// On a guest, drops its own inputs before `end` that the host has not confirmed.
    pub(crate) fn drop_inputs(&mut self, end: Tick) {
        if let Some(tick) = self.tracks.drop_waiting(end) {
            self.touch(tick);
        }
    }

    pub(super) fn withdraw_inputs(&mut self, player: Participant) {
        // One of a tick that is gone has had its effect.
        if let Some(tick) = self.tracks.withdraw(player) {
            self.touch(tick.max(self.oldest()));
        }
    }
}

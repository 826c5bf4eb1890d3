use std::collections::BTreeMap;
use std::ops::Range;

use super::track::{JoinOrLeave, ParticipantTrack};
use crate::{Error, Participant, Tick};

/// Who is in the game at each tick, and the inputs that they supplied.
pub(super) struct InputLog<I> {
    tracks: BTreeMap<Participant, ParticipantTrack<I>>,
    /// From the first to the last tick that left the window with a guess. It is kept here so
    /// that the track of someone who left owing an input can go.
    guessed: Option<Range<Tick>>,
}

impl<I: Clone + Default> InputLog<I> {
    pub fn new() -> Self {
        Self {
            tracks: BTreeMap::new(),
            guessed: None,
        }
    }

    pub fn join(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        let track = self.tracks.entry(participant).or_default();
        if track.is_present(tick) {
            return Err(Error::AlreadyJoined { participant });
        }
        track.turn(tick, JoinOrLeave::Join);
        Ok(())
    }

    pub fn leave(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        self.track(participant, tick)?
            .turn(tick, JoinOrLeave::Leave);
        Ok(())
    }

    pub fn supply(&mut self, participant: Participant, tick: Tick, input: I) -> Result<(), Error> {
        self.track(participant, tick)?.supply(tick, input);
        Ok(())
    }

    fn track(
        &mut self,
        participant: Participant,
        tick: Tick,
    ) -> Result<&mut ParticipantTrack<I>, Error> {
        let track = self.tracks.get_mut(&participant);
        let track = track.filter(|track| track.is_present(tick));
        track.ok_or(Error::Absent { participant, tick })
    }

    /// The input of one participant, if present. `guess` is given the last one and its age.
    pub fn input(
        &self,
        participant: Participant,
        tick: Tick,
        guess: impl Fn(Participant, &I, u64) -> I,
    ) -> Option<I> {
        let track = self.tracks.get(&participant)?;
        match track.latest(tick) {
            Some((at, input)) if at == tick => Some(input.clone()),
            Some((at, last)) => Some(guess(participant, last, tick - at)),
            None => track.is_present(tick).then(I::default),
        }
    }

    pub fn supplied(&self, participant: Participant, tick: Tick) -> Option<&I> {
        let (at, input) = self.tracks.get(&participant)?.latest(tick)?;
        (at == tick).then_some(input)
    }

    pub fn participants(&self) -> impl Iterator<Item = Participant> {
        self.tracks.keys().copied()
    }

    /// Whether an input of `tick` is a guess.
    pub fn lacks(&self, tick: Tick) -> bool {
        self.tracks.values().any(|track| track.lacks(tick))
    }

    /// The first tick for which an input has not come.
    pub fn first_missing(&self) -> Option<Tick> {
        let guessed = self.guessed.as_ref().map(|guessed| guessed.start);
        guessed.or_else(|| self.first_owed())
    }

    /// The first such tick that has not left the window.
    pub fn first_owed(&self) -> Option<Tick> {
        self.tracks
            .values()
            .filter_map(ParticipantTrack::owed)
            .min()
    }

    /// Lets the guesses before `tick`, which have been forgotten, stand as if they had been
    /// supplied.
    pub fn confirm_before(&mut self, tick: Tick) {
        let guessed = self.guessed.take().filter(|guessed| tick < guessed.end);
        self.guessed = guessed.map(|guessed| guessed.start.max(tick)..guessed.end);
    }

    pub fn forget_before(&mut self, tick: Tick) {
        if let Some(owed) = self.first_owed().filter(|owed| *owed < tick) {
            self.guessed.get_or_insert(owed..tick).end = tick;
        }
        self.tracks.retain(|_, track| {
            track.forget_before(tick);
            !track.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_who_left_cost_later_ticks_nothing_even_if_they_owed_an_input() {
        let mut log = InputLog::new();
        for tick in 0..100 {
            log.join(tick, tick).unwrap();
            log.supply(tick, tick, 1).unwrap();
            log.leave(tick, tick + 2).unwrap();
            log.forget_before(tick);
            assert!(log.participants().count() <= 3);
        }
    }
}

use std::collections::BTreeMap;

use crate::{Error, Participant, Tick};

/// The inputs that were supplied, by participant and tick.
pub(super) struct Log<I>(BTreeMap<Participant, Track<I>>);

struct Track<I> {
    /// The ticks at which the participant is in the game.
    present: std::ops::Range<Tick>,
    /// Those in the window, and the last before it, which guesses start from.
    supplied: BTreeMap<Tick, I>,
    first_missing: Tick,
}

impl<I> Track<I> {
    fn confirm_before(&mut self, tick: Tick) {
        self.first_missing = self.first_missing.max(tick);
        while self.supplied.contains_key(&self.first_missing) {
            self.first_missing += 1;
        }
    }
}

impl<I: Clone + Default> Log<I> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn join(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        if self.0.contains_key(&participant) {
            return Err(Error::AlreadyJoined { participant });
        }
        let track = Track {
            present: tick..Tick::MAX,
            supplied: BTreeMap::new(),
            first_missing: tick,
        };
        self.0.insert(participant, track);
        Ok(())
    }

    pub fn leave(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        self.track(participant, tick)?.present.end = tick;
        Ok(())
    }

    pub fn supply(&mut self, participant: Participant, tick: Tick, input: I) -> Result<(), Error> {
        let track = self.track(participant, tick)?;
        track.supplied.insert(tick, input);
        track.confirm_before(0);
        Ok(())
    }

    fn track(&mut self, participant: Participant, tick: Tick) -> Result<&mut Track<I>, Error> {
        let track = self.0.get_mut(&participant);
        let track = track.filter(|track| track.present.contains(&tick));
        track.ok_or(Error::Absent { participant, tick })
    }

    /// The input of one participant, if present. `guess` is given the last one and its age.
    pub fn input(
        &self,
        participant: Participant,
        tick: Tick,
        guess: impl Fn(Participant, &I, u64) -> I,
    ) -> Option<I> {
        let track = self.0.get(&participant)?;
        let input = || match track.supplied.range(..=tick).next_back() {
            Some((at, input)) if *at == tick => input.clone(),
            Some((at, last)) => guess(participant, last, tick - at),
            None => I::default(),
        };
        track.present.contains(&tick).then(input)
    }

    pub fn participants(&self) -> impl Iterator<Item = Participant> {
        self.0.keys().copied()
    }

    /// Whether an input of `tick` is a guess.
    pub fn lacks(&self, tick: Tick) -> bool {
        let mut tracks = self.0.values();
        tracks.any(|track| track.present.contains(&tick) && !track.supplied.contains_key(&tick))
    }

    /// The first tick for which someone still owes an input.
    pub fn first_missing(&self) -> Option<Tick> {
        let tracks = self.0.values();
        let owing = tracks.filter(|track| track.first_missing < track.present.end);
        owing.map(|track| track.first_missing).min()
    }

    /// Lets the guesses before `tick` stand as if they had been supplied.
    pub fn confirm_before(&mut self, tick: Tick) {
        for track in self.0.values_mut() {
            track.confirm_before(tick);
        }
    }

    pub fn forget_before(&mut self, tick: Tick) {
        self.0.retain(|_, track| {
            while track.supplied.keys().nth(1).is_some_and(|at| *at <= tick) {
                track.supplied.pop_first();
            }
            track.present.end > tick.min(track.first_missing)
        });
    }
}

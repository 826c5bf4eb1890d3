//! Each player's inputs. Only changes are kept: an input stands, without its presses, until the
//! next.

use std::collections::{BTreeMap, VecDeque};

use super::input::{Encoded, Input};
use crate::{Participant, Tick};

/// A player's input from a tick on. With none, the player has left.
pub(super) type Mark<I> = (Tick, Option<Encoded<I>>);

/// Both lists ascend by tick.
struct Track<I> {
    /// What the host has told its guests.
    told: VecDeque<Mark<I>>,
    /// What a host has yet to tell, or a guest has only predicted.
    waiting: VecDeque<Mark<I>>,
}

impl<I> Track<I> {
    fn before(&self, end: Tick) -> Option<&Mark<I>> {
        let [told, waiting] = [&self.told, &self.waiting].map(|marks| {
            let count = marks.partition_point(|(tick, _)| *tick < end);
            marks.get(count.checked_sub(1)?)
        });
        told.into_iter()
            .chain(waiting)
            .max_by_key(|(tick, _)| *tick)
    }
}

/// The mark replaces those from its tick on.
fn put<I>(marks: &mut VecDeque<Mark<I>>, mark: Mark<I>) {
    while marks.pop_back_if(|(tick, _)| *tick >= mark.0).is_some() {}
    marks.push_back(mark);
}

pub(super) struct Tracks<I>(BTreeMap<Participant, Track<I>>);

impl<I> Default for Tracks<I> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<I: Input> Tracks<I> {
    /// The input of each player who is in the game at `tick`.
    pub fn at(&self, tick: Tick) -> impl Iterator<Item = (Participant, I)> {
        self.before(tick + 1)
            .map(
                move |(player, since, Encoded { input, .. })| match since == tick {
                    true => (player, input.clone()),
                    false => (player, input.without_presses()),
                },
            )
    }

    /// Each player's last input before `end`, with its tick.
    pub fn before(&self, end: Tick) -> impl Iterator<Item = (Participant, Tick, &Encoded<I>)> {
        self.0.iter().filter_map(move |(player, track)| {
            let (tick, input) = track.before(end)?;
            Some((*player, *tick, input.as_ref()?))
        })
    }

    pub fn add_waiting(&mut self, player: Participant, mark: Mark<I>) {
        put(&mut self.track(player).waiting, mark);
    }

    /// Returns the first tick that now has another input, if there may be one.
    pub fn add_told(&mut self, player: Participant, mark: Mark<I>) -> Option<Tick> {
        let (track, tick) = (self.track(player), mark.0);
        let bytes = |(_, input): &Mark<I>| input.as_ref().map(|input| input.bytes.clone());
        // The host keeps a guest's order, and can only put an input off or skip it.
        let mut due = track.waiting.iter().take_while(|own| own.0 <= tick);
        let predicted = due.position(|own| bytes(own) == bytes(&mark));
        let first = predicted.and_then(|at| track.waiting.drain(..=at).next());
        put(&mut track.told, mark);
        first.map_or(Some(tick), |(first, _)| (first < tick).then_some(first))
    }

    /// Counts what waits before `end` as told, and shows it to `tell`.
    pub fn tell(&mut self, end: Tick, mut tell: impl FnMut(Participant, &Mark<I>)) {
        for (player, track) in &mut self.0 {
            while let Some(mark) = track.waiting.pop_front_if(|(tick, _)| *tick < end) {
                tell(*player, &mark);
                put(&mut track.told, mark);
            }
        }
    }

    /// Drops what waits before `end`, and returns its first tick.
    pub fn drop_waiting(&mut self, end: Tick) -> Option<Tick> {
        let firsts = self.0.values_mut().filter_map(|track| {
            let count = track.waiting.partition_point(|(tick, _)| *tick < end);
            track.waiting.drain(..count).next()
        });
        firsts.map(|(tick, _)| tick).min()
    }

    /// Drops the player's inputs that wait, and returns the first one's tick.
    pub fn withdraw(&mut self, player: Participant) -> Option<Tick> {
        let waiting = &mut self.0.get_mut(&player)?.waiting;
        let first = waiting.iter().find(|(_, input)| input.is_some())?.0;
        waiting.retain(|(_, input)| input.is_none());
        Some(first)
    }

    pub fn forget_told(&mut self) {
        self.0.values_mut().for_each(|track| track.told.clear());
    }

    /// Keeps what stands as `tick` begins, and all that follows.
    pub fn forget_before(&mut self, tick: Tick) {
        self.0.retain(|_, Track { told, waiting }| {
            while told.get(1).is_some_and(|(next, _)| *next < tick) {
                told.pop_front();
            }
            told.pop_front_if(|(since, input)| *since < tick && input.is_none());
            !(told.is_empty() && waiting.is_empty())
        });
    }

    fn track(&mut self, player: Participant) -> &mut Track<I> {
        self.0.entry(player).or_insert(Track {
            told: VecDeque::new(),
            waiting: VecDeque::new(),
        })
    }
}

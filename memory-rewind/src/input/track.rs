use std::collections::BTreeMap;

use crate::Tick;

/// A *turn* in a participant's presence.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum JoinOrLeave {
    Join,
    Leave,
}

/// One participant's joins, leaves and inputs.
///
/// No turn erases an input, or a turn of another tick. So two sides that were told the same
/// things agree, in whatever order they heard them.
pub(super) struct ParticipantTrack<I> {
    /// The last one at or before a tick says whether the participant is in the game.
    turns: BTreeMap<Tick, JoinOrLeave>,
    /// Those from the window on, and the last before it, which guesses start from.
    supplied: BTreeMap<Tick, I>,
    /// The first tick, from the window on, at which the participant is present without an input.
    owed: Option<Tick>,
}

impl<I> Default for ParticipantTrack<I> {
    fn default() -> Self {
        Self {
            turns: BTreeMap::new(),
            supplied: BTreeMap::new(),
            owed: None,
        }
    }
}

impl<I> ParticipantTrack<I> {
    pub fn is_present(&self, tick: Tick) -> bool {
        let last = self.turns.range(..=tick).next_back();
        last.is_some_and(|(_, turn)| *turn == JoinOrLeave::Join)
    }

    pub fn lacks(&self, tick: Tick) -> bool {
        self.is_present(tick) && !self.supplied.contains_key(&tick)
    }

    pub fn owed(&self) -> Option<Tick> {
        self.owed
    }

    pub fn is_empty(&self) -> bool {
        self.turns.is_empty() && self.supplied.is_empty()
    }

    /// The caller has checked that `turn` changes who is present at `tick`. So a turn that is
    /// already on that tick is the opposite one, and the two cancel out.
    pub fn turn(&mut self, tick: Tick, turn: JoinOrLeave) {
        if self.turns.remove(&tick).is_none() {
            self.turns.insert(tick, turn);
        }
        if self.owed.is_none_or(|owed| tick <= owed) {
            self.owed = self.first_lacking(tick);
        }
    }

    pub fn supply(&mut self, tick: Tick, input: I) {
        self.supplied.insert(tick, input);
        if self.owed == Some(tick) {
            self.owed = self.first_lacking(tick);
        }
    }

    /// The last input at or before `tick`, unless the participant has been away since.
    pub fn latest(&self, tick: Tick) -> Option<(Tick, &I)> {
        let stay = self.stay_began(tick)?..=tick;
        let (at, input) = self.supplied.range(stay).next_back()?;
        Some((*at, input))
    }

    /// Keeps of the ticks before `tick` only what a stay that reaches it needs.
    pub fn forget_before(&mut self, tick: Tick) {
        if self.owed.is_some_and(|owed| owed < tick) {
            self.owed = self.first_lacking(tick);
        }
        let Some(last) = tick.checked_sub(1) else {
            return;
        };
        let (join, input) = (self.stay_began(last), self.latest(last).map(|(at, _)| at));
        keep_one_before(&mut self.turns, tick, join);
        keep_one_before(&mut self.supplied, tick, input);
    }

    /// The tick since which the participant has been present without a break.
    fn stay_began(&self, tick: Tick) -> Option<Tick> {
        let back = self.turns.range(..=tick).rev();
        let joins = back.take_while(|(_, turn)| **turn == JoinOrLeave::Join);
        joins.last().map(|(at, _)| *at)
    }

    /// Jumps over an absence, since a join may be any number of ticks away.
    fn first_lacking(&self, mut tick: Tick) -> Option<Tick> {
        while !self.lacks(tick) {
            tick = tick.checked_add(1)?;
            if !self.is_present(tick) {
                tick = *self.turns.range(tick..).next()?.0;
            }
        }
        Some(tick)
    }
}

fn keep_one_before<V>(map: &mut BTreeMap<Tick, V>, tick: Tick, kept: Option<Tick>) {
    map.extract_if(..tick, |at, _| Some(*at) != kept)
        .for_each(drop);
}

//! The ticks that wait to be final, and then to be recorded.

use std::collections::{BTreeSet, VecDeque};
use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use crate::replay::Recorder;
use crate::{Held, MemoryError, Tick};

pub(crate) struct Tape<I> {
    is_on: bool,
    /// The last run of each tick, in ascending order.
    runs: VecDeque<(Tick, Held, I)>,
    /// Kept while it is off too, since a replay makes a correction again.
    jumps: BTreeSet<Tick>,
    /// Unlike a core's floor, it never goes back.
    final_before: Tick,
    /// The tick after the last that was written.
    next: Option<Tick>,
}

impl<I> Tape<I> {
    pub fn new() -> Self {
        Self {
            is_on: false,
            runs: VecDeque::new(),
            jumps: BTreeSet::new(),
            final_before: 0,
            next: None,
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Keeps a run of `tick` from `held`, in place of its earlier one and all after that.
    pub fn ran(&mut self, tick: Tick, held: Option<&Held>, inputs: impl FnOnce() -> I) {
        if let Some(held) = held.filter(|_| self.is_on && tick >= self.final_before) {
            let run = (tick, held.clone(), inputs());
            self.drop_from(tick);
            self.runs.push_back(run);
        }
    }

    /// Notes that `tick` does not begin as the step before it ended.
    pub fn jump(&mut self, tick: Tick) {
        self.jumps.insert(tick.max(self.final_before));
    }

    /// Notes that the world has left its own past for another's `tick`.
    pub fn start_over(&mut self, tick: Tick) {
        self.drop_from(self.final_before);
        self.jump(tick);
    }

    pub fn finalize_before(&mut self, tick: Tick) {
        self.final_before = self.final_before.max(tick);
        let first = self.runs.front().map_or(Tick::MAX, |(tick, ..)| *tick);
        let past = ..first.min(self.final_before);
        self.jumps.extract_if(past, |_| true).for_each(drop);
    }

    /// Turns it on and writes the final ticks. A failure turns it off, so that nothing piles up
    /// for a game that gives up.
    pub fn record<W: Write>(&mut self, recorder: &mut Recorder<I, W>) -> Result<(), MemoryError>
    where
        I: Serialize + DeserializeOwned,
    {
        self.is_on = true;
        let is_final = |(tick, ..): &mut (Tick, _, _)| *tick < self.final_before;
        let mut written = Ok(());
        while written.is_ok()
            && let Some((tick, held, inputs)) = self.runs.pop_front_if(is_final)
        {
            if self.next != Some(tick) || self.jumps.contains(&tick) {
                recorder.jump();
            }
            written = recorder.record(tick, &held, &inputs);
            self.next = Some(tick + 1);
        }
        written.inspect_err(|_| self.stop())
    }

    pub fn stop(&mut self) {
        (self.is_on, self.next) = (false, None);
        self.runs.clear();
    }

    fn drop_from(&mut self, tick: Tick) {
        let earlier = self.runs.partition_point(|(kept, ..)| *kept < tick);
        self.runs.truncate(earlier);
    }
}

//! The ticks that wait to be final, and then to be recorded.

use std::collections::{BTreeSet, VecDeque};
use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use crate::replay::{Claim, Recorder};
use crate::{Error, Held, Tick};

/// How often ticks may become final without being written. It counts calls and not ticks, since
/// one advance that catches up can make any number of them final.
const PATIENCE: u32 = 600;

pub(crate) struct Tape<I> {
    /// The tie to the recorder. The tape is on while both ends are there.
    claim: Option<Claim>,
    /// The last run of each tick, in ascending order.
    runs: VecDeque<Run<I>>,
    /// Kept while it is off too, since a replay makes a correction again.
    jumps: BTreeSet<Tick>,
    /// Unlike a core's floor, it never goes back.
    final_before: Tick,
    /// The tick after the last that was written, and the `outcome` of that one.
    written: Option<(Tick, Option<Held>)>,
    /// How often `final_before` has moved since the last write.
    waited: u32,
    /// The first tick to leave out, while the game has paused the recording.
    paused_from: Option<Tick>,
}

struct Run<I> {
    tick: Tick,
    held: Held,
    inputs: I,
    /// The world as the step left it, where the next run may begin otherwise.
    outcome: Option<Held>,
}

/// The tick at whose beginning a world stands, and a way to hold it.
pub(crate) type Present<'a> = Option<(Tick, &'a dyn Fn() -> Result<Held, memory_core::Error>)>;

impl<I> Tape<I> {
    pub fn new() -> Self {
        Self {
            claim: None,
            runs: VecDeque::new(),
            jumps: BTreeSet::new(),
            final_before: 0,
            written: None,
            waited: 0,
            paused_from: None,
        }
    }

    pub fn is_on(&self) -> bool {
        self.claim.as_ref().is_some_and(|claim| !claim.is_loose())
    }

    /// Keeps a run of `tick` from `held`, in place of its earlier one and all after that.
    pub fn ran(&mut self, tick: Tick, held: Option<&Held>, inputs: impl FnOnce() -> I) {
        if self.paused_from.is_some_and(|first| tick >= first) {
            let beginning = held.filter(|_| !self.jumps.contains(&tick));
            self.ended(tick, || beginning.cloned());
        } else if let Some(held) = held.filter(|_| self.is_on() && tick >= self.final_before) {
            let run = Run {
                tick,
                held: held.clone(),
                inputs: inputs(),
                outcome: None,
            };
            self.drop_from(tick);
            self.runs.push_back(run);
            self.set_behind(true);
        }
    }

    /// Notes the world as the step before `tick` left it. Call it before anything else changes
    /// the world: only the first answer counts, and `hold` is not asked for a second.
    pub fn ended(&mut self, tick: Tick, hold: impl FnOnce() -> Option<Held>) {
        let before = self.runs.partition_point(|run| run.tick + 1 < tick);
        let outcome = match (self.runs.get_mut(before), &mut self.written) {
            (Some(run), _) if run.tick + 1 == tick => &mut run.outcome,
            (_, Some((next, outcome))) if *next == tick => outcome,
            _ => return,
        };
        if outcome.is_none() {
            *outcome = hold();
        }
    }

    /// Notes that the world stands at `tick` for good. What ran from there on will run again.
    pub fn stand_before(&mut self, tick: Tick, held: Held) {
        if !self.jumps.contains(&tick) {
            self.ended(tick, || Some(held));
        }
        self.drop_from(tick);
    }

    /// Notes that `tick` does not begin as the step before it [ended](Self::ended).
    pub fn jump(&mut self, tick: Tick) {
        self.jumps.insert(tick.max(self.final_before));
    }

    /// Notes that the world has left its own past for another's `tick`.
    pub fn start_over(&mut self, tick: Tick) {
        let open = self.final_before;
        let beginning = self.beginning(open);
        self.ended(open, || beginning);
        self.drop_from(open);
        self.jump(tick);
    }

    pub fn finalize_before(&mut self, tick: Tick) {
        if tick > self.final_before && self.runs.front().is_some_and(|run| run.tick < tick) {
            self.waited += u32::from(self.paused_from.is_none());
            self.set_behind(true);
        }
        self.final_before = self.final_before.max(tick);
        if !self.is_on() || self.waited > PATIENCE {
            self.let_go();
        }
        let first = self.runs.front().map_or(Tick::MAX, |run| run.tick);
        let past = ..first.min(self.final_before);
        self.jumps.extract_if(past, |_| true).for_each(drop);
    }

    /// Notes that the ticks that are not final belong in a whole file too, since no other side
    /// has a say in them.
    pub fn owe_open_ticks(&self) {
        self.set_behind(!self.runs.is_empty());
    }

    /// Keeps no further tick until the next `record`. Those that it has stay, to be written then.
    pub fn pause(&mut self) {
        let after_runs = self.runs.back().map(|run| run.tick + 1);
        let after_written = self.written.as_ref().map(|(next, _)| *next);
        (self.paused_from).get_or_insert(after_runs.or(after_written).unwrap_or(0));
    }

    /// A recorder that is behind stays so, and is refused from then on.
    fn let_go(&mut self) {
        (self.claim, self.written, self.waited) = (None, None, 0);
        self.paused_from = None;
        self.runs.clear();
    }

    fn set_behind(&self, is_behind: bool) {
        if let Some(claim) = &self.claim {
            claim.set_behind(is_behind);
        }
    }

    /// How the run of `tick` began, if the step before it ended so.
    fn beginning(&self, tick: Tick) -> Option<Held> {
        let at = self.runs.binary_search_by_key(&tick, |run| run.tick).ok()?;
        (!self.jumps.contains(&tick)).then(|| self.runs[at].held.clone())
    }

    fn drop_from(&mut self, tick: Tick) {
        let earlier = self.runs.partition_point(|run| run.tick < tick);
        self.runs.truncate(earlier);
    }
}

impl<I: Serialize + DeserializeOwned> Tape<I> {
    /// Turns it on and writes the final ticks.
    pub fn record<W: Write>(
        &mut self,
        recorder: &mut Recorder<I, W>,
        present: Present<'_>,
    ) -> Result<(), Error> {
        self.tie(recorder)?;
        self.paused_from = None;
        self.write_final(recorder, present)
    }

    fn write_final<W: Write>(
        &mut self,
        recorder: &mut Recorder<I, W>,
        present: Present<'_>,
    ) -> Result<(), Error> {
        self.write_before(self.final_before, recorder)?;
        // A world that cannot be held now says so at the next advance.
        _ = self.tell_outcome(recorder, present);
        self.set_behind(false);
        Ok(())
    }

    /// Ends the file with the ticks before `end`, and the state that they ended in. The final ones
    /// have been [recorded](Self::record).
    pub fn finish<W: Write>(
        &mut self,
        mut recorder: Recorder<I, W>,
        end: Tick,
        present: Present<'_>,
    ) -> Result<W, Error> {
        self.write_before(end.max(self.final_before), &mut recorder)?;
        let told = self.tell_outcome(&mut recorder, present);
        self.set_behind(false);
        self.let_go();
        told?;
        recorder.break_off();
        Ok(recorder.finish()?)
    }

    /// As [`record`](Self::record), but refuses a recorder that would be left without a tick.
    pub fn record_last<W: Write>(&mut self, recorder: &mut Recorder<I, W>) -> Result<(), Error> {
        if recorder.is_new() && !self.is_on() {
            let why = "the recorder has no ticks, since `record` was never called with it";
            return Err(Error::Recording(why.into()));
        }
        self.tie(recorder)?;
        self.write_final(recorder, None)
    }

    fn tie<W: Write>(&mut self, recorder: &mut Recorder<I, W>) -> Result<(), Error> {
        if recorder.is_claimed_by(self.claim.as_ref())? {
            return Ok(());
        } else if self.is_on() && self.paused_from.is_none() {
            return Err(Error::Recording(
                "this core already writes to another recorder: finish or drop that one first, \
                 or give it a `Write` that writes to two files"
                    .into(),
            ));
        }
        let claim = recorder.claim().map_err(|why| {
            Error::Recording(format!(
                "{why}: make a new one. A recorder serves one core, and ends if a `record` \
                 fails or is not called for {PATIENCE} advances"
            ))
        })?;
        self.let_go();
        self.claim = Some(claim);
        Ok(())
    }

    /// A failure ends the recording, so that no file has a gap that nobody asked for.
    fn write_before<W: Write>(
        &mut self,
        end: Tick,
        recorder: &mut Recorder<I, W>,
    ) -> Result<(), Error> {
        self.waited = 0;
        while let Some(run) = self.runs.front().filter(|run| run.tick < end) {
            if let Some((_, Some(outcome))) = &self.written {
                recorder.ended(outcome);
            }
            let follows = matches!(self.written, Some((next, _)) if next == run.tick);
            if !follows || self.jumps.contains(&run.tick) {
                recorder.break_off();
            }
            if let Err(error) = recorder.record(run.tick, &run.held, &run.inputs) {
                self.set_behind(true);
                self.let_go();
                return Err(error.into());
            }
            // Only now, so that a panic in the game's `Serialize` loses no tick.
            let run = self.runs.pop_front();
            self.written = run.map(|run| (run.tick + 1, run.outcome));
        }
        Ok(())
    }

    fn tell_outcome<W: Write>(
        &mut self,
        recorder: &mut Recorder<I, W>,
        present: Present<'_>,
    ) -> Result<(), memory_core::Error> {
        let Some((next, outcome)) = &self.written else {
            return Ok(());
        };
        let outcome = match (outcome.clone().or_else(|| self.beginning(*next)), present) {
            (Some(outcome), _) => outcome,
            (None, Some((tick, hold))) if tick == *next && !self.jumps.contains(next) => hold()?,
            (None, _) => return Ok(()),
        };
        recorder.ended(&outcome);
        self.written = Some((*next, Some(outcome)));
        Ok(())
    }
}

//! Runs a game through a [`Replay`].

use serde::de::DeserializeOwned;

use super::index::{Replay, Stretch, lock};
use super::nearby;
use super::sharing::{SharedRows, has_local_type, shared_like};
use crate::{Error, Held, Memory, Tick};

/// A seek steps across a keyframe, and does not take it, if that needs fewer steps than this.
const CROSSING: Tick = 100;

/// `step` is the game's own: it is given the memory, the tick and its inputs. Keyframes have no
/// local rows, so those are left alone.
impl Replay {
    /// Plays `tick`, and returns what `step` does. Call it for each of the
    /// [ticks](Self::ticks), from the first or from a [seek](Self::seek).
    ///
    /// At the first tick and at a jump, `memory` takes the keyframe. At any other it must be in
    /// the recorded state, or this fails with [`Error::ReplayDiffers`] and does not step. The
    /// last step, and one before a jump, fails in the same way if it ends in another state.
    pub fn play<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        memory: &mut M,
        step: impl FnOnce(&mut M, Tick, I) -> T,
    ) -> Result<T, Error> {
        let (stepped, began) = self.run(tick, memory, step)?;
        if let Some(began) = began.filter(|_| nearby::is_regular(tick)) {
            lock(&self.0.nearby).keep(tick, &began, tick);
        }
        Ok(stepped)
    }

    /// Puts `memory`, whatever state it is in, at the beginning of `tick`, which may be the
    /// [end](Self::end).
    ///
    /// It takes the last keyframe up to `tick` and steps from there, which can be a whole
    /// [interval](super::RecordOptions::interval) of steps.
    ///
    /// For scrubbing, the replay keeps some of the ticks that seeking and playing pass: one in 32
    /// near the last seek, and fewer far from it. A later seek starts from those, so stepping back
    /// or dragging a slider nearby costs only a few steps. They take about 64 MiB, but 16 ticks are
    /// kept even if they need more.
    ///
    /// If it arrives at another state than was recorded, `memory` stays there, and the error is
    /// [`Error::ReplayDiffers`]. If the file is at fault, `memory` is as it was.
    pub fn seek<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        memory: &mut M,
        step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<(), Error> {
        self.seek_towards(tick, u64::MAX, memory, step).map(drop)
    }

    /// As [`seek`](Self::seek), but stops after at most that many `steps`, and returns the tick
    /// that `memory` has reached.
    ///
    /// To keep drawing during a long seek, call it once a frame with the slider's tick and the
    /// number of steps that fit in a frame. It starts from the keyframe, and each call goes on
    /// where the last one stopped.
    pub fn seek_towards<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        steps: u64,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<Tick, Error> {
        let keyframe = self.stretches()[self.place_reaching(tick)?].keyframe.tick;
        let stop = |from: Tick| tick.min(from.saturating_add(steps));
        if let Some((from, held)) = self.kept_before(tick)?
            && stop(from) >= keyframe
        {
            match self.step_from((from, held), stop(from), memory, &mut step) {
                // A fault before the keyframe must not keep the game from the ticks after it.
                Err(Error::ReplayDiffers { .. }) if from < keyframe => {}
                arrived => return arrived,
            }
        }
        self.step_from(self.keyframe_for(tick)?, stop(keyframe), memory, &mut step)
    }

    /// Plays every tick, and takes every keyframe on the way. [`Error::ReplayDiffers`] names the
    /// first tick that does not begin as it was recorded, so the fault is in the step before it.
    /// `memory` is left at that tick.
    ///
    /// A file without any tick fails with [`Error::NotRecorded`].
    pub fn verify<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<(), Error> {
        if self.stretches().is_empty() {
            return Err(Error::NotRecorded { tick: 0 });
        }
        for stretch in self.stretches() {
            let first = stretch.keyframe.tick;
            if !stretch.keyframe.is_jump {
                self.as_recorded(first, memory)?;
                memory.take(&self.keyframe_for(first)?.1)?;
            }
            for tick in first..stretch.end {
                self.run(tick, memory, &mut step)?;
            }
        }
        Ok(())
    }

    /// Plays `tick`. Unless that took a keyframe, it also gives the state that it began in.
    fn run<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        memory: &mut M,
        step: impl FnOnce(&mut M, Tick, I) -> T,
    ) -> Result<(T, Option<Held>), Error> {
        let (stretch, inputs) = (&self.stretches()[self.place(tick)?], self.inputs(tick)?);
        let began = if stretch.keyframe.is_jump && stretch.keyframe.tick == tick {
            memory.take(&self.keyframe_for(tick)?.1)?;
            None
        } else {
            Some(self.as_recorded(tick, memory)?)
        };
        let stepped = step(memory, tick, inputs);
        if let Some(outcome) = stretch.outcome.filter(|_| tick + 1 == stretch.end) {
            self.with_digest(stretch, memory.hold()?, (stretch.end, outcome))?;
        }
        Ok((stepped, began))
    }

    /// Takes `held`, steps up to `tick`, and returns that.
    fn step_from<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        (from, held): (Tick, Held),
        tick: Tick,
        memory: &mut M,
        step: &mut impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<Tick, Error> {
        (from..tick).try_for_each(|at| self.inputs::<I>(at).map(drop))?;
        memory.take(&held)?;
        for at in from..tick {
            let is_wanted = match at == from {
                true => held.received().is_some(),
                false => nearby::is_on_the_way(at, tick),
            };
            // Only where it arrives does a seek say that the game differs.
            if is_wanted && let Ok(held) = self.as_recorded(at, memory) {
                lock(&self.0.nearby).keep(at, &held, tick);
            }
            step(memory, at, self.inputs(at)?);
        }
        let held = self.as_recorded(tick, memory)?;
        lock(&self.0.nearby).keep(tick, &held, tick);
        Ok(tick)
    }

    /// A kept tick from which `tick` is reached sooner than from its keyframe.
    fn kept_before(&self, tick: Tick) -> Result<Option<(Tick, Held)>, Error> {
        let place = self.place_reaching(tick)?;
        let mut earliest = self.stretches()[place].keyframe.tick;
        if !self.stretches()[place].keyframe.is_jump {
            let before = self.stretches()[place - 1].keyframe.tick;
            let reach = CROSSING.min(earliest - before) - 1;
            earliest = earliest.min(tick - reach);
        }
        let kept = lock(&self.0.nearby).last_up_to(tick);
        Ok(kept.filter(|(at, _)| *at >= earliest))
    }

    /// The state of `memory`, which must be the one in which `tick` began.
    fn as_recorded<M: Memory + ?Sized>(&self, tick: Tick, memory: &M) -> Result<Held, Error> {
        let stretch = &self.stretches()[self.place_reaching(tick)?];
        self.with_digest(stretch, memory.hold()?, (tick, self.digest(tick)?))
    }

    /// `held` with its rows shared as the file has them, which must give that digest.
    fn with_digest(
        &self,
        stretch: &Stretch,
        held: Held,
        (tick, digest): (Tick, u128),
    ) -> Result<Held, Error> {
        if held.digest() == digest {
            return Ok(held);
        } else if !has_local_type(&held) {
            return Err(Error::ReplayDiffers { tick });
        }
        if stretch.shared.get().is_none() {
            let (_, keyframe) = self.keyframe_for(stretch.keyframe.tick)?;
            stretch.shared.get_or_init(|| SharedRows::of(&keyframe));
        }
        // A row that a step has added since is not in the keyframe.
        let ways = [stretch.shared.get(), None].into_iter();
        let mut ways = ways.map(|like| shared_like(&held, like));
        (ways.find(|held| held.digest() == digest)).ok_or(Error::ReplayDiffers { tick })
    }
}

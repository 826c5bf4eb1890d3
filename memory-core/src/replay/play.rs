//! Runs a game through a [`Replay`].

use serde::de::DeserializeOwned;

use super::index::{Replay, Stretch};
use super::sharing::{SharedRows, has_local_type, shared_like};
use crate::{Error, Held, Memory, Tick};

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
        let (stretch, inputs) = (self.stretch(tick)?, self.inputs(tick)?);
        if stretch.keyframe.is_jump && stretch.keyframe.tick == tick {
            memory.take(&self.keyframe_for(tick)?.1)?;
        } else {
            self.expect_recorded(tick, memory)?;
        }
        let stepped = step(memory, tick, inputs);
        if let Some(outcome) = stretch.outcome.filter(|_| tick + 1 == stretch.end)
            && !self.has_digest(stretch, &memory.hold()?, outcome)?
        {
            return Err(Error::ReplayDiffers { tick: stretch.end });
        }
        Ok(stepped)
    }

    /// Puts `memory`, whatever state it is in, at the beginning of `tick`: it takes the keyframe
    /// before, and steps from there. `tick` may be the [end](Self::end).
    ///
    /// If it arrives at another state than was recorded, `memory` stays there, and the error is
    /// [`Error::ReplayDiffers`]. If the file is at fault, `memory` is as it was.
    pub fn seek<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<(), Error> {
        let (from, held) = self.keyframe_for(tick)?;
        (from..tick).try_for_each(|at| self.inputs::<I>(at).map(drop))?;
        memory.take(&held)?;
        for at in from..tick {
            step(memory, at, self.inputs(at)?);
        }
        self.expect_recorded(tick, memory)
    }

    /// Plays every tick, and takes every keyframe on the way. [`Error::ReplayDiffers`] names the
    /// first tick that does not begin as it was recorded, and `memory` then stands there.
    ///
    /// A file without any tick fails with [`Error::NotRecorded`].
    pub fn verify<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<(), Error> {
        if self.stretches.is_empty() {
            return Err(Error::NotRecorded { tick: 0 });
        }
        for stretch in &self.stretches {
            let first = stretch.keyframe.tick;
            if !stretch.keyframe.is_jump {
                self.expect_recorded(first, memory)?;
                memory.take(&self.keyframe_for(first)?.1)?;
            }
            for tick in first..stretch.end {
                self.play(tick, memory, &mut step)?;
            }
        }
        Ok(())
    }

    fn expect_recorded<M: Memory + ?Sized>(&self, tick: Tick, memory: &M) -> Result<(), Error> {
        let stretch = self.stretch(tick - Tick::from(Some(tick) == self.end()))?;
        if !self.has_digest(stretch, &memory.hold()?, self.digest(tick)?)? {
            return Err(Error::ReplayDiffers { tick });
        }
        Ok(())
    }

    /// Whether `held` has that digest, with its rows shared as the file has them.
    fn has_digest(&self, stretch: &Stretch, held: &Held, digest: u128) -> Result<bool, Error> {
        if held.digest() == digest || !has_local_type(held) {
            return Ok(held.digest() == digest);
        }
        if stretch.shared.get().is_none() {
            let (_, keyframe) = self.keyframe_for(stretch.keyframe.tick)?;
            stretch.shared.get_or_init(|| SharedRows::of(&keyframe));
        }
        // A row that a step has added since is not in the keyframe.
        let mut ways = [stretch.shared.get(), None].into_iter();
        Ok(ways.any(|like| shared_like(held, like).digest() == digest))
    }
}

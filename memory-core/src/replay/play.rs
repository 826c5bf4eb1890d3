//! Runs a game through a [`Replay`].

use serde::de::DeserializeOwned;

use super::index::Replay;
use crate::{Error, Memory, Tick};

/// `step` is the game's own: it is given the memory, the tick and its inputs. Keyframes have no
/// local rows, so those are left alone.
impl Replay {
    /// Plays `tick`, and returns what `step` does. Call it for each of the
    /// [ticks](Self::ticks), from the first or from a [seek](Self::seek).
    ///
    /// At the first tick and at a jump, `memory` takes the keyframe. At any other it must be in
    /// the recorded state, or this fails with [`Error::ReplayDiffers`] and does not step.
    pub fn play<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        tick: Tick,
        memory: &mut M,
        step: impl FnOnce(&mut M, Tick, I) -> T,
    ) -> Result<T, Error> {
        let (keyframe, inputs) = (self.stretch(tick)?.keyframe, self.inputs(tick)?);
        if keyframe.is_jump && keyframe.tick == tick {
            memory.take(&self.keyframe_for(tick)?.1)?;
        } else {
            self.expect_recorded(tick, memory)?;
        }
        Ok(step(memory, tick, inputs))
    }

    /// Puts `memory`, whatever state it is in, at the beginning of `tick`: it takes the keyframe
    /// before, and steps from there.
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
    pub fn verify<M: Memory + ?Sized, I: DeserializeOwned, T>(
        &self,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<(), Error> {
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
        if memory.hold()?.digest() != self.digest(tick)? {
            return Err(Error::ReplayDiffers { tick });
        }
        Ok(())
    }
}

//! Writing a timeline's final ticks to a replay file.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use super::{Events, Input, Timeline, TimelineRules};
use crate::replay::Recorder;
use crate::tape::{Present, Tape};
use crate::{Error, Memory};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Writes the ticks that have become final to a replay file. Call it before each advance or
    /// update. [`playback`](crate::playback) says how recording works and how it can fail.
    pub fn record<W: Write>(
        &mut self,
        recorder: &mut Recorder<Events<R, I>, W>,
    ) -> Result<(), Error>
    where
        R::Message: Serialize + DeserializeOwned,
        R::Change: Serialize + DeserializeOwned,
    {
        self.with_tape(|tape, present| tape.record(recorder, present))?;
        if !self.options.is_copy() {
            self.past.tape.owe_open_ticks();
        }
        Ok(())
    }

    /// Settles, and ends the file with the state that its last tick ended in. A server writes
    /// every tick that it has run, and a copy those before the [oldest](Self::oldest), since the
    /// others are predictions. The game can go on.
    pub fn finish_recording<W: Write>(
        &mut self,
        mut recorder: Recorder<Events<R, I>, W>,
    ) -> Result<W, Error>
    where
        R::Message: Serialize + DeserializeOwned,
        R::Change: Serialize + DeserializeOwned,
    {
        self.past.tape.record_last(&mut recorder)?;
        if !self.is_adrift() {
            self.settle()?;
        }
        let end = if self.options.is_copy() { 0 } else { self.tick };
        self.with_tape(|tape, present| tape.finish(recorder, end, present))
    }

    /// Leaves the ticks from here on out of the recording, until the next call of
    /// [`record`](Self::record). That call, or `finish_recording`, still writes those before.
    pub fn stop_recording(&mut self) {
        self.past.tape.pause();
    }

    /// Comes before the game gets at the world, so that a replay can check the step before.
    pub(super) fn keep_outcome(&mut self) {
        self.with_tape(|tape, present| {
            if let Some((tick, hold)) = present {
                tape.ended(tick, || hold().ok());
            }
        });
    }

    fn with_tape<T>(&mut self, work: impl FnOnce(&mut Tape<Events<R, I>>, Present<'_>) -> T) -> T {
        let hold = || self.beginning.clone().map_or_else(|| self.world.hold(), Ok);
        // Once a tick has begun, the world has its changes in it.
        let is_untouched = !self.torn && self.begun.is_none();
        let is_known = self.past.pending.is_none() && (is_untouched || self.beginning.is_some());
        let present: Present<'_> = Some((self.tick, &hold));
        work(&mut self.past.tape, present.filter(|_| is_known))
    }
}

//! Writing an input loop's final ticks to a replay file.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use super::{InputLoop, InputRules, Inputs};
use crate::replay::Recorder;
use crate::tape::{Present, Tape};
use crate::{Error, Memory};

impl<R: InputRules> InputLoop<R> {
    /// Writes the ticks that have become final to a replay file. Call it before each advance.
    /// [`playback`](crate::playback) says how recording works and how it can fail.
    pub fn record<W: Write>(&mut self, recorder: &mut Recorder<Inputs<R>, W>) -> Result<(), Error>
    where
        R::Input: Serialize + DeserializeOwned,
    {
        self.with_tape(|tape, present| tape.record(recorder, present))?;
        self.past.tape.owe_open_ticks();
        Ok(())
    }

    /// Settles, writes the ticks that are final and those after them that have all their inputs,
    /// and ends the file with the state that the last one ended in. The game can go on.
    ///
    /// To have ticks with guesses in the file too, call
    /// [`finalize_before`](Self::finalize_before) first.
    pub fn finish_recording<W: Write>(
        &mut self,
        mut recorder: Recorder<Inputs<R>, W>,
    ) -> Result<W, Error>
    where
        R::Input: Serialize + DeserializeOwned,
    {
        self.past.tape.record_last(&mut recorder)?;
        self.settle()?;
        let end = self.log.first_owed().unwrap_or(self.next);
        self.with_tape(|tape, present| tape.finish(recorder, end, present))
    }

    /// Leaves the ticks from here on out of the recording, until the next call of
    /// [`record`](Self::record). That call, or `finish_recording`, still writes those before.
    pub fn stop_recording(&mut self) {
        self.past.tape.pause();
    }

    fn with_tape<T>(&mut self, work: impl FnOnce(&mut Tape<Inputs<R>>, Present<'_>) -> T) -> T {
        let hold = || self.undo.clone().map_or_else(|| self.world.hold(), Ok);
        let present: Present<'_> = Some((self.next, &hold));
        let is_settled = self.past.pending.is_none() && self.prediction.is_none();
        work(&mut self.past.tape, present.filter(|_| is_settled))
    }
}

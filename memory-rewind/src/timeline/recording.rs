//! Writing a timeline's final ticks to a replay file.

use std::io::Write;

use serde::{Serialize, de::DeserializeOwned};

use super::{Events, Timeline, TimelineRules};
use crate::Error;
use crate::replay::Recorder;

impl<R: TimelineRules> Timeline<R> {
    /// Writes the ticks that have become final. See [Recording](crate::manual::recording).
    pub fn record<W: Write>(&mut self, recorder: &mut Recorder<Events<R>, W>) -> Result<(), Error>
    where
        R::Message: Serialize + DeserializeOwned,
        R::Change: Serialize + DeserializeOwned,
    {
        Ok(self.past.tape.record(recorder)?)
    }

    /// Stops keeping ticks for [`record`](Self::record), and drops those that were not written.
    pub fn stop_recording(&mut self) {
        self.past.tape.stop();
    }
}

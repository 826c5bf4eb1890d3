//! Explaining a desync.

use ggrs::{Config, GgrsEvent};

use super::bridge::{Evidence, GgrsBridge};
use super::options::checksum_of;
use super::session::tick;
use crate::{Checksum, Desync, Error, Held, History, Memory, Tick};

impl<C: Config<State = Held>, E: Clone + PartialEq> GgrsBridge<C, E> {
    /// Give it each event of the session. At the first `DesyncDetected` it sets the recent final
    /// frames aside, and returns them. Send their [bytes](History::to_bytes) to the other peer,
    /// for its [`explain`](Self::explain).
    pub fn evidence(&mut self, event: &GgrsEvent<C>) -> Option<&History> {
        if self.evidence.is_none()
            && let GgrsEvent::DesyncDetected {
                frame,
                remote_checksum,
                ..
            } = event
        {
            let frames = self.frames_through(self.past.floor.max(tick(*frame)));
            let theirs = (tick(*frame), *remote_checksum);
            return Some(&self.evidence.insert(Evidence { frames, theirs }).frames);
        }
        None
    }

    /// Finds where this peer, on the left, parted from the one that sent its
    /// [evidence](Self::evidence). `world` only lends its knowledge of the kind.
    ///
    /// It fails if the peers use different checksums, or parted before the frames that were kept.
    pub fn explain<M: Memory + ?Sized>(
        &self,
        world: &M,
        theirs: &History,
    ) -> Result<Option<Desync>, Error> {
        self.expect_same_checksum(world, theirs)?;
        // The other's evidence may overtake the checksum that would have told this peer.
        let recent = self.frames_through(self.past.floor);
        let kept = self.evidence.iter().map(|evidence| &evidence.frames);
        let ours = kept.chain([&recent]).flat_map(History::iter);
        match Desync::find(world, self.options.checksum, ours, theirs.iter())? {
            Some(Desync {
                tick: tick @ 1..,
                agreed: None,
                diff,
                ..
            }) => Err(Error::Ggrs(format!(
                "the peers already differ at frame {tick}, the first that both have kept: \
                 raise `keep`, and read the session's events each frame. They differ in:\n{diff}"
            ))),
            found => Ok(found),
        }
    }

    fn expect_same_checksum<M: Memory + ?Sized>(
        &self,
        world: &M,
        theirs: &History,
    ) -> Result<(), Error> {
        let Some((frame, sent)) = self.evidence.as_ref().map(|evidence| evidence.theirs) else {
            return Ok(());
        };
        let (ours, other) = match self.options.checksum {
            Checksum::Bytes => (Checksum::Bytes, Checksum::Motion),
            ours => (ours, Checksum::Bytes),
        };
        if let Some(held) = theirs.get(frame)
            && checksum_of(ours, world, held)? != sent
            && checksum_of(other, world, held)? == sent
        {
            return Err(Error::Ggrs(format!(
                "this peer compares `Checksum::{ours:?}` and the other `Checksum::{other:?}`: \
                 give all peers the same"
            )));
        }
        Ok(())
    }

    /// How a frame begins is final once the frame before it is.
    fn frames_through(&self, last: Tick) -> History {
        let mut frames = History::new(self.past.history.capacity());
        let kept = self.past.history.iter();
        for (frame, held) in kept.filter(|(frame, _)| *frame <= last) {
            frames.insert(frame, held.clone());
        }
        frames
    }
}

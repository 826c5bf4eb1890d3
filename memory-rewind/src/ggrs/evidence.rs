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
    ///
    /// GGRS says only that the checksums of some frame differ, and that frame can be long after the
    /// fault. It carries no packets of yours, so send the evidence on a channel of your own, to all
    /// other peers. If each peer writes it to a file instead, `memory-inspect diff` finds the same
    /// from two files, except for the fields of your own types.
    ///
    /// ```
    /// use memory_rewind::{GgrsBridge, Held, History, Memory, ggrs};
    ///
    /// // Call it each frame. It returns a packet once, at the first `DesyncDetected`.
    /// fn evidence<C: ggrs::Config<State = Held>>(
    ///     session: &mut ggrs::P2PSession<C>,
    ///     bridge: &mut GgrsBridge<C>,
    /// ) -> Option<Vec<u8>> {
    ///     let mut packet = None;
    ///     for event in session.events() {
    ///         if let Some(frames) = bridge.evidence(&event) {
    ///             packet = frames.to_bytes().ok();
    ///         }
    ///     }
    ///     packet
    /// }
    ///
    /// // Call it when the other peer's packet arrives.
    /// fn report<C: ggrs::Config<State = Held>>(
    ///     bridge: &GgrsBridge<C>,
    ///     game: &impl Memory,
    ///     packet: &[u8],
    /// ) -> Result<(), Box<dyn std::error::Error>> {
    ///     if let Some(desync) = bridge.explain(game, &History::from_bytes(packet)?)? {
    ///         eprintln!("{desync}");
    ///         std::fs::write("match.desync", desync.to_bytes()?)?;
    ///     }
    ///     Ok(())
    /// }
    /// ```
    ///
    /// Build the session `with_desync_detection_mode`. The bridge refuses that mode in lockstep,
    /// where GGRS compares no frames, and with sparse saving, where it compares only those that
    /// both peers happen to save.
    ///
    /// A spectator and a sync test have no such event. To learn why a game is not deterministic,
    /// run it in an input loop with the option [`check`](crate::InputOptions::check), whose error
    /// has the diff.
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

    /// Finds the first frame at which this peer differs from the one that sent its
    /// [evidence](Self::evidence), with the row, the body and the field. This peer is on the left
    /// of the report. `world` is used only to read the frames, so its state does not matter.
    ///
    /// It fails if the peers use different checksums, or already differed before the frames that
    /// were kept.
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

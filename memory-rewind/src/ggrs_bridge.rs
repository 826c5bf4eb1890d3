//! All that a game needs around a GGRS session.

use std::fmt;
use std::io::Write;

use ggrs::{Config, GgrsEvent, GgrsRequest, InputStatus};

use crate::ggrs_requests::{load, save};
use crate::ggrs_session::GgrsSession;
use crate::past::Past;
use crate::replay::Recorder;
use crate::{Checksum, Counts, Desync, Effect, Error, Held, History, Memory, Step, Tick};

/// How a [`GgrsBridge`] is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GgrsOptions {
    checksum: Checksum,
    keep: usize,
}

impl Default for GgrsOptions {
    fn default() -> Self {
        Self {
            checksum: Checksum::Bytes,
            keep: 64,
        }
    }
}

impl GgrsOptions {
    /// What GGRS compares. All peers must use the same. The bytes by default.
    #[must_use]
    pub fn checksum(self, checksum: Checksum) -> Self {
        Self { checksum, ..self }
    }

    /// How many of the last frames are kept to explain a desync. GGRS notices one up to its
    /// interval, a round trip and its prediction window late. 64 by default.
    #[must_use]
    pub fn keep(self, keep: usize) -> Self {
        Self { keep, ..self }
    }
}

/// Answers the requests of one GGRS session with a [`Memory`], makes effects of type `E` happen
/// once, records the match, and explains a desync. See [GGRS](crate::manual::ggrs).
pub struct GgrsBridge<C: Config, E = ()> {
    checksum: Checksum,
    effect_key: fn(&E) -> u64,
    past: Past<E, Vec<Option<C::Input>>>,
    /// The frame at which the world stands, and the furthest that this has been.
    at: Tick,
    stood: Tick,
    /// What the session said at the last answer. It is used one answer later, since inputs may
    /// have come in between the making of the requests and the asking.
    certain_before: Tick,
    /// The final frames as they were at the first desync.
    evidence: Option<History>,
}

impl<C: Config<State = Held>, E: Clone + PartialEq> GgrsBridge<C, E> {
    /// A bridge for a session that has not advanced yet.
    pub fn new(options: GgrsOptions) -> Self {
        Self {
            checksum: options.checksum,
            effect_key: |_| 0,
            past: Past::new(options.keep, 0),
            at: 0,
            stood: 0,
            certain_before: 0,
            evidence: None,
        }
    }

    /// Gives a number that equal effects share, as [`InputRules::effect_key`] does.
    ///
    /// [`InputRules::effect_key`]: crate::InputRules::effect_key
    #[must_use]
    pub fn effect_key(self, effect_key: fn(&E) -> u64) -> Self {
        Self { effect_key, ..self }
    }

    /// Meets all the `requests` that one `advance_frame` of `session` returned.
    ///
    /// `advance` runs one frame. It is given one input a player, which is `None` for one who has
    /// disconnected, and a [`Step`] whose tick is the frame.
    ///
    /// GGRS assumes that every request is met, so end the session after an error or a caught
    /// panic.
    #[doc(alias("snapshot", "save", "restore", "load"))]
    pub fn answer<M: Memory + ?Sized>(
        &mut self,
        session: &impl GgrsSession<C>,
        requests: Vec<GgrsRequest<C>>,
        world: &mut M,
        mut advance: impl FnMut(&mut M, &[Option<C::Input>], &mut Step<E>),
    ) -> Result<(), Error> {
        if requests.is_empty() {
            // `advance_frame` may not have run, so its rollback may be still to come.
            return Ok(());
        }
        // The world as it stands, if GGRS has just saved or loaded it.
        let mut current = None;
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let rule = "the one that this bridge has come to: each session needs its own";
                    Error::require(Tick::try_from(frame) == Ok(self.at), "frame", rule, frame)?;
                    current = Some(save(&cell, frame, world, self.checksum)?);
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    current = Some(load(&cell, frame, world)?);
                    self.at = frame.unsigned_abs().into();
                    self.past.counts.rewinds += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let held = current.take().map_or_else(|| world.hold(), Ok)?;
                    let inputs = inputs.into_iter().map(|(input, status)| {
                        (status != InputStatus::Disconnected).then_some(input)
                    });
                    let inputs: Vec<_> = inputs.collect();
                    let mut step = Step::new(self.at, self.at < self.stood);
                    advance(world, &inputs, &mut step);
                    self.past.record(&mut step, self.effect_key);
                    self.past.tape.ran(self.at, Some(&held), || inputs);
                    self.past.history.insert(self.at, held);
                    self.at += 1;
                    self.stood = self.stood.max(self.at);
                }
            }
        }
        let certain = std::mem::replace(&mut self.certain_before, session.certain_before());
        self.past.finalize_before(certain.min(self.at));
        Ok(())
    }

    /// Hands out what has become of the effects since the last call.
    pub fn effects(&mut self) -> impl Iterator<Item = Effect<E>> {
        self.past.effects.drain()
    }

    /// The first frame that is not final. A frame is final one answer after GGRS has confirmed it.
    pub fn final_before(&self) -> Tick {
        self.past.floor
    }

    /// The world as `frame` began in its last run, while that is [kept](GgrsOptions::keep).
    pub fn held(&self, frame: Tick) -> Option<&Held> {
        self.past.held(frame)
    }

    /// The rollbacks and replayed frames so far.
    pub fn counts(&self) -> Counts {
        self.past.counts
    }

    /// Writes the frames that have become final. See [Recording](crate::manual::recording).
    pub fn record<W: Write>(
        &mut self,
        recorder: &mut Recorder<Vec<Option<C::Input>>, W>,
    ) -> Result<(), Error> {
        Ok(self.past.tape.record(recorder)?)
    }

    /// Stops keeping frames for [`record`](Self::record), and drops those that were not written.
    pub fn stop_recording(&mut self) {
        self.past.tape.stop();
    }

    /// Give it each event of the session. At the first `DesyncDetected` it sets the recent final
    /// frames aside, and returns them. Send their [bytes](History::to_bytes) to the other peer,
    /// for its [`explain`](Self::explain).
    pub fn evidence(&mut self, event: &GgrsEvent<C>) -> Option<&History> {
        let (GgrsEvent::DesyncDetected { frame, .. }, None) = (event, &self.evidence) else {
            return None;
        };
        let frames = self.frames_through(self.past.floor.max(frame.unsigned_abs().into()));
        Some(self.evidence.insert(frames))
    }

    /// Finds where this peer, on the left, parted from the one that sent its
    /// [evidence](Self::evidence). `world` only lends its knowledge of the kind.
    pub fn explain<M: Memory + ?Sized>(
        &self,
        world: &M,
        theirs: &History,
    ) -> Result<Option<Desync>, Error> {
        // The other's evidence may overtake the checksum that would have told this peer.
        let recent = self.frames_through(self.past.floor);
        let ours = self
            .evidence
            .iter()
            .chain([&recent])
            .flat_map(History::iter);
        Ok(Desync::find(world, self.checksum, ours, theirs.iter())?)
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

impl<C: Config<State = Held>, E: Clone + PartialEq> Default for GgrsBridge<C, E> {
    fn default() -> Self {
        Self::new(GgrsOptions::default())
    }
}

impl<C: Config, E> fmt::Debug for GgrsBridge<C, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GgrsBridge")
            .field("frame", &self.at)
            .field("final_before", &self.past.floor)
            .field("counts", &self.past.counts)
            .finish_non_exhaustive()
    }
}

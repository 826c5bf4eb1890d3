use std::collections::VecDeque;
use std::fmt;
use std::io::Write;

use ggrs::{Config, PlayerHandle};

use super::options::GgrsOptions;
use super::socket::SharedTraffic;
use crate::past::Past;
use crate::replay::Recorder;
use crate::{Counts, Effect, Error, Held, History, Tick};

/// One input a player, or `None` for one who has disconnected.
type Inputs<C> = Vec<Option<<C as Config>::Input>>;

/// Answers the requests of one GGRS session with a [`Memory`](crate::Memory), makes effects of type
/// `E` happen once, records the match, and explains a desync. It needs the feature `ggrs`, which
/// also re-exports GGRS 0.13.
///
/// Make [`Held`] the `State` of the session's `Config`. For a sync test or a spectator, pass each
/// frame's requests to [`answer`](Self::answer). GGRS 0.13 panics after some disconnects, so start
/// a `P2PSession` with the bridge's [`socket`](Self::socket), and use [`advance`](Self::advance)
/// and [`disconnect`](Self::disconnect).
///
/// GGRS assumes that every request is met. So an error, a caught panic or a request that was never
/// answered ends the match, and every later `answer` or `advance` fails with [`Error::Ggrs`]. The
/// final effects and the recording can still be read.
///
/// A bridge has no focus: GGRS keeps the frames that it guessed right, so each must run whole.
pub struct GgrsBridge<C: Config, E = ()> {
    pub(super) options: GgrsOptions,
    pub(super) effect_key: fn(&E) -> u64,
    pub(super) past: Past<E, Inputs<C>>,
    /// The frame at which the world stands, and the furthest that this has been.
    pub(super) at: Tick,
    pub(super) stood: Tick,
    /// What the session said at the last answer. It is used one answer later, since inputs may
    /// have come in between the making of the requests and the asking.
    pub(super) certain_before: Tick,
    /// The frames before this one have run with their real inputs, though they may run again.
    pub(super) confirmed_before: Tick,
    /// The last frame that GGRS had saved. With sparse saving, any rollback starts there.
    pub(super) saved: Option<Tick>,
    pub(super) course: Course,
    pub(super) evidence: Option<Evidence>,
    pub(super) traffic: SharedTraffic<C::Address>,
    /// The players who are disconnected as soon as GGRS can bear it.
    pub(super) leaving: VecDeque<PlayerHandle>,
}

/// Whether the world is in step with the session.
pub(super) enum Course {
    InStep,
    /// Between calls, this means that one of them panicked.
    Working,
    Failed(Error),
}

/// What was set aside at the first desync.
pub(super) struct Evidence {
    /// The final frames.
    pub frames: History,
    /// The frame that GGRS named, and the other peer's checksum of it.
    pub theirs: (Tick, u128),
}

impl<C: Config<State = Held>, E: Clone + PartialEq> GgrsBridge<C, E> {
    /// A bridge for a session that has not advanced yet.
    pub fn new(options: GgrsOptions) -> Self {
        Self {
            options,
            effect_key: |_| 0,
            past: Past::new(options.keep, 0),
            at: 0,
            stood: 0,
            certain_before: 0,
            confirmed_before: 0,
            saved: None,
            course: Course::InStep,
            evidence: None,
            traffic: SharedTraffic::new(),
            leaving: VecDeque::new(),
        }
    }

    /// Gives a number that equal effects share, as [`InputRules::effect_key`] does.
    ///
    /// [`InputRules::effect_key`]: crate::InputRules::effect_key
    #[must_use]
    pub fn effect_key(self, effect_key: fn(&E) -> u64) -> Self {
        Self { effect_key, ..self }
    }

    /// Hands out what has become of the effects since the last call. See [`Effects::drain`].
    ///
    /// [`Effects::drain`]: crate::Effects::drain
    pub fn effects(&mut self) -> impl Iterator<Item = Effect<E>> {
        self.past.effects.drain()
    }

    /// The first frame that is not final. No frame before it runs again.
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

    /// Writes the frames that have become final to a replay file. Call it before each advance.
    /// [`playback`](crate::playback) says how recording works and how it can fail.
    pub fn record<W: Write>(&mut self, recorder: &mut Recorder<Inputs<C>, W>) -> Result<(), Error> {
        self.past.tape.record(recorder, None)
    }

    /// Writes the frames that are known to have run with their real inputs, and ends the file with
    /// the state that the last one ended in. After the match has failed, it writes the final ones.
    pub fn finish_recording<W: Write>(
        &mut self,
        mut recorder: Recorder<Inputs<C>, W>,
    ) -> Result<W, Error> {
        let end = match self.course {
            Course::InStep => self.confirmed_before,
            _ => self.past.floor,
        };
        self.past.tape.record_last(&mut recorder)?;
        self.past.tape.finish(recorder, end, None)
    }

    /// Leaves the frames from here on out of the recording, until the next call of
    /// [`record`](Self::record). That call, or `finish_recording`, still writes those before.
    pub fn stop_recording(&mut self) {
        self.past.tape.pause();
    }

    /// GGRS assumes that every request is met, so if `work` fails or panics the match is over.
    pub(super) fn or_end<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.expect_in_step()?;
        self.course = Course::Working;
        let result = work(self);
        self.course = match &result {
            Ok(_) => Course::InStep,
            Err(error) => Course::Failed(error.clone()),
        };
        result
    }

    pub(super) fn expect_in_step(&self) -> Result<(), Error> {
        let cause = match &self.course {
            Course::InStep => return Ok(()),
            Course::Working => "a panic left the world out of step with the session".into(),
            Course::Failed(error) => error.to_string(),
        };
        Err(Error::Ggrs(format!(
            "the match is over, and the next needs a new session and a new bridge: {cause}"
        )))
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

//! A replay that has been read, and what it says of each tick.

use std::any::type_name;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::de::DeserializeOwned;

use super::bodies::Batch;
use super::nearby::Nearby;
use super::sharing::SharedRows;
use super::source::{Source, Span};
use crate::{Error, Held, Tick, codec};

/// A recorded match. It keeps an index, and decodes ticks and keyframes as they are needed.
///
/// Clones share the file, and the ticks that are kept for a [seek](Self::seek).
#[derive(Clone)]
pub struct Replay(pub(super) Arc<Index>);

pub(super) struct Index {
    pub contents: Contents,
    pub source: Mutex<Source>,
    pub nearby: Mutex<Nearby>,
}

/// What a pass over the file has found.
#[derive(Default)]
pub(super) struct Contents {
    /// The game's own, as JSON.
    pub header: Option<String>,
    /// Both are in ascending order of tick.
    pub stretches: Vec<Stretch>,
    pub batches: Vec<(Tick, Span)>,
    pub is_finished: bool,
}

/// What they guard is sound between any two statements.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A tick whose state a replay stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Keyframe {
    /// Its number.
    pub tick: Tick,
    /// Whether it is the first tick or a [jump](super::Recorder::jump).
    pub is_jump: bool,
    /// The bytes that it takes in the file, without its shapes.
    pub size: usize,
}

/// A keyframe, and the ticks up to the next.
pub(super) struct Stretch {
    pub keyframe: Keyframe,
    pub digest: u128,
    pub inputs: Box<[u8]>,
    pub span: Span,
    /// The place of the keyframe from which this one is a delta.
    pub base: Option<usize>,
    /// The length of the chain from a whole keyframe to this one.
    pub deltas: usize,
    /// Whether it is the base of another than the next.
    pub is_far_base: bool,
    /// The tick after its last.
    pub end: Tick,
    /// The digest of the state in which its last step ended, if a jump or the file's end follows.
    pub outcome: Option<u128>,
    /// The keyframe's rows, once a comparison has needed them.
    pub shared: OnceLock<SharedRows>,
}

impl Replay {
    /// The game's own [header](super::RecordOptions::header), if the file has one.
    /// [`read_header`](Self::read_header) gets it without the rest of the file.
    pub fn header<T: DeserializeOwned>(&self) -> Result<Option<T>, Error> {
        parse_header(self.0.contents.header.as_deref())
    }

    /// Whether the file ended before the recorder had [finished](super::Recorder::finish) it. All
    /// of its whole records were read, which may be none.
    ///
    /// Even with a key, a file that someone has shortened looks like one that a crash has cut off.
    pub fn is_cut_off(&self) -> bool {
        !self.0.contents.is_finished
    }

    /// The recorded ticks, in order. They follow one another, unless a jump skips ahead.
    pub fn ticks(&self) -> impl DoubleEndedIterator<Item = Tick> {
        (self.stretches().iter()).flat_map(|stretch| stretch.keyframe.tick..stretch.end)
    }

    /// The tick after the last, if the file says which state the match ended in. It has a
    /// [digest](Self::digest), and a [seek](Self::seek) reaches it, but it has no inputs.
    ///
    /// A file of release 0.1 does not say, nor does one that a crash has cut off.
    pub fn end(&self) -> Option<Tick> {
        self.ending().map(|(last, _)| last.end)
    }

    /// The ticks whose state is stored, in order.
    pub fn keyframes(&self) -> impl DoubleEndedIterator<Item = Keyframe> + ExactSizeIterator {
        self.stretches().iter().map(|stretch| stretch.keyframe)
    }

    /// The last keyframe at or before `tick`, with its number and its shapes.
    pub fn keyframe_for(&self, tick: Tick) -> Result<(Tick, Held), Error> {
        let (all, place) = (self.stretches(), self.place_reaching(tick)?);
        let mut source = lock(&self.0.source);
        let (mut held, mut chain) = (None, Vec::new());
        for at in std::iter::successors(Some(place), |at| all[*at].base) {
            held = source.decoded(at);
            if held.is_some() {
                break;
            }
            chain.push(at);
        }
        for at in chain.into_iter().rev() {
            // The second keyframe is on every chain, and so is its memory shared by all.
            let is_lasting = all[at].is_far_base || at == 1;
            held = Some(source.keyframe(&all[at].span, held.as_ref(), (at, is_lasting))?);
        }
        let held = held.expect("it was decoded before, or just now");
        Ok((all[place].keyframe.tick, held))
    }

    /// The digest of the state as `tick` began.
    pub fn digest(&self, tick: Tick) -> Result<u128, Error> {
        match self.ending() {
            Some((last, outcome)) if tick == last.end => Ok(outcome),
            _ => self.entry(tick, |digest, _| digest),
        }
    }

    /// What the step of `tick` was given.
    pub fn inputs<I: DeserializeOwned>(&self, tick: Tick) -> Result<I, Error> {
        let max_nesting = lock(&self.0.source).options.max_nesting;
        let inputs = codec::decode_within(&self.input_bytes(tick)?, max_nesting);
        inputs.map_err(|error| match error {
            Error::Decode(cause) => {
                let name = type_name::<I>();
                Error::Decode(format!("the inputs of tick {tick} as a `{name}`: {cause}"))
            }
            error => error,
        })
    }

    /// The same in bincode's format, for a reader that does not know their type.
    ///
    /// It is for `memory-inspect`, which does not know their type.
    #[doc(hidden)]
    pub fn input_bytes(&self, tick: Tick) -> Result<Vec<u8>, Error> {
        self.entry(tick, |_, inputs| inputs.to_vec())
    }

    pub(super) fn stretches(&self) -> &[Stretch] {
        &self.0.contents.stretches
    }

    /// The place of the stretch that has the step of `tick`.
    pub(super) fn place(&self, tick: Tick) -> Result<usize, Error> {
        let at = (self.stretches()).partition_point(|stretch| stretch.end <= tick);
        match self.stretches().get(at) {
            Some(stretch) if stretch.keyframe.tick <= tick => Ok(at),
            _ => Err(Error::NotRecorded { tick }),
        }
    }

    /// The same, where the [end](Self::end) counts as part of the last.
    pub(super) fn place_reaching(&self, tick: Tick) -> Result<usize, Error> {
        self.place(tick - Tick::from(Some(tick) == self.end()))
    }

    fn ending(&self) -> Option<(&Stretch, u128)> {
        let last = self.stretches().last()?;
        Some((last, last.outcome?))
    }

    /// What `read` makes of the digest and the inputs of `tick`.
    fn entry<T>(&self, tick: Tick, read: impl FnOnce(u128, &[u8]) -> T) -> Result<T, Error> {
        let stretch = &self.stretches()[self.place(tick)?];
        if stretch.keyframe.tick == tick {
            return Ok(read(stretch.digest, &stretch.inputs));
        }
        let batches = &self.0.contents.batches;
        let (first, span) = &batches[batches.partition_point(|(first, _)| *first <= tick) - 1];
        let mut source = lock(&self.0.source);
        let Batch { ticks, stream } = source.batch(span)?;
        let (digest, inputs) = &ticks[(tick - first) as usize];
        Ok(read(*digest, &stream[inputs.clone()]))
    }
}

pub(super) fn parse_header<T: DeserializeOwned>(json: Option<&str>) -> Result<Option<T>, Error> {
    let name = type_name::<T>();
    let refuse = |cause| Error::Decode(format!("the replay's header as a `{name}`: {cause}"));
    json.map(serde_json::from_str).transpose().map_err(refuse)
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("first", &self.ticks().next())
            .field("last", &self.ticks().next_back())
            .field("is_cut_off", &self.is_cut_off())
            .finish_non_exhaustive()
    }
}

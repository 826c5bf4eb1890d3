//! A replay that has been read, and what it says of each tick.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;

use super::sharing::SharedRows;
use crate::portable::ReadOptions;
use crate::{Error, Held, Tick, codec};

/// A recorded match, [read](Self::read) into memory. Its keyframes stay compressed until they
/// are needed.
#[derive(Clone)]
pub struct Replay {
    /// In ascending order of tick.
    pub(super) stretches: Vec<Stretch>,
    /// Each tick's digest, and where its inputs are.
    pub(super) ticks: Vec<(u128, Range<usize>)>,
    pub(super) inputs: Vec<u8>,
    /// For the keyframes: without a key, and with the file's shapes.
    pub(super) options: ReadOptions,
    pub(super) is_cut_off: bool,
}

/// A tick that a replay stores whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Keyframe {
    /// Its number.
    pub tick: Tick,
    /// Whether it is the first tick or a [jump](super::Recorder::jump).
    pub is_jump: bool,
    /// Its length in bytes, without its shapes.
    pub size: usize,
}

/// A keyframe, and the ticks up to the next.
#[derive(Clone)]
pub(super) struct Stretch {
    pub keyframe: Keyframe,
    pub bytes: Vec<u8>,
    /// The tick after its last.
    pub end: Tick,
    /// The digest of the state in which its last step ended, if a jump or the file's end follows.
    pub outcome: Option<u128>,
    /// The place of its first in [`Replay::ticks`].
    pub place: usize,
    /// The keyframe's rows, once a comparison has needed them.
    pub shared: OnceLock<SharedRows>,
}

impl Replay {
    /// Whether the file ended before the recorder had [finished](super::Recorder::finish) it. All
    /// of its whole records were read, which may be none.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The recorded ticks, in order. They follow one another, unless a jump skips ahead.
    pub fn ticks(&self) -> impl DoubleEndedIterator<Item = Tick> {
        (self.stretches.iter()).flat_map(|stretch| stretch.keyframe.tick..stretch.end)
    }

    /// The tick after the last, if the file says which state the match ended in. It has a
    /// [digest](Self::digest), and a [seek](Self::seek) reaches it, but it has no inputs.
    ///
    /// A file of release 0.1 does not say, nor does one that a crash has cut off.
    pub fn end(&self) -> Option<Tick> {
        self.ending().map(|(last, _)| last.end)
    }

    /// The ticks that are stored whole, in order.
    pub fn keyframes(&self) -> impl DoubleEndedIterator<Item = Keyframe> + ExactSizeIterator {
        self.stretches.iter().map(|stretch| stretch.keyframe)
    }

    /// The last keyframe at or before `tick`, with its number and its shapes.
    pub fn keyframe_for(&self, tick: Tick) -> Result<(Tick, Held), Error> {
        let stretch = match self.ending() {
            Some((last, _)) if tick == last.end => last,
            _ => self.stretch(tick)?,
        };
        let held = Held::from_bytes_with(&stretch.bytes, &self.options)?;
        Ok((stretch.keyframe.tick, held))
    }

    /// The digest of the state as `tick` began.
    pub fn digest(&self, tick: Tick) -> Result<u128, Error> {
        match self.ending() {
            Some((last, outcome)) if tick == last.end => Ok(outcome),
            _ => Ok(self.entry(tick)?.0),
        }
    }

    /// What the step of `tick` was given.
    pub fn inputs<I: DeserializeOwned>(&self, tick: Tick) -> Result<I, Error> {
        let inputs = codec::decode_within(self.input_bytes(tick)?, self.options.max_depth);
        inputs.map_err(|error| match error {
            Error::Decode(cause) => {
                let name = std::any::type_name::<I>();
                Error::Decode(format!("the inputs of tick {tick} as a `{name}`: {cause}"))
            }
            error => error,
        })
    }

    /// The same in bincode's format, for a reader that does not know their type.
    pub fn input_bytes(&self, tick: Tick) -> Result<&[u8], Error> {
        Ok(&self.inputs[self.entry(tick)?.1.clone()])
    }

    pub(super) fn stretch(&self, tick: Tick) -> Result<&Stretch, Error> {
        let at = (self.stretches).partition_point(|stretch| stretch.end <= tick);
        let stretch = self.stretches.get(at);
        (stretch.filter(|stretch| stretch.keyframe.tick <= tick)).ok_or(Error::NotRecorded { tick })
    }

    fn ending(&self) -> Option<(&Stretch, u128)> {
        let last = self.stretches.last()?;
        Some((last, last.outcome?))
    }

    fn entry(&self, tick: Tick) -> Result<&(u128, Range<usize>), Error> {
        let stretch = self.stretch(tick)?;
        Ok(&self.ticks[stretch.place + (tick - stretch.keyframe.tick) as usize])
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("first", &self.ticks().next())
            .field("last", &self.ticks().next_back())
            .field("is_cut_off", &self.is_cut_off)
            .finish_non_exhaustive()
    }
}

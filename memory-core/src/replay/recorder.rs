//! Writes a replay as the match goes.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use super::claim::Claim;
use super::keyframes::{Keyframes, Packed};
use super::options::RecordOptions;
use super::records::{RecordWriter, tag};
use super::sharing::{has_local_type, shares_nothing};
use crate::portable::wire::Out;
use crate::{Error, Held, Tick, codec};

/// A record of ticks is written once it has this many, or this many bytes of inputs.
const BATCH_TICKS: usize = 60;
const BATCH_BYTES: usize = 64 << 10;

/// Writes a match to `W`, tick by tick. `I` is all that one step is given.
///
/// It writes and flushes every 60 ticks, so a crash of the game loses fewer than that. It does not
/// sync the file to the disk. It keeps a few keyframes in memory, from which later ones are deltas,
/// and spreads the writing of a large one over several calls.
///
/// After an [`Error::Io`] every call fails, and the file opens up to its last whole record. After
/// any other error the tick is not recorded, and the recorder is as it was.
pub struct Recorder<I, W: Write> {
    /// Present until `finish` takes it.
    file: Option<RecordWriter<W>>,
    keyframes: Keyframes,
    /// The keyframe that is being written. The ticks after it wait behind it.
    unwritten: Option<Packed>,
    next: Tick,
    /// The last keyframe, unless the next tick is a jump.
    keyframe: Option<Tick>,
    /// The ticks that wait for their record.
    digests: Vec<u128>,
    inputs: Out,
    outcome: Outcome,
    /// The tie to the last core that fed it.
    claim: Option<Claim>,
    of: PhantomData<fn(&I)>,
}

/// How the last recorded step ended. The tick after it says so, unless that is a jump.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    /// There is no such step, or nothing more to write about it.
    Closed,
    Unknown,
    Known(u128),
}

impl<I, W: Write> Recorder<I, W> {
    /// Starts a file.
    pub fn new(out: W, options: RecordOptions) -> Result<Self, Error> {
        let header = options.header?;
        let mut file = RecordWriter::new(out, options.write.key)?;
        file.write(tag::HEADER, header.as_bytes())?;
        Ok(Self {
            file: Some(file),
            keyframes: Keyframes::new(options.interval, options.write.known),
            unwritten: None,
            next: 0,
            keyframe: None,
            digests: Vec::new(),
            inputs: Out::default(),
            outcome: Outcome::Closed,
            claim: None,
            of: PhantomData,
        })
    }

    /// Adds a tick that will not run again: the state as it began, and what its step was given.
    ///
    /// The first tick can have any number, and each of the others has the next. `inputs` must be of
    /// a type that a [`Value`](crate::Value) accepts. The file does not name that type, so playing
    /// with another fails only once an input does not decode or a tick differs.
    ///
    /// A keyframe that is due while [bytes cannot carry](Error::NotPortable) the state waits
    /// until they can. The first tick and a [jump](Self::jump) cannot wait, and fail.
    pub fn record(&mut self, tick: Tick, held: &Held, inputs: &I) -> Result<(), Error>
    where
        I: Serialize + DeserializeOwned,
    {
        self.file().expect_sound()?;
        let next = self.next;
        if tick >= 1 << 63 {
            return Err(Error::Encode(format!("tick {tick} is not under 2^63")));
        } else if tick < next || (tick > next && self.keyframe.is_some()) {
            return Err(Error::OutOfOrder { tick, next });
        }
        let inputs = codec::encode_exact(inputs)?;
        // A core has seen the world change between two steps.
        let follows = !matches!(self.outcome, Outcome::Known(ended) if ended != held.digest());
        let last = self.keyframe.filter(|_| follows);
        let packed = match last {
            None if shares_nothing(held) && has_local_type(held) => {
                return Err(Error::NotPortable {
                    cause: "all rows of the game are local, so its replay would be empty".into(),
                    remedy: "give it a shared row first, or record the memory that is local by \
                             its type as a game of its own"
                        .into(),
                });
            }
            None => Some(self.keyframes.pack(tick, true, held, &inputs)?),
            Some(last) if self.keyframes.is_due(last, tick) && !held.hash().opaque => {
                self.keyframes.pack(tick, false, held, &inputs).ok()
            }
            Some(_) => None,
        };
        if last.is_none() {
            self.write_outcome()?;
        }
        (self.next, self.outcome) = (tick + 1, Outcome::Unknown);
        if let Some(packed) = packed {
            self.flush()?;
            (self.keyframe, self.unwritten) = (Some(tick), Some(packed));
        } else {
            self.digests.push(held.digest());
            self.inputs.blob(&inputs);
        }
        if self.digests.len() >= BATCH_TICKS || self.inputs.0.len() >= BATCH_BYTES {
            return self.flush();
        }
        self.write_some()
    }

    /// Says that the next tick does not follow from the step before it, as after a correction or
    /// a loaded game. It is a keyframe that playing takes, and its number may skip ahead.
    ///
    /// `ended` is the state in which that step ended, so that playing can check the step.
    ///
    /// Call it before any change to the game outside a step. Otherwise playing fails at the next
    /// tick with [`Error::ReplayDiffers`]. A replay compares [digests](Held::digest), whichever
    /// checksum the peers use, so even a `body_mut` that only reads is a change. Playing decodes
    /// the whole world at each jump.
    pub fn jump(&mut self, ended: &Held) {
        self.ended(ended);
        self.break_off();
    }

    /// Writes all that waits to be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        while self.unwritten.is_some() {
            self.write_some()?;
        }
        if self.digests.is_empty() {
            return self.file().expect_sound();
        }
        let mut body = Out::default();
        body.number(self.digests.len());
        self.digests.drain(..).for_each(|digest| body.hash(digest));
        body.compressed(&std::mem::take(&mut self.inputs.0));
        self.file().write(tag::TICKS, &body.0)
    }

    /// Ends the file. `ended` is the state in which the last recorded step ended.
    ///
    /// A recorder that is only dropped writes its ticks too, but its file counts as
    /// [cut off](super::Replay::is_cut_off).
    pub fn finish_with(mut self, ended: &Held) -> Result<W, Error> {
        self.ended(ended);
        self.finish()
    }

    /// Ends a file that a rewind core has written all its ticks to, with the state that they ended
    /// in. It refuses one that is not whole, which then counts as cut off.
    ///
    /// A core's `finish_recording` writes what is missing first, and a loop of your own calls
    /// [`finish_with`](Self::finish_with).
    pub fn finish(mut self) -> Result<W, Error> {
        self.flush()?;
        match (&self.claim, self.outcome) {
            (Some(claim), outcome) if claim.is_behind() || outcome == Outcome::Unknown => {
                return Err(refuse(
                    "it lacks the last ticks of its core: end it with the core's \
                     `finish_recording`",
                ));
            }
            (None, Outcome::Unknown) => {
                return Err(refuse(
                    "it lacks the state in which its last step ended: end it with `finish_with`",
                ));
            }
            _ => self.write_outcome()?,
        }
        self.file().write(tag::END, &[])?;
        Ok(self.file.take().expect("only this takes it").out)
    }

    fn write_outcome(&mut self) -> Result<(), Error> {
        self.flush()?;
        let Outcome::Known(digest) = std::mem::replace(&mut self.outcome, Outcome::Closed) else {
            return Ok(());
        };
        self.file().write(tag::OUTCOME, &digest.to_le_bytes())
    }

    /// Writes the next part of the keyframe that waits.
    fn write_some(&mut self) -> Result<(), Error> {
        if let (Some(packed), Some(file)) = (&mut self.unwritten, &mut self.file)
            && let Some(size) = packed.write_some(file)?
        {
            self.keyframes.written(size);
            self.unwritten = None;
        }
        Ok(())
    }

    fn file(&mut self) -> &mut RecordWriter<W> {
        self.file.as_mut().expect("`finish` has not run")
    }
}

/// How `memory-rewind` feeds a recorder. It is no part of the API.
#[doc(hidden)]
impl<I, W: Write> Recorder<I, W> {
    /// Whether `claim` is the core's end of this recorder's tie. It fails once a write has.
    pub fn is_claimed_by(&mut self, claim: Option<&Claim>) -> Result<bool, Error> {
        self.file().expect_sound()?;
        let ends = self.claim.as_ref().zip(claim);
        Ok(ends.is_some_and(|(own, other)| own.is_tied_to(other)))
    }

    /// Whether neither a core nor the game has fed it.
    pub fn is_new(&self) -> bool {
        self.claim.is_none() && self.next == 0
    }

    /// Ties it to a core, or says why it cannot be.
    pub fn claim(&mut self) -> Result<Claim, &'static str> {
        match &self.claim {
            Some(claim) if !claim.is_loose() => Err("another core writes to this recorder"),
            Some(claim) if claim.is_behind() => Err("this recorder has missed ticks"),
            _ => Ok(self.claim.insert(Claim::default()).other_end()),
        }
    }

    /// Says how the last recorded step ended. Only the first word counts.
    pub fn ended(&mut self, held: &Held) {
        if self.outcome == Outcome::Unknown {
            self.outcome = Outcome::Known(held.digest());
        }
    }

    /// Makes the next tick a jump, even if nobody knows how the last step ended.
    pub fn break_off(&mut self) {
        self.keyframe = None;
        if self.outcome == Outcome::Unknown {
            self.outcome = Outcome::Closed;
        }
    }
}

fn refuse(why: &str) -> Error {
    let (kind, message) = (ErrorKind::InvalidInput, why.to_owned());
    Error::Io { kind, message }
}

impl<I, W: Write> Drop for Recorder<I, W> {
    fn drop(&mut self) {
        if self.file.is_some() {
            // A drop has nobody to tell.
            let _ = self.write_outcome();
        }
    }
}

impl<I, W: Write> fmt::Debug for Recorder<I, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder")
            .field("next", &self.next)
            .finish_non_exhaustive()
    }
}

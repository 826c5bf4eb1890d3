//! Reads the records of a file into a [`Replay`]. What is decompressed is charged to a budget.

use std::io::Read;
use std::sync::OnceLock;

use super::index::{Keyframe, Replay, Stretch};
use super::records::{OUTCOME, RecordReader, tag};
use crate::Error;
use crate::portable::wire::{In, corrupt, decompress};
use crate::portable::{Budget, Header, ReadOptions};
use crate::store::Shared;

impl Replay {
    /// Reads a file to its end, and checks every record.
    ///
    /// A file that is [cut off](Self::is_cut_off) opens. One that is damaged gives
    /// [`Error::CorruptReplay`], or [`Error::Key`] if it is keyed.
    pub fn read(input: impl Read, options: &ReadOptions) -> Result<Self, Error> {
        let mut loader = Loader {
            budget: Budget::of(options),
            replay: Self {
                stretches: Vec::new(),
                ticks: Vec::new(),
                inputs: Vec::new(),
                options: options.without_key(),
                is_cut_off: true,
            },
        };
        let Some(mut file) = RecordReader::open(input, options)? else {
            return Ok(loader.replay);
        };
        while let Some((tag, body)) = file.next()? {
            loader.record(tag, In(&body)).map_err(|error| match error {
                Error::Corrupt(cause) => file.damage(&format!("the bytes of a record: {cause}")),
                error => error,
            })?;
            if tag == tag::END {
                loader.replay.is_cut_off = false;
                file.expect_end()?;
                break;
            }
        }
        Ok(loader.replay)
    }
}

struct Loader {
    replay: Replay,
    budget: Budget,
}

impl Loader {
    fn record(&mut self, tag: u8, body: In<'_>) -> Result<(), Error> {
        match tag {
            tag::SHAPES => self.shapes(body),
            tag::JUMP | tag::KEYFRAME => self.keyframe(body, tag == tag::JUMP),
            tag::TICKS => self.ticks(body),
            tag::END => body.finish(),
            _ => Err(corrupt("they are of no known form")),
        }
    }

    fn shapes(&mut self, body: In<'_>) -> Result<(), Error> {
        let stream = self.rest(body)?;
        if let Some(digest) = outcome_in(&stream) {
            self.open_stretch()?.outcome = Some(digest);
            return Ok(());
        }
        let (mut shapes, options) = (In(&stream), &mut self.replay.options);
        while !shapes.0.is_empty() {
            self.budget.charge(Budget::OVERHEAD)?;
            options.lend(Shared::received(shapes.blob()?, options.max_depth));
        }
        Ok(())
    }

    fn keyframe(&mut self, mut body: In<'_>, is_jump: bool) -> Result<(), Error> {
        let tick = u64::from_le_bytes(body.array()?);
        let next = self.replay.stretches.last().map(|last| last.end);
        let is_in_order = match is_jump {
            true => tick >= next.unwrap_or(0),
            false => Some(tick) == next,
        };
        if !is_in_order || tick >= 1 << 63 {
            return Err(corrupt(&format!("tick {tick} is out of order")));
        }
        if !is_jump {
            self.open_stretch()?;
        }
        let inputs = body.blob()?;
        self.budget.charge(inputs.len() + Budget::OVERHEAD)?;
        let (digest, size) = (Header::read(body.0)?.digest, body.0.len());
        self.replay.stretches.push(Stretch {
            keyframe: Keyframe {
                tick,
                is_jump,
                size,
            },
            bytes: body.0.to_vec(),
            end: tick,
            outcome: None,
            place: self.replay.ticks.len(),
            shared: OnceLock::new(),
        });
        self.tick(digest, inputs)
    }

    fn ticks(&mut self, mut body: In<'_>) -> Result<(), Error> {
        let count = body.number()?;
        let mut digests = In(body.raw(count.saturating_mul(size_of::<u128>()))?);
        let stream = self.rest(body)?;
        let mut inputs = In(&stream);
        for _ in 0..count {
            self.tick(digests.hash()?, inputs.blob()?)?;
        }
        inputs.finish()
    }

    fn tick(&mut self, digest: u128, inputs: &[u8]) -> Result<(), Error> {
        self.open_stretch()?.end += 1;
        let replay = &mut self.replay;
        let entry = (
            digest,
            replay.inputs.len()..replay.inputs.len() + inputs.len(),
        );
        self.budget.charge(size_of_val(&entry))?;
        replay.ticks.push(entry);
        replay.inputs.extend_from_slice(inputs);
        Ok(())
    }

    /// The last stretch, if its ticks may go on.
    fn open_stretch(&mut self) -> Result<&mut Stretch, Error> {
        match self.replay.stretches.last_mut() {
            None => Err(corrupt("ticks come before any keyframe")),
            Some(last) if last.outcome.is_some() => {
                Err(corrupt("no jump lies between an outcome and what follows"))
            }
            Some(last) => Ok(last),
        }
    }

    /// The compressed stream with which a record ends.
    fn rest(&mut self, mut body: In<'_>) -> Result<Vec<u8>, Error> {
        let packed = (body.number()?, body.blob()?);
        body.finish()?;
        self.budget.charge(packed.0)?;
        decompress(packed)
    }
}

/// The digest, if the stream of a record of shapes is an outcome.
fn outcome_in(stream: &[u8]) -> Option<u128> {
    let mut blobs = In(stream);
    let mut digest = In(blobs.blob().ok()?.strip_prefix(OUTCOME)?);
    let found = digest.hash().ok()?;
    (blobs.0.is_empty() && digest.0.is_empty()).then_some(found)
}

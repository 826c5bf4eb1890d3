//! What the records of a file say. What is decompressed is charged to a budget.

use std::ops::Range;

use crate::Error;
use crate::portable::wire::{In, decompress};
use crate::portable::{Budget, Header};
use crate::store::Engine;

/// The next compressed stream of `body`.
pub(super) fn stream(body: &mut In<'_>, budget: &mut Budget) -> Result<Vec<u8>, Error> {
    let packed = (body.number()?, body.blob()?);
    budget.charge(packed.0)?;
    decompress(packed)
}

/// A record of ticks.
pub(super) struct Batch {
    /// The digest of each, and where its inputs are.
    pub ticks: Vec<(u128, Range<usize>)>,
    pub stream: Vec<u8>,
}

impl Batch {
    pub fn read(mut body: In<'_>, budget: &mut Budget) -> Result<Self, Error> {
        let count = body.number()?;
        let mut digests = In(body.raw(count.saturating_mul(size_of::<u128>()))?);
        let stream = stream(&mut body, budget)?;
        body.finish()?;
        let (mut inputs, mut ticks) = (In(&stream), Vec::with_capacity(count));
        for _ in 0..count {
            let len = inputs.blob()?.len();
            let end = stream.len() - inputs.0.len();
            ticks.push((digests.hash()?, end - len..end));
        }
        inputs.finish()?;
        Ok(Self { ticks, stream })
    }
}

/// The record of a jump or a keyframe.
pub(super) struct Label<'a> {
    pub tick: u64,
    pub inputs: &'a [u8],
    /// How many keyframes before this one its base lies, or 0 if it has none.
    pub distance: usize,
    pub digest: u128,
    pub state: State<'a>,
}

pub(super) enum State<'a> {
    /// Portable bytes, as version 1 has them.
    Whole(&'a [u8]),
    /// It is in the parts before the record, and has this kind and engine.
    InParts((String, Option<Engine>)),
}

impl<'a> Label<'a> {
    pub fn read(mut body: In<'a>, version: u16) -> Result<Self, Error> {
        let (tick, inputs) = (u64::from_le_bytes(body.array()?), body.blob()?);
        let (distance, digest, state) = if version == 1 {
            (0, Header::read(body.0)?.digest, State::Whole(body.0))
        } else {
            let rest = (
                body.number()?,
                body.hash()?,
                State::InParts(body.identity()?),
            );
            body.finish()?;
            rest
        };
        Ok(Self {
            tick,
            inputs,
            distance,
            digest,
            state,
        })
    }
}

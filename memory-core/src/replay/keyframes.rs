//! When a keyframe is due, which earlier one it is a delta from, and its records.
//!
//! A keyframe is first made into a `portable::Plan`, which does all that can fail. Writing it can
//! then be spread over as many calls as it takes.

use std::collections::HashSet;
use std::io::Write;

use super::records::{RecordWriter, tag};
use crate::portable::wire::Out;
use crate::portable::{Plan, plan_without_shapes};
use crate::{Error, Held, Tick};

/// The default intervals. Keyframes lie on their multiples, so that two recordings of a match
/// have some in common.
const INTERVALS: [Tick; 5] = [100, 300, 600, 1800, 3600];
/// What keyframes may add to each tick, at any but the longest of those.
const BYTES_A_TICK: usize = 80;
/// A keyframe is a delta from the one before, but every 16th from the 16th before, every 256th
/// from the 256th before, and so on. So a reader applies at most 15 for each power of 16.
const FAN: usize = 16;
/// One call writes this many bytes of pages, or more if the keyframe would take over `MOST_CALLS`.
const WORK: usize = 512 << 10;
const MOST_CALLS: usize = 50;

pub(super) struct Keyframes {
    fixed_interval: Option<Tick>,
    interval: Tick,
    /// The shapes that the reader has.
    known: HashSet<u128>,
    count: usize,
    /// Those that a later one will be a delta from, with their places, earliest first.
    bases: Vec<(usize, Held)>,
}

/// The place of the base of keyframe number `place`. The count starts at the second, since a
/// world that has just been built changes everywhere as it comes to rest.
fn base_of(place: usize) -> Option<usize> {
    match place.checked_sub(1)? {
        0 => Some(0),
        count => Some(place - FAN.pow(count.trailing_zeros() / FAN.ilog2())),
    }
}

impl Keyframes {
    pub fn new(fixed_interval: Option<Tick>, known: HashSet<u128>) -> Self {
        Self {
            fixed_interval,
            interval: INTERVALS[2],
            known,
            count: 0,
            bases: Vec::new(),
        }
    }

    pub fn is_due(&self, last: Tick, tick: Tick) -> bool {
        match self.fixed_interval {
            Some(interval) => tick - last >= interval,
            None => tick / self.interval > last / self.interval,
        }
    }

    /// If it succeeds, the keyframe and its shapes count as written.
    pub fn pack(
        &mut self,
        tick: Tick,
        is_jump: bool,
        held: &Held,
        inputs: &[u8],
    ) -> Result<Packed, Error> {
        let (place, from) = (self.count, base_of(self.count));
        let base = self.bases.iter().find(|(at, _)| Some(*at) == from);
        let (plan, mut new) = plan_without_shapes(held, base.map(|(_, base)| base))?;
        new.retain(|shape| !self.known.contains(&shape.id()));
        let mut shapes = Out::default();
        for shape in &new {
            shapes.blob(&shape.bytes()?);
        }
        let mut body = Out::default();
        body.raw(&tick.to_le_bytes());
        body.blob(inputs);
        body.number(base.map_or(0, |(at, _)| place - at));
        body.hash(held.digest());
        body.identity(held.kind(), held.engine().as_ref());

        self.known.extend(new.iter().map(|shape| shape.id()));
        self.count += 1;
        self.bases.push((place, held.without_locals()));
        self.bases.retain(|(at, _)| {
            let mut later = (0..8).map(|power| at + FAN.pow(power));
            later.any(|later| later > place && base_of(later) == Some(*at))
        });
        Ok(Packed {
            // A file is of no use until it has its first.
            work: from.map_or(usize::MAX, |_| WORK.max(plan.work() / MOST_CALLS)),
            plan,
            shapes,
            last: (if is_jump { tag::JUMP } else { tag::KEYFRAME }, body),
            size: 0,
        })
    }

    /// Notes how many bytes the last one took. The first says nothing of those to come, and nor does
    /// a large second, which has a whole level that came to rest.
    pub fn written(&mut self, size: usize) {
        if self.count > 2 || (self.count == 2 && size < 1 << 20) {
            let fits = |interval: &Tick| size <= *interval as usize * BYTES_A_TICK;
            self.interval = INTERVALS.into_iter().find(fits).unwrap_or(INTERVALS[4]);
        }
    }
}

/// A keyframe that can no longer fail, but for the file.
pub(super) struct Packed {
    plan: Plan,
    work: usize,
    /// Those that the file lacks.
    shapes: Out,
    /// The record that ends it.
    last: (u8, Out),
    size: usize,
}

impl Packed {
    /// Writes one part. After the last it returns the size of all.
    pub fn write_some<W: Write>(
        &mut self,
        file: &mut RecordWriter<W>,
    ) -> Result<Option<usize>, Error> {
        let mut write = |tag, streams: &[Out]| {
            let mut body = Out::default();
            streams.iter().for_each(|stream| body.compressed(&stream.0));
            file.write(tag, &body.0).map(|()| body.0.len())
        };
        if !self.shapes.0.is_empty() {
            write(tag::SHAPES, &[std::mem::take(&mut self.shapes)])?;
        }
        // Even the first is written in parts, so that no buffer has a whole world.
        let mut left = self.work;
        while left > 0 && !self.plan.is_done() {
            let work = left.min(4 * WORK);
            self.size += write(tag::PART, &self.plan.write(work))?;
            left -= work;
        }
        if !self.plan.is_done() {
            return Ok(None);
        }
        let (tag, body) = &self.last;
        file.write(*tag, &body.0)?;
        Ok(Some(self.size + body.0.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_base_is_at_hand_and_few_are_kept() {
        let (mut keyframes, held) = (Keyframes::new(None, HashSet::new()), Held::new("toy", &[]));
        for place in 0..5000 {
            let is_base = |(at, _): &(usize, _)| Some(*at) == base_of(place);
            assert_eq!(keyframes.bases.iter().any(is_base), place > 0, "{place}");
            keyframes.pack(0, true, &held, &[]).unwrap();
            assert!(keyframes.bases.len() <= 5);
            assert!(std::iter::successors(Some(place), |at| base_of(*at)).count() <= 48);
        }
    }
}

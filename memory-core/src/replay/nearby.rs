//! Ticks that a game has passed, kept so that the next seek need not start at a keyframe. They are
//! dense near the last seek, and sparse far from it.
//!
//! Only a tick with the recorded digest is kept. It was held in this process, so taking it costs
//! only what differs, whereas a keyframe is decoded whole.

use crate::{Held, Tick};

/// Of the ticks that are passed, one in so many is kept.
const STRIDE: Tick = 32;
/// They may take this many bytes beside what they share with the first, but `FEWEST` stay anyway.
const BYTES: usize = 64 << 20;
const FEWEST: usize = 16;
const MOST: usize = 512;

pub(super) fn is_regular(tick: Tick) -> bool {
    tick.is_multiple_of(STRIDE)
}

/// Whether a seek to `goal` keeps `tick`. Just before the goal, the gaps halve.
pub(super) fn is_on_the_way(tick: Tick, goal: Tick) -> bool {
    is_regular(tick) || goal - tick <= tick & tick.wrapping_neg()
}

/// In ascending order of tick.
#[derive(Default)]
pub(super) struct Nearby(Vec<Kept>);

struct Kept {
    tick: Tick,
    held: Held,
    /// What it does not share with the one before.
    bytes: usize,
}

impl Nearby {
    pub fn last_up_to(&self, tick: Tick) -> Option<(Tick, Held)> {
        let kept = self.0[..self.0.partition_point(|kept| kept.tick <= tick)].last()?;
        Some((kept.tick, kept.held.clone()))
    }

    /// `held` has the recorded digest of `tick`, and the game is on its way to `cursor`.
    pub fn keep(&mut self, tick: Tick, held: &Held, cursor: Tick) {
        let Err(at) = self.0.binary_search_by_key(&tick, |kept| kept.tick) else {
            return;
        };
        // Like a keyframe, it must leave the viewer's local rows alone.
        let (held, bytes) = (held.without_locals(), 0);
        self.0.insert(at, Kept { tick, held, bytes });
        self.weigh(at);
        self.weigh(at + 1);
        let bytes = |all: &[Kept]| all.iter().map(|kept| kept.bytes).sum::<usize>();
        while self.0.len() > MOST || (self.0.len() > FEWEST && bytes(&self.0) > BYTES) {
            let worth = |at| self.worth(at, cursor);
            let least = (0..self.0.len()).min_by(|a, b| worth(*a).total_cmp(&worth(*b)));
            let at = least.expect("there are several");
            self.0.remove(at);
            self.weigh(at);
        }
    }

    /// The gap that it would leave, against its distance from the cursor.
    fn worth(&self, at: usize, cursor: Tick) -> f64 {
        let tick = self.0[at].tick;
        if tick == cursor {
            return f64::INFINITY;
        }
        let before = at.checked_sub(1).map_or(0, |at| self.0[at].tick);
        let after = self.0.get(at + 1).map_or(tick, |next| next.tick);
        (after - before) as f64 / (tick.abs_diff(cursor) + STRIDE) as f64
    }

    fn weigh(&mut self, at: usize) {
        if at < self.0.len() {
            let beside = |before: usize| self.0[at].held.bytes_beside(Some(&self.0[before].held));
            self.0[at].bytes = at.checked_sub(1).map_or(0, beside);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_ticks_thin_out_with_their_distance_from_the_cursor() {
        let mut nearby = Nearby::default();
        for tick in (0..=3200u64).step_by(STRIDE as usize) {
            let image = tick.to_le_bytes().repeat(1 << 18);
            nearby.keep(tick, &Held::new("toy", &image), tick);
            assert!(nearby.0.len() <= 32);
        }
        for back in (1..3200).step_by(50) {
            let found = nearby.last_up_to(3200 - back).map_or(0, |(tick, _)| tick);
            assert!(3200 - back - found <= STRIDE + back / 2, "{back}: {found}");
        }
    }
}

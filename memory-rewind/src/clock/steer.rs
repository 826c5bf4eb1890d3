//! Following another clock by running a little faster or slower.

/// Up to so many ticks off, a clock is steered. Further off, it jumps or waits.
pub const NEAR: u64 = 30;

/// By how many ticks it may be ahead of its aim, and be left alone.
const SPARE: f64 = 1.25;
/// The change of speed for each tick that it is off.
const GAIN: f64 = 0.04;
/// Up to `KNEE` ticks off, the speed changes by at most `GENTLE`, which is hard to see.
const KNEE: f64 = 6.0;
const GENTLE: f64 = 0.06;
const MOST: f64 = 0.2;
/// How much the speed changes from one tick to the next.
const SLEW: f64 = 0.01;

#[derive(Debug, Default)]
pub struct Steer(f64);

impl Steer {
    pub fn speed(&self) -> f64 {
        1.0 + self.0
    }

    /// Comes after a frame of so many `ticks`, which has left the clock `behind` its aim.
    pub fn follow(&mut self, behind: f64, ticks: u64) {
        let (off, ticks) = (behind + SPARE / 2.0, ticks as f64);
        let size = match off.abs() {
            size if size <= SPARE / 2.0 => 0.0,
            // To be behind costs more than to be ahead.
            size => (GAIN * size * (1.5 + off.signum() / 2.0))
                .min(GENTLE + GAIN * (size - KNEE).max(0.0)),
        };
        // A long frame must not overshoot.
        let wanted = size.min(MOST).min(off.abs() / ticks).copysign(off);
        self.0 = wanted.clamp(self.0 - SLEW * ticks, self.0 + SLEW * ticks);
    }
}

//! From a client's latency to the time that it saw.

use std::time::Duration;

use crate::check::{self, argument, require};
use crate::{Error, Tick, Time};

impl Time {
    /// The time that a client was drawing when it fired a shot that arrives `now`.
    ///
    /// That holds for a client that draws the server's snapshots. A guest of a `memory-rewind`
    /// session [sends the time that it draws](crate#on-a-timeline) instead.
    ///
    /// The latency that counts is the whole `round_trip`: the picture travelled out and the shot
    /// travelled back. Add to it any time that the shot waited in the server's input buffer. The
    /// result is never before tick 0.
    ///
    /// ```
    /// use memory_hitscan::Time;
    /// use std::time::Duration;
    ///
    /// let (round_trip, delay) = (Duration::from_millis(75), Duration::from_millis(50));
    /// assert_eq!(Time::seen_by_client(100, 60.0, round_trip, delay)?, Time::new(92, 0.5));
    /// # Ok::<(), memory_hitscan::Error>(())
    /// ```
    pub fn seen_by_client(
        now: impl Into<Time>,
        ticks_per_second: f64,
        round_trip: Duration,
        interpolation_delay: Duration,
    ) -> Result<Self, Error> {
        let now = argument("time", check::time(now.into()))?;
        let usable = ticks_per_second > 0.0 && ticks_per_second.is_finite();
        argument("tick rate", require(usable, "is not positive and finite"))?;
        // In nanoseconds, so that a lag of whole ticks comes out whole.
        let lag = round_trip.saturating_add(interpolation_delay).as_nanos() as f64;
        let back = lag * ticks_per_second / 1e9 - f64::from(now.fraction);
        let whole = back.ceil();
        match now.tick.checked_sub(whole as Tick) {
            Some(tick) if whole.is_finite() => {
                let seen = Self::new(tick, (whole - back) as f32);
                argument("time", check::time(seen))
            }
            _ => Ok(Self::default()),
        }
    }
}

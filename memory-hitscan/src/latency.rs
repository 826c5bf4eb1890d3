//! From a client's latency to the time that it saw.

use std::time::Duration;

use crate::check::{self, argument, require};
use crate::{Error, Tick, Time};

impl Time {
    /// The time that a client was drawing when it fired a shot that arrives `now`.
    ///
    /// That holds for a client that draws the server's snapshots. It does not apply to a guest of a
    /// `memory-rewind` session, which sends the time that it draws with its shot. Any other client
    /// can do that too, which stays exact when the lag varies. A client can lie about that time, so
    /// limit it with [`Reach::at_most`](crate::Reach::at_most).
    ///
    /// The latency that counts is the whole `round_trip`: the picture travelled out and the shot
    /// travelled back. Add to it any time that the shot waited in the server's input buffer. If you
    /// count only half, players find that they must aim ahead of a runner. The result is never
    /// before tick 0.
    ///
    /// In this example, a runner moves 1 unit with each step, at 50 ticks a second, and a shot
    /// arrives in tick 100. The picture took 30 ms to reach the client and was drawn 50 ms late,
    /// and the shot took 30 ms to come back. That is 110 ms, or 5.5 ticks, so the client drew the
    /// runner at x = 94.5. `wrong` shows the mistake of [recording](crate::Hitscan::record) after
    /// the step.
    ///
    /// ```
    /// use memory_hitscan::{Hitscan, Pose, Reach, SharedShape, Target, Time};
    /// use std::time::Duration;
    ///
    /// let shape = SharedShape::ball(0.4);
    /// let runner = |x| [Target::new(1).part("body", &shape, Pose::translation(x, 0.0, 0.0))];
    /// let (mut right, mut wrong, mut x) = (Hitscan::new(16), Hitscan::new(16), 0.0);
    /// for tick in 0..=100 {
    ///     right.record(tick, runner(x))?;
    ///     x += 1.0; // the step
    ///     wrong.record(tick, runner(x))?;
    /// }
    ///
    /// let (round_trip, delay) = (Duration::from_millis(60), Duration::from_millis(50));
    /// let seen = Time::seen_by_client(100, 50.0, round_trip, delay)?;
    /// assert_eq!(seen, Time::new(94, 0.5));
    /// for (hitscan, x) in [(right, 94.5), (wrong, 95.5)] {
    ///     let then = hitscan.at(seen, Reach::refuse())?.target(1).unwrap();
    ///     assert_eq!(then.parts[0].pose.translation.x, x);
    /// }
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

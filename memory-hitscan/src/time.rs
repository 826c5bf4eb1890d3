use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::{argument, require};
use crate::{HitscanError, Tick};

/// A tick, and how far towards the next one. A bare [`Tick`] converts to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Time {
    /// The whole tick at or before this time.
    pub tick: Tick,
    /// From 0 to 1. Anything else is refused where the time is used.
    pub fraction: f32,
}

impl Time {
    /// `fraction` of the way from `tick` to the next.
    pub fn new(tick: Tick, fraction: f32) -> Self {
        Self { tick, fraction }
    }

    /// The time that a client was drawing when it fired a shot that arrives `now`.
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
    /// # Ok::<(), memory_hitscan::HitscanError>(())
    /// ```
    pub fn seen_by_client(
        now: impl Into<Time>,
        ticks_per_second: f64,
        round_trip: Duration,
        interpolation_delay: Duration,
    ) -> Result<Self, HitscanError> {
        let now = now.into().checked()?;
        let usable = ticks_per_second > 0.0 && ticks_per_second.is_finite();
        argument("tick rate", require(usable, "is not positive and finite"))?;
        // In nanoseconds, so that a lag of whole ticks comes out whole.
        let lag = round_trip.saturating_add(interpolation_delay).as_nanos() as f64;
        let back = lag * ticks_per_second / 1e9 - f64::from(now.fraction);
        let whole = back.ceil();
        match now.tick.checked_sub(whole as Tick) {
            Some(tick) if whole.is_finite() => Self::new(tick, (whole - back) as f32).checked(),
            _ => Ok(Self::default()),
        }
    }

    /// The same time with a fraction below 1, so that times compare field by field.
    fn checked(self) -> Result<Self, HitscanError> {
        let within = (0.0..=1.0).contains(&self.fraction);
        let flaw = "has a fraction that is NaN or outside 0 to 1";
        argument("time", require(within, flaw))?;
        Ok(match self.tick.checked_add(1) {
            Some(next) if self.fraction == 1.0 => next.into(),
            _ => self,
        })
    }
}

impl From<Tick> for Time {
    fn from(tick: Tick) -> Self {
        Self::new(tick, 0.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}", self.tick)?;
        if self.fraction != 0.0 {
            write!(f, " + {}", self.fraction)?;
        }
        Ok(())
    }
}

/// How far back a query may look, and what becomes of a time that is out of reach.
///
/// It is given with each query, so it can differ from client to client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    clamp: bool,
    most: Tick,
}

impl Reach {
    /// A time out of reach is [`HitscanError::TooOld`] or [`HitscanError::TooNew`].
    pub const fn refuse() -> Self {
        Self {
            clamp: false,
            most: Tick::MAX,
        }
    }

    /// A time out of reach becomes the nearest one within it.
    pub const fn clamp() -> Self {
        Self {
            clamp: true,
            ..Self::refuse()
        }
    }

    /// Reaches no further than `ticks` before the latest recorded tick, whatever else is kept.
    #[must_use]
    pub const fn at_most(self, ticks: Tick) -> Self {
        Self {
            most: ticks,
            ..self
        }
    }

    /// The time to use when ticks `first` to `last` are kept, and whether it was clamped.
    pub(crate) fn settle(
        self,
        asked: Time,
        first: Tick,
        last: Tick,
    ) -> Result<(Time, bool), HitscanError> {
        let asked = asked.checked()?;
        let earliest = first.max(last.saturating_sub(self.most)).into();
        let latest = last.into();
        let (nearest, refusal) = if asked < earliest {
            (earliest, HitscanError::TooOld { asked, earliest })
        } else if asked > latest {
            (latest, HitscanError::TooNew { asked, latest })
        } else {
            return Ok((asked, false));
        };
        self.clamp.then_some((nearest, true)).ok_or(refusal)
    }
}

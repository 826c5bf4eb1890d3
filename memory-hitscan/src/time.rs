use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Tick;

/// A tick, and how far towards the next one. A bare [`Tick`] converts to it, and so does a
/// pair of the two.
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
}

impl From<Tick> for Time {
    fn from(tick: Tick) -> Self {
        Self::new(tick, 0.0)
    }
}

impl From<(Tick, f32)> for Time {
    fn from((tick, fraction): (Tick, f32)) -> Self {
        Self::new(tick, fraction)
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

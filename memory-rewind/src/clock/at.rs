use crate::Tick;

/// A time between two ticks. One float would not do, since a game may start at any tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct At {
    pub tick: Tick,
    /// At least 0, and under 1.
    pub fraction: f64,
}

impl At {
    /// It stops at tick 0.
    pub fn plus(self, ticks: f64) -> Self {
        let sum = self.fraction + ticks;
        let (whole, fraction) = (sum.floor(), sum - sum.floor());
        let tick = self.tick.checked_add_signed(whole as i64);
        let fraction = fraction.min(1f64.next_down());
        tick.map_or_else(Self::default, |tick| Self { tick, fraction })
    }

    pub fn since(self, other: Self) -> f64 {
        self.tick.wrapping_sub(other.tick) as i64 as f64 + (self.fraction - other.fraction)
    }

    pub fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

impl From<Tick> for At {
    fn from(tick: Tick) -> Self {
        let fraction = 0.0;
        Self { tick, fraction }
    }
}

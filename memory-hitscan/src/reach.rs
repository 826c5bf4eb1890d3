use crate::check::{self, argument};
use crate::{Error, Tick, Time};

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
    /// A time out of reach is [`Error::TooOld`] or [`Error::TooNew`].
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
    pub(crate) fn bound(self, asked: Time, first: Tick, last: Tick) -> Result<(Time, bool), Error> {
        let asked = argument("time", check::time(asked))?;
        let earliest = first.max(last.saturating_sub(self.most)).into();
        let latest = last.into();
        let (nearest, refusal) = if asked < earliest {
            (earliest, Error::TooOld { asked, earliest })
        } else if asked > latest {
            (latest, Error::TooNew { asked, latest })
        } else {
            return Ok((asked, false));
        };
        self.clamp.then_some((nearest, true)).ok_or(refusal)
    }
}

use crate::{Struck, Time};

/// Why a recording or a query was refused. The [`Hitscan`](crate::Hitscan) is as it was.
///
/// These values are refused, with [`Argument`](Self::Argument) in a query and
/// [`Unusable`](Self::Unusable) in a recording:
///
/// - a direction that is zero or not finite, and a time whose fraction is outside 0 to 1;
/// - a coordinate or a size that is NaN or beyond 10⁸;
/// - a negative size, range, radius or margin;
/// - a rotation whose squared length is more than 0.001 from 1;
/// - an empty mesh;
/// - a height field or voxels with a negative scale, or with a side shorter than 10⁻⁶.
///
/// If a shot's numbers come from a client, treat a refused query as a miss.
///
/// Holding and taking fail with [`memory_core::Error`] instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no tick to look at.
    #[error("no tick is kept: record one first")]
    Empty,
    /// The time is before the earliest tick that is kept, or beyond the cap of the
    /// [`Reach`](crate::Reach).
    #[error("{asked} is too old: the earliest within reach is {earliest}")]
    TooOld {
        /// The time that was asked for.
        asked: Time,
        /// The time that clamping would use.
        earliest: Time,
    },
    /// The time is after the last recorded tick.
    #[error("{asked} is not recorded yet: the latest is {latest}")]
    TooNew {
        /// The time that was asked for.
        asked: Time,
        /// The time that clamping would use.
        latest: Time,
    },
    /// An argument is not a usable number, vector, pose or shape.
    #[error("the {name} {flaw}")]
    Argument {
        /// Which argument, such as `direction`.
        name: &'static str,
        /// What is wrong with it.
        flaw: &'static str,
    },
    /// A part or a piece of scenery cannot be recorded.
    #[error("{of}: the {name} {flaw}")]
    Unusable {
        /// The part or scenery at fault.
        of: Struck,
        /// `pose`, `shape` or `collider`.
        name: &'static str,
        /// What is wrong with it.
        flaw: &'static str,
    },
    /// Two targets of one tick have the same id.
    #[error("target {0} is given twice: each needs its own id")]
    DuplicateTarget(u64),
    /// Two parts of one target have the same name, or two pieces of scenery the same id.
    #[error("{0} is given twice: each needs its own name or id")]
    Duplicate(Struck),
    /// parry has no test for this pair of shapes, such as two half-spaces.
    #[error(
        "parry cannot test the query's shape against {0}: use a convex shape, or filter it out"
    )]
    Unsupported(Struck),
}

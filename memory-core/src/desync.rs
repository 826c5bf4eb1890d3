use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diff::side_by_side;
use crate::held::HeldData;
use crate::portable::{ReadOptions, WriteOptions};
use crate::{Diff, Error, Held, Memory, Tick};

const NOTE: &str = "findings";
const SIDES: [&str; 2] = ["left", "right"];

/// What two sides compare to know whether they agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checksum {
    /// [`Held::digest`]. It costs least and sees a fault at once, but it also sees an engine's
    /// bookkeeping: a `body_mut` that writes nothing, on one side, is a difference.
    #[default]
    Bytes,
    /// [`Memory::motion_of`]. It reads every body, and sees a fault in a physics world only once
    /// that has moved something.
    Motion,
}

impl Checksum {
    fn of<M: Memory + ?Sized>(self, memory: &M, held: &Held) -> Result<u128, Error> {
        match self {
            Self::Bytes => Ok(held.digest()),
            Self::Motion => memory.motion_of(held),
        }
    }
}

/// The first tick at which two machines have different states, and how they differ. Its `Display`
/// is a readable report.
///
/// ```
/// use memory_core::{Checksum, Desync, History, Value};
///
/// let play = |scores: [u32; 3]| {
///     let mut history = History::new(8);
///     for (tick, score) in (0..).zip(scores) {
///         history.hold(tick, &Value::new(score)).unwrap();
///     }
///     history
/// };
/// let (ours, theirs) = (play([1, 2, 3]), play([1, 5, 6]));
///
/// let desync = Desync::find(&Value::new(0u32), Checksum::Bytes, ours.iter(), theirs.iter())?;
/// let desync = desync.unwrap();
/// assert_eq!((desync.tick, desync.diff.to_string()), (1, "value: 2 vs 5".into()));
/// # Ok::<(), memory_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Desync {
    /// The first tick that differs as it begins. The fault lies in what came before it.
    pub tick: Tick,
    /// The last tick before it that both sides have, and so agree on. If there is none, they may
    /// have parted earlier than the ticks that were kept.
    pub agreed: Option<Tick>,
    /// The first tick whose [motion](Checksum::Motion) differs, or any row that is not a world. If
    /// there is none, the sides differ only in bookkeeping, or in what has moved nothing yet.
    pub motion_differs_at: Option<Tick>,
    /// How `left` and `right` differ.
    pub diff: Diff,
    /// One side's state at `tick`.
    pub left: Held,
    /// The other's.
    pub right: Held,
}

/// The note of a stored report. It has the diff, since only the game can name its values' fields.
#[derive(Serialize, Deserialize)]
struct Findings {
    tick: Tick,
    agreed: Option<Tick>,
    motion_differs_at: Option<Tick>,
    diff: Diff,
}

impl Desync {
    /// The kind in the [header](crate::portable::Header) of a stored report.
    const KIND: &str = "rewind-memory/desync";

    /// Compares the ticks that both sides have, and reports the first whose `checksum` differs.
    /// `memory` is your game: its type knows the names of the fields, and its state is not
    /// compared.
    ///
    /// Give it only ticks that will not run again. It fails with [`Error::NoCommonTick`] if there
    /// is nothing to compare.
    pub fn find<'a, M: Memory + ?Sized>(
        memory: &M,
        checksum: Checksum,
        left: impl IntoIterator<Item = (Tick, &'a Held)>,
        right: impl IntoIterator<Item = (Tick, &'a Held)>,
    ) -> Result<Option<Self>, Error> {
        let sides = [BTreeMap::from_iter(left), BTreeMap::from_iter(right)];
        let both =
            side_by_side(sides).filter_map(|(tick, [left, right])| Some((tick, left?, right?)));
        let both: Vec<_> = both.collect();
        if both.is_empty() {
            return Err(Error::NoCommonTick);
        }
        let first_by = |checksum: Checksum| {
            for (at, (_, left, right)) in both.iter().enumerate() {
                if left.digest() != right.digest()
                    && checksum.of(memory, left)? != checksum.of(memory, right)?
                {
                    return Ok(Some(at));
                }
            }
            Ok::<_, Error>(None)
        };
        let moved = first_by(Checksum::Motion)?;
        let first = match checksum {
            Checksum::Bytes => first_by(checksum)?,
            Checksum::Motion => moved,
        };
        let report = first.map(|at| {
            let (tick, left, right) = both[at];
            Ok(Self {
                tick,
                agreed: both[..at].last().map(|(tick, ..)| *tick),
                motion_differs_at: moved.map(|at| both[at].0),
                diff: memory.diff(left, right)?,
                left: left.clone(),
                right: right.clone(),
            })
        });
        report.transpose()
    }

    /// The report with both states, as a file that `memory-inspect` opens.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.to_bytes_with(&WriteOptions::default())
    }

    /// As [`to_bytes`](Self::to_bytes), with a key or without the shapes of a level.
    pub fn to_bytes_with(&self, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        let rows = SIDES.into_iter().zip([&self.left, &self.right]);
        let report = Held(Arc::new(HeldData {
            kind: Self::KIND.into(),
            rows: rows.map(|(id, held)| (id, held.clone())).collect(),
            ..HeldData::default()
        }));
        let findings = Findings {
            tick: self.tick,
            agreed: self.agreed,
            motion_differs_at: self.motion_differs_at,
            diff: self.diff.clone(),
        };
        report.with_note(NOTE, &findings)?.to_bytes_with(options)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &ReadOptions::default())
    }

    /// As [`from_bytes`](Self::from_bytes), with a key or other limits.
    pub fn from_bytes_with(bytes: &[u8], options: &ReadOptions) -> Result<Self, Error> {
        let report = Held::from_bytes_with(bytes, options)?;
        report.expect_kind(Self::KIND)?;
        let sides = SIDES.map(|id| report.row(id).cloned());
        let (Some::<Findings>(findings), [Some(left), Some(right)]) = (report.note(NOTE)?, sides)
        else {
            return Err(Error::Decode("the report lacks its note or a side".into()));
        };
        Ok(Self {
            tick: findings.tick,
            agreed: findings.agreed,
            motion_differs_at: findings.motion_differs_at,
            diff: findings.diff,
            left,
            right,
        })
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {} is the first that differs", self.tick)?;
        match self.agreed {
            Some(tick) => writeln!(f, "; tick {tick} agrees")?,
            None => writeln!(f, ", but no earlier one was compared")?,
        }
        match self.motion_differs_at {
            Some(tick) if tick == self.tick => {
                writeln!(f, "the motion or the game's own state differs")?
            }
            Some(tick) => writeln!(
                f,
                "the motion and the game's own state are the same until tick {tick}"
            )?,
            None => writeln!(
                f,
                "the motion is the same: only bookkeeping differs, or what has moved nothing yet"
            )?,
        }
        write!(f, "{}", self.diff)
    }
}

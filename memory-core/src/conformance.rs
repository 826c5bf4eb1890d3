//! Checks the six laws of [`Memory`] for any implementation, with one call.
//!
//! ```
//! use memory_core::conformance::{self, Scenario};
//! use memory_core::{Tick, Value};
//!
//! struct Counting;
//!
//! impl Scenario for Counting {
//!     type Memory = Value<Vec<u64>>;
//!     type Seen = Vec<u64>;
//!
//!     fn start(&self) -> Self::Memory { Value::new(vec![1]) }
//!     fn empty(&self) -> Self::Memory { Value::default() }
//!     fn unrelated(&self) -> Self::Memory { Value::new(vec![9; 40]) }
//!     fn step(&self, memory: &mut Self::Memory, tick: Tick) -> Vec<u64> {
//!         memory.push(tick);
//!         memory.to_vec()
//!     }
//!     fn mispredict(&self, memory: &mut Self::Memory, _: Tick) { memory.reverse() }
//! }
//!
//! conformance::check(&Counting)?;
//! # Ok::<(), conformance::Violation>(())
//! ```

use std::fmt;

use crate::diff::side_by_side;
use crate::store::{Page, Section};
use crate::{Error, Held, Memory, Tick};

/// How many ticks a mispredicted future lasts.
const MISPREDICTED: Tick = 3;

/// A deterministic game for [`check`] to play. The more of the engine it touches, the more the
/// check proves.
pub trait Scenario {
    /// The memory under test.
    type Memory: Memory;

    /// What a step shows: the state and the events, exactly. Read it from the engine itself
    /// and not through `hold`, and compare floats by their bits.
    type Seen: PartialEq;

    /// The memory before tick 0. Every call must give the same.
    fn start(&self) -> Self::Memory;

    /// A memory with nothing in it.
    fn empty(&self) -> Self::Memory;

    /// A memory with another past.
    fn unrelated(&self) -> Self::Memory;

    /// Plays `tick` with its true inputs.
    fn step(&self, memory: &mut Self::Memory, tick: Tick) -> Self::Seen;

    /// Plays `tick` with wrong inputs. Most faults hide until a different future has been played,
    /// so make it add, remove and reconfigure things.
    fn mispredict(&self, memory: &mut Self::Memory, tick: Tick);

    /// How many ticks the game lasts. The check goes back to each, so its time is quadratic.
    fn ticks(&self) -> Tick {
        24
    }
}

/// One of the laws on [`Memory`]. Its number is `law as u8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// Holding changes nothing.
    HoldingChangesNothing = 1,
    /// Taking is exact.
    TakingIsExact,
    /// The past of the receiver does not matter.
    PastDoesNotMatter,
    /// Hold after take gives the same bytes.
    SameBytesAfterTake,
    /// A failed call loses nothing.
    FailureLosesNothing,
    /// A `Held` never changes.
    HeldNeverChanges,
}

/// The first law that a memory broke.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The law.
    pub law: Law,
    /// The tick that was held.
    pub tick: Tick,
    /// What happened.
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { law, tick, detail } = self;
        write!(
            f,
            "law {} ({law:?}) is broken at tick {tick}: {detail}",
            *law as u8
        )
    }
}

impl std::error::Error for Violation {}

/// Plays `scenario`, goes back to each of its ticks in every way that the laws name, and
/// compares with a run that was never held.
pub fn check<S: Scenario>(scenario: &S) -> Result<(), Violation> {
    Run::new(scenario, Ok).check()
}

/// As [`check`], with each held tick passing through portable bytes before it is taken.
///
/// Local rows do not travel, so leave them out of [`Seen`](Scenario::Seen) here. This check then
/// also finds a game whose other rows depend on a local one.
pub fn check_portable<S: Scenario>(scenario: &S) -> Result<(), Violation> {
    Run::new(scenario, |held| Held::from_bytes(&held.to_bytes()?)).check()
}

struct Run<'a, S: Scenario> {
    scenario: &'a S,
    /// What each tick showed in a run that was never held.
    truth: Vec<S::Seen>,
    carry: fn(Held) -> Result<Held, Error>,
}

/// The law and tick under test.
#[derive(Clone, Copy)]
struct Trial(Law, Tick);

impl Trial {
    fn require(self, kept: bool, detail: impl fmt::Display) -> Result<(), Violation> {
        if kept {
            Ok(())
        } else {
            Err(self.broken(detail))
        }
    }

    fn call<T>(self, result: Result<T, Error>) -> Result<T, Violation> {
        result.map_err(|error| self.broken(format_args!("a call failed: {error}")))
    }

    fn broken(self, detail: impl fmt::Display) -> Violation {
        Violation {
            law: self.0,
            tick: self.1,
            detail: detail.to_string(),
        }
    }
}

fn bytes(held: &Held) -> (Option<Vec<u8>>, u128) {
    (held.image().ok(), held.digest())
}

impl<'a, S: Scenario> Run<'a, S> {
    fn new(scenario: &'a S, carry: fn(Held) -> Result<Held, Error>) -> Self {
        let mut memory = scenario.start();
        let truth = (0..scenario.ticks()).map(|tick| scenario.step(&mut memory, tick));
        Self {
            scenario,
            truth: truth.collect(),
            carry,
        }
    }

    fn check(&self) -> Result<(), Violation> {
        let checks = [
            Self::holding,
            Self::held_stays,
            Self::taking,
            Self::receivers,
            Self::failing,
            Self::locals,
        ];
        checks.iter().try_for_each(|check| check(self))
    }

    fn trials(&self, law: Law) -> impl Iterator<Item = Trial> {
        (0..self.scenario.ticks()).map(move |tick| Trial(law, tick))
    }

    /// The memory before the tick of `trial`, held at every tick as a game would, and that hold.
    fn reach(&self, trial: Trial) -> Result<(S::Memory, Held), Violation> {
        let mut memory = self.scenario.start();
        for tick in 0..trial.1 {
            trial.call(memory.hold())?;
            self.scenario.step(&mut memory, tick);
        }
        let held = trial.call(memory.hold().and_then(self.carry))?;
        Ok((memory, held))
    }

    fn replay(&self, trial: Trial, memory: &mut S::Memory, who: &str) -> Result<(), Violation> {
        (trial.1..self.scenario.ticks()).try_for_each(|tick| {
            let same = self.scenario.step(memory, tick) == self.truth[tick as usize];
            trial.require(same, format_args!("{who} differs after tick {tick}"))
        })
    }

    fn mispredict(&self, trial: Trial, memory: &mut S::Memory) -> Result<Held, Violation> {
        for tick in trial.1..trial.1 + MISPREDICTED {
            self.scenario.mispredict(memory, tick);
        }
        trial.call(memory.hold())
    }

    fn holding(&self) -> Result<(), Violation> {
        let mut memory = self.scenario.start();
        self.trials(Law::HoldingChangesNothing)
            .try_for_each(|trial| {
                trial.call(memory.hold())?;
                let same = self.scenario.step(&mut memory, trial.1) == self.truth[trial.1 as usize];
                trial.require(same, "a memory held every tick differs from one never held")
            })
    }

    fn held_stays(&self) -> Result<(), Violation> {
        self.trials(Law::HeldNeverChanges).try_for_each(|trial| {
            let (mut memory, held) = self.reach(trial)?;
            let before = bytes(&held);
            self.mispredict(trial, &mut memory)?;
            trial.require(
                bytes(&held) == before,
                "its bytes changed when the memory moved on",
            )
        })
    }

    fn taking(&self) -> Result<(), Violation> {
        self.trials(Law::TakingIsExact).try_for_each(|trial| {
            let (mut memory, held) = self.reach(trial)?;
            trial.call(memory.take(&held))?;
            self.replay(trial, &mut memory, "a memory that took its own present")?;
            // A held tick that shares mutable state with the memory has moved on with it.
            let (mut twin, _) = self.reach(trial)?;
            trial.call(twin.take(&held))?;
            let later = Trial(Law::HeldNeverChanges, trial.1);
            self.replay(later, &mut twin, "a second take of the same tick")?;
            // A take may have ended that sharing, so move on without one too.
            let ((mut memory, held), (mut twin, _)) = (self.reach(trial)?, self.reach(trial)?);
            self.mispredict(trial, &mut memory)?;
            later.call(twin.take(&held))?;
            self.replay(later, &mut twin, "a take after its memory moved on")
        })
    }

    fn receivers(&self) -> Result<(), Violation> {
        for trial in self.trials(Law::PastDoesNotMatter) {
            let (mut same, held) = self.reach(trial)?;
            self.mispredict(trial, &mut same)?;
            let receivers = [
                (same, "the same memory, after a mispredicted future,"),
                (self.scenario.empty(), "an empty memory"),
                (self.scenario.unrelated(), "an unrelated memory"),
            ];
            for (mut memory, who) in receivers {
                trial.call(memory.take(&held))?;
                let again = trial.call(memory.hold())?;
                self.replay(trial, &mut memory, who)?;
                let detail = format_args!("{who} holds other bytes than it took");
                Trial(Law::SameBytesAfterTake, trial.1)
                    .require(bytes(&again) == bytes(&held), detail)?;
            }
        }
        Ok(())
    }

    fn failing(&self) -> Result<(), Violation> {
        for trial in self.trials(Law::FailureLosesNothing) {
            let other = trial.call(self.scenario.unrelated().hold())?;
            let (mut memory, held) = self.reach(trial)?;
            let foreign = Held::new("conformance: another kind", &[1, 2, 3]);
            trial.require(
                memory.take(&foreign).is_err(),
                "it took a tick of another kind",
            )?;
            // Some kinds read any bytes; then there is no failure to check.
            if memory.take(&cut_short(&other)).is_ok() {
                memory = self.reach(trial)?.0;
            }
            drop(trial.call(memory.stage(&other))?);
            let after = trial.call(memory.hold())?;
            trial.require(
                bytes(&after) == bytes(&held),
                "a failed or abandoned take changed its bytes",
            )?;
            self.replay(trial, &mut memory, "a memory whose take failed")?;
        }
        Ok(())
    }

    /// Local rows are in neither the image nor the digest, so the checks above cannot see them.
    fn locals(&self) -> Result<(), Violation> {
        for trial in self.trials(Law::SameBytesAfterTake) {
            let (mut memory, _) = self.reach(trial)?;
            let held = trial.call(memory.hold())?;
            let later = self.mispredict(trial, &mut memory)?;
            if !held.has_locals() && !later.has_locals() {
                continue;
            }
            let expect = |law, memory: &S::Memory, wanted: &Held, detail: &str| {
                let trial = Trial(law, trial.1);
                trial.require(same_locals(&trial.call(memory.hold())?, wanted), detail)
            };
            drop(trial.call(memory.stage(&held))?);
            let detail = "an abandoned take changed a local row";
            expect(Law::FailureLosesNothing, &memory, &later, detail)?;
            // It may be refused, for a row whose id has become that of a local one.
            let _ = memory.take(&held.without_locals());
            let detail = "a tick from elsewhere changed a local row";
            expect(Law::TakingIsExact, &memory, &later, detail)?;
            trial.call(memory.take(&held))?;
            let detail = "it holds other local rows than it took";
            expect(Law::SameBytesAfterTake, &memory, &held, detail)?;
        }
        Ok(())
    }
}

/// Whether two ticks have the same local rows, in each table that both have.
fn same_locals(left: &Held, right: &Held) -> bool {
    let mut locals = side_by_side([left, right].map(Held::locals));
    let mut rows = side_by_side([left, right].map(Held::rows));
    locals.all(|(_, pair)| match pair {
        [Some(left), Some(right)] => bytes(left) == bytes(right) && same_locals(left, right),
        _ => false,
    }) && rows.all(|(_, pair)| match pair {
        [Some(left), Some(right)] if left.kind() == right.kind() => same_locals(left, right),
        _ => true,
    })
}

/// `held` without its last byte: a take fails on it as late as it can.
fn cut_short(held: &Held) -> Held {
    let mut parts = crate::held::HeldData::clone(&held.0);
    parts.hash = Default::default();
    if let Some((last, _)) = held.rows().last() {
        parts.rows = parts.rows.map(|id, row| match id == last {
            true => cut_short(row),
            false => row.clone(),
        });
    } else if let Some(section) = held.sections().last() {
        let mut pages = section.pages().to_vec();
        let last = pages.pop();
        let shorter = last.as_ref().and_then(|page| page.bytes().split_last());
        pages.extend(shorter.map(|(_, bytes)| Page::new(bytes.to_vec())));
        let mut sections = held.sections().to_vec();
        sections[held.sections().len() - 1] = Section::with_pages(section, pages);
        parts.sections = crate::store::Sections::Plain(sections);
    }
    Held(parts.into())
}

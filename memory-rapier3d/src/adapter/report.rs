//! What a game can learn of its last hold.

use std::fmt;
use std::panic::Location;

/// What a hold did. Its `Display` is one line for a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HoldReport {
    /// How many bytes of Rapier's lists it encoded, to keep them or to find them unchanged.
    pub encoded_bytes: usize,
    /// Why it encoded every record, or `None` if it skipped what did not move.
    pub full_because: Option<Reason>,
}

/// Why a hold encoded every record. Its `Display` says so, and what to call instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reason(pub(super) Cause);

/// The text below explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    First,
    DerefMut(&'static Location<'static>),
    UntrackedView,
    UntrackedEdit,
    Busy,
    Small,
    BroadPhaseFinished,
    TakenFromBytes,
    ReplacedBody,
    CustomWorkspace,
    Interrupted,
}

impl fmt::Display for HoldReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "encoded {} bytes", self.encoded_bytes)?;
        match self.full_because {
            Some(reason) => write!(f, ", every record, because {reason}"),
            None => f.write_str(", and skipped what did not move"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Cause::First => "the world or its `Cache` is new; later holds with the same one skip what is asleep",
            Cause::DerefMut(place) => {
                return write!(
                    f,
                    "the world was borrowed through `DerefMut` at {place}; use `World::edit`, or a method of `World` such as `body_mut`"
                );
            }
            Cause::UntrackedView => "anything may have changed before `View::new`; keep the sets in a `World`, which sees what changes",
            Cause::UntrackedEdit => {
                "a set had to grow, which is rare, or it was iterated mutably, replaced or stepped unseen; use `get_mut` in place of `iter_mut`, and step through the `World`"
            }
            Cause::Busy => "half of the world was awake or edited, which leaves little to skip; `iter_mut` counts as editing all, so use `get_mut`",
            Cause::Small => "the world is so small that this is the quickest way",
            Cause::BroadPhaseFinished => "`finish_broad_phase` or `detect_collisions` was called, or a step had dt = 0; use a plain step",
            Cause::TakenFromBytes => "a tick from portable bytes was taken; later holds skip what is asleep",
            Cause::ReplacedBody => "a body was assigned whole, and its island no longer agrees with it; use setters, or `copy_from`",
            Cause::CustomWorkspace => "a custom query dispatcher keeps a workspace in a contact pair; keep none there",
            Cause::Interrupted => "a step, an edit or a hold did not finish; later holds skip what is asleep",
        })
    }
}

//! What a game can learn of its last hold.

use std::fmt;
use std::panic::Location;

/// What a hold did. Its `Display` is one line for a log.
///
/// A hold skips what did not move, and a take writes only what differs. When a hold cannot know
/// what moved, it encodes every record: each body, collider, joint and contact pair. That is just
/// as exact, but slower. [`Reason`] lists the causes.
///
/// # Other costs
///
/// - **Hold straight after each step.** After two steps with no hold between them, or a step that
///   took several CCD passes, a hold must look through all of the broad phase's pairs.
/// - When a collider is removed, the next hold may encode the whole tree of the broad phase, which
///   is about 85 bytes a collider.
/// - When a joint is added, removed, or turned on or off, the next hold looks at every joint.
/// - After [`World::edit`](crate::World::edit), it looks at every multibody and soft body.
/// - A take of a tick from bytes decodes and checks every record.
/// - After a step that quarantined something, a take restores the quarantine report by stepping a
///   scratch world with up to as many slots as yours. In a world with joints or soft bodies, so
///   does each `edit` until the next step.
/// - Held ticks share their shapes with the world, so Rapier copies a shape before it changes one.
///   Split a large voxel shape that you often edit into several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HoldReport {
    /// How many bytes of Rapier's lists it encoded, to keep them or to find them unchanged.
    pub encoded_bytes: usize,
    /// Why it encoded every record, or `None` if it skipped what did not move.
    pub full_because: Option<Reason>,
}

/// Why a hold encoded every record. Its `Display` says so, and what to call instead.
///
/// | Since the last hold, the game | What to do instead |
/// |---|---|
/// | Used a `World` through `DerefMut` | Use its methods, or [`edit`](crate::World::edit) |
/// | Made a new [`View`](crate::View) | Keep the sets in a [`World`](crate::World) |
/// | Called `iter_mut` on bodies or colliders inside `edit` | Use `get_mut` |
/// | Stepped inside `edit` | Use [`World::step`](crate::World::step) |
/// | Replaced a body with one from another island | Use setters, or `copy_from` |
/// | Let a custom query dispatcher keep a workspace in a contact pair | Keep none there |
///
/// `DerefMut` is used by `world.bodies.get_mut(..)`, by assigning `world.gravity`, and by passing
/// `&mut world` as a `&mut PhysicsWorld`.
///
/// A hold also encodes every record where that is the quickest way: in a world of up to 48 bodies
/// and colliders together, and when half of the world is awake or edited.
///
/// It does so once in a new world, and once after each of these: `detect_collisions`,
/// `finish_broad_phase`, a step with dt = 0, a take of a tick from bytes, an `edit` in which a set
/// had to grow, and a step, edit or hold that did not finish.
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

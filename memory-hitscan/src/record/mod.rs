//! What a [`Hitscan`](crate::Hitscan) keeps. Each `Recorded` type is the checked, shared copy of
//! what its name says.

mod index;
mod scenery;
mod shape;
mod state;
mod tag;
mod target;
mod tick;

pub(crate) use index::{Index, Link};
pub(crate) use scenery::{Fixture, Level};
pub(crate) use shape::Solid;
pub(crate) use state::State;
pub(crate) use tag::{PosesTag, RosterTag};
pub(crate) use target::{Limb, Member, Roster};
pub(crate) use tick::{Frame, Given};

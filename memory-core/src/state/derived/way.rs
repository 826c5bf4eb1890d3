//! How one field is held: as a memory, or as a serde value.

use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use crate::state::kind::Kind;
use crate::state::{flat, plain};
use crate::{Diff, Error, Focus, Held, Memory, Staged, Tick};

/// The row of a field.
#[derive(Clone, Copy)]
pub struct Name {
    pub id: &'static str,
    pub is_local: bool,
}

/// The methods of [`Memory`], for a field of type `T`.
pub struct Way<T> {
    pub(super) name: Name,
    /// What `#[memory(kind = "..")]` gives.
    pub(super) kind: Kind<'static>,
    pub(super) hold: fn(&T, Kind<'_>) -> Result<Held, Error>,
    pub(super) stage: for<'a> fn(&'a mut T, Kind<'_>, &'a Held) -> Result<Staged<'a>, Error>,
    pub(super) is_flat_as: fn(&T, Kind<'_>, &mut &[u8]) -> bool,
    pub(super) stage_flat: for<'a> fn(&'a mut T, Kind<'_>, &mut &[u8]) -> Result<Staged<'a>, Error>,
    pub(super) diff: fn(&T, Kind<'_>, &Held, &Held) -> Result<Diff, Error>,
    pub(super) motion_of: fn(&T, &Held) -> Result<u128, Error>,
    pub narrow: fn(&mut T, &Focus, Range<Tick>),
}

impl<T: Memory> Way<T> {
    pub(super) fn of_memory(name: Name) -> Self {
        Self {
            name,
            kind: None,
            hold: |memory, _| memory.hold(),
            stage: |memory, _, held| memory.stage(held),
            is_flat_as: |memory, _, flat| memory.__is_flat_as(flat),
            stage_flat: |memory, _, flat| memory.__stage_flat(flat),
            diff: |memory, _, left, right| memory.diff(left, right),
            motion_of: T::motion_of,
            narrow: T::narrow,
        }
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Way<T> {
    pub(super) fn of_value(name: Name, kind: Kind<'static>) -> Self {
        Self {
            name,
            kind,
            hold: plain::hold,
            stage: plain::stage,
            is_flat_as: flat::is_next,
            stage_flat: flat::stage_next,
            diff: |_, kind, left, right| plain::diff::<T>(left, right, kind),
            motion_of: |_, held| Ok(held.digest()),
            narrow: |_, _, _| {},
        }
    }
}

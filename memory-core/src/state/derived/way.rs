//! How one field is held: as a memory, or as a serde value.

use serde::{Serialize, de::DeserializeOwned};

use crate::state::{flat, plain};
use crate::{Diff, Error, Held, Memory, Staged};

/// The row of a field.
#[derive(Clone, Copy)]
pub struct Name {
    pub id: &'static str,
    pub is_local: bool,
}

/// The whole kind that `#[memory(kind = "..")]` gives.
type Kind = Option<&'static str>;

/// The methods of [`Memory`], for a field of type `T`.
pub struct Way<T> {
    pub(super) name: Name,
    pub(super) kind: Kind,
    pub(super) hold: fn(&T, Kind) -> Result<Held, Error>,
    pub(super) stage: for<'a> fn(&'a mut T, Kind, &'a Held) -> Result<Staged<'a>, Error>,
    pub(super) is_flat_as: fn(&T, Kind, &mut &[u8]) -> bool,
    pub(super) stage_flat: for<'a> fn(&'a mut T, Kind, &mut &[u8]) -> Result<Staged<'a>, Error>,
    pub(super) diff: fn(&T, Kind, &Held, &Held) -> Result<Diff, Error>,
    pub(super) motion_of: fn(&T, &Held) -> Result<u128, Error>,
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
        }
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Way<T> {
    pub(super) fn of_value(name: Name, kind: Kind) -> Self {
        Self {
            name,
            kind,
            hold: |value, kind| plain::hold(value, kind),
            stage: |value, kind, held| plain::stage(value, kind, held),
            is_flat_as: |value, kind, flat| flat::is_next(value, kind, flat),
            stage_flat: |value, kind, flat| flat::stage_next(value, kind, flat),
            diff: |_, kind, left, right| plain::diff::<T>(left, right, kind),
            motion_of: |_, held| Ok(held.digest()),
        }
    }
}

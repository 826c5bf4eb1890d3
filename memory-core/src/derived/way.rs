//! How one field is held: as a memory, or as a serde value.

use serde::{Serialize, de::DeserializeOwned};

use crate::{Diff, Error, Held, Memory, Staged, plain};

/// The row of a field.
#[derive(Clone, Copy)]
pub struct Name {
    pub id: &'static str,
    pub is_local: bool,
}

/// What `#[memory(kind = "..")]` says.
type Kind = Option<&'static str>;

/// The methods of [`Memory`], for a field of type `T`.
pub struct Way<T> {
    pub(super) name: Name,
    pub(super) kind: Kind,
    pub(super) hold: fn(&T, Kind) -> Result<Held, Error>,
    pub(super) stage: for<'a> fn(&'a mut T, Kind, &'a Held) -> Result<Staged<'a>, Error>,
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
            hold: |value, kind| plain::hold(value, kind_of::<T>(kind)),
            stage: |value, kind, held| {
                let new = plain::open_exact(held, &kind_of::<T>(kind))?;
                Ok(Staged::new(move || *value = new))
            },
            diff: |_, kind, left, right| plain::diff::<T>(left, right, &kind_of::<T>(kind)),
            motion_of: |_, held| Ok(held.digest()),
        }
    }
}

fn kind_of<T>(kind: Kind) -> String {
    kind.map_or_else(plain::kind_of::<T>, plain::kind_named)
}

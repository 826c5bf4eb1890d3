use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Serialize, de::DeserializeOwned};

use super::row::Row;
use super::{flat, kind, plain};
use crate::{Diff, Error, Held, Memory, Staged};

/// Any serde type as a [`Memory`]: scores, id maps, vehicle controllers.
///
/// What `Serialize` shows comes back exactly, or `hold` fails with an [`Error::Inexact`] that names
/// the field and the way out. To know that, a hold decodes a copy of what has changed and drops it.
/// It refuses what [`codec::encode_exact`](crate::codec::encode_exact) does.
///
/// It refuses a hash map outside a [`NeverIterated`](crate::NeverIterated), Rapier's sets, and
/// [what its bytes cannot carry](crate#types-that-a-value-refuses). A `#[serde(skip)]` field comes
/// back as its default.
///
/// Portable bytes know the fields that they were stored with, and a type with others refuses them.
///
/// Ticks share the pages of it that did not change.
///
/// The kind is the type's name without its modules, as in `value<Vec<Player>>`. Stored bytes
/// carry it, so they outlive a move of the type but not a new name, unless the value was made
/// [`with_kind`](Self::with_kind).
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Value<T> {
    value: T,
    /// The whole kind, if it is not the type's.
    kind: Option<Box<str>>,
}

impl<T> Value<T> {
    /// Wraps `value`.
    pub fn new(value: T) -> Self {
        Self { value, kind: None }
    }

    /// Wraps `value` under the kind `value<name>`, whatever its type is called.
    ///
    /// Stored ticks then outlive a new name for the type. To open those that were stored without
    /// such a kind, give the name that the type had.
    ///
    /// ```
    /// use memory_core::{Memory, Value};
    ///
    /// assert_eq!(Value::with_kind("Score", 7u32).hold()?.kind(), "value<Score>");
    /// # Ok::<(), memory_core::Error>(())
    /// ```
    pub fn with_kind(name: &str, value: T) -> Self {
        Self::of_kind(&kind::named(name), value)
    }

    /// Unwraps the value.
    pub fn into_inner(self) -> T {
        self.value
    }

    fn of_kind(kind: &str, value: T) -> Self {
        let kind = (kind != kind::of::<T>()).then(|| kind.into());
        Self { value, kind }
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Memory for Value<T> {
    fn hold(&self) -> Result<Held, Error> {
        plain::hold(&self.value, self.kind.as_deref())
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        plain::stage(&mut self.value, self.kind.as_deref(), held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        plain::diff::<T>(left, right, self.kind.as_deref())
    }

    #[inline]
    fn __is_flat_as(&self, flat: &mut &[u8]) -> bool {
        flat::is_next(&self.value, self.kind.as_deref(), flat)
    }

    fn __stage_flat(&mut self, flat: &mut &[u8]) -> Result<Staged<'_>, Error> {
        flat::stage_next(&mut self.value, self.kind.as_deref(), flat)
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Row for Value<T> {
    fn kind() -> String {
        kind::of::<T>()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        plain::open_exact(held, None).map(Self::new)
    }

    fn __own_kind(&self) -> String {
        kind::or_of::<T>(self.kind.as_deref())
    }

    fn __has_kind_of(&self, held: &Held) -> bool {
        plain::has_kind::<T>(held, self.kind.as_deref())
    }

    fn __build_adopting(held: &Held) -> Result<Self, Error> {
        let value = plain::open_exact(held, Some(held.kind()));
        value.map(|value| Self::of_kind(held.kind(), value))
    }
}

impl<T: fmt::Debug> fmt::Debug for Value<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("Value");
        tuple.field(&self.value);
        if let Some(kind) = &self.kind {
            tuple.field(kind);
        }
        tuple.finish()
    }
}

impl<T> From<T> for Value<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Deref for Value<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Value<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

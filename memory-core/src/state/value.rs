use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Serialize, de::DeserializeOwned};

use super::row::Row;
use super::{flat, kind, plain};
use crate::{Diff, Error, Held, Memory, Staged};

/// Any serde type as a [`Memory`]: scores, id maps, vehicle controllers.
///
/// All that follows also applies to the serde fields of a struct that derives `Memory`.
///
/// # Refused types
///
/// A value is stored in bincode's format, and some serde types do not come back from it exactly. To
/// catch those, a hold decodes a copy of what has changed and compares it with the value. If they
/// differ, it fails with an [`Error::Inexact`] that names the field and the remedy.
///
/// | Refused | When | Remedy |
/// |---|---|---|
/// | `HashMap`, `HashSet` | Always, since a take changes their order | `BTreeMap`, `BTreeSet` |
/// | Rapier's `PhysicsWorld`, or one of its sets | Always | Hold a `World` |
/// | `skip_serializing_if` | The field is left out | Remove the attribute |
/// | `skip` on a variant | The value is a later variant | Put skipped variants last |
/// | `skip_serializing` or `skip_deserializing` alone | Always | `skip` both, or neither |
/// | `tag`, `untagged` | Reading needs names | Use a plain enum |
/// | `serde_json::Value` | Reading needs names | Keep JSON in a `String` |
/// | `flatten` | Always | Nest the struct |
/// | `serialize_with`, `into`, your own `Serialize` | Reading does not undo it | Make them match |
///
/// A hash map that no step loops over can be wrapped in [`NeverIterated`](crate::NeverIterated)
/// instead. A `Deserialize` that reorders a list counts as not undoing its `Serialize`.
///
/// The check sees only the present value, so an enum variant or the content of an `Option` is
/// refused only once it is held. It cannot see what serde does not show: a `#[serde(skip)]` field
/// comes back as its default, and two `Arc`s of one value come back as two values.
///
/// A hold may serialize the value several times, and deserialize a copy with shorter lists. So
/// `Deserialize` must give the same value for the same bytes, and neither it nor `Drop` may change
/// anything outside the value, such as a global counter.
///
/// # Cost
///
/// State can change behind a shared reference, so every hold serializes the whole value once. Every
/// take decodes all of it. A value that is a `Vec` of plain numbers is copied in one piece.
///
/// The bytes are cut into pages of 4,096 bytes, and ticks share the pages that did not change. For
/// a value of at least one page, a hold stores and checks only what differs from the tick that the
/// value last held or took. That works while something still keeps that tick, and the value has not
/// moved to another address.
///
/// - An item that is inserted, is removed or changes its length shifts all the bytes after it, and
///   their pages are stored again. So keep large data that seldom changes in a field or row of its
///   own.
/// - The check skips the unchanged items of a `Vec`, `VecDeque`, boxed slice, `BTreeMap` or
///   `BTreeSet`. That list must be the value itself, or be nested only in tuples, arrays, options,
///   and structs and enums that derive serde's traits. Anything else, such as a list behind a
///   `Box`, a `deserialize_with` or a `try_from`, is checked whole whenever the value changes.
///
/// # Stored values and later builds
///
/// A value's [kind](Held::kind) is its type's name without the modules, as in `value<Vec<Player>>`.
/// [Portable bytes](crate::portable) carry the kind, and the names and types of the fields. If a
/// later build has swapped, renamed, added or removed a field, or moved a variant, the take fails
/// and names them. These changes still load:
///
/// - moving the type to another module;
/// - renaming the type, if the value is made [`with_kind`](Self::with_kind);
/// - renaming a field that keeps its old name through `#[serde(rename = "old")]` or `alias`;
/// - adding a last variant to an enum. To be able to migrate, store an enum of versions.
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
    /// Stored ticks then still load after the type is renamed. To load ticks that were stored
    /// without such a kind, give the name that the type had then. In a derived struct, use
    /// `#[memory(kind = "..")]`. A table that has never contained such a row needs
    /// [`Rows::register_value`](crate::Rows::register_value) to build one.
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

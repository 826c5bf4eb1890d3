use std::any::{TypeId, type_name};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use crate::held::plain_sections;
use crate::store::Live;
use crate::{Diff, Error, Held, Memory, Row, Staged, codec};

/// Any serde type as a [`Memory`]: scores, id maps, vehicle controllers.
///
/// What `Serialize` shows comes back exactly, or `hold` fails with an [`Error::Inexact`] that names
/// the field and the way out. To know that, each hold decodes a copy and drops it, as
/// [`codec::encode_exact`] does. The bytes carry no names, so it refuses `flatten`, `tag`,
/// `untagged`, a field that `skip_serializing_if` leaves out, and a variant after a skipped one.
///
/// A `#[serde(skip)]` field does not roll back. A `HashMap` or `HashSet` comes back with the same
/// entries in another order, so use a `BTreeMap` or `BTreeSet` for what a step iterates over.
///
/// The kind is the type's name without its modules, as in `value<Vec<Player>>`. Stored bytes
/// carry it, so they outlive a move of the type but not a new name; [`Held::decode`] opens
/// them under the old kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value<T>(T);

/// Tells two types of the same name apart, within one process.
struct ValueType(TypeId, &'static str);

impl Live for ValueType {}

impl<T> Value<T> {
    /// Wraps `value`.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// Unwraps the value.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Value<T> {
    /// A value in this process may nest to any depth.
    fn image_of(value: &T) -> Result<Vec<u8>, Error> {
        codec::encode_exact_within(value, usize::MAX)
    }

    fn open_exact(held: &Held) -> Result<T, Error> {
        let value = Self::open(held)?;
        // No hold of ours has checked these bytes. If they give a value that does not come back
        // from its own, `T` does not read what it writes, and they were written for another.
        if held.live::<ValueType>().is_none() {
            Self::image_of(&value)?;
        }
        Ok(value)
    }

    fn open(held: &Held) -> Result<T, Error> {
        let kind = kind_of::<T>();
        held.expect_kind(&kind)?;
        // Each row of a received table could otherwise unfold one shared part up to the limit.
        let mut shares = false;
        held.for_each_shared(&mut |_| shares = true);
        if shares {
            return Err(Error::Decode("a value has no shared parts".into()));
        }
        match held.live::<ValueType>() {
            Some(ValueType(id, name)) if *id != TypeId::of::<T>() => Err(Error::WrongKind {
                held: (*name).to_owned(),
                receiver: type_name::<T>().to_owned(),
            }),
            _ => held.decode(&kind),
        }
    }
}

fn kind_of<T>() -> String {
    let mut kind = String::from("value<");
    for piece in type_name::<T>().split_inclusive("::") {
        kind.push_str(match piece.strip_suffix("::") {
            Some(path) => path.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'),
            None => piece,
        });
    }
    kind + ">"
}

impl<T: Serialize + DeserializeOwned + 'static> Memory for Value<T> {
    fn hold(&self) -> Result<Held, Error> {
        let sections = plain_sections(&Self::image_of(&self.0)?);
        let origin = Arc::new(ValueType(TypeId::of::<T>(), type_name::<T>()));
        Ok(Held::from_sections(kind_of::<T>(), sections, Some(origin)))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let value = Self::open_exact(held)?;
        Ok(Staged::new(move || self.0 = value))
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|_, left, right| {
            Diff::of_values("value", &Self::open(left)?, &Self::open(right)?).map(Some)
        })
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Row for Value<T> {
    fn kind() -> String {
        kind_of::<T>()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        Self::open_exact(held).map(Self)
    }
}

impl<T> From<T> for Value<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Value<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Value<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

//! Finds at compile time whether a field is a memory or a serde value.
//!
//! `Probe::<T>::NEW.sort()` is the inherent method if `T` is a memory, and the trait's otherwise.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use super::way::{Name, Way};
use crate::Memory;

pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T: Memory> Probe<T> {
    pub fn sort(self) -> AsMemory {
        AsMemory
    }
}

pub trait NotAMemory: Sized {
    fn sort(self) -> AsValue {
        AsValue
    }
}

impl<T> NotAMemory for Probe<T> {}

impl<T: Serialize> Probe<T> {
    pub fn serde(self) -> Serialized {
        Serialized
    }
}

pub trait NotSerialized: Sized {
    fn serde(self) -> Self {
        self
    }

    fn keeps_back<T>(self) {}
}

impl<T> NotSerialized for Probe<T> {}

/// Inside a `Vec` or another serde value, such a struct is held by serde and not by the derive.
pub struct Serialized;

impl Serialized {
    pub fn keeps_back<T: KeepsFieldsBack>(self) {}
}

pub struct AsMemory;

impl AsMemory {
    pub fn way<T: Memory>(self, name: Name) -> Way<T> {
        Way::of_memory(name)
    }

    pub fn way_with_kind<T: TakesAKind>(self, _: Name, _: &'static str) -> Way<T> {
        match T::NEVER {}
    }

    /// A memory may have any name, and may wrap what it likes.
    #[allow(clippy::extra_unused_type_parameters)]
    pub fn of_rapier<T>(self) -> Self {
        self
    }
}

pub struct AsValue;

impl AsValue {
    pub fn way<T: SerdeValue>(self, name: Name) -> Way<T> {
        T::way(name, None)
    }

    pub fn way_with_kind<T: SerdeValue>(self, name: Name, kind: &'static str) -> Way<T> {
        T::way(name, Some(kind))
    }

    pub fn of_rapier<T: ExactThroughSerde>(self) -> Self {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `Memory` nor a serde value",
    label = "this field cannot be held",
    note = "derive `Memory` for it, or `Serialize` and `Deserialize`, or mark the field `#[memory(skip)]`",
    note = "for memories that come and go, such as a list of worlds, use `Rows`"
)]
pub trait SerdeValue: Sized {
    fn way(name: Name, kind: Option<&'static str>) -> Way<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> SerdeValue for T {
    fn way(name: Name, kind: Option<&'static str>) -> Way<Self> {
        Way::of_value(name, kind)
    }
}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is a `Memory`, which has a kind of its own",
    label = "`kind` is only for a serde value",
    note = "remove `kind`; for a `Value`, call `Value::with_kind`"
)]
pub trait TakesAKind {
    const NEVER: std::convert::Infallible;
}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` would not roll back exactly: Rapier loses state through serde",
    label = "use `World`, from memory-rapier2d or memory-rapier3d",
    note = "if this is not Rapier's type but your own, wrap it in `Value`"
)]
pub trait ExactThroughSerde {}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is also a serde value, and serde would hold and send this field",
    label = "it is `local` or `skip` only where the struct is held as a `Memory`",
    note = "add `#[serde(skip)]`, or do not implement `Serialize` for the struct"
)]
pub trait KeepsFieldsBack {}

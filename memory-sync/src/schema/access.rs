//! Moves a field's value between the game's struct and a cell, for callers that know neither type.

use std::any::Any;

use memory_core::{Diff, codec};
use serde::{Serialize, de::DeserializeOwned};

use crate::Participant;
use crate::data::{Cell, list_cell, value_cell};

/// One of the game's structs.
pub(crate) type Object = dyn Any + Send + Sync;

pub(crate) fn cast<S: Any>(object: &Object) -> &S {
    object
        .downcast_ref()
        .expect("the layout pairs each struct with its own fields")
}

pub(crate) fn cast_mut<S: Any>(object: &mut Object) -> &mut S {
    object
        .downcast_mut()
        .expect("the layout pairs each struct with its own fields")
}

/// Says whether a client may see a field or an entity, from the struct that has the rule.
pub(crate) type SightRule = Box<dyn Fn(&Object, Participant) -> bool + Send + Sync>;

pub(crate) fn sight_rule<S: Any>(rule: fn(&S, Participant) -> bool) -> SightRule {
    Box::new(move |object, client| rule(cast(object), client))
}

pub(super) trait FieldAccess: Send + Sync {
    fn load(&self, object: &Object) -> Result<Cell, memory_core::Error>;

    /// Without an object, it only decodes.
    fn store(
        &self,
        object: Option<&mut Object>,
        cell: &Cell,
        keep: usize,
    ) -> Result<(), memory_core::Error>;

    /// The opposite of [`Cell::whole`].
    fn cut(&self, whole: &[u8]) -> Result<Cell, memory_core::Error>;

    fn diff(&self, subject: &str, left: &[u8], right: &[u8]) -> Result<Diff, memory_core::Error>;
}

pub(super) struct ValueAccess<S, T> {
    pub get: fn(&S) -> Option<&T>,
    pub put: fn(&mut S, T),
}

impl<S: Any, T: Serialize + DeserializeOwned> FieldAccess for ValueAccess<S, T> {
    fn load(&self, object: &Object) -> Result<Cell, memory_core::Error> {
        (self.get)(cast(object)).map_or(Ok(Cell::Unfetched), value_cell)
    }

    fn store(
        &self,
        object: Option<&mut Object>,
        cell: &Cell,
        _: usize,
    ) -> Result<(), memory_core::Error> {
        let missing = || memory_core::Error::Decode("this is not a single value".into());
        let value = codec::decode(cell.bytes().ok_or_else(missing)?)?;
        if let Some(object) = object {
            (self.put)(cast_mut(object), value);
        }
        Ok(())
    }

    fn cut(&self, whole: &[u8]) -> Result<Cell, memory_core::Error> {
        Ok(Cell::value(whole))
    }

    fn diff(&self, subject: &str, left: &[u8], right: &[u8]) -> Result<Diff, memory_core::Error> {
        Diff::of_values::<T>(subject, &codec::decode(left)?, &codec::decode(right)?)
    }
}

pub(super) struct ListAccess<S, T> {
    pub get: fn(&S) -> Option<&Vec<T>>,
    pub get_mut: fn(&mut S) -> &mut Vec<T>,
}

impl<S: Any, T: Serialize + DeserializeOwned> FieldAccess for ListAccess<S, T> {
    fn load(&self, object: &Object) -> Result<Cell, memory_core::Error> {
        (self.get)(cast(object)).map_or(Ok(Cell::Unfetched), |items| list_cell(items))
    }

    fn store(
        &self,
        object: Option<&mut Object>,
        cell: &Cell,
        keep: usize,
    ) -> Result<(), memory_core::Error> {
        let missing = || memory_core::Error::Decode("this is not a list".into());
        let added = cell.as_list().ok_or_else(missing)?.items(keep);
        let added: Vec<T> = added.map(codec::decode).collect::<Result<_, _>>()?;
        if let Some(object) = object {
            (self.get_mut)(cast_mut(object)).splice(keep.., added);
        }
        Ok(())
    }

    fn cut(&self, whole: &[u8]) -> Result<Cell, memory_core::Error> {
        list_cell(&codec::decode::<Vec<T>>(whole)?)
    }

    fn diff(&self, subject: &str, left: &[u8], right: &[u8]) -> Result<Diff, memory_core::Error> {
        Diff::of_values::<Vec<T>>(subject, &codec::decode(left)?, &codec::decode(right)?)
    }
}

//! The rows of a `Rows` with their types erased, and what its ticks know of those types.

use std::any::{Any, TypeId};

use super::row::Row;
use crate::store::Live;
use crate::{Error, Held, Memory};

pub(super) trait AnyRow: Memory + Any + Send + Sync {
    fn kind(&self) -> String;
    fn has_kind_of(&self, held: &Held) -> bool;
}

impl<M: Row> AnyRow for M {
    fn kind(&self) -> String {
        self.__own_kind()
    }

    fn has_kind_of(&self, held: &Held) -> bool {
        self.__has_kind_of(held)
    }
}

pub(super) struct TypedRow {
    pub of: Type,
    /// It was inserted as a local row. One may be local by its type as well.
    pub is_local: bool,
    pub memory: Box<dyn AnyRow>,
}

#[derive(Clone, Copy)]
pub(super) struct Type(pub &'static Functions);

pub(super) struct Functions {
    id: TypeId,
    pub build: fn(&Held) -> Result<Box<dyn AnyRow>, Error>,
    /// The ids of its rows, if it is a derived struct.
    pub ids: fn() -> Option<&'static [&'static str]>,
}

impl Type {
    pub fn of<M: Row>() -> Self {
        Self(
            &const {
                Functions {
                    id: TypeId::of::<M>(),
                    build: |held| Ok(Box::new(M::__build_adopting(held)?)),
                    ids: M::__ids,
                }
            },
        )
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

/// The type of each row of a held table, so that within one process any table can take it.
pub(super) struct Types(pub Vec<Type>);

impl Live for Types {}

/// Those of one half of a tick. It has none unless a `Rows` of this process held it.
pub(super) fn types_in(half: Option<&Held>) -> &[Type] {
    let types = half.and_then(Held::live::<Types>);
    types.map_or(&[], |types| &types.0)
}

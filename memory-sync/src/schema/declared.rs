//! One side's structs and functions, in the order in which the game listed them.

use std::any::TypeId;

use super::access::{Object, SightRule};
use super::field::Field;
use super::function::Function;

#[derive(Default)]
#[doc(hidden)]
pub struct Declared {
    pub(crate) structs: Vec<DeclaredStruct>,
    pub(crate) functions: Vec<Function>,
}

pub(crate) struct DeclaredStruct {
    pub name: &'static str,
    pub type_id: TypeId,
    pub new: fn() -> Box<Object>,
    pub fields: Vec<Field>,
    /// The names of the fields marked `skip`, which are not among those.
    pub skipped: &'static [&'static str],
    pub entity_visible: Option<SightRule>,
}

//! The structs, fields and functions of one side, with their types erased.

mod access;
mod counterpart;
mod mentions;
mod shape;

mod field;
mod function;

mod declared;
mod handshake;

mod layout;

pub(crate) use access::{Object, cast, cast_mut, sight_rule};
pub use counterpart::{HasField, marked_alike};
pub use declared::Declared;
pub(crate) use declared::DeclaredStruct;
pub use field::Field;
pub use function::Function;
pub(crate) use function::{Call, MAX_OPEN_REQUESTS, run_calls};
pub(crate) use handshake::SchemaDescription;
pub(crate) use layout::{Layout, StructLayout, not_in_schema};

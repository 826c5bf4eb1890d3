//! A game's own state: values, tables, and what the derive calls.

// Each group imports only from those above it.
mod image;
mod kind;
mod numbers;
mod row;
mod table;

mod check;
mod typed;

mod origin;

mod flat;
mod plain;
mod twin;

#[cfg(feature = "derive")]
#[doc(hidden)]
pub mod derived;
mod last;
mod value;

mod rows;

pub use row::Row;
pub use rows::Rows;
pub use value::Value;

//! A game's own state: values, tables, and what the derive calls.
//!
//! A value *comes back* if a copy that is decoded from its bytes has the same bytes and the same
//! *shape*, a hash of the names that serde shows (`codec/shape.rs`). So a value, or a part of one,
//! that has the bytes and the shape of one that passed needs no check. Nothing is skipped merely
//! because it was not lent mutably, since state can change behind `&`.
//!
//! 1. A hold streams the value through one page (`codec/stream.rs`), and cuts its long lists into
//!    *runs* of about √n items, each with its shape.
//! 2. A field has nowhere to keep its last tick. A large value finds it by its type and address, in
//!    a map of weak pointers (`origin.rs`). A page that differs from that tick's is looked up by
//!    its content (`store/pool.rs`).
//! 3. Only the runs that differ, and all that is in no run, are checked (`check.rs`).
//!
//! A `Rows` keeps its last tick (`last.rs`), and beside it the bytes and shapes of the rows that
//! are made of small values, in one allocation (`flat.rs`). A hold compares each row with those,
//! and a take decodes from them the rows that its tick shares with the last. Any other row is held,
//! and the result is dropped if it equals the last one (`twin.rs`).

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

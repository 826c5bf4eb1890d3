//! Tools for writing an adapter, which makes the state of an engine a [`Memory`](crate::Memory).
//!
//! Implement that trait, and [`Row`](crate::Row) too if the state should sit in a table. Then run
//! the [`conformance`](crate::conformance) suite. A simple memory needs nothing from this module:
//! it holds with [`Held::new`](crate::Held::new) and
//! [`codec::encode_exact`](crate::codec::encode_exact), and takes with
//! [`Held::decode`](crate::Held::decode). [`Held::encode`](crate::Held::encode) is cheaper and
//! accepts borrowed values, but checks less.
//!
//! # What to look for in an engine
//!
//! Find every field that its serializer skips, and every cache outside the serialized state. For
//! each, do one of these:
//!
//! - Drop it in `take`, if the engine rebuilds it to the same value.
//! - Keep it beside the image, as a [`Live`]. [`Live::pack`] gives what portable bytes must carry.
//! - Fail in `hold` with [`Error::Inexact`](crate::Error::Inexact), and name the remedy.
//!
//! # Sharing between ticks
//!
//! An image is stored as [`Section`]s, each a list of [`Page`]s. Ticks, digests and deltas skip the
//! pages that they have in common. Make a tick with
//! [`Held::from_sections`](crate::Held::from_sections), and either reuse each page that did not
//! change or let [`Section::of_records`] find those. A large part that seldom changes, such as a
//! shape, is a [`Shared`] that pages point to, and is stored once.
//!
//! The digest depends on where pages end. So an adapter must cut equal states into the same pages,
//! in its later releases too.
//!
//! # Other optional parts
//!
//! - Override [`Memory::stage`](crate::Memory::stage) to save the extra hold that a take inside a
//!   table costs, and to stay untouched when another row's take fails. A memory that wraps a `Rows`
//!   or a `Value` forwards it.
//! - Override [`Memory::diff`](crate::Memory::diff) to name the fields that differ in a desync.
//! - Override [`Memory::narrow`](crate::Memory::narrow) to let a prediction leave far things out,
//!   and give games an [`Interest`](crate::Interest) to put in a [`Focus`](crate::Focus).
//! - Implement [`Live::seconds_stepped`] to let the input loop check its `dt` against the engine's.
//! - Implement [`Live::engine`], and call [`Received::expect_engine`] in `take`, to refuse bytes
//!   from a build that behaves differently.

pub use crate::diff::side_by_side;
pub use crate::store::{Content, Engine, Live, Page, Received, Section, Shared, SharedTable};

/// How a Rapier tick lies in memory. It changes with each round of tuning, so it is no part of the
/// API, and the Rapier adapters depend on one exact version of this crate.
#[doc(hidden)]
pub mod records {
    pub use crate::codec::decoder::Supply;
    pub use crate::diff::layout_of;
    pub use crate::reader::Reader;
    pub use crate::store::{
        Cut, HeldList, Late, Layout, Mark, Overlay, Paged, PagedData, Placed, Record, Slabs, Splice,
    };
}

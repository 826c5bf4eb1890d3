//! Tools for writing an adapter whose holds share what did not change.
//!
//! A simple memory needs none of this: [`Held::encode`](crate::Held::encode) and
//! [`Held::decode`](crate::Held::decode) are enough.
//!
//! An image is stored as [`Section`]s, each a list of [`Page`]s. Ticks share the pages that
//! they have in common. A large part that seldom changes, such as a shape, is a [`Shared`] that
//! pages point to. State that the image lacks goes beside it, as a [`Live`].
//!
//! The digest depends on where pages end, so an adapter must cut equal states equally.
//!
//! [Writing an adapter](crate::manual::adapters) has a whole example.

pub use crate::store::{Content, Engine, Live, Page, Received, Section, Shared, SharedTable};
pub use crate::tree::layout_of;

// The Rapier adapters' way to cut a world into pages. It changes with each round of tuning, so it
// is no part of the API, and they depend on one exact version of this crate.
#[doc(hidden)]
pub use crate::{
    codec::{decoder::Supply, encoder::Filter},
    paging::{Changes, Draft, Pager, Picker, Plan, Reader, Sheet, Visit, walk},
    store::{Cut, HeldList, Late, Layout, Paged, Record},
};

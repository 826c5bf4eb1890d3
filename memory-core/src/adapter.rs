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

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

mod beside;
mod fresh;
mod hash;
mod items;
mod page;
mod pager;
mod plan;
mod reader;
mod section;
mod shared;
mod slab;
mod walk;

pub use crate::tree::layout_of;
pub use beside::{Engine, Live, Received};
pub(crate) use hash::{Hash, Hasher};
pub use page::Page;
pub(crate) use page::{Ends, MAX_RECORDS, Splice, Splices};
pub use section::Section;
pub use shared::{Content, Shared, SharedTable};

// The Rapier adapters' way to cut a world into pages. It changes with each round of tuning, so it
// is no part of the API, and they depend on one exact version of this crate.
#[doc(hidden)]
pub use {
    crate::codec::{decoder::Supply, encoder::Filter},
    pager::{Draft, Pager},
    plan::{Change, Cut, Plan},
    reader::{Picker, Reader},
    walk::{Visit, walk},
};

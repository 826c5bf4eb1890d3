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
//! [`Pager`] does that for any serde type, and [`Reader`] reads the pages back.

mod beside;
mod hash;
mod items;
mod page;
mod pager;
mod plan;
mod reader;
mod shared;
mod slab;
mod walk;

pub use crate::codec::decoder::Supply;
pub use crate::codec::encoder::Filter;
pub use crate::tree::layout_of;
pub use beside::{Engine, Live, Received};
pub(crate) use hash::{Hash, Hasher};
pub(crate) use page::{Ends, MAX_RECORDS, Splice, Splices};
pub use page::{Page, Section};
pub use pager::{Draft, Pager};
pub use plan::{Change, Cut, Plan};
pub use reader::{Picker, Reader};
pub use shared::{Content, Shared, SharedTable};

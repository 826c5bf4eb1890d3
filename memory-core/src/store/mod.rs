//! What a held tick is made of: sections of pages, shared parts, and what goes beside them.

mod beside;
mod hash;
mod list;
mod page;
mod paged;
pub(crate) mod pool;
mod rehash;
mod row_list;
mod section;
mod shared;
mod slab;

pub use beside::{Engine, Live, Received};
pub(crate) use hash::{Hash, Hasher};
pub(crate) use list::Placed;
pub use list::{Cut, HeldList};
pub(crate) use page::{Ends, MAX_RECORDS, Mark, Splice, Splices};
pub use page::{Page, Record};
pub use paged::{Late, Layout, Paged};
pub(crate) use paged::{Overlay, PagedData, Sections};
pub(crate) use row_list::{Cursor, RowList, order};
pub use section::Section;
pub use shared::{Content, Shared, SharedTable};
pub(crate) use slab::{Slab, Slabs};

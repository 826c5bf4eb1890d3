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
pub use list::{Cut, HeldList, Placed};
pub(crate) use page::{Ends, MAX_RECORDS, Splices};
pub use page::{Mark, Page, Record, Splice};
pub(crate) use paged::Sections;
pub use paged::{Late, Layout, Overlay, Paged, PagedData};
pub(crate) use row_list::{Cursor, RowList, order};
pub use section::Section;
pub use shared::{Content, Shared, SharedTable};
pub(crate) use slab::Slab;
pub use slab::Slabs;

//! What a held tick is made of: sections of pages, shared parts, and what goes beside them.

mod beside;
mod hash;
mod page;
pub(crate) mod pool;
mod row_list;
mod section;
mod shared;
mod slab;

pub use beside::{Engine, Live, Received};
pub(crate) use hash::{Hash, Hasher};
pub use page::Page;
pub(crate) use page::{Bytes, Ends, MAX_RECORDS, PageData, Splice, Splices};
pub(crate) use row_list::{Cursor, RowList, order};
pub use section::Section;
pub use shared::{Content, Shared, SharedTable};
pub(crate) use slab::Slabs;

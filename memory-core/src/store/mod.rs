//! What a held tick is made of: sections of pages, shared parts, and what goes beside them.
//!
//! A tick has a *section* for each of a world's lists. A section is a list of *pages*, and a page
//! is the bincode bytes of a few records, such as 16 bodies. Pages are immutable and counted by
//! reference, so ticks share those that did not change. Long sections share their lists of pages
//! too, in bundles of 32, and long tables their rows, in bundles of up to 64.
//!
//! - Shapes are not on pages. A page points to a shape by its `Arc`, and notes where in the image
//!   the shape's bytes belong (`shared.rs`).
//! - The image is the pages joined, with the shapes encoded. It is built only on request.
//! - The digest is a hash of the pages' hashes. A page keeps its hash, so it is hashed only once.
//! - A delta skips the pages that are the same, and lines up the others record by record.
//! - A Rapier tick is stored by records, and makes its pages only for portable bytes (`paged.rs`).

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

//! Cuts serde values into records and pages.
//!
//! The core's `store/paged.rs` says how the result lies in memory, and `changes.rs` when a page is
//! rebased.

// Each imports only from those above it.
mod encoder;
mod walk;

mod picker;
mod sheet;

mod items;

mod changes;

mod draft;
mod finish;

pub use changes::Changes;
pub use draft::Draft;
pub use encoder::Filter;
pub use finish::Pager;
pub use items::Plan;
pub use picker::Picker;
pub use sheet::Sheet;
pub use walk::{Visit, walk};

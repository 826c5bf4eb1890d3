//! Cuts serde values into records and pages, and reads them back.

mod changes;
mod draft;
mod items;
mod pager;
mod reader;
mod sheet;
mod walk;

pub use changes::Changes;
pub use draft::Draft;
pub use items::Plan;
pub use pager::Pager;
pub use reader::{Picker, Reader};
pub use sheet::Sheet;
pub use walk::{Visit, walk};

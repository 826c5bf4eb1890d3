//! Cuts serde values into pages, and reads them back.

mod fresh;
mod items;
mod pager;
mod plan;
mod reader;
mod walk;

pub use pager::{Draft, Pager};
pub use plan::{Change, Cut, Plan};
pub use reader::{Picker, Reader};
pub use walk::{Visit, walk};

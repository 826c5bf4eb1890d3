//! Questions about one time: finds what a query may reach, and asks `narrow` about each.

mod motion;
mod span;
mod view;

pub(crate) use span::Span;
pub use view::View;

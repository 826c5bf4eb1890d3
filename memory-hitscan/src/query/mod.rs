//! Questions about one time: finds what a query may reach, and asks `narrow` about each.

mod motion;
mod past;
mod span;

pub use past::Past;
pub(crate) use span::Span;

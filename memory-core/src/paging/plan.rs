use crate::codec::encoder::Filter;
use crate::store::Shared;

/// How one list is cut into pages.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cut<'a> {
    /// The number of items on a page. Up to 16, deltas line up each item on its own.
    pub per_page: usize,
    /// What is known of the pages.
    pub change: Change<'a>,
}

impl<'a> Cut<'a> {
    /// A cut with these two fields.
    pub fn new(per_page: usize, change: Change<'a>) -> Self {
        Self { per_page, change }
    }
}

/// Which pages of a list differ from those of the previous tick.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Change<'a> {
    /// Any may. Each is encoded and compared.
    #[default]
    Unknown,
    /// As `Unknown`, but most do, so they are encoded straight into the buffer that keeps them.
    Most,
    /// Only those that are `true` here, or past the end of it, may. The others are not even
    /// looked at.
    Only(&'a [bool]),
}

/// An adapter's knowledge of one value that a [`Draft`](super::Draft) writes.
///
/// A `path` is the names of the struct fields that lead from the value to a list.
pub trait Plan {
    /// The filter through which items are encoded.
    type Filter: Filter + Default;

    /// Whether the one field of an item that the filter omits is a shared part, which
    /// [`address`](Self::address) and [`share`](Self::share) then give.
    const SHARES: bool = false;

    /// Whether to encode skipped pages all the same, and fail if one has changed.
    const VERIFY: bool = false;

    /// How to cut the list at `path`.
    fn cut(&self, path: &[&'static str]) -> Cut<'_>;

    /// Whether the list at `path` is left for [`Draft::fill`](super::Draft::fill). It must
    /// directly follow another list.
    fn defers(&self, _path: &[&'static str]) -> bool {
        false
    }

    /// The address of the shared object of item number `item`.
    fn address(&self, _item: usize) -> usize {
        0
    }

    /// The shared part of item number `item`.
    fn share(&self, _item: usize) -> Option<Shared> {
        None
    }
}

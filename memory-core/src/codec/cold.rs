/// Marks a path as unlikely. Without it the compiler gives each `?` even odds, concludes that the
/// tenth field of a struct is hardly ever reached, and stops inlining there.
#[cold]
#[inline]
pub(super) fn cold() {}

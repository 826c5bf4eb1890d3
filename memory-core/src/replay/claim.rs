//! What ties a recorder to the rewind core that feeds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// One end of the tie. The core has one and the recorder the other, so each sees when the other
/// is dropped. It is for `memory-rewind`, and no part of the API.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Claim(Arc<AtomicBool>);

impl Claim {
    pub(super) fn other_end(&self) -> Self {
        Self(self.0.clone())
    }

    pub(super) fn is_tied_to(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether the other end has been dropped.
    pub fn is_loose(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// Says whether the core has ticks without which the file is not whole.
    pub fn set_behind(&self, is_behind: bool) {
        self.0.store(is_behind, Ordering::Relaxed);
    }

    pub(super) fn is_behind(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

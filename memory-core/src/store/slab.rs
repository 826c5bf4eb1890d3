//! The buffers of ticks, recycled. Allocators serve small ones from their own free lists, but give
//! large ones back to the system and fault them in again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The most buffers that wait to be used again. One rollback frees several.
const MOST_SPARE: usize = 16;
/// After how many loans the buffers that none of them needed are freed.
const PATIENCE: usize = 24;
/// The most bytes that a buffer gets beyond what is asked for, so that it need not grow every time.
const MOST_SLACK: usize = 32 * 1024;

#[derive(Default)]
struct Spare {
    buffers: Vec<Vec<u8>>,
    /// The loans since buffers were last freed, and how many none of them needed.
    loans: usize,
    idle: usize,
}

fn lock(spare: &Mutex<Spare>) -> MutexGuard<'_, Spare> {
    spare.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Buffers that come back when the last tick in them is dropped.
#[derive(Default)]
pub struct Slabs(Arc<Mutex<Spare>>);

/// Bytes that go back to their [`Slabs`] when they are dropped.
pub struct Slab {
    pub bytes: Vec<u8>,
    home: Weak<Mutex<Spare>>,
}

impl Slabs {
    /// At least `len` initialized bytes.
    pub fn borrow(&self, len: usize) -> Vec<u8> {
        let spare = &mut *lock(&self.0);
        let mut bytes = spare.buffers.pop().unwrap_or_default();
        (spare.loans, spare.idle) = (spare.loans + 1, spare.idle.min(spare.buffers.len()));
        if spare.loans == PATIENCE {
            spare.buffers.drain(..spare.idle);
            (spare.loans, spare.idle) = (0, spare.buffers.len());
        }
        if bytes.len() < len {
            let len = len + MOST_SLACK.min(len / 16);
            bytes.reserve_exact(len - bytes.len());
            bytes.resize(len, 0);
        }
        bytes
    }

    /// Makes `bytes` a buffer that comes back here.
    pub fn lend(&self, bytes: Vec<u8>) -> Slab {
        let home = Arc::downgrade(&self.0);
        Slab { bytes, home }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            let spare = &mut lock(&home).buffers;
            if spare.len() < MOST_SPARE {
                spare.push(std::mem::take(&mut self.bytes));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_that_no_tick_needs_are_freed() {
        let slabs = Slabs::default();
        drop(Vec::from_iter((0..40).map(|_| slabs.lend(vec![7; 9]))));
        assert_eq!(lock(&slabs.0).buffers.len(), MOST_SPARE);
        for _ in 0..2 * PATIENCE {
            assert_eq!(slabs.lend(slabs.borrow(9)).bytes, [7; 9]);
        }
        assert_eq!(lock(&slabs.0).buffers.len(), 1);
    }
}

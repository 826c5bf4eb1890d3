//! Large buffers, recycled. Allocators serve small ones from their own free lists, but give
//! large ones back to the system and fault them in again.

use std::sync::Arc;

/// After how many ticks an unused slab is freed.
const PATIENCE: u8 = 24;

/// The bytes of several pages of one section.
pub(crate) type Slab = Arc<Vec<u8>>;

#[derive(Default)]
pub(crate) struct Slabs(Vec<Lent>);

struct Lent {
    slab: Slab,
    section: usize,
    idle: u8,
}

impl Lent {
    fn is_free(&self) -> bool {
        Arc::strong_count(&self.slab) == 1
    }
}

impl Slabs {
    /// Starts a tick.
    pub fn age(&mut self) {
        self.0.retain_mut(|lent| {
            lent.idle = if lent.is_free() { lent.idle + 1 } else { 0 };
            lent.idle < PATIENCE
        });
    }

    /// At least `len` initialized bytes, and only a few percent more.
    pub fn borrow(&mut self, section: usize, len: usize) -> Vec<u8> {
        let free = |lent: &Lent| lent.section == section && lent.is_free();
        let fits = |lent: &Lent| (len..=len + len / 16).contains(&lent.slab.len());
        // One that does not fit makes way for the new one.
        let at = self.0.iter().position(|lent| free(lent) && fits(lent));
        let lent = at
            .or_else(|| self.0.iter().position(free))
            .map(|at| self.0.swap_remove(at));
        let bytes = lent
            .filter(fits)
            .and_then(|lent| Arc::into_inner(lent.slab));
        bytes.unwrap_or_else(|| vec![0; len + len / 40])
    }

    /// Shares `bytes`, which come back once no page has them.
    pub fn lend(&mut self, section: usize, bytes: Vec<u8>) -> Slab {
        let slab = Arc::new(bytes);
        self.0.push(Lent {
            slab: slab.clone(),
            section,
            idle: 0,
        });
        slab
    }
}

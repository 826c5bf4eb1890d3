//! What the three kinds of GGRS session can promise of their frames.

use ggrs::{Config, P2PSession, SpectatorSession, SyncTestSession};

use crate::Tick;

/// A `P2PSession`, a `SyncTestSession` or a `SpectatorSession`. It cannot be implemented.
pub trait GgrsSession<C: Config>: Certain {}

impl<C: Config> GgrsSession<C> for P2PSession<C> {}
impl<C: Config> GgrsSession<C> for SyncTestSession<C> {}
impl<C: Config> GgrsSession<C> for SpectatorSession<C> {}

/// Seals [`GgrsSession`].
pub trait Certain {
    /// Once the next requests are met, no frame before this one runs with other inputs.
    fn certain_before(&self) -> Tick;
}

impl<C: Config> Certain for P2PSession<C> {
    fn certain_before(&self) -> Tick {
        Tick::try_from(self.confirmed_frame()).map_or(0, |frame| frame + 1)
    }
}

impl<C: Config> Certain for SyncTestSession<C> {
    fn certain_before(&self) -> Tick {
        let next = Tick::from(self.current_frame().unsigned_abs()) + 1;
        next.saturating_sub(self.check_distance() as Tick)
    }
}

impl<C: Config> Certain for SpectatorSession<C> {
    fn certain_before(&self) -> Tick {
        Tick::MAX
    }
}

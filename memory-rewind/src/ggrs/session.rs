//! What the three kinds of GGRS session can promise of their frames.

use ggrs::{Config, Frame, P2PSession, SpectatorSession, SyncTestSession};

use crate::Tick;

/// A `P2PSession`, a `SyncTestSession` or a `SpectatorSession`. It cannot be implemented.
pub trait GgrsSession<C: Config>: Sealed<C> {}

impl<C: Config> GgrsSession<C> for P2PSession<C> {}
impl<C: Config> GgrsSession<C> for SyncTestSession<C> {}
impl<C: Config> GgrsSession<C> for SpectatorSession<C> {}

/// Seals [`GgrsSession`].
pub trait Sealed<C: Config> {
    /// The frame at which the world stands once the requests so far are met.
    fn next_frame(&self) -> Tick;

    /// Once the next requests are met, no frame before this one runs with other inputs.
    fn certain_before(&self) -> Tick;

    fn as_p2p(&self) -> Option<&P2PSession<C>> {
        None
    }
}

/// GGRS's frame for "none" is -1.
pub(super) fn tick(frame: Frame) -> Tick {
    Tick::try_from(frame).unwrap_or(0)
}

impl<C: Config> Sealed<C> for P2PSession<C> {
    fn next_frame(&self) -> Tick {
        tick(self.current_frame())
    }

    fn certain_before(&self) -> Tick {
        tick(self.confirmed_frame() + 1)
    }

    fn as_p2p(&self) -> Option<&Self> {
        Some(self)
    }
}

impl<C: Config> Sealed<C> for SyncTestSession<C> {
    fn next_frame(&self) -> Tick {
        tick(self.current_frame())
    }

    fn certain_before(&self) -> Tick {
        (self.next_frame() + 1).saturating_sub(self.check_distance() as Tick)
    }
}

impl<C: Config> Sealed<C> for SpectatorSession<C> {
    /// A spectator's current frame is the last that it ran.
    fn next_frame(&self) -> Tick {
        tick(self.current_frame() + 1)
    }

    fn certain_before(&self) -> Tick {
        Tick::MAX
    }
}

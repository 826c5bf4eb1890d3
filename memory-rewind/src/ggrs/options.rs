use ggrs::{Config, DesyncDetection, P2PSession};

use crate::{Checksum, Error};
use crate::{Held, Memory};

/// The longest interval of desync detection for which a bridge keeps the frames unasked.
const LONGEST_INTERVAL: usize = 1024;
/// For the other peer's input delay, and a game that reads its events late.
const SPARE_FRAMES: usize = 32;

/// How a [`GgrsBridge`](crate::GgrsBridge) is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GgrsOptions {
    pub(super) checksum: Checksum,
    pub(super) keep: usize,
}

impl Default for GgrsOptions {
    fn default() -> Self {
        Self {
            checksum: Checksum::Bytes,
            keep: 64,
        }
    }
}

impl GgrsOptions {
    /// What GGRS compares between peers, who must all use the same. [`Checksum::Bytes`] by default.
    #[must_use]
    pub fn checksum(self, checksum: Checksum) -> Self {
        Self { checksum, ..self }
    }

    /// The fewest recent frames that are kept to explain a desync. 64 by default. The bridge keeps
    /// more if the session's interval of desync detection needs them. An interval above 1,024 is
    /// refused unless `keep` covers it.
    #[must_use]
    pub fn keep(self, keep: usize) -> Self {
        Self { keep, ..self }
    }

    /// How many frames reach back from a desync that `session` notices to one that agreed.
    pub(super) fn frames_for<C: Config>(&self, session: &P2PSession<C>) -> Result<usize, Error> {
        let DesyncDetection::On { interval } = session.desync_detection() else {
            return Ok(self.keep);
        };
        // Either peer can be a window ahead of what it has confirmed.
        let interval = interval as usize;
        let needed = interval.saturating_add(2 * session.max_prediction() + SPARE_FRAMES);
        if interval > LONGEST_INTERVAL && needed > self.keep {
            return Err(Error::Ggrs(format!(
                "with desync detection every {interval} frames, {needed} frames must be kept to \
                 explain a desync: use an interval of at most {LONGEST_INTERVAL}, or raise `keep`"
            )));
        }
        Ok(needed.max(self.keep))
    }
}

pub(super) fn checksum_of<M: Memory + ?Sized>(
    checksum: Checksum,
    world: &M,
    held: &Held,
) -> Result<u128, memory_core::Error> {
    match checksum {
        Checksum::Motion => world.motion_of(held),
        _ => Ok(held.digest()),
    }
}

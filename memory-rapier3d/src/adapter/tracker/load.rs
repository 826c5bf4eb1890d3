//! Whether enough of a world is at rest for following its changes to pay.

use crate::adapter::report::Cause;
use crate::adapter::sets::SetRefs;

/// Up to this many bodies and colliders, writing them all is quicker than finding those that changed.
const SMALL: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Light,
    /// Half of it moves. Each record is compared with the last tick's.
    Heavy,
    /// Three quarters do, or it is small. A tick shares nothing with the last.
    Whole(Cause),
}

fn records(refs: SetRefs<'_>) -> usize {
    refs.bodies.len() + refs.colliders.len()
}

/// Whether that many bodies and colliders are half of the world.
pub fn is_half(refs: SetRefs<'_>, count: usize) -> bool {
    2 * count >= records(refs)
}

impl Load {
    pub fn of(refs: SetRefs<'_>) -> Self {
        let is_most = |count: usize| 4 * count >= 3 * records(refs);
        if records(refs) <= SMALL {
            return Self::Whole(Cause::Small);
        }
        // Nearly every body has a collider, which spares counting them where most are awake.
        let mut moving = 2 * refs.islands.num_active_bodies();
        if !is_most(moving) {
            let awake = refs
                .islands
                .active_bodies()
                .filter_map(|body| refs.bodies.get(body));
            moving = awake.map(|body| 1 + body.colliders().len()).sum();
        }
        match (is_most(moving), is_half(refs, moving)) {
            (true, _) => Self::Whole(Cause::Busy),
            (false, true) => Self::Heavy,
            (false, false) => Self::Light,
        }
    }

    pub fn cause(self) -> Option<Cause> {
        match self {
            Self::Light => None,
            Self::Heavy => Some(Cause::Busy),
            Self::Whole(cause) => Some(cause),
        }
    }
}

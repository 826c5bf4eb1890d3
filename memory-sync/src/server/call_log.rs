//! The calls of recent ticks, which a replay must not fire again.

use std::collections::BTreeMap;

use crate::Tick;
use crate::data::Stamp;

/// A function, and the hash of the arguments by which a replay knows a call again.
type CallIdentity = (usize, u128);

/// The calls of one tick that have one identity.
#[derive(Default)]
struct FiredCalls {
    /// The places in the tick of those that the present timeline has made, in ascending order.
    made: Vec<u64>,
    /// How many more have fired in abandoned timelines.
    undone: usize,
}

#[derive(Default)]
pub(super) struct CallLog {
    by_tick: BTreeMap<Option<Tick>, BTreeMap<CallIdentity, FiredCalls>>,
    /// Where the last take went. It counts only once the game plays on from there.
    taken: Option<Stamp>,
}

impl CallLog {
    pub fn taken(&mut self, stamp: Stamp) {
        self.taken = Some(stamp);
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        while let Some(first) = self
            .by_tick
            .first_entry()
            .filter(|first| first.key().unwrap_or(0) < oldest)
        {
            first.remove();
        }
    }

    /// Whether this call fired in an abandoned timeline, and so must not fire again.
    pub fn claim(&mut self, stamp: Stamp, function: usize, identity: u128) -> bool {
        self.undo();
        let calls = self.by_tick.get_mut(&stamp.tick);
        let fired = calls.and_then(|calls| calls.get_mut(&(function, identity)));
        let Some(fired) = fired.filter(|fired| fired.undone > 0) else {
            return false;
        };
        fired.undone -= 1;
        fired.made.push(stamp.made);
        true
    }

    pub fn add(&mut self, stamp: Stamp, function: usize, identity: u128) {
        let calls = self.by_tick.entry(stamp.tick).or_default();
        let fired = calls.entry((function, identity)).or_default();
        fired.made.push(stamp.made);
    }

    /// Counts the calls that the last take went back over as undone.
    pub fn undo(&mut self) {
        let Some(taken) = self.taken.take() else {
            return;
        };
        for (&tick, calls) in self.by_tick.range_mut(taken.tick..) {
            for fired in calls.values_mut() {
                let stand = fired
                    .made
                    .partition_point(|&made| Stamp { tick, made } < taken);
                fired.undone += fired.made.drain(stand..).len();
            }
        }
    }
}

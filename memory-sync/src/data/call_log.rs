//! The calls or requests of recent ticks, which a replay must not fire again.

use std::collections::BTreeMap;

use super::recall::Recall;
use super::stamp::Stamp;
use crate::Tick;

/// The most calls that are kept. A game whose tick stands still would otherwise keep them all.
const MAX_CALLS: usize = 1 << 18;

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
pub(crate) struct CallLog {
    len: usize,
    by_tick: BTreeMap<Option<Tick>, BTreeMap<CallIdentity, FiredCalls>>,
    /// Where the last take went. It counts only once the game plays on from there.
    taken: Option<Stamp>,
}

impl CallLog {
    pub fn taken(&mut self, stamp: Stamp) {
        self.taken = Some(stamp);
    }

    pub fn forget_old(&mut self, recall: &mut Recall) {
        while let Some(first) = self.by_tick.first_entry()
            && (recall.is_old(*first.key()) || self.len > MAX_CALLS)
        {
            let (tick, calls) = first.remove_entry();
            for fired in calls.into_values() {
                self.len -= fired.made.len() + fired.undone;
                let made = fired.made.last().copied().unwrap_or(0);
                recall.forgot(Stamp { tick, made }.next());
            }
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

    pub fn add(&mut self, stamp: Stamp, function: usize, identity: u128, recall: &mut Recall) {
        let calls = self.by_tick.entry(stamp.tick).or_default();
        let fired = calls.entry((function, identity)).or_default();
        fired.made.push(stamp.made);
        self.len += 1;
        self.forget_old(recall);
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

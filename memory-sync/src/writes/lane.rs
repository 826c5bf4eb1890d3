//! A client's recent writes to one field: which are unsent, which unanswered, and which a take has
//! undone.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use super::outbox::Outbox;
use crate::Tick;
use crate::data::{Cell, Recall, Stamp, WriteOp};

/// The most writes to one field that are remembered, and the most to one list that wait.
pub(super) const MAX_WRITES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WriteStatus {
    Unsent,
    /// In the packet of this number.
    Sent(u64),
    /// Not sent, since the server has that value once it has read the packet of this number.
    Redundant(u64),
    /// Not sent, since a later write stands for it. It goes after all if that one is undone.
    Overwritten,
    /// It belongs to an earlier connection or game. It is kept so that no replay sends it.
    GivenUp,
}

pub(super) struct FieldWrite {
    pub stamp: Stamp,
    /// Its place among the writes to all fields. Unsent writes go out in this order.
    pub order: u64,
    pub op: WriteOp,
    /// Of the entity that it is for. `None` until the server has said which one has the id.
    pub birth: Option<u64>,
    pub status: WriteStatus,
    /// Made before joining, so part of the client's first synchronization.
    pub early: bool,
}

impl FieldWrite {
    pub fn is_unanswered(&self, out: &Outbox) -> bool {
        match self.status {
            WriteStatus::Unsent | WriteStatus::Overwritten => true,
            WriteStatus::Sent(number) | WriteStatus::Redundant(number) => !out.is_answered(number),
            WriteStatus::GivenUp => false,
        }
    }

    pub fn is_for(&self, birth: u64) -> bool {
        self.birth.is_none_or(|own| own == birth)
    }

    /// What a replay's write must share with this one to be a repeat of it.
    fn signature(&self) -> WriteSignature {
        let hash = match &self.op {
            WriteOp::Set(list @ Cell::List(_)) => xxhash_rust::xxh3::xxh3_128(&list.whole()),
            op => xxhash_rust::xxh3::xxh3_128(op.bytes()),
        };
        (self.stamp.tick, matches!(self.op, WriteOp::Push(_)), hash)
    }
}

/// The tick, whether it is a push, and the hash of the bytes.
type WriteSignature = (Option<Tick>, bool, u128);

/// The last write of a lane that went out.
struct LastSent {
    number: u64,
    op: WriteOp,
    birth: Option<u64>,
    /// The last packet before it that had another value.
    other_value: u64,
}

impl LastSent {
    fn is_like(&self, write: &FieldWrite) -> bool {
        self.op == write.op && self.birth == write.birth
    }
}

#[derive(Default)]
pub(super) struct Lane {
    pub is_list: bool,
    /// The writes of the present timeline, in order.
    standing: VecDeque<FieldWrite>,
    /// None of so many first ones is unsent. For a single value, all the others are.
    handled: usize,
    /// So many first ones of a list are known to be answered.
    answered: usize,
    /// Those that a take undid, until a replay repeats them or a flush takes them back.
    undone: BTreeMap<WriteSignature, VecDeque<FieldWrite>>,
    not_before: u64,
    /// The throttle has let through the items of a list whose order is less than this.
    released: u64,
    last_sent: Option<LastSent>,
    /// The number of the last packet that took a write back.
    pub retraction: u64,
}

impl Lane {
    /// Whether too many writes to a list wait. Of a single value, only the latest are needed.
    pub fn is_full(&self) -> bool {
        self.is_list && self.standing.len() - self.handled >= MAX_WRITES
    }

    pub fn made_since(&self, stamp: Stamp) -> impl Iterator<Item = &FieldWrite> {
        let before = self.standing.partition_point(|write| write.stamp < stamp);
        self.standing.range(before..)
    }

    /// The undone write that `write` repeats.
    pub fn repeated_by(&self, write: &FieldWrite) -> Option<&FieldWrite> {
        let (signature, at) = self.find_undone(write)?;
        self.undone[&signature].get(at)
    }

    fn find_undone(&self, write: &FieldWrite) -> Option<(WriteSignature, usize)> {
        let signature = (!self.undone.is_empty()).then(|| write.signature())?;
        // The server keeps the value that it read last, so a replay that swaps two must send again.
        let last_handled = self.handled.checked_sub(1).filter(|_| !self.is_list);
        let least = last_handled.map_or(0, |at| self.standing[at].order);
        let mut same = self.undone.get(&signature)?.iter();
        let at = same.position(|old| old.status == WriteStatus::Unsent || old.order >= least)?;
        Some((signature, at))
    }

    /// Adds an unsent write. If it repeats an undone one, it counts as sent if that was.
    pub fn add(&mut self, mut write: FieldWrite) {
        let found = self.find_undone(&write);
        let old = found.and_then(|(signature, at)| self.undone.get_mut(&signature)?.remove(at));
        if let Some(old) = old {
            (write.status, write.early) = (old.status, old.early);
            write.birth = old.birth.or(write.birth);
            if old.status != WriteStatus::Unsent {
                write.order = old.order;
            }
        }
        if !self.is_list && write.status != WriteStatus::Unsent {
            // Sent now, the values before it would arrive after it.
            for before in self.standing.range_mut(self.handled..) {
                (before.status, before.order) = (WriteStatus::Overwritten, write.order);
            }
            self.handled = self.standing.len() + 1;
        }
        self.standing.push_back(write);
    }

    /// The server's value, with the unanswered writes on top.
    pub fn shown<'a>(&mut self, on_server: &'a Cell, birth: u64, out: &Outbox) -> Cow<'a, Cell> {
        let from = if self.is_list {
            let later = self.standing.range(self.answered..);
            self.answered += later.take_while(|write| !write.is_unanswered(out)).count();
            self.answered
        } else {
            self.standing.len().saturating_sub(1)
        };
        let (mut cell, mut items) = (Cow::Borrowed(on_server), Vec::new());
        let writes = self.standing.range(from..);
        for write in writes.filter(|write| write.is_unanswered(out) && write.is_for(birth)) {
            match &write.op {
                WriteOp::Set(value) => (cell, items) = (Cow::Owned(value.clone()), Vec::new()),
                WriteOp::Push(item) => items.push(&**item),
            }
        }
        if items.is_empty() {
            return cell;
        }
        // A list that is not fetched stays so.
        cell.spliced(0, items.into_iter()).map_or(cell, Cow::Owned)
    }

    /// The first write that is unsent.
    pub fn next_unsent(&mut self) -> Option<&FieldWrite> {
        let later = self.standing.range(self.handled..);
        self.handled += later
            .take_while(|write| write.status != WriteStatus::Unsent)
            .count();
        self.standing.get(self.handled)
    }

    /// What becomes of [the next write](Self::next_unsent). `other` is the order of the first
    /// unsent write to any other field, and `on_server` the server's value.
    pub fn decide(
        &self,
        other: Option<u64>,
        on_server: Option<&Cell>,
        now: u64,
        out: &Outbox,
    ) -> SendDecision {
        let write = &self.standing[self.handled];
        let throttled = self.not_before > now && write.order >= self.released;
        if !self.is_list {
            // The check of a write in between may read this value, so only a throttle drops it.
            let next = self.standing.get(self.handled + 1);
            if next.is_some_and(|next| throttled || other.is_none_or(|other| next.order < other)) {
                return SendDecision::Skip(WriteStatus::Overwritten);
            }
            if let Some(number) = self.redundant_after(write, on_server, out) {
                return SendDecision::Skip(WriteStatus::Redundant(number));
            }
        }
        if throttled {
            SendDecision::Wait
        } else {
            SendDecision::Send
        }
    }

    /// If `write` sets what the server will have anyway, the packet after which it will.
    fn redundant_after(
        &self,
        write: &FieldWrite,
        on_server: Option<&Cell>,
        out: &Outbox,
    ) -> Option<u64> {
        if !out.is_answered(self.retraction) {
            return None;
        }
        let is_on_server = matches!(&write.op, WriteOp::Set(cell) if Some(cell) == on_server);
        let Some(last) = self
            .last_sent
            .as_ref()
            .filter(|last| !out.is_answered(last.number))
        else {
            return is_on_server.then_some(0);
        };
        // The server may refuse `last`, and accept the same value after a write to another field.
        let same_outcome =
            out.is_latest(last.number) || is_on_server && out.is_answered(last.other_value);
        (last.is_like(write) && same_outcome).then_some(last.number)
    }

    /// Gives [the next write](Self::next_unsent) its status.
    pub fn handle(&mut self, status: WriteStatus) {
        let write = &mut self.standing[self.handled];
        write.status = status;
        self.handled += 1;
        if let WriteStatus::Sent(number) = status
            && !self.is_list
        {
            let other_value = match &self.last_sent {
                Some(last) if last.is_like(write) => last.other_value,
                last => last.as_ref().map_or(0, |last| last.number),
            };
            let (op, birth) = (write.op.clone(), write.birth);
            self.last_sent = Some(LastSent {
                number,
                op,
                birth,
                other_value,
            });
        }
    }

    /// Starts the throttle for a write that goes out now, unless it is running.
    ///
    /// A list's items so far all pass, also those that must wait for another field first. Two
    /// throttled lists would otherwise let one another through one item at a time.
    pub fn throttle(&mut self, now: u64, ticks: u64, next_order: u64) {
        if self.not_before <= now {
            self.not_before = now.saturating_add(ticks);
            self.released = if self.is_list { next_order } else { 0 };
        }
    }

    /// Undoes the writes from `taken` on, and says whether there were any.
    pub fn undo(&mut self, taken: Stamp) -> bool {
        let stand = self.standing.partition_point(|write| write.stamp < taken);
        let any = stand < self.standing.len();
        for write in self.standing.drain(stand..).rev() {
            let same = self.undone.entry(write.signature()).or_default();
            same.push_front(write);
        }
        self.handled = self.handled.min(stand);
        self.answered = self.answered.min(stand);
        any
    }

    /// Gives up the undone writes, and returns the numbers of the packets to take back.
    pub fn end_replay(&mut self) -> Vec<u64> {
        let undone = std::mem::take(&mut self.undone).into_values().flatten();
        let sent = undone.filter_map(|write| match write.status {
            WriteStatus::Sent(number) => Some(number),
            _ => None,
        });
        let numbers: Vec<_> = sent.collect();
        if self.is_list {
            return numbers;
        }
        if !numbers.is_empty() {
            // They may have been redundant only thanks to a write that is now taken back.
            let handled = self.standing.range_mut(..self.handled).rev();
            let unsent = handled.take_while(|write| {
                !matches!(write.status, WriteStatus::Sent(_) | WriteStatus::GivenUp)
            });
            unsent.for_each(|write| write.status = WriteStatus::Overwritten);
        }
        if let Some(last) = self.standing.back_mut()
            && last.status == WriteStatus::Overwritten
        {
            last.status = WriteStatus::Unsent;
            self.handled -= 1;
        }
        numbers
    }

    /// Aims the writes that were made before the entity was known at the one with this birth.
    pub fn adopt(&mut self, birth: u64) {
        for write in &mut self.standing {
            write.birth.get_or_insert(birth);
        }
    }

    /// Puts all writes before every tick, for a game that has started over.
    pub fn forget_stamps(&mut self) {
        self.standing
            .iter_mut()
            .for_each(|write| write.stamp = Stamp::default());
    }

    /// Forgets all writes, for a game that was loaded. What was sent stands.
    pub fn start_game(&mut self) {
        *self = Self {
            last_sent: self.last_sent.take(),
            retraction: self.retraction,
            ..Self::default()
        };
    }

    /// Forgets the old writes that are answered, have a later value, or are for an entity that
    /// `is_gone`. Says whether the lane is still needed.
    pub fn sweep(&mut self, recall: &mut Recall, is_gone: bool, now: u64, out: &Outbox) -> bool {
        let is_old = |write: &FieldWrite| recall.is_old(write.stamp.tick);
        let len = self.standing.len();
        let is_spent = |(at, write): &(usize, &FieldWrite)| {
            (is_old(write) || at + MAX_WRITES < len)
                && (is_gone || !self.is_list && at + 1 < len || !write.is_unanswered(out))
        };
        let spent = self
            .standing
            .iter()
            .enumerate()
            .take_while(is_spent)
            .count();
        let last_spent = self.standing.drain(..spent).next_back();
        self.handled = self.handled.saturating_sub(spent);
        self.answered = self.answered.saturating_sub(spent);
        self.undone.retain(|_, same| {
            same.retain(|write| !is_old(write) || write.status != WriteStatus::Unsent);
            !same.is_empty()
        });
        if let Some(write) = last_spent {
            recall.forgot(write.stamp.next());
        }
        !(self.standing.is_empty() && self.undone.is_empty())
            || self.not_before > now
            || !out.is_answered(self.retraction)
    }

    /// Gives up what has gone out, and with `all` the rest too.
    pub fn give_up(&mut self, all: bool) {
        (self.retraction, self.last_sent) = (0, None);
        for write in self
            .standing
            .iter_mut()
            .chain(self.undone.values_mut().flatten())
        {
            if all
                || matches!(
                    write.status,
                    WriteStatus::Sent(_) | WriteStatus::Redundant(_)
                )
            {
                write.status = WriteStatus::GivenUp;
            }
        }
        if all {
            (self.handled, self.not_before) = (self.standing.len(), 0);
        }
    }
}

pub(super) enum SendDecision {
    Send,
    Skip(WriteStatus),
    /// A throttle holds it back, and with it every later write.
    Wait,
}

//! A client's recent writes: which are unsent, which unanswered, and which a take has undone.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::mirror::Mirror;
use crate::cell::Cell;
use crate::field::Field;
use crate::ids::{FieldId, Key};
use crate::replica::Op;
use crate::scene::{Clock, Stamp};
use crate::wire::{Edit, Items, Record, put_blob};
use crate::{Error, Scene, Settings, Tick};

/// How many frames pass between two sweeps for old writes.
const SWEEP: u64 = 32;

type Place = (Key, FieldId);

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Unsent,
    /// In the packet of this number.
    Sent(u64),
    /// Not sent, since the server has that value once it has read the packet of this number.
    Moot(u64),
}

struct Write {
    stamp: Stamp,
    op: Op,
    status: Status,
    /// Made before joining, so part of the client's first synchronization.
    early: bool,
}

/// The writes to one field.
#[derive(Default)]
struct Lane {
    /// First those of the present timeline, in order; then those that a take undid.
    writes: Vec<Write>,
    /// How many are of the present timeline.
    standing: usize,
    is_list: bool,
    not_before: u64,
    /// The last write that went out, with the number of its packet.
    last_sent: Option<(u64, Op)>,
    /// The number of the last packet that took a write back.
    retraction: u64,
}

#[derive(Default)]
pub(super) struct Outbox {
    pub packets: Vec<Vec<u8>>,
    sent: u64,
    acknowledged: u64,
}

impl Outbox {
    /// Returns the number of the packet.
    pub fn send(&mut self, record: Record<'_>) -> u64 {
        let mut packet = Vec::new();
        record.write(&mut packet);
        self.packets.push(packet);
        self.sent += 1;
        self.sent
    }

    /// Whether one more packet is sure to fit the server's queue.
    fn has_room(&self, settings: &Settings) -> bool {
        self.sent - self.acknowledged < settings.max_queued_packets as u64
    }
}

#[derive(Default)]
pub(crate) struct Writes {
    pub(super) out: Outbox,
    pub(super) joined: bool,
    /// From a flush, for the next frame's report.
    pub(super) errors: Vec<Error>,
    lanes: BTreeMap<Place, Lane>,
    /// The lanes that may have something to send.
    due: BTreeSet<Place>,
    fetches: BTreeSet<Place>,
    /// The entity of each unanswered write, by the number of its packet.
    unanswered: VecDeque<(u64, Key)>,
    /// Where the last take went. It counts only once the game plays on from there.
    taken: Option<Stamp>,
    clock: Clock,
    frames: u64,
}

impl Write {
    fn is_unanswered(&self, out: &Outbox) -> bool {
        match self.status {
            Status::Unsent => true,
            Status::Sent(number) | Status::Moot(number) => number > out.acknowledged,
        }
    }

    fn send(
        &mut self,
        field: &Field,
        (key, id): Place,
        settings: &Settings,
        out: &mut Outbox,
    ) -> Result<u64, Error> {
        self.status = Status::Moot(0);
        let first = match &self.op {
            Op::Set(cell) if self.early => field.to_first(cell, settings)?,
            _ => None,
        };
        let mut item = Vec::new();
        let edit = match (&first, &self.op) {
            (Some(bytes), _) => Edit::First(bytes),
            (None, Op::Push(bytes)) => {
                put_blob(&mut item, bytes);
                Edit::List(Some(0), Items(&item))
            }
            // The server lets no client replace a list, so it needs no items to say so.
            (None, Op::Set(_)) if field.list => Edit::List(None, Items(&[])),
            (None, op) => Edit::Value(op.bytes()),
        };
        let number = out.send(Record::Field(key, id, edit));
        self.status = Status::Sent(number);
        Ok(number)
    }
}

impl Lane {
    /// Where the standing writes that matter begin: each of a list, and the last of a value.
    fn first_that_matters(&self) -> usize {
        if self.is_list {
            0
        } else {
            self.standing.saturating_sub(1)
        }
    }

    fn retract_undone(&mut self, out: &mut Outbox, settings: &Settings) {
        while self.writes.len() > self.standing && out.has_room(settings) {
            if let Some(Status::Sent(number)) = self.writes.pop().map(|write| write.status) {
                self.retraction = out.send(Record::Retract(out.sent + 1 - number));
                // It may have been moot only thanks to the write that is now taken back.
                if let Some(last) = self.writes[..self.standing].last_mut()
                    && matches!(last.status, Status::Moot(_))
                {
                    last.status = Status::Unsent;
                }
            }
        }
    }

    /// If the last write sets what the server will have anyway, the packet after which it will.
    fn moot_after(&self, told: Option<&Cell>, out: &Outbox) -> Option<u64> {
        let last = self
            .writes
            .last()
            .filter(|_| !self.is_list && self.retraction <= out.acknowledged)?;
        match &self.last_sent {
            Some((number, op)) if *number > out.acknowledged => (*op == last.op).then_some(*number),
            _ => matches!(&last.op, Op::Set(cell) if Some(cell) == told).then_some(0),
        }
    }
}

impl Writes {
    pub fn taken(&mut self, stamp: Stamp) {
        self.taken = Some(stamp);
    }

    pub fn fetch(&mut self, key: Key, id: FieldId) {
        self.fetches.insert((key, id));
    }

    /// Shows a write in the scene and queues it, unless an abandoned timeline already has.
    pub fn write(&mut self, scene: &mut Scene, key: Key, id: FieldId, op: Op) -> Result<(), Error> {
        self.undo(scene);
        let field = &scene.layout.fields[id];
        if let Op::Push(item) = &op {
            field.validate(
                &Cell::list([&**item].into_iter()),
                0,
                &scene.layout.settings,
            )?;
        }
        let lane = self.lanes.entry((key, id)).or_default();
        lane.is_list = field.list;
        let same = |write: &Write| write.stamp.tick == scene.stamp.tick && write.op == op;
        let repeated = lane.writes[lane.standing..]
            .iter()
            .position(same)
            .map(|at| at + lane.standing);
        // An item that the server has answered is in the list already, or was refused.
        if !lane.is_list || repeated.is_none_or(|at| lane.writes[at].is_unanswered(&self.out)) {
            scene.put(key, id, &op.applied_to(scene.cell(key, id)?))?;
        }
        let (stamp, early) = (scene.stamp.advance(), !self.joined);
        let write = match repeated {
            Some(at) => Write {
                stamp,
                ..lane.writes.remove(at)
            },
            None => Write {
                stamp,
                op,
                status: Status::Unsent,
                early,
            },
        };
        lane.writes.insert(lane.standing, write);
        lane.standing += 1;
        self.due.insert((key, id));
        Ok(())
    }

    /// The server's value of a field, with the unanswered writes on top.
    pub fn shown<'a>(&self, key: Key, id: FieldId, told: &'a Cell) -> Cow<'a, Cell> {
        let lane = self.lanes.get(&(key, id));
        let writes = lane.map_or(&[][..], |lane| {
            &lane.writes[lane.first_that_matters()..lane.standing]
        });
        let unanswered = writes.iter().filter(|write| write.is_unanswered(&self.out));
        unanswered.fold(Cow::Borrowed(told), |cell, write| {
            Cow::Owned(write.op.applied_to(&cell))
        })
    }

    pub(super) fn begin(&mut self, scene: &mut Scene, tick: Tick) {
        self.undo(scene);
        if Some(tick) < scene.stamp.tick {
            // The game has started over: what it wrote before now lies ahead of every tick.
            let writes = self.lanes.values_mut().flat_map(|lane| &mut lane.writes);
            writes.for_each(|write| write.stamp = Stamp::default());
        }
        scene.stamp.begin(tick);
        self.frames += 1;
        if self.frames.is_multiple_of(SWEEP) {
            self.sweep(tick.saturating_sub(scene.layout.settings.history_ticks));
        }
    }

    fn sweep(&mut self, oldest: Tick) {
        self.lanes.retain(|_, lane| {
            let first = lane.first_that_matters();
            let is_spent = |(at, write): &(usize, &Write)| {
                write.stamp.tick.unwrap_or(0) < oldest
                    && (*at < first || !write.is_unanswered(&self.out))
            };
            let spent = lane.writes[..lane.standing]
                .iter()
                .enumerate()
                .take_while(is_spent)
                .count();
            lane.writes.drain(..spent);
            lane.standing -= spent;
            !lane.writes.is_empty()
                || lane.not_before > self.clock.now
                || lane.retraction > self.out.acknowledged
        });
    }

    fn undo(&mut self, scene: &mut Scene) {
        let Some(taken) = self.taken.take() else {
            return;
        };
        for (place, lane) in &mut self.lanes {
            let standing =
                lane.writes[..lane.standing].partition_point(|write| write.stamp < taken);
            if standing < std::mem::replace(&mut lane.standing, standing) {
                self.due.insert(*place);
                scene.changed.insert(place.0);
            }
        }
    }

    pub(super) fn acknowledge(&mut self, count: u64, scene: &mut Scene) {
        self.out.acknowledged = count.clamp(self.out.acknowledged, self.out.sent);
        while let Some((_, key)) = self
            .unanswered
            .pop_front_if(|(number, _)| *number <= self.out.acknowledged)
        {
            scene.changed.insert(key);
        }
    }

    /// Starts a new connection. What the old one left unanswered is given up.
    pub(super) fn reconnect(&mut self) {
        self.out = Outbox::default();
        self.unanswered.clear();
        for lane in self.lanes.values_mut() {
            (lane.retraction, lane.last_sent) = (0, None);
            for write in lane
                .writes
                .iter_mut()
                .filter(|write| write.status != Status::Unsent)
            {
                write.status = Status::Moot(0);
            }
        }
    }

    pub(super) fn flush(&mut self, scene: &mut Scene, mirror: &Mirror) {
        self.undo(scene);
        self.clock.advance(scene.stamp);
        let (layout, out, now) = (&*scene.layout, &mut self.out, self.clock.now);
        let told = |(key, id): Place| mirror.told.get(&key).and_then(|entity| entity.get(id));
        while out.has_room(&layout.settings)
            && let Some((key, id)) = self.fetches.pop_first()
        {
            if told((key, id)) == Some(&Cell::Unfetched) {
                out.send(Record::Field(key, mirror.server_ids[id], Edit::Lazy));
            }
        }
        self.due.retain(|&(key, id)| {
            let Some(lane) = self.lanes.get_mut(&(key, id)) else {
                return false;
            };
            scene.changed.insert(key);
            lane.retract_undone(out, &layout.settings);
            if lane.writes.len() > lane.standing || lane.not_before > now {
                return true;
            }
            let field = &layout.fields[id];
            for at in lane.first_that_matters()..lane.standing {
                if lane.writes[at].status != Status::Unsent {
                    continue;
                } else if let Some(number) = lane.moot_after(told((key, id)), out) {
                    lane.writes[at].status = Status::Moot(number);
                    continue;
                } else if !out.has_room(&layout.settings) {
                    return true;
                }
                match lane.writes[at].send(
                    field,
                    (key, mirror.server_ids[id]),
                    &layout.settings,
                    out,
                ) {
                    Ok(number) => {
                        self.unanswered.push_back((number, key));
                        lane.last_sent = Some((number, lane.writes[at].op.clone()));
                    }
                    Err(error) => self.errors.push(error),
                }
                lane.not_before = now.saturating_add(field.throttle);
            }
            false
        });
    }
}

//! A client's writes: shown at once, sent in the order of the calls, and taken back after a take.

mod lane;
mod outbox;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};

use crate::data::{Cell, Recall, Replica, Stamp, TakeOutcome, ThrottleClock, WriteOp};
use crate::ids::{EntityKey, FieldId, FieldKey};
use crate::schema::Field;
use crate::wire::{FieldEdit, FramedItems, OVERHEAD, Record, write_blob};
use crate::{Error, Scene, SyncOptions, Tick};
use lane::{FieldWrite, Lane, MAX_WRITES, SendDecision, WriteStatus};
pub(crate) use outbox::Outbox;

/// How many frames pass between two sweeps for old writes.
const SWEEP: u64 = 32;

#[derive(Default)]
pub(crate) struct Writes {
    pub out: Outbox,
    pub joined: bool,
    pub recall: Recall,
    /// How many edits there have been to what is the client's own, which are no writes.
    pub own_edits: u64,
    /// From a flush, for the next frame's report.
    pub errors: Vec<Error>,
    lanes: BTreeMap<FieldKey, Lane>,
    /// How many writes there have been, in all timelines.
    count: u64,
    /// The lanes that may have something to send.
    due: BTreeSet<FieldKey>,
    /// The lanes in which a take has undone writes since the last flush.
    replayed: BTreeSet<FieldKey>,
    /// The packets to take back, by number.
    retractions: BTreeMap<u64, FieldKey>,
    /// Each with the birth of its entity, if that is known.
    fetches: BTreeMap<FieldKey, Option<u64>>,
    /// The entity of each unanswered write, by the number of its packet.
    unanswered: VecDeque<(u64, EntityKey)>,
    /// Where the last take went. It counts only once the game plays on from there.
    taken: Option<Stamp>,
    clock: ThrottleClock,
    frames: u64,
}

impl Writes {
    pub fn taken(&mut self, taken: TakeOutcome) {
        self.recall.taken(taken);
        self.taken = Some(taken.stamp);
    }

    /// Follows a load on this side. No write to the old game goes out, or is taken back.
    pub fn start_game(&mut self) {
        (self.recall, self.taken) = Default::default();
        self.lanes.values_mut().for_each(Lane::start_game);
    }

    /// Follows a load on the server. No write so far goes out, whatever replay repeats it.
    pub fn give_up_all(&mut self, scene: &mut Scene) {
        for ((key, _), lane) in &mut self.lanes {
            lane.give_up(true);
            scene.changed.insert(*key);
        }
    }

    /// The writes of the present timeline from `stamp` on, in order.
    pub fn made_since(&mut self, scene: &mut Scene, stamp: Stamp) -> Vec<(FieldKey, WriteOp)> {
        self.undo(scene);
        let mut by_stamp = BTreeMap::new();
        for (place, lane) in &self.lanes {
            let writes = lane.made_since(stamp);
            by_stamp.extend(writes.map(|write| (write.stamp, (*place, write.op.clone()))));
        }
        by_stamp.into_values().collect()
    }

    pub fn fetch(&mut self, scene: &Scene, key: EntityKey, id: FieldId) {
        self.fetches.insert((key, id), scene.lives.get(key));
    }

    /// See [`Lane::adopt`].
    pub fn adopt(&mut self, key: EntityKey, birth: u64) {
        let lanes = self.lanes.range_mut((key, 0)..=(key, FieldId::MAX));
        lanes.for_each(|(_, lane)| lane.adopt(birth));
    }

    /// Shows a write in the scene and queues it, unless an abandoned timeline already has.
    pub fn write(
        &mut self,
        scene: &mut Scene,
        key: EntityKey,
        id: FieldId,
        op: WriteOp,
    ) -> Result<(), Error> {
        self.undo(scene);
        let field = &scene.layout.fields[id];
        if let WriteOp::Push(item) = &op {
            field.validate(&Cell::list([&**item].into_iter()), 0, &scene.layout.options)?;
        }
        let lane = self.lanes.entry((key, id)).or_default();
        lane.is_list = field.list;
        if lane.is_full() {
            let (name, limit) = ("unsent writes to a list", MAX_WRITES);
            return Err(Error::Limit { name, limit });
        }
        let write = FieldWrite {
            stamp: scene.now(),
            order: self.count,
            op,
            birth: scene.lives.get(key),
            status: WriteStatus::Unsent,
            early: !self.joined,
        };
        // An item that the server has answered is in the list already, or was refused.
        let shows = |old: &FieldWrite| {
            (!lane.is_list || old.is_unanswered(&self.out))
                && write.birth.is_none_or(|birth| old.is_for(birth))
        };
        if lane.repeated_by(&write).is_none_or(shows) {
            scene.put(key, id, &write.op.applied_to(scene.cell(key, id)?))?;
        }
        scene.stamp.advance();
        self.count += 1;
        lane.add(write);
        self.due.insert((key, id));
        if self.count.is_multiple_of(MAX_WRITES as u64) {
            self.sweep(scene);
        }
        Ok(())
    }

    /// The server's value of a field, with the unanswered writes on top.
    pub fn shown<'a>(&mut self, place: FieldKey, birth: u64, on_server: &'a Cell) -> Cow<'a, Cell> {
        let lane = self.lanes.get_mut(&place);
        lane.map_or(Cow::Borrowed(on_server), |lane| {
            lane.shown(on_server, birth, &self.out)
        })
    }

    /// Moves the scene to `tick`, and says whether the game starts over there.
    pub fn begin(&mut self, scene: &mut Scene, tick: Tick, errors: &mut Vec<Error>) -> bool {
        self.undo(scene);
        let span = scene.layout.options.history_ticks;
        let went_back = Some(tick) < scene.now().tick;
        if !went_back {
            errors.extend(self.recall.begin(tick, span).err());
        }
        // Writes would otherwise wait for as long as the take went back.
        let starts_over = went_back || self.recall.is_beyond(tick, span);
        if starts_over {
            self.lanes.values_mut().for_each(Lane::forget_stamps);
            self.recall = Recall::default();
            errors.extend(self.recall.begin(tick, span).err());
        }
        scene.begin(tick);
        self.frames += 1;
        if self.frames.is_multiple_of(SWEEP) {
            self.sweep(scene);
        }
        starts_over
    }

    fn sweep(&mut self, scene: &Scene) {
        let is_gone = |key| !scene.nodes.contains_key(&key);
        self.lanes.retain(|(key, _), lane| {
            lane.sweep(&mut self.recall, is_gone(*key), self.clock.now, &self.out)
        });
        self.due.retain(|place| self.lanes.contains_key(place));
        self.replayed.retain(|place| self.lanes.contains_key(place));
        // A take may have removed the entity only until the end of this frame.
        self.fetches
            .retain(|(key, _), _| !is_gone(*key) || scene.changed.contains(key));
    }

    fn undo(&mut self, scene: &mut Scene) {
        let Some(taken) = self.taken.take() else {
            return;
        };
        for (place, lane) in &mut self.lanes {
            if lane.undo(taken) {
                self.replayed.insert(*place);
                scene.changed.insert(place.0);
            }
        }
    }

    pub fn acknowledge(&mut self, count: u64, scene: &mut Scene) {
        self.out.acknowledge(count);
        while let Some((_, key)) = self
            .unanswered
            .pop_front_if(|(number, _)| self.out.is_answered(*number))
        {
            scene.changed.insert(key);
        }
    }

    /// Opens an epoch. It gives up what the one before left unanswered, and counts that.
    pub fn reconnect(&mut self, scene: &mut Scene, epoch: u64) -> usize {
        let schema = scene.layout.description.encode();
        let given_up = self.out.say_hello(epoch, &schema);
        let unanswered = self.unanswered.drain(..);
        scene.changed.extend(unanswered.map(|(_, key)| key));
        self.retractions.clear();
        self.lanes.values_mut().for_each(|lane| lane.give_up(false));
        given_up
    }

    /// `server_ids` has the server's id for each of the client's fields.
    pub fn flush(&mut self, scene: &mut Scene, replica: &Replica, server_ids: &[FieldId]) {
        self.send_fetches(&scene.layout.options, replica, server_ids);
        if self.recall.is_replaying(scene.now()) {
            return;
        }
        self.undo(scene);
        self.clock.advance(scene.stamp);
        self.send_retractions(scene);
        if self.retractions.is_empty() {
            self.send_writes(scene, replica, server_ids);
        }
    }

    fn send_fetches(&mut self, options: &SyncOptions, replica: &Replica, server_ids: &[FieldId]) {
        while self.out.has_room(0, options)
            && let Some(((key, id), birth)) = self.fetches.pop_first()
        {
            if let Some(replicated) = replica.get(&key)
                && replicated.get(id) == Some(&Cell::Unfetched)
                && birth.is_none_or(|birth| birth == replicated.birth)
            {
                let record = Record::Field(key, server_ids[id], FieldEdit::Lazy);
                self.out.send_for(replicated.birth, record);
            }
        }
    }

    fn send_retractions(&mut self, scene: &mut Scene) {
        for place in std::mem::take(&mut self.replayed) {
            if let Some(lane) = self.lanes.get_mut(&place) {
                let numbers = lane.end_replay().into_iter();
                self.retractions
                    .extend(numbers.map(|number| (number, place)));
                self.due.insert(place);
                scene.changed.insert(place.0);
            }
        }
        while self.out.has_room(0, &scene.layout.options)
            && let Some((number, place)) = self.retractions.pop_last()
        {
            self.lanes.entry(place).or_default().retraction = self.out.retract(number);
        }
    }

    /// Merges the lanes by the order of the calls, as far as the first write that must wait.
    fn send_writes(&mut self, scene: &mut Scene, replica: &Replica, server_ids: &[FieldId]) {
        let (options, now) = (&scene.layout.options, self.clock.now);
        let mut heads = BinaryHeap::new();
        for place in std::mem::take(&mut self.due) {
            let next = self.lanes.get_mut(&place).and_then(Lane::next_unsent);
            heads.extend(next.map(|write| Reverse((write.order, place))));
        }
        while let Some(Reverse((_, place @ (key, id)))) = heads.pop() {
            let lane = self.lanes.get_mut(&place).expect("it had a write above");
            let field = &scene.layout.fields[id];
            let other = heads.peek().map(|Reverse((order, _))| *order);
            let write = lane.next_unsent().expect("it had a write above");
            let entity = replica
                .get(&key)
                .filter(|replicated| write.is_for(replicated.birth));
            let on_server = entity.and_then(|replicated| replicated.get(id));
            let len = match field.send_first {
                // What it makes is not known yet.
                Some(_) if write.early => options.max_packet_bytes - OVERHEAD,
                _ => write.op.bytes().len(),
            };
            let status = match lane.decide(other, on_server, now, &self.out) {
                SendDecision::Skip(status) => status,
                SendDecision::Send if self.out.has_room(len, options) => {
                    lane.throttle(now, field.throttle, self.count);
                    let write = lane.next_unsent().expect("it had a write above");
                    match send(write, field, (key, server_ids[id]), options, &mut self.out) {
                        Ok(number) => {
                            self.unanswered.push_back((number, key));
                            WriteStatus::Sent(number)
                        }
                        Err(error) => {
                            self.errors.push(error);
                            WriteStatus::Redundant(0)
                        }
                    }
                }
                SendDecision::Send | SendDecision::Wait => {
                    self.due.insert(place);
                    break;
                }
            };
            lane.handle(status);
            scene.changed.insert(key);
            heads.extend(
                lane.next_unsent()
                    .map(|write| Reverse((write.order, place))),
            );
        }
        self.due
            .extend(heads.into_iter().map(|Reverse((_, place))| place));
    }
}

/// Returns the number of the packet. `id` is the server's for the field.
fn send(
    write: &FieldWrite,
    field: &Field,
    (key, id): FieldKey,
    options: &SyncOptions,
    out: &mut Outbox,
) -> Result<u64, Error> {
    let first = match &write.op {
        WriteOp::Set(cell) if write.early => field.to_first(cell, options)?,
        _ => None,
    };
    let mut item = Vec::new();
    let edit = match (&first, &write.op) {
        (Some(bytes), _) => FieldEdit::First(bytes),
        (None, WriteOp::Push(bytes)) => {
            write_blob(&mut item, bytes);
            FieldEdit::List(Some(0), FramedItems(&item))
        }
        // The server lets no client replace a list, so it needs no items to say so.
        (None, WriteOp::Set(_)) if field.list => FieldEdit::List(None, FramedItems(&[])),
        (None, op) => FieldEdit::Value(op.bytes()),
    };
    Ok(out.send_for(write.birth.unwrap_or(0), Record::Field(key, id, edit)))
}

//! What recent ticks did that a replay must do again (clients' writes) or must not (calls).

use std::collections::{BTreeMap, VecDeque};

use super::veil::expect_visible;
use crate::data::{CallLog, Cell, Recall, Stamp, TakeOutcome, WriteOp};
use crate::ids::{EntityKey, FieldId};
use crate::{Change, Error, Participant, Report, Scene, Sender, Tick};

/// The most writes that are kept, which bounds the search for one that is taken back.
const MAX_WRITES: usize = 1 << 14;

pub(super) enum ClientAction {
    Write(EntityKey, FieldId, WriteOp),
    /// Takes back the write in the same client's packet of this number.
    Retract(u64),
}

struct LoggedAction {
    tick: Tick,
    client: Participant,
    /// The number of the packet, until the client leaves.
    number: Option<u64>,
    key: EntityKey,
    /// Of the entity that it is for. `None` after a take that could not bring the lives back:
    /// the entry is then for whichever entity has the id.
    life: Option<u64>,
    field: FieldId,
    kind: ActionKind,
    /// What it counts for against `max_queued_bytes`.
    size: usize,
}

impl LoggedAction {
    fn applies_to(&self, scene: &Scene) -> bool {
        self.life.is_none_or(|life| life == scene.life(self.key))
    }
}

enum ActionKind {
    /// `before` is the value that it replaced, or `None` if the present timeline refused it. For
    /// a list, it is only a mark.
    Write { op: WriteOp, before: Option<Cell> },
    /// Takes back the write that is this many entries earlier.
    Retract(usize),
}

#[derive(Default)]
pub(super) struct ReplayLog {
    pub recall: Recall,
    /// In ascending order of tick.
    writes: VecDeque<LoggedAction>,
    size: usize,
    /// For each client, the number of its last write that is forgotten.
    forgotten: BTreeMap<Participant, u64>,
    pub calls: CallLog,
}

impl ReplayLog {
    pub fn taken(&mut self, taken: TakeOutcome) {
        self.recall.taken(taken);
        self.calls.taken(taken.stamp);
        if !taken.with_lives {
            self.writes.iter_mut().for_each(|entry| entry.life = None);
        }
    }

    pub fn is_replaying(&self, scene: &Scene) -> bool {
        self.recall.is_replaying(scene.now())
    }

    /// Moves the scene to `tick`, with the writes that it had by then.
    pub fn begin(&mut self, scene: &mut Scene, tick: Tick, report: &mut Report) {
        // The game has started over.
        if Some(tick) < scene.now().tick {
            *self = Self::default();
        }
        self.calls.undo();
        let [from, to] = [scene.now().tick, Some(tick)].map(|done| {
            self.writes
                .partition_point(|entry| Some(entry.tick) <= done)
        });
        for at in from..to {
            // A write that this timeline refuses is undone on the clients by the next flush.
            let _ = self.run(scene, at, &mut report.changes);
        }
        scene.begin(tick);
        let begun = self.recall.begin(tick, scene.layout.options.history_ticks);
        report.errors.extend(begun.err());

        while (self.writes.front()).is_some_and(|entry| self.recall.is_old(Some(entry.tick))) {
            self.forget_oldest_write();
        }
        self.calls.forget_old(&mut self.recall);
    }

    /// Applies what a client asks for, and returns the field that it concerns.
    pub fn apply(
        &mut self,
        scene: &mut Scene,
        client: Participant,
        number: u64,
        action: ClientAction,
        changes: &mut Vec<Change>,
    ) -> Result<Option<(EntityKey, FieldId)>, Error> {
        let (key, life, field, mut size, kind) = match action {
            ClientAction::Write(key, field, op) => (
                key,
                Some(scene.life(key)),
                field,
                op.bytes().len(),
                ActionKind::Write { op, before: None },
            ),
            ClientAction::Retract(target) => {
                let is_target =
                    |entry: &LoggedAction| entry.client == client && entry.number == Some(target);
                let Some(at) = self.writes.iter().rposition(is_target) else {
                    if self.forgotten.get(&client) >= Some(&target) {
                        let why = "the write that the client takes back is past `history_ticks`";
                        return Err(Error::Forgotten(why));
                    }
                    return Ok(None);
                };
                let ago = self.writes.len() - at;
                let write = &mut self.writes[at];
                write.number = None;
                (
                    write.key,
                    write.life,
                    write.field,
                    0,
                    ActionKind::Retract(ago),
                )
            }
        };
        size += scene
            .cell(key, field)
            .ok()
            .and_then(Cell::bytes)
            .map_or(0, <[u8]>::len);
        let number = matches!(kind, ActionKind::Write { .. }).then_some(number);
        let tick = scene.stamp.tick.unwrap_or(0);
        self.writes.push_back(LoggedAction {
            tick,
            client,
            number,
            key,
            life,
            field,
            kind,
            size,
        });
        if let Err(error) = self.run(scene, self.writes.len() - 1, changes) {
            self.writes.pop_back();
            return Err(error);
        }
        let applies = self
            .writes
            .back()
            .is_some_and(|entry| entry.applies_to(scene));
        self.size += size;
        while self.writes.len() > MAX_WRITES || self.size > scene.layout.options.max_queued_bytes {
            self.forget_oldest_write();
        }
        Ok(applies.then_some((key, field)))
    }

    /// Keeps a later client with the same id from taking this one's writes back.
    pub fn disown(&mut self, client: Participant) {
        self.forgotten.remove(&client);
        for entry in self
            .writes
            .iter_mut()
            .filter(|entry| entry.client == client)
        {
            entry.number = None;
        }
    }

    fn forget_oldest_write(&mut self) {
        if let Some(entry) = self.writes.pop_front() {
            self.size -= entry.size;
            let tick = Some(entry.tick);
            self.recall.forgot(Stamp { tick, made: 0 });
            let number = entry.number.map(|number| (entry.client, number));
            self.forgotten.extend(number);
        }
    }

    fn run(
        &mut self,
        scene: &mut Scene,
        at: usize,
        changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        let LoggedAction {
            client,
            key,
            field: id,
            ..
        } = self.writes[at];
        let applies = self.writes[at].applies_to(scene);
        let differs = match &mut self.writes[at].kind {
            ActionKind::Write { op, before } => {
                *before = None;
                if !applies {
                    return Err(Error::unknown(key));
                }
                expect_visible(scene, client, (key, id))?;
                let field = &scene.layout.fields[id];
                let instance = scene.instance(key, field.owner)?;
                field.allow(&*instance.object, client, op.bytes())?;
                let old = &instance.cells[field.slot];
                let (new, old) = (
                    op.applied_to(old),
                    if field.list {
                        Cell::Unfetched
                    } else {
                        old.clone()
                    },
                );
                let differs = scene.put(key, id, &new)?;
                *before = Some(old);
                differs
            }
            ActionKind::Retract(_) if !applies => false,
            &mut ActionKind::Retract(ago) => {
                expect_visible(scene, client, (key, id))?;
                let now = scene.cell(key, id).ok();
                match now.and_then(|now| self.without(now, at, ago)) {
                    Some(cell) => scene.put(key, id, &cell)?,
                    None => false,
                }
            }
        };
        if differs {
            let field = &scene.layout.fields[id];
            changes.push(Change::Field {
                entity: key.entity(),
                name: scene.layout.structs[field.owner].name,
                field: field.name,
                sender: Sender::Client(client),
            });
        }
        Ok(())
    }

    /// What `now` becomes when the entry `at` takes back the one `ago` before it.
    fn without(&self, now: &Cell, at: usize, ago: usize) -> Option<Cell> {
        let target = &self.writes[at.checked_sub(ago)?];
        let ActionKind::Write {
            op,
            before: Some(_),
        } = &target.kind
        else {
            return None;
        };
        if let (WriteOp::Push(item), Some(list)) = (op, now.as_list()) {
            let place = list.last_place_of(item)?;
            return now.spliced(list.len() - place, list.items(place + 1));
        }
        // Back through the field's writes, to the first that stands. A value that the server has
        // set since then matches none of them, and stays.
        let (mut value, mut retracted) = (now, std::collections::BTreeSet::new());
        for (place, entry) in self.writes.range(..=at).enumerate().rev() {
            match &entry.kind {
                _ if (entry.key, entry.field) != (target.key, target.field) => {}
                _ if entry.life.zip(target.life).is_some_and(|(a, b)| a != b) => {}
                ActionKind::Retract(ago) => retracted.extend(place.checked_sub(*ago)),
                ActionKind::Write {
                    before: Some(_), ..
                } if !retracted.contains(&place) => break,
                ActionKind::Write {
                    op: WriteOp::Set(written),
                    before: Some(before),
                } if written == value => value = before,
                ActionKind::Write { .. } => {}
            }
        }
        Some(value.clone())
    }
}

//! Applies the server's packets to the client's replica, each call all or nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::data::{BATCH, Cell, Replica, ReplicaEntity};
use crate::ids::{EntityKey, FieldId};
use crate::schema::{Call, Layout, SchemaDescription};
use crate::wire::{Epoch, FieldEdit, Greeting, MISPLACED_GREETING, Record, WireReader};
use crate::{Attribute, Error};

pub(super) struct ServerMirror {
    /// By the client's own field ids.
    pub replica: Replica,
    /// The first synchronization is complete, and no packet, or batch of several, was lost since.
    pub ready: bool,
    /// For each of the server's field ids, the client's; and the other way round.
    own_ids: Option<Vec<FieldId>>,
    pub server_ids: Vec<FieldId>,
}

/// What a packet says besides the state.
pub(super) enum Signal {
    Call(Call),
    Ack(u64),
    Welcome {
        fresh: bool,
    },
    Epoch(Epoch),
    /// The server needs the unanswered packets again.
    Repeat,
}

/// What a record replaced.
enum Undo {
    Cell(EntityKey, FieldId, Option<Cell>),
    Attribute(EntityKey, String, Option<Arc<Attribute>>),
    Entity(EntityKey, Option<Box<ReplicaEntity>>),
    Everything(Box<ServerMirror>),
}

/// What applying has done so far.
#[derive(Default)]
struct ApplyProgress {
    undo: Vec<Undo>,
    /// The lists that `undo` can restore. A version for each record would keep a page alive for
    /// each few bytes that came.
    lists: BTreeSet<(EntityKey, FieldId)>,
    signals: Vec<Signal>,
}

impl ServerMirror {
    pub fn new() -> Self {
        Self {
            replica: Replica::new(),
            ready: false,
            own_ids: None,
            server_ids: Vec::new(),
        }
    }

    /// Applies the records of these packets, and adds the entities that they touch to `changed`.
    pub fn apply<'a>(
        &mut self,
        layout: &Layout,
        greeting: Option<Greeting<'_>>,
        packets: impl IntoIterator<Item = &'a [u8]>,
        changed: &mut BTreeSet<EntityKey>,
    ) -> Result<Vec<Signal>, Error> {
        let mut progress = ApplyProgress::default();
        if let Some(greeting) = greeting {
            self.start_over(layout, greeting, &mut progress)?;
        }
        let mut packets = packets.into_iter();
        let applied = packets.try_for_each(|records| self.read(layout, records, &mut progress));
        let ApplyProgress { undo, signals, .. } = progress;
        if let Err(error) = applied {
            undo.into_iter().rev().for_each(|step| self.undo(step));
            return Err(error);
        }
        for step in undo {
            if let Undo::Cell(key, ..) | Undo::Attribute(key, ..) | Undo::Entity(key, _) = step {
                changed.insert(key);
            }
        }
        Ok(signals)
    }

    fn start_over(
        &mut self,
        layout: &Layout,
        Greeting { fresh, schema }: Greeting<'_>,
        progress: &mut ApplyProgress,
    ) -> Result<(), Error> {
        let ids =
            SchemaDescription::pair(&SchemaDescription::decode(schema)?, &layout.description)?;
        let mut server_ids = vec![0; ids.len()];
        ids.iter()
            .enumerate()
            .for_each(|(server, own)| server_ids[*own] = server);
        let new = Self {
            own_ids: Some(ids),
            server_ids,
            ..Self::new()
        };
        let old = std::mem::replace(self, new);
        progress.undo.push(Undo::Everything(Box::new(old)));
        progress.signals.push(Signal::Welcome { fresh });
        Ok(())
    }

    fn read(
        &mut self,
        layout: &Layout,
        records: &[u8],
        progress: &mut ApplyProgress,
    ) -> Result<(), Error> {
        let mut input = WireReader(records);
        let (mut left, mut group) = (input.size()?, Vec::new());
        while left > 0 {
            group.clear();
            for _ in 0..left.min(BATCH) {
                group.push(Record::read(&mut input)?);
            }
            left -= group.len();
            let keys = group.iter().filter_map(|record| match record {
                Record::Field(key, ..) => Some(*key),
                _ => None,
            });
            self.replica.warm(keys, ReplicaEntity::probe);
            group
                .iter()
                .try_for_each(|record| self.record(layout, *record, progress))?;
        }
        input.finish()
    }

    fn record(
        &mut self,
        layout: &Layout,
        record: Record<'_>,
        ApplyProgress {
            undo,
            lists,
            signals,
        }: &mut ApplyProgress,
    ) -> Result<(), Error> {
        match record {
            Record::Welcome(_) => return Err(MISPLACED_GREETING),
            _ if self.own_ids.is_none() => {
                return Err(Error::Malformed("it came before the first synchronization"));
            }
            Record::Field(key, id, edit) => {
                let step = self.edit(layout, key, id, edit)?;
                if !matches!(edit, FieldEdit::List(..)) || lists.insert((key, id)) {
                    undo.push(step);
                }
            }
            Record::Spawn(key, birth) => {
                if self.replica.contains_key(&key) {
                    return Err(Error::Malformed("it spawns an entity that exists"));
                }
                self.replica.or_default(key).birth = birth;
                undo.push(Undo::Entity(key, None));
            }
            Record::Despawn(key) => {
                let gone = self.replica.remove(&key);
                undo.push(Undo::Entity(
                    key,
                    Some(gone.ok_or_else(|| Error::unknown(key))?.into()),
                ));
            }
            Record::Attribute(key, name, value) => {
                layout.options.fit_value(name.len() + value.len())?;
                let attributes = &mut self.entity(key)?.attributes;
                let old = match value {
                    [] => attributes.remove(name),
                    _ => attributes.insert(name.to_owned(), Attribute::decode(name, value)?),
                };
                undo.push(Undo::Attribute(key, name.to_owned(), old));
            }
            Record::Call(id, arguments) => {
                layout
                    .functions
                    .get(id)
                    .ok_or(Error::UnknownFunction(id))?
                    .validate(arguments)?;
                signals.push(Signal::Call((id, arguments.into())));
            }
            Record::Ack(count) => signals.push(Signal::Ack(count)),
            Record::Epoch(epoch) => signals.push(Signal::Epoch(epoch)),
            Record::Resend => signals.push(Signal::Repeat),
            Record::Hello(_) | Record::Retract(_) | Record::Probe(_) => {
                return Err(Error::Malformed("only a client sends this kind of record"));
            }
        }
        Ok(())
    }

    fn edit(
        &mut self,
        layout: &Layout,
        key: EntityKey,
        server_id: FieldId,
        edit: FieldEdit<'_>,
    ) -> Result<Undo, Error> {
        let id = self.own_ids.as_ref().and_then(|ids| ids.get(server_id));
        let id = *id.ok_or(Error::UnknownField(server_id))?;
        let (field, entity) = (&layout.fields[id], self.entity(key)?);
        let cell = match edit {
            FieldEdit::Remove => return Ok(Undo::Cell(key, id, entity.replace(id, None))),
            FieldEdit::Value(bytes) => Cell::value(bytes),
            FieldEdit::First(bytes) => field.read_first(bytes)?,
            FieldEdit::Lazy => Cell::Unfetched,
            FieldEdit::List(None, items) => Cell::list(items),
            FieldEdit::List(Some(drop), items) => {
                let spliced = entity.get(id).and_then(|old| old.spliced(drop, items));
                spliced
                    .ok_or_else(|| field.wrong_type("this adds to a list that was never sent"))?
            }
        };
        let keep = entity.get(id).map_or(0, |old| old.common(&cell));
        field.validate(&cell, keep, &layout.options)?;
        Ok(Undo::Cell(key, id, entity.replace(id, Some(cell))))
    }

    fn entity(&mut self, key: EntityKey) -> Result<&mut ReplicaEntity, Error> {
        self.replica
            .get_mut(&key)
            .ok_or_else(|| Error::unknown(key))
    }

    fn undo(&mut self, step: Undo) {
        match step {
            Undo::Cell(key, id, old) => drop(self.replica.or_default(key).replace(id, old)),
            Undo::Attribute(key, name, old) => {
                let attributes = &mut self.replica.or_default(key).attributes;
                attributes.remove(&name);
                attributes.extend(old.map(|old| (name, old)));
            }
            Undo::Entity(key, Some(old)) => *self.replica.or_default(key) = *old,
            Undo::Entity(key, None) => drop(self.replica.remove(&key)),
            Undo::Everything(old) => *self = *old,
        }
    }
}

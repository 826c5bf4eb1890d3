//! Applies the server's packets to the client's replica, each all or nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::calls::Call;
use crate::cell::Cell;
use crate::handshake::Description;
use crate::ids::{FieldId, Key};
use crate::layout::Layout;
use crate::replica::{Replica, Told};
use crate::table::BATCH;
use crate::wire::{Edit, Reader, Record};
use crate::{Attribute, Error};

pub(crate) struct Mirror {
    /// By the client's own field ids.
    pub told: Replica,
    /// The first synchronization is complete.
    pub ready: bool,
    /// For each of the server's field ids, the client's; and the other way round.
    own_ids: Option<Vec<FieldId>>,
    pub server_ids: Vec<FieldId>,
}

/// What a packet says besides the state.
pub(super) enum Signal {
    Call(Call),
    Ack(u64),
    Welcome { fresh: bool, greeted: bool },
}

/// What a record replaced.
enum Undo {
    Cell(Key, FieldId, Option<Cell>),
    Attribute(Key, String, Option<Arc<Attribute>>),
    Entity(Key, Option<Box<Told>>),
    Everything(Box<Mirror>),
    Ready(bool),
}

impl Mirror {
    pub fn new() -> Self {
        Self {
            told: Replica::new(),
            ready: false,
            own_ids: None,
            server_ids: Vec::new(),
        }
    }

    /// Adds the entities that the packet touches to `changed`.
    pub(super) fn apply(
        &mut self,
        layout: &Layout,
        packet: &[u8],
        changed: &mut BTreeSet<Key>,
    ) -> Result<Vec<Signal>, Error> {
        let (mut undo, mut signals) = (Vec::new(), Vec::new());
        if let Err(error) = self.read(layout, packet, &mut undo, &mut signals) {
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

    fn read(
        &mut self,
        layout: &Layout,
        packet: &[u8],
        undo: &mut Vec<Undo>,
        signals: &mut Vec<Signal>,
    ) -> Result<(), Error> {
        let mut input = Reader(packet);
        let (mut left, mut batch) = (input.size()?, Vec::new());
        while left > 0 {
            batch.clear();
            for _ in 0..left.min(BATCH) {
                batch.push(Record::read(&mut input)?);
            }
            left -= batch.len();
            let keys = batch.iter().filter_map(|record| match record {
                Record::Field(key, ..) => Some(*key),
                _ => None,
            });
            self.told.warm(keys, Told::probe);
            batch
                .iter()
                .try_for_each(|record| self.record(layout, *record, undo, signals))?;
        }
        input.finish()
    }

    fn record(
        &mut self,
        layout: &Layout,
        record: Record<'_>,
        undo: &mut Vec<Undo>,
        signals: &mut Vec<Signal>,
    ) -> Result<(), Error> {
        match record {
            Record::Welcome {
                fresh,
                greeted,
                schema,
            } => {
                let ids = Description::pair(&Description::decode(schema)?, &layout.description)?;
                let mut server_ids = vec![0; ids.len()];
                ids.iter()
                    .enumerate()
                    .for_each(|(server, own)| server_ids[*own] = server);
                let new = Self {
                    own_ids: Some(ids),
                    server_ids,
                    ..Self::new()
                };
                undo.push(Undo::Everything(Box::new(std::mem::replace(self, new))));
                signals.push(Signal::Welcome { fresh, greeted });
            }
            _ if self.own_ids.is_none() => {
                return Err(Error::Malformed("it came before the first synchronization"));
            }
            Record::Ready => undo.push(Undo::Ready(std::mem::replace(&mut self.ready, true))),
            Record::Field(key, id, edit) => undo.push(self.edit(layout, key, id, edit)?),
            Record::Spawn(key) => {
                if self.told.contains_key(&key) {
                    return Err(Error::Malformed("it spawns an entity that exists"));
                }
                self.told.or_default(key);
                undo.push(Undo::Entity(key, None));
            }
            Record::Despawn(key) => {
                let gone = self.told.remove(&key);
                undo.push(Undo::Entity(
                    key,
                    Some(gone.ok_or_else(|| Error::unknown(key))?.into()),
                ));
            }
            Record::Attribute(key, name, value) => {
                layout.settings.fit_value(name.len() + value.len())?;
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
            Record::Hello(_) | Record::Retract(_) | Record::Resend => {
                return Err(Error::Malformed("only a client sends this kind of record"));
            }
        }
        Ok(())
    }

    fn edit(
        &mut self,
        layout: &Layout,
        key: Key,
        server_id: FieldId,
        edit: Edit<'_>,
    ) -> Result<Undo, Error> {
        let id = self.own_ids.as_ref().and_then(|ids| ids.get(server_id));
        let id = *id.ok_or(Error::UnknownField(server_id))?;
        let (field, entity) = (&layout.fields[id], self.entity(key)?);
        let cell = match edit {
            Edit::Remove => return Ok(Undo::Cell(key, id, entity.replace(id, None))),
            Edit::Value(bytes) => Cell::value(bytes),
            Edit::First(bytes) => field.read_first(bytes)?,
            Edit::Lazy => Cell::Unfetched,
            Edit::List(None, items) => Cell::list(items),
            Edit::List(Some(drop), items) => {
                let spliced = entity.get(id).and_then(|old| old.spliced(drop, items));
                spliced
                    .ok_or_else(|| field.wrong_type("this adds to a list that was never sent"))?
            }
        };
        let keep = entity.get(id).map_or(0, |old| old.common(&cell));
        field.validate(&cell, keep, &layout.settings)?;
        Ok(Undo::Cell(key, id, entity.replace(id, Some(cell))))
    }

    fn entity(&mut self, key: Key) -> Result<&mut Told, Error> {
        self.told.get_mut(&key).ok_or_else(|| Error::unknown(key))
    }

    fn undo(&mut self, step: Undo) {
        match step {
            Undo::Cell(key, id, old) => drop(self.told.or_default(key).replace(id, old)),
            Undo::Attribute(key, name, old) => {
                let attributes = &mut self.told.or_default(key).attributes;
                attributes.remove(&name);
                attributes.extend(old.map(|old| (name, old)));
            }
            Undo::Entity(key, Some(old)) => *self.told.or_default(key) = *old,
            Undo::Entity(key, None) => drop(self.told.remove(&key)),
            Undo::Everything(old) => *self = *old,
            Undo::Ready(old) => self.ready = old,
        }
    }
}

//! What the server keeps for one client.

use std::collections::BTreeSet;

use super::intake::Intake;
use super::veil::Veil;
use crate::Error;
use crate::data::{Cell, Map, Replica, ReplicaEntity};
use crate::ids::{EntityKey, FieldKey};
use crate::quota::Quota;
use crate::schema::{Layout, MAX_OPEN_REQUESTS};
use crate::wire::{Epoch, FieldEdit, Greeting, PacketWriter, Record};

/// The least number of flushes between two repeats of a first synchronization to one client. A
/// request costs the client one byte, and the server the whole scene.
const RESEND_INTERVAL: u64 = 60;

pub(super) struct Connection {
    epoch: Epoch,
    /// A game was loaded since the last flush.
    is_in_new_game: bool,
    pub intake: Intake,
    pub wants_resend: bool,
    pub quota: Quota,
    /// The last of its packets that it knows to be dealt with.
    acknowledged: u64,
    /// How many flushes pass before the scene may be sent again.
    until_resend: u64,
    /// How many requests it has made since the last flush.
    requests: usize,
    /// The lazy fields that it follows.
    pub fetched: BTreeSet<FieldKey>,
    /// Those that it has asked for since the last flush. They wait for it, as they may be hidden
    /// by then.
    pub wanted: BTreeSet<FieldKey>,
    /// What it has not been told of the replica. An entity that it sees whole has no entry.
    veils: Map<EntityKey, Veil>,
    pub out: PacketWriter,
}

impl Connection {
    pub fn new(max_packet_bytes: usize, epoch: Epoch) -> Self {
        Self {
            epoch,
            is_in_new_game: false,
            intake: Intake::new(epoch.number),
            wants_resend: false,
            quota: Quota::default(),
            acknowledged: 0,
            until_resend: 0,
            requests: 0,
            fetched: BTreeSet::new(),
            wanted: BTreeSet::new(),
            veils: Map::default(),
            out: PacketWriter::new(max_packet_bytes, epoch.number),
        }
    }

    pub fn start_game(&mut self, epoch: Epoch) {
        (self.epoch, self.is_in_new_game) = (epoch, true);
        self.intake.start_game(epoch.number);
    }

    pub fn count_request(&mut self) -> Result<(), Error> {
        if self.requests == MAX_OPEN_REQUESTS {
            return Err(Error::Malformed(
                "the client has too many unanswered requests",
            ));
        }
        self.requests += 1;
        Ok(())
    }

    pub fn sees_entity(&self, key: EntityKey) -> bool {
        self.veils.get(&key).is_none_or(|veil| !veil.entity)
    }

    pub fn sees(&self, (key, id): FieldKey) -> bool {
        self.veils.get(&key).is_none_or(|veil| !veil.hides(id))
    }

    /// Sends nothing, and returns the veil before.
    pub fn set_veil(&mut self, key: EntityKey, veil: Veil) -> Veil {
        let old = match veil == Veil::default() {
            true => self.veils.remove(&key),
            false => self.veils.insert(key, veil),
        };
        old.unwrap_or_default()
    }

    /// Takes away from the client what `new` hides, and says whether there is anything to
    /// [reveal](Self::reveal). Until then, what was hidden stays so.
    pub fn conceal(&mut self, key: EntityKey, told: Option<&ReplicaEntity>, new: &Veil) -> bool {
        let old = self.veils.get(&key).cloned().unwrap_or_default();
        if old == *new {
            return false;
        }
        if let Some(told) = told.filter(|_| !old.entity) {
            if new.entity {
                self.out.push(Record::Despawn(key));
                told.cells
                    .iter()
                    .for_each(|(id, _)| self.forget((key, *id)));
            }
            for &id in &new.fields {
                if !old.hides(id) && told.get(id).is_some() {
                    self.out.push(Record::Field(key, id, FieldEdit::Remove));
                }
            }
        }
        let both = if new.entity {
            new.clone()
        } else {
            old.and(new)
        };
        let is_done = both == *new;
        self.set_veil(key, both);
        !is_done
    }

    /// Sends what was hidden, and `new` does not hide.
    pub fn reveal(&mut self, layout: &Layout, key: EntityKey, entity: &ReplicaEntity, new: Veil) {
        let old = self.set_veil(key, new);
        self.introduce(layout, key, entity, Some(&old), false)
            .expect("only a join can fail");
    }

    /// Stops following a lazy field.
    pub fn forget(&mut self, place: FieldKey) {
        self.fetched.remove(&place);
        self.wanted.remove(&place);
    }

    /// Ends the batch with what only this client is owed, and hands out its packets.
    pub fn flush(&mut self, layout: &Layout, replica: &Replica) -> Vec<Vec<u8>> {
        self.requests = 0;
        if std::mem::take(&mut self.is_in_new_game) {
            self.out.push(Record::Epoch(self.epoch));
        }
        for place @ (key, id) in std::mem::take(&mut self.wanted) {
            if let Some(cell) = replica.get(&key).and_then(|entity| entity.get(id))
                && self.fetched.insert(place)
                && self.sees(place)
            {
                self.send(place, None, cell);
            }
        }
        self.until_resend = self.until_resend.saturating_sub(1);
        if self.wants_resend && self.until_resend == 0 {
            (self.wants_resend, self.until_resend) = (false, RESEND_INTERVAL);
            self.welcome(layout, replica, false)
                .expect("only a join can fail");
        }
        if self.acknowledged != self.intake.handled {
            self.acknowledged = self.intake.handled;
            self.out.push(Record::Ack(self.acknowledged));
        }
        if std::mem::take(&mut self.intake.wants_repeat) {
            self.out.push(Record::Resend);
        }
        self.out.finish()
    }

    /// Brings the client's copy of a field from `old` to `new`.
    pub fn send(&mut self, place: FieldKey, old: Option<&Cell>, new: &Cell) {
        let Some(list) = new.as_list() else {
            let edit = FieldEdit::Value(new.bytes().unwrap_or_default());
            return self.out.push(Record::Field(place.0, place.1, edit));
        };
        // Counted from the end, for a client to which `send_first` gave only the last items.
        let keep = old.map_or(0, |old| old.common(new));
        let drop = old.and_then(Cell::as_list).map(|old| old.len() - keep);
        self.out.push_list(place, drop, list.items(keep));
    }

    pub fn welcome(
        &mut self,
        layout: &Layout,
        replica: &Replica,
        is_join: bool,
    ) -> Result<(), Error> {
        let (fresh, schema) = (self.intake.is_stranger(), &*layout.description.encode());
        self.out.greet(Greeting { fresh, schema });
        self.out.push(Record::Epoch(self.epoch));
        let mut entities: Vec<_> = replica.iter().collect();
        entities.sort_unstable_by_key(|(key, _)| *key);
        for (key, entity) in entities {
            self.introduce(layout, *key, entity, None, is_join)?;
        }
        self.acknowledged = 0;
        Ok(())
    }

    /// The first synchronization of what the client may see of an entity. If it has the rest
    /// already, `lacks` is the part to send.
    fn introduce(
        &mut self,
        layout: &Layout,
        key: EntityKey,
        entity: &ReplicaEntity,
        lacks: Option<&Veil>,
        is_join: bool,
    ) -> Result<(), Error> {
        if !self.sees_entity(key) {
            return Ok(());
        }
        let is_whole = lacks.is_none_or(|lacks| lacks.entity);
        if is_whole && key != EntityKey::GLOBAL {
            self.out.push(Record::Spawn(key, entity.birth));
        }
        for &(id, ref cell) in &entity.cells {
            if !self.sees((key, id)) || lacks.is_some_and(|lacks| !lacks.hides(id)) {
                continue;
            }
            let field = &layout.fields[id];
            if field.lazy && !self.fetched.contains(&(key, id)) {
                self.out.push(Record::Field(key, id, FieldEdit::Lazy));
                continue;
            }
            match field.to_first(cell, &layout.options) {
                Ok(Some(bytes)) => self
                    .out
                    .push(Record::Field(key, id, FieldEdit::First(&bytes))),
                Err(error) if is_join => return Err(error),
                // Only a join has a caller to tell, and the value itself always fits.
                Ok(None) | Err(_) => self.send((key, id), None, cell),
            }
        }
        for (name, value) in entity.attributes.iter().filter(|_| is_whole) {
            self.out.push(Record::Attribute(key, name, &value.encode()));
        }
        Ok(())
    }
}

//! What the server keeps for one client.

use std::collections::BTreeSet;

use crate::Error;
use crate::data::{Cell, Replica};
use crate::ids::{EntityKey, FieldKey};
use crate::quota::Quota;
use crate::schema::Layout;
use crate::wire::{FieldEdit, Greeting, PacketWriter, Record};

/// The least number of ticks between two repeats of a first synchronization to one client. A
/// request costs the client one byte, and the server the whole scene.
const RESEND_INTERVAL: u64 = 60;

pub(super) struct Connection {
    /// Its schema has arrived, and matches.
    pub greeted: bool,
    pub wants_resend: bool,
    pub quota: Quota,
    /// How many of its packets have arrived, have been dealt with, and it knows to be dealt with.
    pub received: u64,
    pub handled: u64,
    acknowledged: u64,
    next_resend: u64,
    /// The lazy fields that it follows.
    pub fetched: BTreeSet<FieldKey>,
    pub out: PacketWriter,
}

impl Connection {
    pub fn new(max_packet_bytes: usize) -> Self {
        Self {
            greeted: false,
            wants_resend: false,
            quota: Quota::default(),
            received: 0,
            handled: 0,
            acknowledged: 0,
            next_resend: 0,
            fetched: BTreeSet::new(),
            out: PacketWriter::new(max_packet_bytes),
        }
    }

    /// Ends the batch with what only this client is owed, and hands out its packets.
    pub fn flush(&mut self, layout: &Layout, replica: &Replica, now: u64) -> Vec<Vec<u8>> {
        if self.wants_resend && now >= self.next_resend {
            self.wants_resend = false;
            self.next_resend = now.saturating_add(RESEND_INTERVAL);
            self.welcome(layout, replica, false)
                .expect("only a join can fail");
        }
        if self.acknowledged != self.handled {
            self.acknowledged = self.handled;
            self.out.push(Record::Ack(self.handled));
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
        fresh: bool,
    ) -> Result<(), Error> {
        let (greeted, schema) = (self.greeted, &*layout.description.encode());
        self.out.greet(Greeting {
            fresh,
            greeted,
            schema,
        });
        let mut entities: Vec<_> = replica.iter().collect();
        entities.sort_unstable_by_key(|(key, _)| *key);
        for &(key, ref entity) in entities {
            if key != EntityKey::GLOBAL {
                self.out.push(Record::Spawn(key, entity.birth));
            }
            for (id, cell) in &entity.cells {
                let field = &layout.fields[*id];
                if field.lazy && !self.fetched.contains(&(key, *id)) {
                    self.out.push(Record::Field(key, *id, FieldEdit::Lazy));
                    continue;
                }
                match field.to_first(cell, &layout.settings) {
                    Ok(Some(bytes)) => {
                        self.out
                            .push(Record::Field(key, *id, FieldEdit::First(&bytes)))
                    }
                    Err(error) if fresh => return Err(error),
                    // A repeat has no caller to tell, and the value itself always fits.
                    Ok(None) | Err(_) => self.send((key, *id), None, cell),
                }
            }
            for (name, value) in &entity.attributes {
                self.out.push(Record::Attribute(key, name, &value.encode()));
            }
        }
        self.acknowledged = 0;
        Ok(())
    }
}

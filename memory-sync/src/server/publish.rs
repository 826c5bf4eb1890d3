//! Turns the difference between the scene and what the clients were told into packets.
//!
//! All clients are told the same, but for lazy fields, so one replica stands for them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::attribute::differing;
use crate::calls::Call;
use crate::cell::Cell;
use crate::ids::{FieldId, Key};
use crate::inbox::Quota;
use crate::layout::Layout;
use crate::packet::Packer;
use crate::replica::{Replica, Told};
use crate::scene::{Clock, Node};
use crate::table::BATCH;
use crate::wire::{Edit, Greeting, Record};
use crate::{Attribute, ClientId, Error, Map, Scene};

/// The least number of ticks between two repeats of a first synchronization to one client. A
/// request costs the client one byte, and the server the whole scene.
const RESEND_INTERVAL: u64 = 60;

type Place = (Key, FieldId);

pub(super) struct Peer {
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
    fetched: BTreeSet<Place>,
    out: Packer,
}

pub(super) struct Publisher {
    pub peers: BTreeMap<ClientId, Peer>,
    pub calls: Vec<Call>,
    told: Replica,
    /// How many despawns have been sent.
    despawns: u64,
    clock: Clock,
    /// When each throttled field may next be sent.
    not_before: Map<Place, u64>,
    /// The entities with a throttled value to send, by when.
    waiting: BTreeSet<(u64, Key)>,
}

impl Peer {
    /// Brings the client's copy of a field from `old` to `new`.
    fn send(&mut self, place: Place, old: Option<&Cell>, new: &Cell) {
        let Some(list) = new.as_list() else {
            let edit = Edit::Value(new.bytes().unwrap_or_default());
            return self.out.push(Record::Field(place.0, place.1, edit));
        };
        // Counted from the end, for a client to which `send_first` gave only the last items.
        let keep = old.map_or(0, |old| old.common(new));
        let drop = old.and_then(Cell::as_list).map(|old| old.len() - keep);
        self.out.push_list(place, drop, list.items(keep));
    }

    fn welcome(&mut self, layout: &Layout, told: &Replica, fresh: bool) -> Result<(), Error> {
        let (greeted, schema) = (self.greeted, &*layout.description.encode());
        self.out.greet(Greeting {
            fresh,
            greeted,
            schema,
        });
        let mut entities: Vec<_> = told.iter().collect();
        entities.sort_unstable_by_key(|(key, _)| *key);
        for &(key, ref entity) in entities {
            if key != Key::GLOBAL {
                self.out.push(Record::Spawn(key, entity.birth));
            }
            for (id, cell) in &entity.cells {
                let field = &layout.fields[*id];
                if field.lazy && !self.fetched.contains(&(key, *id)) {
                    self.out.push(Record::Field(key, *id, Edit::Lazy));
                    continue;
                }
                match field.to_first(cell, &layout.settings) {
                    Ok(Some(bytes)) => self.out.push(Record::Field(key, *id, Edit::First(&bytes))),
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

impl Publisher {
    pub fn new() -> Self {
        Self {
            peers: BTreeMap::new(),
            calls: Vec::new(),
            told: Replica::new(),
            despawns: 0,
            clock: Clock::default(),
            not_before: Map::default(),
            waiting: BTreeSet::new(),
        }
    }

    pub fn peer(&mut self, client: ClientId) -> Result<&mut Peer, Error> {
        self.peers
            .get_mut(&client)
            .ok_or(Error::UnknownClient(client))
    }

    pub fn join(&mut self, scene: &mut Scene, client: ClientId) -> Result<Vec<Vec<u8>>, Error> {
        if self.peers.contains_key(&client) {
            return Err(Error::AlreadyJoined(client));
        }
        self.publish(scene);
        let mut peer = Peer {
            greeted: false,
            wants_resend: false,
            quota: Quota::default(),
            received: 0,
            handled: 0,
            acknowledged: 0,
            next_resend: 0,
            fetched: BTreeSet::new(),
            out: Packer::new(scene.layout.settings.max_packet_bytes),
        };
        peer.welcome(&scene.layout, &self.told, true)?;
        let packets = peer.out.finish();
        self.peers.insert(client, peer);
        Ok(packets)
    }

    /// Fails unless the entity that has this id in the scene is the one with this birth.
    pub fn expect_entity(&self, scene: &Scene, key: Key, birth: u64) -> Result<(), Error> {
        match self.told.get(&key) {
            Some(told) if (told.birth, told.life) == (birth, scene.life(key)) => Ok(()),
            _ => Err(Error::unknown(key)),
        }
    }

    /// Sends a client a lazy field, and from then on its changes.
    pub fn fetch(
        &mut self,
        scene: &Scene,
        client: ClientId,
        key: Key,
        id: FieldId,
    ) -> Result<(), Error> {
        let field = scene.layout.synced_field(id)?;
        let entity = self.told.get(&key).ok_or_else(|| Error::unknown(key))?;
        let cell = entity
            .get(id)
            .ok_or_else(|| scene.not_attached(key, field.owner))?;
        if let Some(peer) = self.peers.get_mut(&client)
            && field.lazy
            && peer.fetched.insert((key, id))
        {
            peer.send((key, id), None, cell);
        }
        Ok(())
    }

    /// Makes sure that a client hears the outcome of its write no later than the acknowledgement,
    /// at which it stops showing its own value.
    pub fn echo(&mut self, scene: &Scene, client: ClientId, key: Key, id: FieldId) {
        if self.not_before.remove(&(key, id)).is_some() {
            self.waiting.insert((0, key));
        }
        // It fails only for a field that no client has been told of.
        let _ = self.fetch(scene, client, key, id);
    }

    pub fn flush(&mut self, scene: &mut Scene) -> Vec<(ClientId, Vec<u8>)> {
        self.publish(scene);
        let mut packets = Vec::new();
        for (client, peer) in &mut self.peers {
            if peer.wants_resend && self.clock.now >= peer.next_resend {
                peer.wants_resend = false;
                peer.next_resend = self.clock.now.saturating_add(RESEND_INTERVAL);
                peer.welcome(&scene.layout, &self.told, false)
                    .expect("only a join can fail");
            }
            if peer.acknowledged != peer.handled {
                peer.acknowledged = peer.handled;
                peer.out.push(Record::Ack(peer.handled));
            }
            packets.extend(
                peer.out
                    .finish()
                    .into_iter()
                    .map(|packet| (*client, packet)),
            );
        }
        packets
    }

    fn publish(&mut self, scene: &mut Scene) {
        self.clock.advance(scene.stamp);
        while let Some(&(_, key)) = self
            .waiting
            .first()
            .filter(|(due, _)| *due <= self.clock.now)
        {
            self.waiting.pop_first();
            scene.changed.insert(key);
        }
        for batch in Vec::from_iter(std::mem::take(&mut scene.changed)).chunks(BATCH) {
            self.told.warm(batch.iter().copied(), Told::probe);
            for &key in batch {
                match scene.nodes.get(&key) {
                    Some(node) => self.publish_node(&scene.layout, key, scene.life(key), node),
                    None => self.publish_despawn(key),
                }
            }
        }
        for (function, arguments) in self.calls.drain(..) {
            tell_all(&mut self.peers, Record::Call(function, &arguments));
        }
    }

    fn publish_despawn(&mut self, key: Key) {
        if let Some(entity) = self.told.remove(&key) {
            self.despawns += 1;
            tell_all(&mut self.peers, Record::Despawn(key));
            for (id, _) in entity.cells {
                forget(&mut self.peers, &mut self.not_before, (key, id));
            }
        }
    }

    fn publish_node(&mut self, layout: &Layout, key: Key, life: u64, node: &Node) {
        if self.told.get(&key).is_some_and(|told| told.life != life) {
            self.publish_despawn(key);
        }
        let Self {
            peers, not_before, ..
        } = self;
        let mut is_new = false;
        let told = self.told.or_default_then(key, || is_new = true);
        if is_new {
            (told.birth, told.life) = (self.despawns, life);
            tell_all(peers, Record::Spawn(key, told.birth));
        }
        told.cells.retain(|(id, _)| {
            let stays = node.get(layout.fields[*id].owner).is_some();
            if !stays {
                tell_all(peers, Record::Field(key, *id, Edit::Remove));
                forget(peers, not_before, (key, *id));
            }
            stays
        });
        for instance in &node.instances {
            for (&id, cell) in layout.structs[instance.owner]
                .fields
                .iter()
                .zip(&instance.cells)
            {
                let (field, mut old) = (&layout.fields[id], told.get_mut(id));
                if !field.synced || old.as_mut().is_some_and(|old| old.share_if_equal(cell)) {
                    continue;
                }
                let old = old.as_deref();
                if field.throttle > 0 && old.is_some() {
                    let due = not_before.entry((key, id)).or_default();
                    if *due > self.clock.now {
                        self.waiting.insert((*due, key));
                        continue;
                    }
                    *due = self.clock.now.saturating_add(field.throttle);
                }
                for peer in peers.values_mut() {
                    if !field.lazy || peer.fetched.contains(&(key, id)) {
                        peer.send((key, id), old, cell);
                    } else if old.is_none() {
                        peer.out.push(Record::Field(key, id, Edit::Lazy));
                    }
                }
                told.replace(id, Some(cell.clone()));
            }
        }
        if told.attributes != node.attributes {
            for (name, value) in differing(&told.attributes, &node.attributes) {
                let value = value.map(Attribute::encode).unwrap_or_default();
                tell_all(peers, Record::Attribute(key, name, &value));
            }
            told.attributes = node.attributes.clone();
        }
    }
}

fn tell_all(peers: &mut BTreeMap<ClientId, Peer>, record: Record<'_>) {
    peers.values_mut().for_each(|peer| peer.out.push(record));
}

fn forget(peers: &mut BTreeMap<ClientId, Peer>, not_before: &mut Map<Place, u64>, place: Place) {
    not_before.remove(&place);
    for peer in peers.values_mut() {
        peer.fetched.remove(&place);
    }
}

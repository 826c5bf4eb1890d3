//! Turns the difference between the scene and what the clients were told into packets.
//!
//! All clients are told the same, but for lazy fields, so one replica stands for them all.

use std::collections::{BTreeMap, BTreeSet};

use super::connection::Connection;
use crate::data::{BATCH, Map, Replica, ReplicaEntity, ThrottleClock, differing};
use crate::ids::{EntityKey, FieldId, FieldKey};
use crate::node::EntityNode;
use crate::schema::{Call, Layout};
use crate::wire::{FieldEdit, Record};
use crate::{Attribute, ClientId, Error, Scene};

pub(super) struct Publisher {
    pub connections: BTreeMap<ClientId, Connection>,
    pub calls: Vec<Call>,
    replica: Replica,
    /// How many despawns have been sent.
    despawns: u64,
    clock: ThrottleClock,
    /// When each throttled field may next be sent.
    not_before: Map<FieldKey, u64>,
    /// The entities with a throttled value to send, by when.
    waiting: BTreeSet<(u64, EntityKey)>,
}

impl Publisher {
    pub fn new() -> Self {
        Self {
            connections: BTreeMap::new(),
            calls: Vec::new(),
            replica: Replica::new(),
            despawns: 0,
            clock: ThrottleClock::default(),
            not_before: Map::default(),
            waiting: BTreeSet::new(),
        }
    }

    pub fn connection(&mut self, client: ClientId) -> Result<&mut Connection, Error> {
        self.connections
            .get_mut(&client)
            .ok_or(Error::UnknownClient(client))
    }

    pub fn join(&mut self, scene: &mut Scene, client: ClientId) -> Result<Vec<Vec<u8>>, Error> {
        if self.connections.contains_key(&client) {
            return Err(Error::AlreadyJoined(client));
        }
        self.publish(scene);
        let mut connection = Connection::new(scene.layout.settings.max_packet_bytes);
        connection.welcome(&scene.layout, &self.replica, true)?;
        let packets = connection.out.finish();
        self.connections.insert(client, connection);
        Ok(packets)
    }

    /// Fails unless the entity that has this id in the scene is the one with this birth.
    pub fn expect_entity(&self, scene: &Scene, key: EntityKey, birth: u64) -> Result<(), Error> {
        match self.replica.get(&key) {
            Some(replicated) if (replicated.birth, replicated.life) == (birth, scene.life(key)) => {
                Ok(())
            }
            _ => Err(Error::unknown(key)),
        }
    }

    /// Sends a client a lazy field, and from then on its changes.
    pub fn fetch(
        &mut self,
        scene: &Scene,
        client: ClientId,
        key: EntityKey,
        id: FieldId,
    ) -> Result<(), Error> {
        let field = scene.layout.synced_field(id)?;
        let entity = self.replica.get(&key).ok_or_else(|| Error::unknown(key))?;
        let cell = entity
            .get(id)
            .ok_or_else(|| scene.not_attached(key, field.owner))?;
        if let Some(connection) = self.connections.get_mut(&client)
            && field.lazy
            && connection.fetched.insert((key, id))
        {
            connection.send((key, id), None, cell);
        }
        Ok(())
    }

    /// Makes sure that a client hears the outcome of its write no later than the acknowledgement,
    /// at which it stops showing its own value.
    pub fn echo(&mut self, scene: &Scene, client: ClientId, key: EntityKey, id: FieldId) {
        if self.not_before.remove(&(key, id)).is_some() {
            self.waiting.insert((0, key));
        }
        // It fails only for a field that no client has been told of.
        let _ = self.fetch(scene, client, key, id);
    }

    pub fn flush(&mut self, scene: &mut Scene) -> Vec<(ClientId, Vec<u8>)> {
        self.publish(scene);
        let mut packets = Vec::new();
        for (client, connection) in &mut self.connections {
            let own = connection.flush(&scene.layout, &self.replica, self.clock.now);
            packets.extend(own.into_iter().map(|packet| (*client, packet)));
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
            self.replica
                .warm(batch.iter().copied(), ReplicaEntity::probe);
            for &key in batch {
                match scene.nodes.get(&key) {
                    Some(node) => self.publish_node(&scene.layout, key, scene.life(key), node),
                    None => self.publish_despawn(key),
                }
            }
        }
        for (function, arguments) in self.calls.drain(..) {
            send_to_all(&mut self.connections, Record::Call(function, &arguments));
        }
    }

    fn publish_despawn(&mut self, key: EntityKey) {
        if let Some(entity) = self.replica.remove(&key) {
            self.despawns += 1;
            send_to_all(&mut self.connections, Record::Despawn(key));
            for (id, _) in entity.cells {
                forget(&mut self.connections, &mut self.not_before, (key, id));
            }
        }
    }

    fn publish_node(&mut self, layout: &Layout, key: EntityKey, life: u64, node: &EntityNode) {
        if self
            .replica
            .get(&key)
            .is_some_and(|replicated| replicated.life != life)
        {
            self.publish_despawn(key);
        }
        let Self {
            connections,
            not_before,
            ..
        } = self;
        let mut is_new = false;
        let replicated = self.replica.or_default_then(key, || is_new = true);
        if is_new {
            (replicated.birth, replicated.life) = (self.despawns, life);
            send_to_all(connections, Record::Spawn(key, replicated.birth));
        }
        replicated.cells.retain(|(id, _)| {
            let stays = node.get(layout.fields[*id].owner).is_some();
            if !stays {
                send_to_all(connections, Record::Field(key, *id, FieldEdit::Remove));
                forget(connections, not_before, (key, *id));
            }
            stays
        });
        for instance in &node.instances {
            for (&id, cell) in layout.structs[instance.owner]
                .fields
                .iter()
                .zip(&instance.cells)
            {
                let (field, mut old) = (&layout.fields[id], replicated.get_mut(id));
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
                for connection in connections.values_mut() {
                    if !field.lazy || connection.fetched.contains(&(key, id)) {
                        connection.send((key, id), old, cell);
                    } else if old.is_none() {
                        connection.out.push(Record::Field(key, id, FieldEdit::Lazy));
                    }
                }
                replicated.replace(id, Some(cell.clone()));
            }
        }
        if replicated.attributes != node.attributes {
            for (name, value) in differing(&replicated.attributes, &node.attributes) {
                let value = value.map(Attribute::encode).unwrap_or_default();
                send_to_all(connections, Record::Attribute(key, name, &value));
            }
            replicated.attributes = node.attributes.clone();
        }
    }
}

fn send_to_all(connections: &mut BTreeMap<ClientId, Connection>, record: Record<'_>) {
    connections
        .values_mut()
        .for_each(|connection| connection.out.push(record));
}

fn forget(
    connections: &mut BTreeMap<ClientId, Connection>,
    not_before: &mut Map<FieldKey, u64>,
    place: FieldKey,
) {
    not_before.remove(&place);
    for connection in connections.values_mut() {
        connection.fetched.remove(&place);
    }
}

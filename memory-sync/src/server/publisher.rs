//! Turns the difference between the scene and what the clients were told into packets.
//!
//! One replica stands for all clients. Each connection knows which parts of it its client lacks:
//! what is hidden from it, and the lazy fields that it has not fetched.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::Calls;
use super::connection::Connection;
use super::veil::{Veil, expect_visible};
use crate::data::{BATCH, Map, Replica, ReplicaEntity, ThrottleClock, differing};
use crate::ids::{EntityKey, FieldId, FieldKey};
use crate::node::EntityNode;
use crate::schema::{Call, Layout};
use crate::wire::{Epoch, FieldEdit, Record};
use crate::{Attribute, Error, Participant, Scene};

pub(super) struct Publisher {
    pub connections: BTreeMap<Participant, Connection>,
    pub calls: Calls,
    replica: Replica,
    /// How many despawns have been sent.
    despawns: u64,
    /// That of the next client to join.
    epoch: Epoch,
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
            calls: Calls::default(),
            replica: Replica::new(),
            despawns: 0,
            epoch: Epoch { number: 0, game: 0 },
            clock: ThrottleClock::default(),
            not_before: Map::default(),
            waiting: BTreeSet::new(),
        }
    }

    pub fn connection(&mut self, client: Participant) -> Result<&mut Connection, Error> {
        self.connections
            .get_mut(&client)
            .ok_or(Error::UnknownClient(client))
    }

    pub fn join(&mut self, scene: &mut Scene, client: Participant) -> Result<Vec<Vec<u8>>, Error> {
        if self.connections.contains_key(&client) {
            return Err(Error::AlreadyJoined(client));
        }
        // A value that waits for its throttle may replace one that was not for this client.
        self.publish(scene, scene.layout.has_rules);
        let mut connection = Connection::new(scene.layout.options.max_packet_bytes, self.epoch);
        self.epoch.number += 1;
        if scene.layout.has_rules {
            for &(key, ref node) in scene.nodes.iter() {
                connection.set_veil(key, Veil::of(&scene.layout, key, node, client));
            }
        }
        connection.welcome(&scene.layout, &self.replica, true)?;
        let packets = connection.out.finish();
        self.connections.insert(client, connection);
        self.calls.joined(client);
        Ok(packets)
    }

    /// Follows a load: no throttle holds the new game back, and no client writes to it unawares.
    pub fn start_game(&mut self, scene: &mut Scene) {
        let number = self.epoch.number + 1;
        let game = number;
        for connection in self.connections.values_mut() {
            connection.start_game(Epoch { number, game });
        }
        (self.epoch.number, self.epoch.game) = (number + 1, game);
        self.calls.drop_all();
        self.not_before.clear();
        let waiting = std::mem::take(&mut self.waiting).into_iter();
        scene.changed.extend(waiting.map(|(_, key)| key));
    }

    pub fn begin_frame(&mut self, scene: &mut Scene) {
        scene.forget_passing_entities(&self.replica);
        self.calls.begin_frame();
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

    /// Queues a call for this side, and for each client that may see the entities that it names.
    pub fn call(&mut self, scene: &Scene, call: Call) -> Result<(), Error> {
        self.calls.add(scene, &self.connections, call)
    }

    /// See [`Calls::despawning`].
    pub fn despawning(&mut self, scene: &Scene, key: EntityKey) {
        self.calls.despawning(scene, &self.connections, key);
    }

    /// Has the next flush send a client a lazy field, and from then on its changes.
    pub fn fetch(
        &mut self,
        scene: &Scene,
        client: Participant,
        key: EntityKey,
        id: FieldId,
    ) -> Result<(), Error> {
        let field = scene.layout.synced_field(id)?;
        let entity = self.replica.get(&key).ok_or_else(|| Error::unknown(key))?;
        expect_visible(scene, client, (key, id))?;
        entity
            .get(id)
            .ok_or_else(|| scene.not_attached(key, field.owner))?;
        if let Some(connection) = self.connections.get_mut(&client)
            && field.lazy
        {
            connection.wanted.insert((key, id));
        }
        Ok(())
    }

    /// Makes sure that a client hears the outcome of its write no later than the acknowledgement,
    /// at which it stops showing its own value.
    pub fn echo(&mut self, scene: &Scene, client: Participant, key: EntityKey, id: FieldId) {
        if self.not_before.remove(&(key, id)).is_some() {
            self.waiting.insert((0, key));
        }
        // It fails only for a field that the client is not to hear of.
        let _ = self.fetch(scene, client, key, id);
    }

    pub fn flush(&mut self, scene: &mut Scene) -> Vec<(Participant, Vec<u8>)> {
        self.publish(scene, false);
        self.calls.flushed();
        let mut packets = Vec::new();
        for (client, connection) in &mut self.connections {
            let own = connection.flush(&scene.layout, &self.replica);
            packets.extend(own.into_iter().map(|packet| (*client, packet)));
        }
        packets
    }

    /// With `hurry`, no throttle holds a value back.
    fn publish(&mut self, scene: &mut Scene, hurry: bool) {
        self.clock.advance(scene.stamp);
        while let Some(&(_, key)) = self
            .waiting
            .first()
            .filter(|(due, _)| hurry || *due <= self.clock.now)
        {
            self.waiting.pop_first();
            scene.changed.insert(key);
        }
        for batch in Vec::from_iter(std::mem::take(&mut scene.changed)).chunks(BATCH) {
            self.replica
                .warm(batch.iter().copied(), ReplicaEntity::probe);
            for &key in batch {
                match scene.nodes.get(&key) {
                    Some(node) => {
                        self.publish_node(&scene.layout, key, scene.life(key), node, hurry)
                    }
                    None => self.publish_despawn(key),
                }
            }
        }
        self.calls.send(&mut self.connections);
    }

    fn publish_despawn(&mut self, key: EntityKey) {
        if let Some(entity) = self.replica.remove(&key) {
            self.despawns += 1;
            for connection in self.connections.values_mut() {
                if !connection.set_veil(key, Veil::default()).entity {
                    connection.out.push(Record::Despawn(key));
                }
            }
            for (id, _) in entity.cells {
                forget(&mut self.connections, &mut self.not_before, (key, id));
            }
        }
    }

    fn publish_node(
        &mut self,
        layout: &Layout,
        key: EntityKey,
        life: u64,
        node: &EntityNode,
        hurry: bool,
    ) {
        if self
            .replica
            .get(&key)
            .is_some_and(|replicated| replicated.life != life)
        {
            self.publish_despawn(key);
        }
        // First what becomes hidden goes, then the rest changes, and last what is revealed comes.
        let mut revealing = Vec::new();
        if layout.has_rules {
            for (client, connection) in &mut self.connections {
                let veil = Veil::of(layout, key, node, *client);
                if connection.conceal(key, self.replica.get(&key), &veil) {
                    revealing.push((*client, veil));
                }
            }
        }
        // A value that waits for its throttle may replace one that was a secret.
        self.publish_changes(layout, key, life, node, hurry || !revealing.is_empty());
        for (client, veil) in revealing {
            let found = self
                .connections
                .get_mut(&client)
                .zip(self.replica.get(&key));
            let (connection, entity) = found.expect("both were there above");
            connection.reveal(layout, key, entity, veil);
        }
    }

    fn publish_changes(
        &mut self,
        layout: &Layout,
        key: EntityKey,
        life: u64,
        node: &EntityNode,
        hurry: bool,
    ) {
        let Self {
            connections,
            not_before,
            ..
        } = self;
        let mut is_new = false;
        let replicated = self.replica.or_default_then(key, || is_new = true);
        if is_new {
            (replicated.birth, replicated.life) = (self.despawns, life);
            send_to_viewers(connections, key, Record::Spawn(key, replicated.birth));
        }
        replicated.cells.retain(|(id, _)| {
            let stays = node.get(layout.fields[*id].owner).is_some();
            if !stays {
                for connection in viewers(connections, (key, *id)) {
                    connection
                        .out
                        .push(Record::Field(key, *id, FieldEdit::Remove));
                }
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
                    if *due > self.clock.now && !hurry {
                        self.waiting.insert((*due, key));
                        continue;
                    }
                    *due = self.clock.now.saturating_add(field.throttle);
                }
                for connection in viewers(connections, (key, id)) {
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
                send_to_viewers(connections, key, Record::Attribute(key, name, &value));
            }
            replicated.attributes = node.attributes.clone();
        }
    }
}

/// The connections whose clients may see a field.
fn viewers(
    connections: &mut BTreeMap<Participant, Connection>,
    place: FieldKey,
) -> impl Iterator<Item = &mut Connection> {
    let all = connections.values_mut();
    all.filter(move |connection| connection.sees(place))
}

/// Sends a record to the clients that may see an entity.
fn send_to_viewers(
    connections: &mut BTreeMap<Participant, Connection>,
    key: EntityKey,
    record: Record<'_>,
) {
    for connection in connections.values_mut() {
        if connection.sees_entity(key) {
            connection.out.push(record);
        }
    }
}

fn forget(
    connections: &mut BTreeMap<Participant, Connection>,
    not_before: &mut Map<FieldKey, u64>,
    place: FieldKey,
) {
    not_before.remove(&place);
    for connection in connections.values_mut() {
        connection.forget(place);
    }
}

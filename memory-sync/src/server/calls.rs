//! The calls that wait to run here and to be sent, and who may hear of each.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::connection::Connection;
use super::veil::Veil;
use crate::ids::EntityKey;
use crate::options::within;
use crate::schema::Call;
use crate::wire::Record;
use crate::{Error, Participant, Scene, SyncOptions};

type Connections = BTreeMap<Participant, Connection>;

/// After so many frames without a flush, what is gone is forgotten as if there had been one.
const UNFLUSHED_FRAMES: u64 = 1024;

struct UnsentCall {
    call: Call,
    /// Those in its arguments, if the schema can hide any.
    entities: Vec<EntityKey>,
    /// The clients from which one of them was hidden at the call, in ascending order.
    withheld: Vec<Participant>,
}

#[derive(Default)]
pub(super) struct Calls {
    pub to_run: VecDeque<Call>,
    unsent: Vec<UnsentCall>,
    /// The entities despawned since the last flush, and each with the clients that did not see it.
    gone: BTreeSet<EntityKey>,
    gone_unseen: BTreeSet<(EntityKey, Participant)>,
    unflushed_frames: u64,
}

impl Calls {
    /// Fails unless one more call of the server's own fits.
    pub fn expect_room(&self, options: &SyncOptions) -> Result<(), Error> {
        let waiting = self.to_run.len().max(self.unsent.len());
        within("max_queued_calls", options.max_queued_calls, waiting + 1)
    }

    /// The same for a client's request. It may fill only half, so that the server can still call.
    pub fn expect_room_for_request(&self, len: usize, options: &SyncOptions) -> Result<(), Error> {
        let waiting = self.to_run.len().max(self.unsent.len());
        within(
            "max_queued_calls",
            options.max_queued_calls,
            2 * waiting + 1,
        )?;
        let to_run: usize = self.to_run.iter().map(|call| call.1.len()).sum();
        let unsent: usize = self.unsent.iter().map(|each| each.call.1.len()).sum();
        let bytes = to_run.max(unsent).saturating_mul(2).saturating_add(len);
        within("max_queued_bytes", options.max_queued_bytes, bytes)
    }

    /// Comes before the entity leaves the scene, so that a call that follows is withheld too.
    pub fn despawning(&mut self, scene: &Scene, connections: &Connections, key: EntityKey) {
        if scene.layout.has_rules {
            self.gone.insert(key);
            let clients = connections.keys().copied();
            let unseen = clients.filter(|client| Veil::in_scene(scene, key, *client).entity);
            self.gone_unseen.extend(unseen.map(|client| (key, client)));
        }
    }

    /// A client that joins has seen none of what is gone.
    pub fn joined(&mut self, client: Participant) {
        let unseen = self.gone.iter().map(|key| (*key, client));
        self.gone_unseen.extend(unseen);
    }

    pub fn begin_frame(&mut self) {
        self.unflushed_frames += 1;
        if self.unflushed_frames > UNFLUSHED_FRAMES {
            self.flushed();
        }
    }

    /// Gives up those of the game before.
    pub fn drop_all(&mut self) {
        self.to_run.clear();
        self.unsent.clear();
    }

    pub fn flushed(&mut self) {
        self.unflushed_frames = 0;
        self.gone.clear();
        self.gone_unseen.clear();
    }

    pub fn add(
        &mut self,
        scene: &Scene,
        connections: &Connections,
        call: Call,
    ) -> Result<(), Error> {
        if !connections.is_empty() {
            let entities = match scene.layout.has_rules {
                true => scene.layout.functions[call.0].entities_in(&call.1)?,
                false => Vec::new(),
            };
            let withheld = connections.iter().filter(|&(&client, connection)| {
                entities.iter().any(|&key| {
                    self.gone_unseen.contains(&(key, client))
                        || Veil::in_scene(scene, key, client).entity
                        // A take has removed it.
                        || !(scene.nodes.contains_key(&key) || connection.sees_entity(key))
                })
            });
            self.unsent.push(UnsentCall {
                call: call.clone(),
                withheld: withheld.map(|(client, _)| *client).collect(),
                entities,
            });
        }
        self.to_run.push_back(call);
        Ok(())
    }

    /// The connections must have been brought up to date with the scene.
    pub fn send(&mut self, connections: &mut Connections) {
        for unsent in self.unsent.drain(..) {
            let (function, arguments) = &unsent.call;
            for (client, connection) in &mut *connections {
                if unsent.withheld.binary_search(client).is_err()
                    && unsent
                        .entities
                        .iter()
                        .all(|key| connection.sees_entity(*key))
                {
                    connection.out.push(Record::Call(*function, arguments));
                }
            }
        }
    }
}

mod assembly;
mod mirror;
mod requests;
mod settle;

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use crate::data::BATCH;
use crate::ids::EntityKey;
use crate::node::EntityNode;
use crate::quota::Quota;
use crate::schema::{Call, Declared, Layout, run_calls};
use crate::wire::Record;
use crate::writes::Writes;
use crate::{Entity, Error, OnClient, Report, Scene, Schema, Sender, Settings, Synced, Tick};
use assembly::Assembly;
use mirror::{ServerMirror, Signal};
use requests::Requests;

/// The side that follows a server. `S` is its [`Schema`].
///
/// Each frame: [`receive`](Self::receive) what has arrived, [`begin_frame`](Self::begin_frame),
/// play, and send what [`flush`](Self::flush) returns. Its own writes show at once, and give way
/// to the server's answer.
///
/// As a [`Memory`](crate::Memory) it holds its [`Scene`]. What the server has said does not roll
/// back: the frame after a `take` shows it again. Writes that the replay does not repeat are taken
/// back on the server.
pub struct Client<S> {
    scene: Scene,
    mirror: ServerMirror,
    assembly: Assembly,
    writes: Writes,
    requests: Requests,
    inbox: Vec<Box<[u8]>>,
    quota: Quota,
    calls: VecDeque<Call>,
    wants_hello: bool,
    wants_resend: bool,
    /// A packet was refused after those in the inbox, so a welcome among them does not replace it.
    lost_packet: bool,
    /// Why the server's packets are of no use to this build.
    mismatch: Option<Error>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema<OnClient>> Client<S> {
    /// A client with an empty scene. It fails if the settings are invalid, or if the schema has a
    /// name twice or a type that cannot be sent.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let layout = Layout::new(Declared::of::<OnClient, S>(), false, settings)?;
        Ok(Self {
            scene: Scene::new(layout.into()),
            mirror: ServerMirror::new(),
            assembly: Assembly::default(),
            writes: Writes::default(),
            requests: Requests::default(),
            inbox: Vec::new(),
            quota: Quota::default(),
            calls: VecDeque::new(),
            wants_hello: false,
            wants_resend: false,
            lost_packet: false,
            mismatch: None,
            schema: PhantomData,
        })
    }
}

impl<S> Client<S> {
    /// Whether the first synchronization has been applied in full. It is false again from the loss
    /// of a tick of several packets until the whole scene has come once more.
    pub fn is_joined(&self) -> bool {
        self.mirror.ready && self.mismatch.is_none()
    }

    /// Attaches `value` to an entity, or with `None` to no entity, in place of any other `T`.
    ///
    /// The server's values attach themselves, so this is for the client's own fields and structs,
    /// and for a value to write to before joining. Synchronized fields take the server's values.
    /// Once joined, it fails if the server lacks the entity or the counterpart.
    pub fn attach<T: Synced<Side = OnClient>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
        value: T,
    ) -> Result<(), Error> {
        let (key, owner) = (EntityKey::of(entity), self.scene.require::<T>()?);
        if !self.is_joined() {
            return self.scene.attach(key, value);
        }
        let replicated = self
            .mirror
            .replica
            .get(&key)
            .ok_or_else(|| Error::unknown(key))?;
        let described = &self.scene.layout.structs[owner];
        if described.has_synced && !settle::has_any(described, replicated) {
            return Err(self.scene.not_attached(key, owner));
        }
        self.scene.attach(key, value)?;
        settle::settle(
            &mut self.scene,
            key,
            Some(replicated),
            &mut self.writes,
            &mut Vec::new(),
        );
        Ok(())
    }

    /// Removes the `T` from an entity, and says whether there was one. If the server has its
    /// counterpart, the next frame attaches a new one.
    pub fn detach<T: Synced<Side = OnClient>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
    ) -> bool {
        self.scene.detach::<T>(EntityKey::of(entity))
    }

    /// The setters of the `T` on an entity.
    pub fn edit<T: Synced<Side = OnClient>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
    ) -> Result<T::Mut<'_>, Error> {
        self.scene
            .edit::<T>(EntityKey::of(entity), Some(&mut self.writes))
    }

    /// Queues a packet for the next frame. It fails if the packet is too large or the queue is
    /// full; what is in the packet is judged later.
    pub fn receive(&mut self, packet: &[u8]) -> Result<(), Error> {
        let admitted = self.quota.admit(packet, &self.scene.layout.settings);
        self.lost_packet |= admitted.is_err();
        admitted.map_err(|error| error.sent_by(Sender::Server))?;
        self.inbox.push(packet.into());
        Ok(())
    }

    /// Starts `tick`, and applies the queued packets in order. Call it for replayed ticks too.
    ///
    /// A tick that takes several packets shows in the frame that has the last of them.
    /// After a packet that it refuses, the client asks the server for the whole scene again.
    pub fn begin_frame(&mut self, tick: Tick) -> Report {
        let mut report = Report {
            errors: std::mem::take(&mut self.writes.errors),
            ..Report::default()
        };
        self.writes.begin(&mut self.scene, tick);
        self.quota = Quota::default();
        let mut refusals = Vec::new();
        for packet in std::mem::take(&mut self.inbox) {
            let (mirror, scene) = (&mut self.mirror, &mut self.scene);
            for signal in self.assembly.add(&packet, mirror, scene, &mut refusals) {
                self.hear(signal);
            }
            let errors = refusals.drain(..).map(|error| self.refuse(error));
            report.errors.extend(errors);
        }
        self.wants_resend |= std::mem::take(&mut self.lost_packet);
        let limit = self.scene.layout.settings.max_queued_calls;
        if self.calls.len() > limit {
            self.calls.drain(..self.calls.len() - limit);
            report.errors.push(Error::Limit {
                name: "max_queued_calls",
                limit,
            });
        }
        if self.is_joined() {
            self.writes.joined = true;
            for batch in Vec::from_iter(std::mem::take(&mut self.scene.changed)).chunks(BATCH) {
                self.scene
                    .nodes
                    .warm(batch.iter().copied(), EntityNode::probe);
                for &key in batch {
                    let replicated = self.mirror.replica.get(&key);
                    settle::settle(
                        &mut self.scene,
                        key,
                        replicated,
                        &mut self.writes,
                        &mut report.changes,
                    );
                }
            }
        }
        report
    }

    /// The packets for the server, in the order in which to send them: writes go in the order of
    /// the calls that made them, and then requests.
    ///
    /// After a `take`, call it once the replay is over: only then is it known what has changed.
    #[must_use = "the packets are made only once"]
    pub fn flush(&mut self) -> Vec<Vec<u8>> {
        if std::mem::take(&mut self.wants_hello) {
            self.writes
                .out
                .send(Record::Hello(&self.scene.layout.description.encode()));
        }
        if std::mem::take(&mut self.wants_resend) && self.mismatch.is_none() {
            self.writes.out.send(Record::Resend);
        }
        if self.is_joined() {
            self.writes.flush(
                &mut self.scene,
                &self.mirror.replica,
                &self.mirror.server_ids,
            );
            self.requests
                .flush(&mut self.writes.out, &self.scene.layout.settings);
        }
        std::mem::take(&mut self.writes.out.packets)
    }

    /// Runs the waiting calls of each [`function`](macro@crate::function) that takes a `C`, in
    /// order, and counts them. They wait while [`is_joined`](Self::is_joined) is false, since
    /// their ticks do not show yet.
    pub fn run_calls<C: Any>(&mut self, context: &mut C) -> usize {
        if !self.is_joined() {
            return 0;
        }
        run_calls(&mut self.calls, &self.scene.layout.functions, context)
    }

    /// Arranges to recover from a refused packet, and returns the error to report.
    fn refuse(&mut self, error: Error) -> Error {
        if matches!(error, Error::SchemaMismatch { .. }) {
            // The server finds the same difference in this side's schema.
            self.wants_hello = true;
            self.mirror = ServerMirror::new();
            self.mismatch = Some(error.clone());
        } else {
            self.wants_resend = true;
        }
        self.mismatch
            .clone()
            .unwrap_or(error)
            .sent_by(Sender::Server)
    }

    fn hear(&mut self, signal: Signal) {
        match signal {
            Signal::Call(call) => self.calls.push_back(call),
            Signal::Ack(count) => self.writes.acknowledge(count, &mut self.scene),
            Signal::Welcome { fresh, greeted } => {
                if fresh {
                    self.writes.reconnect();
                    self.requests.reconnect();
                }
                (self.wants_hello, self.wants_resend, self.mismatch) = (!greeted, false, None);
                self.scene.changed.extend(self.scene.nodes.keys());
            }
        }
    }
}

/// Asks the server to call the function `name`.
pub fn request<S>(
    client: &mut Client<S>,
    name: &str,
    arguments: &(impl Serialize + DeserializeOwned),
) -> Result<(), Error> {
    let call = client.scene.layout.encode_call(name, arguments)?;
    client.requests.add(&client.scene, call)
}

crate::memory::memory!(Client, OnClient, false, writes);

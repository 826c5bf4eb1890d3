mod intake;
mod veil;

mod connection;
mod replay_log;
mod request;

mod calls;

mod publisher;

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use memory_core::{Held, codec};
use serde::{Serialize, de::DeserializeOwned};

use crate::data::{Cell, TakeOutcome, WriteOp};
use crate::ids::{EntityKey, FieldId};
use crate::schema::{Declared, Layout, SchemaDescription, run_calls};
use crate::wire::{ClientPacket, FieldEdit, Record};
use crate::{
    Attribute, Entity, Error, OnServer, Participant, Report, Scene, Schema, Sender, SyncOptions,
    Synced, Tick,
};
use intake::Admission;
use publisher::Publisher;
use replay_log::{ClientAction, ReplayLog};

/// The side that owns the state. `S` is its [`Schema`].
///
/// Each frame: [`receive`](Self::receive) what has arrived, [`begin_frame`](Self::begin_frame),
/// play, and send what [`flush`](Self::flush) returns.
///
/// As a [`Memory`](crate::Memory) it holds its [`Scene`]. Clients, queues and what was sent do not
/// roll back, so the flush after a `take` sends each client just what now differs.
/// [`load_game`](crate::load_game) starts another game, which no write to the old one reaches.
pub struct Server<S> {
    scene: Scene,
    publisher: Publisher,
    replay_log: ReplayLog,
    /// Packets in order of arrival.
    inbox: Vec<(Participant, Box<[u8]>)>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema<OnServer>> Server<S> {
    /// A server with an empty scene and no clients. It fails if the options are invalid, or if
    /// the schema has a name twice, a type that cannot be sent, or a `skip` field in a struct that
    /// has a rule of visibility.
    pub fn new(options: SyncOptions) -> Result<Self, Error> {
        let layout = Layout::new(Declared::of::<OnServer, S>(), true, options)?;
        Ok(Self {
            scene: Scene::new(layout.into()),
            publisher: Publisher::new(),
            replay_log: ReplayLog::default(),
            inbox: Vec::new(),
            schema: PhantomData,
        })
    }
}

impl<S> Server<S> {
    /// Adds an entity with nothing on it, and says whether it is new.
    pub fn spawn(&mut self, entity: Entity) -> bool {
        let is_new = !self.scene.contains(entity);
        self.scene.nodes.or_default(EntityKey::of(entity));
        self.scene.touch(EntityKey::of(entity));
        is_new
    }

    /// Removes an entity with all that it carries, and says whether there was one.
    ///
    /// The next entity with this id is another one, however soon it comes: clients see a despawn
    /// and a spawn, and their writes to the old one are refused.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let key = EntityKey::of(entity);
        self.publisher.despawning(&self.scene, key);
        self.scene.touch(key);
        let existed = self.scene.nodes.remove(&key).is_some();
        if existed {
            self.scene.set_life(key, Some(self.scene.life(key) + 1));
        }
        existed
    }

    /// Attaches `value` to an entity, which is spawned if it is new, or with `None` to no entity.
    /// It replaces any `T` that was there.
    pub fn attach<T: Synced<Side = OnServer>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
        value: T,
    ) -> Result<(), Error> {
        self.scene.attach(EntityKey::of(entity), value)
    }

    /// Removes the `T` from an entity, and says whether there was one. The entity stays.
    pub fn detach<T: Synced<Side = OnServer>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
    ) -> bool {
        self.scene.detach::<T>(EntityKey::of(entity))
    }

    /// The setters of the `T` on an entity.
    pub fn edit<T: Synced<Side = OnServer>>(
        &mut self,
        entity: impl Into<Option<Entity>>,
    ) -> Result<T::Mut<'_>, Error> {
        self.scene.edit::<T>(EntityKey::of(entity), None)
    }

    /// Adds or changes an attribute of an entity that exists.
    pub fn set_attribute(
        &mut self,
        entity: impl Into<Option<Entity>>,
        name: &str,
        value: impl Into<Attribute>,
    ) -> Result<(), Error> {
        let (key, value) = (EntityKey::of(entity), value.into());
        self.scene
            .layout
            .options
            .fit_value(name.len() + value.encode().len())?;
        let node = self
            .scene
            .nodes
            .get_mut(&key)
            .ok_or_else(|| Error::unknown(key))?;
        node.attributes.insert(name.to_owned(), Arc::new(value));
        self.scene.touch(key);
        Ok(())
    }

    /// Removes an attribute, and returns its value if there was one.
    pub fn remove_attribute(
        &mut self,
        entity: impl Into<Option<Entity>>,
        name: &str,
    ) -> Option<Attribute> {
        let key = EntityKey::of(entity);
        let value = self.scene.nodes.get_mut(&key)?.attributes.remove(name)?;
        self.scene.touch(key);
        Some(Arc::unwrap_or_clone(value))
    }

    /// Adds a client, and returns the packets of its first synchronization: the schema and the
    /// scene, as far as it may see it. Send them before any that a later [`flush`](Self::flush)
    /// returns.
    ///
    /// It fails with [`Error::Replaying`] during a replay.
    pub fn join(&mut self, client: Participant) -> Result<Vec<Vec<u8>>, Error> {
        if self.is_replaying() {
            return Err(Error::Replaying);
        }
        self.publisher.join(&mut self.scene, client)
    }

    /// Drops a client and its queued packets, and says whether it had joined.
    pub fn leave(&mut self, client: Participant) -> bool {
        self.inbox.retain(|(sender, _)| *sender != client);
        self.replay_log.disown(client);
        self.publisher.connections.remove(&client).is_some()
    }

    /// The clients that have joined, in ascending order.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = Participant> {
        self.publisher.connections.keys().copied()
    }

    /// Queues a packet for the next frame. It fails if the client has not joined, the packet is
    /// too large or the client's queue is full; what is in the packet is judged later.
    pub fn receive(&mut self, client: Participant, packet: &[u8]) -> Result<(), Error> {
        let refuse = |error: Error| error.sent_by(Sender::Client(client));
        let connection = self.publisher.connection(client).map_err(refuse)?;
        connection
            .quota
            .admit(packet, &self.scene.layout.options)
            .map_err(refuse)?;
        self.inbox.push((client, packet.into()));
        Ok(())
    }

    /// Starts `tick`, and applies the queued packets in their order of arrival.
    ///
    /// Call it for replayed ticks too. It then applies again the clients' writes that it applied
    /// the first time, and new packets wait until the replay has caught up.
    pub fn begin_frame(&mut self, tick: Tick) -> Report {
        let mut report = Report::default();
        self.publisher.begin_frame(&mut self.scene);
        self.replay_log.begin(&mut self.scene, tick, &mut report);
        if self.is_replaying() {
            return report;
        }
        for (client, packet) in std::mem::take(&mut self.inbox) {
            if let Err(error) = self.apply(client, &packet, &mut report) {
                if matches!(error, Error::SchemaMismatch { .. }) {
                    self.leave(client);
                }
                report.errors.push(error.sent_by(Sender::Client(client)));
            }
        }
        for connection in self.publisher.connections.values_mut() {
            connection.quota = Default::default();
        }
        report
    }

    /// The packets that bring each client up to date, in the order in which to send them.
    ///
    /// From a `take` until its replay has caught up, there are none: only then is it known what has
    /// changed, and the past may show what is now hidden.
    #[must_use = "the packets are made only once"]
    pub fn flush(&mut self) -> Vec<(Participant, Vec<u8>)> {
        if self.is_replaying() {
            return Vec::new();
        }
        self.publisher.flush(&mut self.scene)
    }

    /// Runs the waiting calls of each [`function`](macro@crate::function) that takes a `C`, in
    /// order, and counts them.
    pub fn run_calls<C: Any>(&mut self, context: &mut C) -> usize {
        let waiting = &mut self.publisher.calls.to_run;
        run_calls(waiting, &self.scene.layout.functions, context)
    }

    /// Whether a `take` has gone back, and `begin_frame` has not reached the newest tick again.
    pub fn is_replaying(&self) -> bool {
        self.replay_log.is_replaying(&self.scene)
    }

    fn hold_scene(&self) -> Result<Held, memory_core::Error> {
        self.scene.hold()
    }

    fn taken(&mut self, _: &Held, taken: TakeOutcome) {
        if self.replay_log.recall.is_another_game(taken) {
            self.replay_log = ReplayLog::default();
            self.publisher.start_game(&mut self.scene);
        } else {
            self.replay_log.taken(taken);
        }
    }

    fn apply(
        &mut self,
        client: Participant,
        packet: &[u8],
        report: &mut Report,
    ) -> Result<(), Error> {
        let connection = self.publisher.connection(client)?;
        let ClientPacket {
            record,
            number,
            target,
        } = ClientPacket::read(packet)?;
        match record {
            Record::Resend => connection.wants_resend = true,
            Record::Probe(sent) => connection.intake.probe(sent)?,
            Record::Hello(schema) => {
                let own = &self.scene.layout.description;
                SchemaDescription::pair(own, &SchemaDescription::decode(schema)?)?;
                connection.intake.hello(number, target);
            }
            _ => match connection.intake.admit(number)? {
                Admission::Apply => self.act(client, number, record, target, report)?,
                // A fetch changes nothing, and the client still waits for the value.
                Admission::ForOldGame if matches!(record, Record::Field(_, _, FieldEdit::Lazy)) => {
                    _ = self.act(client, number, record, target, report);
                }
                Admission::ForOldGame | Admission::Skip => {}
            },
        }
        Ok(())
    }

    /// Does what the record in the client's packet of this number asks for.
    fn act(
        &mut self,
        client: Participant,
        number: u64,
        record: Record<'_>,
        birth: u64,
        report: &mut Report,
    ) -> Result<(), Error> {
        let action = match record {
            Record::Field(key, id, FieldEdit::Lazy) => {
                self.publisher.expect_entity(&self.scene, key, birth)?;
                return self.publisher.fetch(&self.scene, client, key, id);
            }
            Record::Field(key, id, edit) => {
                let op = self.read_write(id, edit)?;
                self.publisher.expect_entity(&self.scene, key, birth)?;
                ClientAction::Write(key, id, op)
            }
            Record::Retract(ago) => ClientAction::Retract(number.saturating_sub(ago)),
            Record::Call(id, arguments) => {
                self.publisher.connection(client)?.count_request()?;
                let (calls, options) = (&self.publisher.calls, &self.scene.layout.options);
                calls.expect_room_for_request(arguments.len(), options)?;
                let call = request::judge(&self.scene, client, id, arguments)?;
                return self.publisher.call(&self.scene, call);
            }
            Record::Attribute(..) => return Err(Error::NoRight("change an attribute".into())),
            Record::Spawn(..) | Record::Despawn(_) => {
                return Err(Error::NoRight("spawn or despawn".into()));
            }
            _ => return Err(Error::NoRight("send this kind of record".into())),
        };
        let applied =
            self.replay_log
                .apply(&mut self.scene, client, number, action, &mut report.changes);
        if let Some((key, id)) = applied? {
            self.publisher.echo(&self.scene, client, key, id);
        }
        Ok(())
    }

    fn read_write(&self, id: FieldId, edit: FieldEdit<'_>) -> Result<WriteOp, Error> {
        let field = self.scene.layout.synced_field(id)?;
        if !field.writable {
            return Err(Error::NoRight(format!(
                "write `{}`, which is not marked `writable`",
                field.path
            )));
        }
        match edit {
            FieldEdit::Remove | FieldEdit::Lazy => {
                Err(Error::NoRight(format!("remove `{}`", field.path)))
            }
            FieldEdit::List(Some(0), mut items) if field.list => match (items.next(), items.next())
            {
                (Some(item), None) => Ok(WriteOp::Push(item.into())),
                _ => Err(Error::Malformed("a client adds one item at a time")),
            },
            _ if field.list => Err(Error::NoRight(format!(
                "replace items of `{}`; a client can add one",
                field.path
            ))),
            FieldEdit::List(..) => Err(field.wrong_type("this is a list")),
            FieldEdit::Value(bytes) => Ok(WriteOp::Set(Cell::value(bytes))),
            FieldEdit::First(bytes) => field.read_first(bytes).map(WriteOp::Set),
        }
    }
}

/// Calls the function `name` on every side, unless this tick did so before it was replayed.
pub fn call<S>(
    server: &mut Server<S>,
    name: &str,
    identity: &impl Serialize,
    arguments: &(impl Serialize + DeserializeOwned),
) -> Result<(), Error> {
    let Server {
        scene,
        publisher,
        replay_log,
        ..
    } = server;
    let call = scene.layout.encode_call(name, arguments)?;
    let identity = codec::encode(identity).map_err(|error| Error::wrong_type(name, error))?;
    let (id, identity) = (call.0, xxhash_rust::xxh3::xxh3_128(&identity));
    if !replay_log.calls.claim(scene.now(), id, identity) {
        publisher.calls.expect_room(&scene.layout.options)?;
        publisher.call(scene, call)?;
        replay_log
            .calls
            .add(scene.now(), id, identity, &mut replay_log.recall);
    }
    scene.stamp.advance();
    Ok(())
}

crate::memory::memory!(Server, OnServer, true);

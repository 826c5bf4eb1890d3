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
/// # The transport
///
/// The transport must keep each packet whole and unchanged, and tell the server which client sent
/// it. Use TCP with a length prefix, a WebSocket, or a reliable ordered channel over UDP. When a
/// connection breaks, call [`leave`](Self::leave), and then [`join`](Self::join) again.
/// [`Error::OutOfSequence`] says how the two sides recover from a lost packet.
///
/// # Who sees what
///
/// Every client sees every entity and marked field, and may fetch any lazy field, unless a
/// visibility rule hides it. A rule is a `fn(&Self, Participant) -> bool` on a server's struct.
/// `visible = f` on a field decides for that field. `entity_visible = f` on the struct decides for
/// the entity that carries it, with all its structs and attributes. If an entity has several such
/// rules, all must agree. On a struct that belongs to no entity, `entity_visible` hides that
/// struct's own fields.
///
/// ```
/// use memory_sync::{Client, Entity, Participant, Server, SyncOptions, Synced};
///
/// #[derive(Default, Synced)]
/// #[sync(server, counterpart = SpyView, entity_visible = is_spotted)]
/// struct Spy {
///     #[sync]
///     name: String,
///     #[sync(visible = |spy, viewer| spy.owner == viewer)]
///     orders: String,
///     owner: Participant,
///     spotted_by: Vec<Participant>,
/// }
///
/// fn is_spotted(spy: &Spy, viewer: Participant) -> bool {
///     spy.owner == viewer || spy.spotted_by.contains(&viewer)
/// }
///
/// #[derive(Default, Synced)]
/// #[sync(client)]
/// struct SpyView {
///     #[sync]
///     name: String,
///     #[sync]
///     orders: String,
/// }
///
/// let mut server = Server::<Spy>::new(SyncOptions::default())?;
/// let mut client = Client::<SpyView>::new(SyncOptions::default())?;
/// let (spy, guard) = (Entity(1), 2);
/// let (name, orders) = ("Ada".into(), "Open the gate".into());
/// Spy { name, orders, owner: 9, spotted_by: vec![] }.attach(&mut server, spy)?;
/// client.receive(&server.join(guard)?[0])?;
/// client.begin_frame(0).into_result()?;
/// assert!(!client.contains(spy));
///
/// server.edit::<Spy>(spy)?.set_spotted_by(vec![guard])?;
/// client.receive(&server.flush()[0].1)?;
/// client.begin_frame(1).into_result()?;
/// let view = client.get::<SpyView>(spy).unwrap();
/// assert_eq!((&view.name()[..], &view.orders()[..]), ("Ada", ""));
/// # Ok::<(), memory_sync::Error>(())
/// ```
///
/// To change who sees something, set a field that its rule reads. Rules are evaluated at each
/// `flush` and `join`, before anything is sent, so a value that is hidden when you attach it does
/// not leak.
///
/// | | When it is hidden | When it is shown again |
/// |---|---|---|
/// | An entity | It despawns on that client. | It spawns with its current values. Lazy fields must be fetched again. |
/// | A field | It has its default on that client. A struct with no visible field is detached. | It gets its current value. A lazy field does so only if the client fetched it before it was hidden. |
///
/// - A rule is evaluated again only when its entity changes, through a setter or a rollback for
///   example, so it must not read a global. A flush costs one call of each rule for each changed
///   entity and client. The server also keeps a small record for each client and entity that has
///   something hidden.
/// - Visibility rolls back with the fields that the rules read. But a rollback cannot unsend: if a
///   tick revealed something before it was replayed, the client has seen it.
/// - The server refuses a write, fetch or request that concerns what is hidden from its sender,
///   with [`Error::Hidden`].
/// - A function call is not sent to a client if any [`Entity`] in its arguments, at any depth, is
///   hidden from that client at the call or at the flush. That includes an entity despawned since
///   the last flush. After that flush, its id is just a number. To name a hidden entity on purpose,
///   pass a `u32`.
/// - What is revealed is sent as in the [first synchronization](Self::join). The entity's values do
///   not wait for their throttles then, so that no stale secret is sent with it. In a schema that
///   has rules, no value waits for its throttle at a `join`.
///
/// Rules do not hide the schema, an `Entity` that you put in a visible field or attribute, or the
/// numbers of despawns, joins and loads so far.
///
/// # Rolling back
///
/// As a [`Memory`](crate::Memory), a server holds its [`Scene`]. Connections, queues and the record
/// of what was sent do not roll back, so the flush after a replay sends each client only what
/// differs. A server's snapshot has all its fields, hidden ones included, so keep those bytes on
/// the server.
///
/// After a `take`, clients' writes are applied again on their ticks, and checked again. Until the
/// replay has caught up, new packets wait, `flush` sends nothing, and `join` fails.
/// [`Error::Forgotten`] says how far back a server can go.
///
/// # Saved games
///
/// [`save_game`](crate::save_game) saves a server, or a world that contains one, and
/// [`load_game`](crate::load_game) starts that game with no replay. Clients stay connected, and
/// hear of the new game at the next `flush`. No write or request for the old game enters the new
/// one, whether it was already applied, on its way or still unsent.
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
    /// The next entity with this id is another one, however soon it comes. See [`Entity`].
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
    ///
    /// Unlike an entity, a struct has no identity: a `detach` and an `attach` between two flushes
    /// reach clients as changed fields.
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

    /// Adds or changes an attribute of an entity that exists. An attribute is a value whose name is
    /// known only at run time. Only the server sets and removes it, and both sides read it.
    ///
    /// ```
    /// use memory_sync::{Attribute, Entity, Server, SyncOptions};
    ///
    /// let mut server = Server::<()>::new(SyncOptions::default())?;
    /// server.spawn(Entity(3));
    /// server.set_attribute(Entity(3), "poisoned for", 2.5)?;
    /// assert_eq!(server.attribute(Entity(3), "poisoned for"), Some(&Attribute::Float(2.5)));
    /// server.remove_attribute(Entity(3), "poisoned for");
    /// # Ok::<(), memory_sync::Error>(())
    /// ```
    ///
    /// A flush compares all the attributes of each entity that has changed.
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

    /// Adds a client, and returns the packets of its first synchronization. Send them before any
    /// that a later [`flush`](Self::flush) returns.
    ///
    /// It fails with [`Error::Replaying`] during a replay, and with [`Error::AlreadyJoined`] if the
    /// client has joined and not left.
    ///
    /// # The first synchronization
    ///
    /// 1. The server sends its schema and the scene, without the lazy fields and what is hidden
    ///    from that client. The scene appears on the client all at once, however many packets it
    ///    took, and [`Client::is_joined`](crate::Client::is_joined) turns true.
    /// 2. The client sends what its setters wrote before it joined, and the server treats those as
    ///    ordinary writes.
    ///
    /// A field of type `T` can send something else at that moment, of a type `W` that fits in one
    /// packet. `send_first` names a `fn(&T) -> W`, and `receive_first`, on the other side, a
    /// `fn(W) -> Result<T, String>`. If `W` is `T`, you need no `receive_first`.
    ///
    /// ```
    /// #[derive(Default, memory_sync::Synced)]
    /// #[sync(server)]
    /// struct Chat {
    ///     #[sync(list, writable, send_first = last_fifty)]
    ///     lines: Vec<String>,
    /// }
    ///
    /// fn last_fifty(lines: &[String]) -> Vec<String> {
    ///     lines[lines.len().saturating_sub(50)..].to_vec()
    /// }
    /// ```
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
    /// If a field was set several times, only its last value is sent, and nothing is sent if it
    /// ends up unchanged. Everything that one flush sends to a client becomes visible there in the
    /// same frame, function calls included.
    ///
    /// From a `take` until its replay has caught up, there are no packets: only then is it known
    /// what has changed, and an earlier tick may show what has since been hidden.
    #[must_use = "the packets are made only once"]
    pub fn flush(&mut self) -> Vec<(Participant, Vec<u8>)> {
        if self.is_replaying() {
            return Vec::new();
        }
        self.publisher.flush(&mut self.scene)
    }

    /// Runs the waiting calls of each [`function`](macro@crate::function) that takes a `C`, in
    /// order, and counts them.
    ///
    /// Here a client requests a call, and the server makes one of its own:
    ///
    /// ```
    /// use memory_sync::{Client, Participant, Scene, Sender, Server, SyncOptions};
    ///
    /// #[memory_sync::function(requestable, check = may_say)]
    /// fn say(chat: &mut Vec<String>, #[sync(sender)] from: Sender, text: String) {
    ///     chat.push(format!("{from}: {text}"));
    /// }
    ///
    /// // It gets the server's scene, who asks, and the other arguments.
    /// fn may_say(_: &Scene, _: Participant, text: &str) -> Result<(), String> {
    ///     if text.len() <= 200 { Ok(()) } else { Err("too long".into()) }
    /// }
    ///
    /// let mut server = Server::<say>::new(SyncOptions::default())?;
    /// let mut client = Client::<say>::new(SyncOptions::default())?;
    /// client.receive(&server.join(1)?[0])?;
    /// client.begin_frame(0).into_result()?;
    ///
    /// say::request(&mut client, "Hello".into())?;
    /// for packet in client.flush() {
    ///     server.receive(1, &packet)?;
    /// }
    /// server.begin_frame(0).into_result()?;
    /// say::call(&mut server, "Welcome".into())?;
    /// client.receive(&server.flush()[0].1)?;
    /// client.begin_frame(1).into_result()?;
    ///
    /// let mut chat: Vec<String> = Vec::new();
    /// client.run_calls(&mut chat);
    /// assert_eq!(chat, ["client 1: Hello", "the server: Welcome"]);
    ///
    /// let mut own_chat: Vec<String> = Vec::new();
    /// server.run_calls(&mut own_chat);
    /// assert_eq!(own_chat, chat);
    /// # Ok::<(), memory_sync::Error>(())
    /// ```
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
    let identity =
        codec::encode_sorted(identity).map_err(|error| Error::wrong_type(name, error))?;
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

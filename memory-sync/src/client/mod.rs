mod assembly;
mod mirror;
mod requests;
mod show;
mod tick_starts;

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;

use memory_core::{Held, Memory};
use serde::{Serialize, de::DeserializeOwned};

use crate::data::{BATCH, TakeOutcome};
use crate::ids::EntityKey;
use crate::node::EntityNode;
use crate::quota::Quota;
use crate::schema::{Call, Declared, Layout, run_calls};
use crate::wire::{ClientPacket, Epoch, PATIENCE, Record};
use crate::writes::Writes;
use crate::{Entity, Error, OnClient, Report, Scene, Schema, Sender, SyncOptions, Synced, Tick};
use assembly::Assembly;
use mirror::{ServerMirror, Signal};
use requests::Requests;
use tick_starts::{Mark, TickStarts};

/// The side that follows a server. `S` is its [`Schema`].
///
/// Each frame: [`receive`](Self::receive) what has arrived, [`begin_frame`](Self::begin_frame),
/// play, and send what [`flush`](Self::flush) returns. The server's entities and structs appear and
/// disappear by themselves. A client changes them through [`edit`](Self::edit).
///
/// # Rolling back
///
/// As a [`Memory`](crate::Memory), a client holds its [`Scene`]. What the server has sent does not
/// roll back: the first `begin_frame` after a `take` shows the server's latest values, not those of
/// that tick. So a client that has joined is an exception to the rule that a replay after a `take`
/// repeats the first run exactly.
///
/// Writes wait until the replay has caught up. Those that the replay repeats are not sent twice.
/// Those that it does not repeat are undone on the server, unless someone has written over them.
/// [`Error::Forgotten`] says how far back a client can go.
pub struct Client<S> {
    scene: Scene,
    mirror: ServerMirror,
    assembly: Assembly,
    writes: Writes,
    requests: Requests,
    inbox: Vec<Box<[u8]>>,
    quota: Quota,
    calls: VecDeque<Call>,
    starts: TickStarts,
    /// The last that the server named, and whether this side has opened it.
    epoch: Option<Epoch>,
    is_in_epoch: bool,
    /// The server has loaded a game, which does not show yet.
    is_in_old_game: bool,
    /// The server is to find the same mismatch in this side's schema.
    owes_schema: bool,
    /// While the whole scene is needed, how many flushes pass before it is asked for again.
    until_resend: Option<u64>,
    /// A packet was refused after those in the inbox, so a welcome among them does not replace it.
    lost_packet: bool,
    /// Why the server's packets are of no use to this build.
    mismatch: Option<Error>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema<OnClient>> Client<S> {
    /// A client with an empty scene. It fails if the options are invalid, or if the schema has a
    /// name twice or a type that cannot be sent.
    pub fn new(options: SyncOptions) -> Result<Self, Error> {
        let layout = Layout::new(Declared::of::<OnClient, S>(), false, options)?;
        Ok(Self {
            scene: Scene::new(layout.into()),
            mirror: ServerMirror::new(),
            assembly: Assembly::default(),
            writes: Writes::default(),
            requests: Requests::default(),
            inbox: Vec::new(),
            quota: Quota::default(),
            calls: VecDeque::new(),
            starts: TickStarts::default(),
            epoch: None,
            is_in_epoch: false,
            is_in_old_game: false,
            owes_schema: false,
            until_resend: None,
            lost_packet: false,
            mismatch: None,
            schema: PhantomData,
        })
    }
}

impl<S> Client<S> {
    /// Whether the first synchronization has been applied in full. It is false again from the loss
    /// of a packet until the whole scene has come once more.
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
        self.writes.own_edits += 1;
        if !self.is_joined() {
            return self.scene.attach(key, value);
        }
        let replicated = self
            .mirror
            .replica
            .get(&key)
            .ok_or_else(|| Error::unknown(key))?;
        let described = &self.scene.layout.structs[owner];
        if described.has_synced && !show::has_any(described, replicated) {
            return Err(self.scene.not_attached(key, owner));
        }
        self.scene.attach(key, value)?;
        show::show(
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
        self.writes.own_edits += 1;
        self.scene.detach::<T>(EntityKey::of(entity))
    }

    /// The setters of the `T` on an entity.
    ///
    /// A client may write only the fields that the server marks `writable`, and to a list it can
    /// only add. A write shows on this client at once. The server checks it, applies it and passes
    /// it on. If the server refuses it, the server reports an error, and the client goes back to
    /// the server's value. Of two clients' writes, the one that arrives last stands.
    /// [`flush`](Self::flush) says in which order writes are sent.
    ///
    /// A list can have 65,536 unsent writes. Beyond that, its setters fail with [`Error::Limit`].
    ///
    /// ```
    /// use memory_sync::{Client, Entity, Participant, Server, SyncOptions, Synced};
    ///
    /// #[derive(Default, Synced)]
    /// #[sync(server, counterpart = BookView)]
    /// struct Book {
    ///     #[sync(lazy, writable, check = by_its_owner)]
    ///     text: String,
    ///     owner: Participant,
    /// }
    ///
    /// // For a list, the last parameter is the new item.
    /// fn by_its_owner(book: &Book, writer: Participant, _text: &str) -> Result<(), String> {
    ///     if writer == *book.owner() { Ok(()) } else { Err("not yours".into()) }
    /// }
    ///
    /// #[derive(Default, Synced)]
    /// #[sync(client)]
    /// struct BookView {
    ///     #[sync(lazy)]
    ///     text: Option<String>,
    /// }
    ///
    /// let mut server = Server::<Book>::new(SyncOptions::default())?;
    /// let mut client = Client::<BookView>::new(SyncOptions::default())?;
    /// let (book, reader) = (Entity(1), 2);
    /// Book { text: "Chapter 1".into(), owner: 9 }.attach(&mut server, book)?;
    /// client.receive(&server.join(reader)?[0])?;
    /// client.begin_frame(0).into_result()?;
    /// assert_eq!(client.get::<BookView>(book).unwrap().text(), None);
    ///
    /// let mut view = client.edit::<BookView>(book)?;
    /// view.fetch_text();
    /// view.set_text("Scribbles".into())?;
    /// for packet in client.flush() {
    ///     server.receive(reader, &packet)?;
    /// }
    /// assert_eq!(
    ///     server.begin_frame(0).errors[0].to_string(),
    ///     "refused a packet from client 2: the value for `Book.text` was rejected: not yours",
    /// );
    /// client.receive(&server.flush()[0].1)?;
    /// client.begin_frame(1).into_result()?;
    /// assert_eq!(client.get::<BookView>(book).unwrap().text().unwrap(), "Chapter 1");
    /// # Ok::<(), memory_sync::Error>(())
    /// ```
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
        let admitted = self.quota.admit(packet, &self.scene.layout.options);
        self.lost_packet |= admitted.is_err();
        admitted.map_err(|error| error.sent_by(Sender::Server))?;
        self.inbox.push(packet.into());
        Ok(())
    }

    /// Starts `tick`, and applies the queued packets in order. Call it for replayed ticks too.
    ///
    /// A server's tick shows whole. If it takes several packets, the client keeps them until the
    /// last has come, up to [`max_queued_bytes`](field@SyncOptions::max_queued_bytes). A larger
    /// tick, or one with a refused packet, counts as lost, and the client asks for the whole scene
    /// as described at [`Error::OutOfSequence`].
    ///
    /// If the game holds this client each tick, and runs an earlier tick again without a `take`,
    /// the client rolls back to that tick by itself. For that, it keeps its snapshots for
    /// [`history_ticks`](field@SyncOptions::history_ticks).
    pub fn begin_frame(&mut self, tick: Tick) -> Report {
        let mut report = Report {
            errors: std::mem::take(&mut self.writes.errors),
            ..Report::default()
        };
        self.move_to(tick, &mut report.errors);
        self.quota = Quota::default();
        let mut refusals = Vec::new();
        for packet in std::mem::take(&mut self.inbox) {
            let (mirror, scene) = (&mut self.mirror, &mut self.scene);
            for signal in self.assembly.add(&packet, mirror, scene, &mut refusals) {
                self.hear(signal, &mut report.errors);
            }
            let errors = refusals.drain(..).map(|error| self.refuse(error));
            report.errors.extend(errors);
        }
        if std::mem::take(&mut self.lost_packet) {
            self.until_resend.get_or_insert(0);
        }
        let limit = self.scene.layout.options.max_queued_calls;
        if self.calls.len() > limit {
            self.calls.drain(..self.calls.len() - limit);
            report.errors.push(Error::Limit {
                name: "max_queued_calls",
                limit,
            });
        }
        self.scene.forget_passing_entities(&self.mirror.replica);
        if self.is_joined() {
            if std::mem::take(&mut self.is_in_old_game) {
                self.writes.give_up_all(&mut self.scene);
                self.requests.drop_unsent();
            }
            self.writes.joined = true;
            for batch in Vec::from_iter(std::mem::take(&mut self.scene.changed)).chunks(BATCH) {
                self.scene
                    .nodes
                    .warm(batch.iter().copied(), EntityNode::probe);
                for &key in batch {
                    let replicated = self.mirror.replica.get(&key);
                    show::show(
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

    /// The packets for the server, in the order in which to send them: first writes, then requests.
    ///
    /// From a `take` until its replay has caught up, writes wait, since only then is it known which
    /// of them stand.
    ///
    /// # The order of writes
    ///
    /// The server applies a client's writes in the order in which their setters were called, across
    /// fields, lists and entities. So with a `check` that lets only the holder write,
    /// `set_holder(me)`, `set_tint(red)`, `set_holder(nobody)` works within one frame.
    ///
    /// - If a field is set several times in a row, only its last value is sent. With another write
    ///   in between, both values are sent. A value that the server already has is not sent.
    /// - A write that must wait, for its throttle or for room in the server's queue, holds back all
    ///   later writes.
    /// - A value that waits for its throttle is replaced by the field's next value. One that waits
    ///   for another reason is replaced only after
    ///   [`history_ticks`](field@SyncOptions::history_ticks).
    /// - A replay cannot reorder what has been flushed. A write that the replay adds is sent after
    ///   those writes, or not at all if a later value of the same field has been flushed.
    /// - A write that the server refuses is not sent again. Nor is one that a broken connection
    ///   leaves [unanswered](Error::Unanswered).
    #[must_use = "the packets are made only once"]
    pub fn flush(&mut self) -> Vec<Vec<u8>> {
        let mut packets = Vec::new();
        if std::mem::take(&mut self.owes_schema) {
            let schema = self.scene.layout.description.encode();
            packets.push(ClientPacket::unnumbered(Record::Hello(&schema)));
        }
        if self.mismatch.is_some() {
            return packets;
        }
        // This packet can be lost too.
        self.until_resend = self.until_resend.map(|flushes| {
            flushes.checked_sub(1).unwrap_or_else(|| {
                packets.push(ClientPacket::unnumbered(Record::Resend));
                2 * PATIENCE
            })
        });
        if self.is_joined() {
            self.writes.flush(
                &mut self.scene,
                &self.mirror.replica,
                &self.mirror.server_ids,
            );
            self.requests
                .flush(&mut self.writes.out, &self.scene.layout.options);
        }
        packets.extend(self.writes.out.flush());
        packets
    }

    /// Runs the waiting calls of each [`function`](macro@crate::function) that takes a `C`, in
    /// order, and counts them.
    ///
    /// A call waits until its whole tick shows, so it never sees a scene older than the one that
    /// the server flushed with it. No call runs while [`is_joined`](Self::is_joined) is false.
    pub fn run_calls<C: Any>(&mut self, context: &mut C) -> usize {
        if !self.is_joined() {
            return 0;
        }
        run_calls(&mut self.calls, &self.scene.layout.functions, context)
    }

    fn hold_scene(&self) -> Result<Held, memory_core::Error> {
        self.scene.hold().inspect(|held| self.mark(held))
    }

    fn mark(&self, held: &Held) {
        self.starts.mark(Mark {
            held: held.clone(),
            stamp: self.scene.now(),
            own_edits: self.writes.own_edits,
        });
    }

    fn taken(&mut self, held: &Held, taken: TakeOutcome) {
        if self.writes.recall.is_another_game(taken) {
            self.writes.start_game();
            (self.starts, self.requests.log) = Default::default();
        } else {
            self.writes.taken(taken);
            self.requests.log.taken(taken.stamp);
            self.mark(held);
        }
    }

    /// Makes `tick` the scene's: the next one, one to replay, or the first of a new game.
    fn move_to(&mut self, tick: Tick, errors: &mut Vec<Error>) {
        if Some(tick) < self.scene.now().tick
            && let Some(start) = self.starts.get(tick)
            && let Some(mark) = self.starts.take_mark()
        {
            // What came after the last hold is the beginning of this tick's new run.
            let early = self.writes.made_since(&mut self.scene, mark.stamp);
            if mark.own_edits != self.writes.own_edits {
                let why = "it began without a take, after edits to the client's own fields";
                errors.push(Error::Forgotten(why));
            }
            self.take(&start).expect("this client held or took it");
            for ((key, id), op) in early {
                errors.extend(self.writes.write(&mut self.scene, key, id, op).err());
            }
        }
        let is_another = self.scene.now().tick != Some(tick);
        self.requests.log.undo();
        if self.writes.begin(&mut self.scene, tick, errors) {
            (self.starts, self.requests.log) = Default::default();
        }
        self.requests.log.forget_old(&mut self.writes.recall);
        match is_another {
            true => self.starts.begin(tick, &self.writes.recall),
            false => _ = self.starts.take_mark(),
        }
    }

    /// Arranges to recover from a refused packet, and returns the error to report.
    fn refuse(&mut self, error: Error) -> Error {
        if matches!(error, Error::SchemaMismatch { .. }) {
            self.owes_schema = true;
            self.mirror = ServerMirror::new();
            self.mismatch = Some(error.clone());
        } else {
            self.until_resend.get_or_insert(0);
        }
        self.mismatch
            .clone()
            .unwrap_or(error)
            .sent_by(Sender::Server)
    }

    fn hear(&mut self, signal: Signal, errors: &mut Vec<Error>) {
        match signal {
            Signal::Call(call) => self.calls.push_back(call),
            Signal::Ack(number) => self.writes.acknowledge(number, &mut self.scene),
            Signal::Repeat => self.writes.out.repeat(),
            Signal::Welcome { fresh } => {
                self.is_in_epoch &= !fresh;
                (self.owes_schema, self.until_resend, self.mismatch) = (false, None, None);
                self.scene.changed.extend(self.scene.nodes.keys());
            }
            Signal::Epoch(epoch) => {
                let old = self.epoch.replace(epoch);
                let is_open = std::mem::replace(&mut self.is_in_epoch, true);
                if is_open && old.is_some_and(|old| old.number == epoch.number) {
                    return;
                }
                let given_up = self.writes.reconnect(&mut self.scene, epoch.number);
                if old.is_some_and(|old| old.game != epoch.game) {
                    // What was written before any game showed is for whichever comes.
                    self.is_in_old_game = self.writes.joined;
                } else if given_up > 0 {
                    errors.push(Error::Unanswered(given_up));
                }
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
    client
        .requests
        .add(&mut client.scene, call, &mut client.writes.recall)
}

crate::memory::memory!(Client, OnClient, false);

//! A game with one field of each kind, and a network in memory. The fuzzer uses it too.

use std::collections::{BTreeMap, VecDeque};

use memory_sync::{
    Attribute, Change, Client, Entity, Error, Participant, Scene, Server, SyncOptions, Synced, Tick,
};
use serde::{Deserialize, Serialize};

pub type GameServer = Server<((Torch, Book, Plot), Chat, Secret, note, burst)>;
pub type GameClient = Client<(
    burst,
    note,
    ChatView,
    BookView,
    Gauge,
    Flame,
    PlotView,
    Bookmark,
)>;

#[derive(Clone, Debug, Default, PartialEq, Synced)]
#[sync(server)]
pub struct Torch {
    #[sync(counterpart = Flame)]
    pub lit: bool,
    #[sync(counterpart = Gauge)]
    pub heat: f32,
    #[sync(counterpart = Gauge, throttle = 5)]
    pub fuel: u32,
    pub times_lit: u32,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct Flame {
    #[sync]
    pub lit: bool,
    pub flicker: u8,
    #[sync(skip)]
    pub sound: Option<std::time::Instant>,
}

#[derive(Default, Synced)]
#[sync(client, counterpart = Torch)]
pub struct Gauge {
    #[sync]
    pub fuel: u32,
    #[sync]
    pub heat: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Synced)]
#[sync(server, counterpart = BookView)]
pub struct Book {
    #[sync(writable, check = may_write)]
    pub title: String,
    #[sync(lazy, writable)]
    pub text: String,
    #[sync(lazy, list, writable)]
    pub notes: Vec<u16>,
    #[sync(writable, throttle = 10)]
    pub page: u32,
    pub locked_for: Option<Participant>,
}

fn may_write(book: &Book, client: Participant, title: &str) -> Result<(), String> {
    match book.locked_for == Some(client) || title.contains('!') {
        true => Err("no shouting, and not for you".into()),
        false => Ok(()),
    }
}

#[derive(Default, Synced)]
#[sync(client, counterpart = Book)]
pub struct BookView {
    #[sync(throttle = 3)]
    pub page: u32,
    #[sync(lazy, list)]
    pub notes: Option<Vec<u16>>,
    #[sync(lazy)]
    pub text: Option<String>,
    #[sync]
    pub title: String,
}

#[derive(Clone, Debug, Default, PartialEq, Synced)]
#[sync(server, counterpart = ChatView)]
pub struct Chat {
    #[sync(list, writable, check = |_, _, line| if line.is_empty() { Err("empty".into()) } else { Ok(()) })]
    pub lines: Vec<String>,
    #[sync]
    pub hour: u8,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct ChatView {
    #[sync(list)]
    pub lines: Vec<String>,
    #[sync]
    pub hour: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tree {
    Fork(Box<Tree>, Box<Tree>),
    Stem(Box<Tree>),
    Crown(BTreeMap<u8, Tree>),
    #[default]
    Leaf,
}

#[derive(Clone, Debug, Default, PartialEq, Synced)]
#[sync(server, counterpart = PlotView)]
pub struct Plot {
    #[sync(writable, send_first = Tree::clone, receive_first = |(tree,): (Tree,)| Ok(tree))]
    pub tree: Tree,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct PlotView {
    #[sync(send_first = |tree| (tree.clone(),))]
    pub tree: Tree,
}

#[derive(Default, Synced)]
#[sync(server)]
pub struct Secret {
    pub word: String,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct Bookmark {
    pub page: u32,
}

#[memory_sync::function]
pub fn note(heard: &mut Vec<u8>, pitch: u8) {
    heard.push(pitch);
}

#[memory_sync::function(requestable)]
pub fn burst(seen: &mut Vec<(Entity, f32)>, from: Entity, #[sync(approximate)] height: f32) {
    seen.push((from, height));
}

/// Its title, page, text and notes.
type ShownBook = (String, u32, Option<String>, Option<Vec<u16>>);

/// What both sides must agree on, read through the getters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shown {
    pub torch: Option<(bool, u32, u32)>,
    pub book: Option<ShownBook>,
    pub chat: Option<(Vec<String>, u8)>,
    pub plot: Option<Tree>,
    pub attributes: BTreeMap<String, Attribute>,
}

pub type View = BTreeMap<Option<Entity>, Shown>;

/// A scene of either side.
pub fn view(scene: &Scene) -> View {
    let shown = |at: Option<Entity>| {
        let (flame, gauge) = (scene.get::<Flame>(at), scene.get::<Gauge>(at));
        assert_eq!(flame.is_some(), gauge.is_some());
        let torch = flame
            .zip(gauge)
            .map(|(f, g)| (f.lit(), g.heat().to_bits(), g.fuel()));
        let book = scene.get::<BookView>(at);
        let book = book.map(|b| {
            (
                b.title().clone(),
                b.page(),
                b.text().cloned(),
                b.notes().cloned(),
            )
        });
        let whole = |b: &Book| {
            (
                b.title().clone(),
                b.page(),
                Some(b.text().clone()),
                Some(b.notes().clone()),
            )
        };
        let chat = scene
            .get::<ChatView>(at)
            .map(|c| (c.lines().clone(), c.hour()));
        let plot = scene.get::<PlotView>(at).map(|plot| plot.tree().clone());
        Shown {
            torch: torch.or(scene
                .get::<Torch>(at)
                .map(|t| (t.lit(), t.heat().to_bits(), t.fuel()))),
            book: book.or(scene.get(at).map(whole)),
            chat: chat.or(scene.get::<Chat>(at).map(|c| (c.lines().clone(), c.hour()))),
            plot: plot.or(scene.get::<Plot>(at).map(|plot| plot.tree().clone())),
            attributes: scene
                .attributes(at)
                .map(|(name, value)| (name.into(), value.clone()))
                .collect(),
        }
    };
    scene
        .entities()
        .map(Some)
        .chain([None])
        .map(|at| (at, shown(at)))
        .collect()
}

pub const FIRST: Participant = 0;
pub const TORCH: Entity = Entity(1);
pub const BOOK: Entity = Entity(2);

/// The bytes of a packet without records, which the server sends after a silence.
const HEARTBEAT: usize = 4;

/// The start of a packet that has a whole tick, for the first client to join. Its scene and the
/// answer to its schema have the numbers 0 and 1.
pub fn numbered(number: u8) -> [u8; 3] {
    [0x80 | number << 2 | 3, 0x80, 0x40]
}

pub struct Peer {
    pub client: GameClient,
    /// Packets on their way to the client, and to the server.
    pub down: VecDeque<Vec<u8>>,
    pub up: VecDeque<Vec<u8>>,
    /// What its last frame reported.
    pub changes: Vec<Change>,
}

pub struct Net {
    pub server: GameServer,
    pub peers: Vec<Peer>,
    pub settings: SyncOptions,
    /// The last tick that began.
    pub tick: Tick,
    pub errors: Vec<Error>,
    /// What the server's last frame reported.
    pub changes: Vec<Change>,
}

impl Net {
    /// A torch, a book and a chat log, with clients that have joined.
    pub fn new(clients: usize) -> Self {
        Self::with(SyncOptions::default(), clients)
    }

    pub fn with(settings: SyncOptions, clients: usize) -> Self {
        let mut server = GameServer::new(settings.clone()).unwrap();
        Torch::default().attach(&mut server, TORCH).unwrap();
        let (title, text) = ("Ales".into(), "Hops and barley. ".repeat(4));
        Book {
            title,
            text,
            ..Book::default()
        }
        .attach(&mut server, BOOK)
        .unwrap();
        Plot::default().attach(&mut server, BOOK).unwrap();
        Chat::default().attach(&mut server, None).unwrap();
        let mut net = Self {
            server,
            peers: Vec::new(),
            settings,
            tick: 0,
            errors: Vec::new(),
            changes: Vec::new(),
        };
        (0..clients).for_each(|_| net.join());
        net.frames(3);
        net
    }

    pub fn join(&mut self) {
        let down = self.server.join(self.peers.len() as u64).unwrap().into();
        let client = GameClient::new(self.settings.clone()).unwrap();
        self.peers.push(Peer {
            client,
            down,
            up: VecDeque::new(),
            changes: Vec::new(),
        });
    }

    pub fn client(&mut self, at: usize) -> &mut GameClient {
        &mut self.peers[at].client
    }

    /// Has a client add a line to the chat.
    pub fn say(&mut self, at: usize, line: &str) {
        let mut chat = self.client(at).edit::<ChatView>(None).unwrap();
        chat.push_lines(line.into()).unwrap();
    }

    /// The chat on the server.
    pub fn lines(&self) -> Vec<String> {
        self.server.get::<Chat>(None).unwrap().lines().clone()
    }

    pub fn lines_on(&self, at: usize) -> Vec<String> {
        let chat = self.peers[at].client.get::<ChatView>(None);
        chat.unwrap().lines().clone()
    }

    /// Flushes every side, and counts the bytes, without those of heartbeats.
    pub fn flush(&mut self) -> usize {
        let mut bytes = 0;
        for (to, packet) in self.server.flush() {
            assert!(packet.len() <= self.settings.max_packet_bytes);
            bytes += if packet.len() > HEARTBEAT {
                packet.len()
            } else {
                0
            };
            self.peers[to as usize].down.push_back(packet);
        }
        for peer in &mut self.peers {
            let packets = peer.client.flush();
            bytes += packets.iter().map(Vec::len).sum::<usize>();
            peer.up.extend(packets);
        }
        bytes
    }

    /// Delivers as many packets of each queue as `count` says, and begins the next tick.
    pub fn begin(&mut self, mut count: impl FnMut(usize) -> usize) {
        self.tick += 1;
        for (id, peer) in (0..).zip(&mut self.peers) {
            for packet in peer.up.drain(..count(peer.up.len())) {
                self.errors.extend(self.server.receive(id, &packet).err());
            }
            for packet in peer.down.drain(..count(peer.down.len())) {
                self.errors.extend(peer.client.receive(&packet).err());
            }
            let report = peer.client.begin_frame(self.tick);
            peer.changes = report.changes;
            self.errors.extend(report.errors);
        }
        let report = self.server.begin_frame(self.tick);
        self.changes = report.changes;
        self.errors.extend(report.errors);
    }

    /// Ends this tick and begins the next, so many times. Counts the bytes that were sent.
    pub fn frames(&mut self, count: usize) -> usize {
        let frame = |_| {
            let bytes = self.flush();
            self.begin(|all| all);
            bytes
        };
        (0..count).map(frame).sum()
    }

    /// Lets everything arrive and fetches every book; then each client must equal the server.
    #[track_caller]
    pub fn assert_converges(&mut self) {
        self.frames(16);
        for peer in &mut self.peers {
            for at in peer.client.entities().map(Some).chain([None]) {
                if let Ok(mut book) = peer.client.edit::<BookView>(at) {
                    book.fetch_text();
                    book.fetch_notes();
                }
            }
        }
        self.frames(8);
        for peer in &self.peers {
            assert_eq!(view(&peer.client), view(&self.server));
        }
        assert_eq!(self.frames(12), 0, "a scene at rest sends nothing");
    }
}

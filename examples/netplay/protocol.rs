//! A complete server and client on a `Timeline`, for a link that loses, repeats and reorders
//! packets.
//!
//! Each side sends a packet a frame, which repeats all that the other has not acknowledged.

use std::collections::BTreeMap;

use memory_rewind::{
    Entry, Error, Held, Landing, MessageId, Participant, Settings, Stamped, Tick, Timeline,
    TimelineOptions, Welcome,
};
use serde::{Deserialize, Serialize};

use super::arena::{self, Arena, Change, Push};

/// From a client to the server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Up {
    /// The next entry of the journal that it needs, or `None` for a welcome.
    wanted: Option<u64>,
    messages: Vec<Stamped<Push>>,
}

/// From the server to a client.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Down {
    /// Portable bytes, and the rest of what it takes to join.
    Welcome(Vec<u8>, Welcome<Push, Change>),
    /// What has happened since.
    Update(Update),
}

/// The news of one frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    clock: Tick,
    oldest: Tick,
    landed: Vec<(MessageId, Landing)>,
    entries: Vec<Entry<Push, Change>>,
    next_index: u64,
}

#[derive(Debug, Default)]
struct Connection {
    wanted: Option<u64>,
    landed: Vec<(MessageId, Landing)>,
}

/// The true world.
#[derive(Debug)]
pub struct Server {
    /// Its timeline.
    pub timeline: Timeline<Arena>,
    connections: BTreeMap<Participant, Connection>,
}

impl Server {
    /// An arena with no players.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            timeline: Timeline::new(arena::new([]), Arena, TimelineOptions::server(settings))?,
            connections: BTreeMap::new(),
        })
    }

    /// Reads a packet. The first from a player gives them a ball.
    pub fn receive(&mut self, sender: Participant, packet: Up) -> Result<(), Error> {
        if !self.connections.contains_key(&sender) {
            let next = self.timeline.tick();
            self.timeline.schedule(next, Change::Join(sender))?;
        }
        let connection = self.connections.entry(sender).or_default();
        connection.wanted = packet.wanted;
        for mut message in packet.messages {
            message.id.sender = sender;
            let id = message.id;
            // One that is refused as a flood is not acknowledged, so it comes again.
            if let Ok(landing) = self.timeline.post(message) {
                connection.landed.push((id, landing));
            }
        }
        Ok(())
    }

    /// Plays one frame, up to tick `end`, and returns a packet for each client.
    pub fn frame(&mut self, end: Tick) -> Result<Vec<(Participant, Down)>, Error> {
        let timeline = &mut self.timeline;
        if timeline.tick() < end && timeline.clock() < end {
            timeline.advance()?;
        } else if timeline.tick() < end {
            // The clock has stopped, and the world runs the ticks that it trailed by.
            timeline.set_clock(end - 1);
            timeline.advance()?;
        } else {
            timeline.settle()?;
        }
        let mut packets = Vec::new();
        for (client, connection) in &mut self.connections {
            let packet = match connection.wanted {
                Some(wanted) => update(timeline, wanted, connection)?,
                None => {
                    let (held, welcome) = timeline.welcome()?;
                    Down::Welcome(held.to_bytes()?, welcome)
                }
            };
            packets.push((*client, packet));
        }
        Ok(packets)
    }
}

fn update(timeline: &Timeline<Arena>, wanted: u64, to: &mut Connection) -> Result<Down, Error> {
    // The client may be further than we have heard. If it is not, it sees the gap.
    let entries = match timeline.journal(wanted) {
        Err(Error::NotInJournal { first, .. }) => timeline.journal(first),
        entries => entries,
    };
    Ok(Down::Update(Update {
        clock: timeline.clock(),
        oldest: timeline.oldest(),
        landed: std::mem::take(&mut to.landed),
        entries: entries?.cloned().collect(),
        next_index: timeline.next_index(),
    }))
}

/// A player, and their copy of the world.
#[derive(Debug)]
pub struct Client {
    /// The copy.
    pub timeline: Timeline<Arena>,
    /// How often it has joined.
    pub joins: u32,
    player: Participant,
    joined: bool,
    /// How many ticks the copy keeps.
    depth: u64,
    /// The latest that it has heard of the server's clock and oldest tick.
    clock: Tick,
    oldest: Tick,
    sent: u64,
    unacknowledged: Vec<Stamped<Push>>,
}

impl Client {
    /// A client of a server with these settings.
    pub fn new(player: Participant, mut settings: Settings) -> Result<Self, Error> {
        // The server goes back by its `cutoff`, and the copy runs on until it hears of that.
        settings.cutoff = settings.cutoff.saturating_mul(2);
        Ok(Self {
            timeline: Timeline::new(arena::new([]), Arena, TimelineOptions::client(settings))?,
            joins: 0,
            player,
            joined: false,
            depth: settings.cutoff.into(),
            clock: 0,
            oldest: 0,
            sent: 0,
            unacknowledged: Vec::new(),
        })
    }

    /// Pushes the player's ball, once it has joined, and returns the stamp.
    pub fn push(&mut self, message: Push) -> Option<Stamped<Push>> {
        let (sender, number, tick) = (self.player, self.sent, self.timeline.clock());
        let id = MessageId { sender, number };
        let stamped = Stamped { id, tick, message };
        if !self.joined || self.timeline.post(stamped.clone()).is_err() {
            return None;
        }
        self.sent += 1;
        self.unacknowledged.push(stamped.clone());
        Some(stamped)
    }

    /// Reads a packet.
    pub fn receive(&mut self, packet: Down) -> Result<(), Error> {
        match packet {
            Down::Welcome(bytes, welcome) if !self.joined => {
                self.timeline.join(&Held::from_bytes(&bytes)?, welcome)?;
                (self.clock, self.oldest) = (self.timeline.clock(), self.timeline.tick());
                self.timeline.set_horizon(Some(self.oldest));
                self.joined = true;
                self.joins += 1;
            }
            Down::Update(update) if self.joined => self.joined = self.follow(update),
            Down::Welcome(..) | Down::Update(_) => {}
        }
        Ok(())
    }

    /// Says whether the copy could follow.
    fn follow(&mut self, update: Update) -> bool {
        let copy = &mut self.timeline;
        for (id, landing) in update.landed {
            self.unacknowledged.retain(|message| message.id != id);
            if let Some(tick) = landing.moved_to() {
                // If it has been dropped below, the journal brings it back.
                let _ = copy.move_message(id, tick);
            }
        }
        let mut entries = update.entries.into_iter();
        if entries.any(|entry| copy.put(entry).is_err()) || copy.next_index() < update.next_index {
            return false;
        }
        self.clock = self.clock.max(update.clock);
        self.oldest = self.oldest.max(update.oldest);
        // The server will never answer these on the ticks that were predicted for them.
        copy.drop_waiting(|message| message.tick < self.oldest);
        copy.set_horizon(Some(self.oldest));
        true
    }

    /// Plays one frame, up to tick `end`, and returns the packet for the server.
    pub fn frame(&mut self, end: Tick) -> Result<Up, Error> {
        let copy = &mut self.timeline;
        if self.joined {
            // It waits rather than lose a tick that the server may still change.
            let furthest = end.min(self.oldest.saturating_add(self.depth));
            let target = (copy.clock() + 1).max(self.clock).min(furthest);
            copy.settle()?;
            while copy.clock() < target {
                copy.advance()?;
            }
            self.joined = !copy.is_adrift();
        }
        Ok(Up {
            wanted: self.joined.then(|| copy.next_index()),
            messages: self.unacknowledged.clone(),
        })
    }

    /// Whether both stand at `end`, and neither has anything left to tell the other.
    pub fn is_done(&self, server: &Server, end: Tick) -> bool {
        let (copy, truth) = (&self.timeline, &server.timeline);
        let mut waiting = copy.waiting().chain(truth.waiting());
        self.joined
            && self.unacknowledged.is_empty()
            && waiting.all(|message| message.tick >= end)
            && copy.next_index() == truth.next_index()
            && [copy.tick(), truth.tick()] == [end; 2]
    }
}

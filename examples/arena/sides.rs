//! What the host and a guest each do in a frame.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use memory_rewind::session::{Guest, Host, HostEvent, SessionOptions};
use memory_rewind::{EffectStatus, Participant, Tick};
use memory_sync::{Client, ClientId, Server, Settings, Side};

use crate::bot::Bot;
use crate::game::Game;
use crate::relay::{Relay, Weather, socket};
use crate::rules::{Change, Cue, Rules};
use crate::{Result, hud, net};

/// The guest that does not have the level.
const NEWCOMER: Participant = 2;

fn options() -> SessionOptions {
    SessionOptions::new("arena 1")
}

pub struct Hosting {
    pub host: Host<Rules>,
    pub address: SocketAddr,
    net: net::Server,
    /// Of the final ticks.
    pub digests: BTreeMap<Tick, u128>,
    pub cues: Vec<Cue>,
    pub chat: Vec<String>,
}

impl Hosting {
    pub fn new() -> Result<Self> {
        let (game, socket) = (
            Game::new(Side::Server(Server::new(Settings::default())?)),
            socket()?,
        );
        Ok(Self {
            host: Host::new(game, Rules::default(), options())?,
            address: socket.local_addr()?,
            net: net::listen(socket)?,
            digests: BTreeMap::new(),
            cues: Vec::new(),
            chat: Vec::new(),
        })
    }

    pub fn frame(&mut self) -> Result<()> {
        let host = &mut self.host;
        net::serve(&mut self.net, host)?;
        for event in host.events() {
            println!("tick {}: {event:?}", host.timeline().clock());
            match event {
                HostEvent::Joined(guest) => host.change(Change::Spawn(guest))?,
                HostEvent::Left(guest, _) => {
                    hud::server(host).leave(ClientId(guest));
                    host.change(Change::Remove(guest))?;
                }
                _ => {}
            }
        }
        for cue in Vec::from_iter(host.timeline_mut().effects()) {
            if cue.status == EffectStatus::Final {
                if let Cue::Died(player) = cue.value {
                    host.change(Change::Spawn(player))?;
                }
                self.cues.push(cue.value);
            }
        }
        hud::server(host).run_calls(&mut self.chat);
        let oldest = host.timeline().oldest();
        self.digests.extend(
            host.timeline()
                .digest(oldest)
                .map(|digest| (oldest, digest)),
        );
        Ok(())
    }
}

pub struct Visiting {
    pub id: Participant,
    pub guest: Guest<Rules>,
    net: net::Client,
    pub relay: Relay,
    bot: Bot,
    pub chat: Vec<String>,
    /// The hits that it has shown, and those of them that a replay took back.
    pub hits: u64,
    pub cancelled: u64,
    /// The frames that it spent joining, and the frames and bytes of its play.
    pub waited: u64,
    pub played: u64,
    pub bytes: u64,
}

impl Visiting {
    pub fn new(id: Participant, host: SocketAddr, weather: Weather, seed: u64) -> Result<Self> {
        let (hud, socket) = (Side::Client(Client::new(Settings::default())?), socket()?);
        let game = if id == NEWCOMER {
            Game::empty(hud)
        } else {
            Game::new(hud)
        };
        let relay = Relay::new(host, socket.local_addr()?, weather, seed)?;
        Ok(Self {
            id,
            guest: Guest::new(game, Rules::default(), options())?,
            net: net::connect(socket, relay.address()?, id)?,
            relay,
            bot: Bot::new(!seed),
            chat: Vec::new(),
            hits: 0,
            cancelled: 0,
            waited: 0,
            played: 0,
            bytes: 0,
        })
    }

    pub fn frame(&mut self, frame: u64, acts: bool) -> Result<()> {
        let (guest, bytes) = (&mut self.guest, self.relay.bytes_down());
        let plays = acts && guest.is_playing();
        if plays {
            for act in self
                .bot
                .acts(self.id, guest.timeline().world(), guest.timeline().tick())
            {
                guest.send(act)?;
            }
            if self.played % 300 == 100 {
                hud::say::request(hud::client(guest), format!("Still here at {frame}"))?;
            }
        }
        guest.set_focus(guest.timeline().world().focus(self.id));
        net::follow(&mut self.net, guest)?;
        self.relay.carry(frame)?;

        hud::client(guest).run_calls(&mut self.chat);
        for cue in guest.timeline_mut().effects() {
            // Here a game would start a sound, or stop it.
            if let Cue::Hit(_) = cue.value {
                self.hits += u64::from(cue.status == EffectStatus::Predicted);
                self.cancelled += u64::from(cue.status == EffectStatus::Cancelled);
            }
        }
        if plays {
            self.played += 1;
            self.bytes += self.relay.bytes_down() - bytes;
        }
        self.waited += u64::from(self.played == 0);
        Ok(())
    }
}

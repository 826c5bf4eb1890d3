//! What the host and a guest each do in a frame.

use std::collections::BTreeMap;
use std::time::Duration;

use memory_rewind::link::{Relay, Weather};
use memory_rewind::renet;
use memory_rewind::session::{HostEvent, SessionOptions, Status};
use memory_rewind::{EffectStatus, Participant, Tick};
use memory_sync::{Client, Server, Side, SyncOptions};

use crate::bot::Bot;
use crate::game::{Game, MAX_REACH};
use crate::rules::{Change, Cue, Guest, Host, Rules};
use crate::{Result, hud, net};

/// Every side draws 144 frames a second.
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 144);
/// The guest that does not have the level, and the one that only watches.
const NEWCOMER: Participant = 2;
pub const SPECTATOR: Participant = 3;

fn options() -> SessionOptions {
    SessionOptions::new("arena 2").max_reach(MAX_REACH)
}

pub struct Hosting {
    pub host: Host,
    pub server: renet::Server,
    /// Of the final ticks.
    pub digests: BTreeMap<Tick, u128>,
    pub cues: Vec<Cue>,
    pub chat: Vec<String>,
}

impl Hosting {
    pub fn new() -> Result<Self> {
        let game = Game::new(Side::Server(Server::new(SyncOptions::default())?));
        Ok(Self {
            host: Host::new(game, Rules::default(), options())?,
            server: renet::Server::unsecured("127.0.0.1:0")?,
            digests: BTreeMap::new(),
            cues: Vec::new(),
            chat: Vec::new(),
        })
    }

    pub fn frame(&mut self) -> Result<()> {
        let host = &mut self.host;
        net::serve(&mut self.server, host, FRAME)?;
        for event in host.events() {
            if !matches!(event, HostEvent::Reach(..)) {
                println!("tick {}: {event:?}", host.timeline().clock());
            }
            match event {
                HostEvent::Arrived(guest) => match host.profile::<String>(guest) {
                    Ok(name) if !name.is_empty() => println!("  who is called {name:?}"),
                    _ => host.turn_away(guest, "a guest needs a name"),
                },
                HostEvent::Joined(guest) => host.change(Change::Spawn(guest))?,
                HostEvent::Reach(guest, ticks) => host.change(Change::Reach(guest, ticks))?,
                HostEvent::Left(guest, _) => {
                    hud::server(host).leave(guest);
                    host.change(Change::Remove(guest))?;
                }
                _ => {}
            }
        }
        for cue in Vec::from_iter(host.timeline_mut().effects()) {
            if cue.status == EffectStatus::Final {
                if let Cue::Died(player) = cue.value {
                    host.change(Change::Respawn(player))?;
                }
                self.cues.push(cue.value);
            }
        }
        hud::server(host).run_calls(&mut self.chat);
        let oldest = host.timeline().oldest();
        let digest = || host.timeline().digest(oldest);
        if !self.digests.contains_key(&oldest) {
            self.digests.extend(digest().map(|digest| (oldest, digest)));
        }
        Ok(())
    }
}

pub struct Visiting {
    pub id: Participant,
    pub guest: Guest,
    client: renet::Client,
    relay: Relay,
    bot: Bot,
    pub chat: Vec<String>,
    /// The hits that it has shown, and those of them that a replay took back.
    pub hits: u64,
    pub cancelled: u64,
    /// The frames that it spent joining, and the frames and bytes of its play.
    pub waited: u32,
    pub played: u32,
    pub bytes: u64,
}

impl Visiting {
    pub fn new(id: Participant, port: u16, weather: Weather, seed: u64) -> Result<Self> {
        let hud = Side::Client(Client::new(SyncOptions::default())?);
        let game = match id {
            NEWCOMER => Game::empty(hud),
            _ => Game::new(hud),
        };
        let (options, name) = (options().spectator(id == SPECTATOR), format!("Bot {id}"));
        let relay = Relay::new(port, weather, seed)?;
        Ok(Self {
            id,
            guest: Guest::with_profile(game, Rules::default(), options, &name)?,
            client: renet::Client::unsecured(relay.address(), id)?,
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

    pub fn frame(&mut self, acts: bool) -> Result<()> {
        let (guest, bytes) = (&mut self.guest, self.relay.bytes_down());
        if acts && guest.is_playing() {
            self.bot.play(guest)?;
            if self.played % 720 == 240 {
                let text = format!("Still here at {}", guest.timeline().tick());
                hud::say::request(hud::client(guest), text)?;
            }
        }
        guest.set_focus(guest.timeline().world().focus(self.id));
        let followed = net::follow(&mut self.client, guest, FRAME);
        self.relay.carry(FRAME)?;
        followed?;

        // A game would now draw each body at its `pose`, and the other players at their `past_pose`.
        let moment = guest.moment();
        guest.timeline_mut().rules_mut().poses.show(moment);
        hud::client(guest).run_calls(&mut self.chat);
        for cue in guest.timeline_mut().effects() {
            // Here it would start a sound, or stop it.
            if let Cue::Hit(_) = cue.value {
                self.hits += u64::from(cue.status == EffectStatus::Predicted);
                self.cancelled += u64::from(cue.status == EffectStatus::Cancelled);
            }
        }
        if acts && (guest.is_playing() || *guest.status() == Status::Watching) {
            self.played += 1;
            self.bytes += self.relay.bytes_down() - bytes;
        }
        self.waited += u32::from(self.played == 0);
        Ok(())
    }
}

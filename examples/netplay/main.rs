//! A server and two clients push balls about over loopback UDP, with added lag and loss. The
//! second client joins late. It fails unless all three end on the same digest.
//!
//! `cargo run --release --example netplay -- --help` lists its flags. In a project of your own,
//! this folder needs `memory-rapier3d`, `memory-rewind`, `bincode@1`, `fastrand`, and `serde` with
//! its `derive` feature.

mod arena;
mod link;
mod protocol;

use std::error::Error;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::ExitCode;
use std::time::Duration;

use arena::{Arena, Change};
use link::{Link, Weather};
use memory_rewind::{EffectStatus, Memory, Settings, Timeline};
use protocol::{Client, Server};
use serde::{Serialize, de::DeserializeOwned};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: netplay [FLAGS]
  --lag MS         one way, in game time, with up to half as much jitter (50)
  --loss PERCENT   of the packets each way (10)
  --length TICKS   at 60 to a second of game time, played without pauses (600)
  --seed NUMBER    of the pushes and the losses (1)
  --settings FILE  JSON with cutoff, epsilon, halflife, snap and below";

/// How many frames after the last tick the sides get to hear all from each other.
const GRACE: u64 = 5000;

struct Flags {
    weather: Weather,
    length: u64,
    seed: u64,
    settings: Settings,
}

fn flags() -> Result<Option<Flags>> {
    let (mut lag, mut loss, mut length, mut seed) = (50.0, 10.0, 600, 1);
    let mut settings = Settings::default();
    let mut words = std::env::args().skip(1);
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, value.to_owned()),
            None => (&*word, words.next().unwrap_or_default()),
        };
        let refuse = |rule: &str| format!("{flag} must be {rule}, not `{value}`");
        let up_to = |most: f64| {
            let number = value.parse().ok().filter(|n| (0.0..=most).contains(n));
            number.ok_or_else(|| refuse(&format!("a number from 0 to {most}")))
        };
        let whole = || value.parse::<u32>().map_err(|_| refuse("a whole number"));
        match flag {
            "--lag" => lag = up_to(5000.0)?,
            "--loss" => loss = up_to(100.0)?,
            "--length" => length = whole()?.into(),
            "--seed" => seed = whole()?.into(),
            "--settings" => {
                let file = std::fs::read(&value).map_err(|error| format!("`{value}`: {error}"))?;
                settings = Settings::from_json(file)?;
            }
            "--help" | "-h" => return Ok(None),
            _ => return Err(format!("unknown flag `{flag}`\n{USAGE}").into()),
        }
    }
    let lag = (lag * 0.06f64).round() as u64;
    let weather = Weather {
        lag,
        jitter: lag / 2,
        loss: loss / 100.0,
        duplicates: 0.02,
    };
    Ok(Some(Flags {
        weather,
        length,
        seed,
        settings,
    }))
}

/// A socket on a free loopback port, whose outgoing packets cross a bad link first.
struct Socket {
    udp: UdpSocket,
    address: SocketAddr,
    link: Link<(SocketAddr, Vec<u8>)>,
}

impl Socket {
    fn bind(weather: Weather, seed: u64) -> Result<Self> {
        let udp = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        udp.set_nonblocking(true)?;
        let (address, link) = (udp.local_addr()?, Link::new(weather, seed));
        Ok(Self { udp, address, link })
    }

    fn send(&mut self, to: SocketAddr, packet: &impl Serialize) -> Result<()> {
        self.link.send((to, bincode::serialize(packet)?));
        Ok(())
    }

    /// Sends what is due, and reads what has come from `peers`, each with its place among them.
    fn exchange<T: DeserializeOwned>(&mut self, peers: &[SocketAddr]) -> Result<Vec<(usize, T)>> {
        for (to, bytes) in self.link.frame() {
            self.udp.send_to(&bytes, to)?;
        }
        let (mut buffer, mut packets) = ([0; 1 << 16], Vec::new());
        for _ in 0..256 {
            let (size, from) = match self.udp.recv_from(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                received => received?,
            };
            if let Some(peer) = peers.iter().position(|peer| *peer == from) {
                packets.push((peer, bincode::deserialize(&buffer[..size])?));
            }
        }
        Ok(packets)
    }
}

/// Where a game would play sounds.
fn count_sounds(timeline: &mut Timeline<Arena>) -> usize {
    let effects = timeline.effects();
    effects
        .filter(|e| e.status == EffectStatus::Predicted)
        .count()
}

fn play(flags: Flags) -> Result<()> {
    let (end, mut rng) = (flags.length, fastrand::Rng::with_seed(flags.seed));
    let mut bind = || Socket::bind(flags.weather, rng.u64(..));
    let (mut hub, mut sockets) = (bind()?, [bind()?, bind()?]);
    let addresses = sockets.each_ref().map(|socket| socket.address);
    let mut server = Server::new(flags.settings)?;
    let client = |player| Client::new(player, flags.settings);
    let mut clients = [client(0)?, client(1)?];
    let mut sounds = [0; 3];
    server.timeline.schedule(end / 2, Change::Crate)?;

    let mut frame = 0;
    while !clients.iter().all(|client| client.is_done(&server, end)) {
        frame += 1;
        if frame > end + GRACE {
            return Err("too few packets got through for the game to end".into());
        } else if frame > end {
            // Some systems take a moment to deliver, even over loopback.
            std::thread::sleep(Duration::from_millis(1));
        }
        for (player, packet) in hub.exchange(&addresses)? {
            server.receive(player as u64, packet)?;
        }
        for (player, packet) in server.frame(end)? {
            hub.send(addresses[player as usize], &packet)?;
        }
        sounds[0] += count_sounds(&mut server.timeline);

        let playing = if frame < end / 4 { 1 } else { 2 };
        for (player, client) in clients.iter_mut().enumerate().take(playing) {
            let socket = &mut sockets[player];
            for (_, packet) in socket.exchange(&[hub.address])? {
                client.receive(packet)?;
            }
            if frame < end && rng.u8(..6) == 0 {
                client.push(arena::random_push(&mut rng));
            }
            socket.send(hub.address, &client.frame(end)?)?;
            sounds[1 + player] += count_sounds(&mut client.timeline);
        }
    }

    println!("side      joins  rewinds  replayed  missed  sounds  digest at tick {end}");
    let sides = [
        ("server", 0, &server.timeline),
        ("client 0", clients[0].joins, &clients[0].timeline),
        ("client 1", clients[1].joins, &clients[1].timeline),
    ];
    let mut digests = Vec::new();
    for ((name, joins, timeline), sounds) in sides.into_iter().zip(sounds) {
        let (counts, digest) = (timeline.counts(), timeline.world().hold()?.digest());
        println!(
            "{name:8} {joins:6} {:8} {:9} {:7} {sounds:7}  {digest:032x}",
            counts.rewinds, counts.replayed, counts.missed
        );
        digests.push(digest);
    }
    if digests.iter().any(|digest| *digest != digests[0]) {
        return Err("the digests differ".into());
    }
    println!("all three agree");
    Ok(())
}

fn main() -> ExitCode {
    match flags().and_then(|flags| flags.map(play).transpose()) {
        Ok(Some(())) => {}
        Ok(None) => println!("{USAGE}"),
        Err(error) => {
            eprintln!("netplay: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

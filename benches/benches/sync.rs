//! `cargo bench --bench sync`: what a frame costs when 100 of 10,000 entities change, beside a
//! scene that has only 100.
//!
//! A frame is both sides' whole work: the server begins it, sets 100 `f32`s and flushes; a client
//! receives the packet and applies it.

#![forbid(unsafe_code)]

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use memory_sync::{Client, Entity, History, Server, SyncOptions, Synced, Tick};

const CHANGED: usize = 100;
const FRAMES: usize = 200;
const ROUNDS: usize = 31;

#[derive(Default, Synced)]
#[sync(server, counterpart = Flame)]
struct Torch {
    #[sync]
    heat: f32,
    #[sync]
    lit: bool,
    #[sync]
    owner: String,
}

#[derive(Default, Synced)]
#[sync(client)]
struct Flame {
    #[sync]
    heat: f32,
    #[sync]
    lit: bool,
    #[sync]
    owner: String,
}

struct Game {
    server: Server<Torch>,
    client: Client<Flame>,
    /// Keeps the last 16 ticks, if the server is held.
    history: Option<History>,
    /// The entities in random order.
    entities: Vec<Entity>,
    /// Whether each frame changes the next 100 of them, and not the first.
    moving: bool,
    tick: Tick,
    bytes: usize,
    micros: Vec<f64>,
}

impl Game {
    fn new(count: u32, moving: bool, held: bool) -> Result<Self, Box<dyn Error>> {
        let mut server = Server::new(SyncOptions::default())?;
        let mut client = Client::new(SyncOptions::default())?;
        let mut entities: Vec<_> = (0..count).map(Entity).collect();
        for entity in &entities {
            Torch {
                heat: -1.0,
                lit: true,
                owner: "the inn".into(),
            }
            .attach(&mut server, *entity)?;
        }
        fastrand::Rng::with_seed(1).shuffle(&mut entities);
        for packet in server.join(1)? {
            client.receive(&packet)?;
        }
        client.begin_frame(0).into_result()?;
        let history = held.then(|| History::new(16));
        Ok(Self {
            server,
            client,
            history,
            entities,
            moving,
            tick: 0,
            bytes: 0,
            micros: Vec::new(),
        })
    }

    fn frame(&mut self) -> Result<(), Box<dyn Error>> {
        self.tick += 1;
        if let Some(history) = &mut self.history {
            black_box(history.hold(self.tick, &self.server)?);
        }
        self.server.begin_frame(self.tick).into_result()?;
        let first = usize::from(self.moving) * self.tick as usize * CHANGED % self.entities.len();
        for entity in &self.entities[first..first + CHANGED] {
            self.server
                .edit::<Torch>(*entity)?
                .set_heat(self.tick as f32)?;
        }
        for (_, packet) in self.server.flush() {
            self.bytes += packet.len();
            self.client.receive(&packet)?;
        }
        let changes = self.client.begin_frame(self.tick).into_result()?;
        assert_eq!(changes.len(), CHANGED);
        Ok(())
    }

    fn round(&mut self) -> Result<(), Box<dyn Error>> {
        let start = Instant::now();
        (0..FRAMES).try_for_each(|_| self.frame())?;
        self.micros
            .push(start.elapsed().as_secs_f64() * 1e6 / FRAMES as f64);
        Ok(())
    }

    /// The median time of a frame, and its bytes.
    fn cost(&mut self) -> (f64, f64) {
        self.micros.sort_by(f64::total_cmp);
        (
            self.micros[ROUNDS / 2],
            self.bytes as f64 / self.tick as f64,
        )
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| Entities | The 100 that change | Held each tick | Time | Ratio | Bytes | Ratio | Bytes an `f32` |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for held in [false, true] {
        let scenes = [
            (100, "all", false),
            (10_000, "the same, scattered", false),
            (10_000, "others each frame", true),
        ];
        let games = scenes
            .iter()
            .map(|(count, _, moving)| Game::new(*count, *moving, held));
        let mut games = games.collect::<Result<Vec<_>, _>>()?;
        // In turns, so that a slow spell of the machine meets them all.
        for _ in 0..ROUNDS {
            games.iter_mut().try_for_each(Game::round)?;
        }
        let base = games[0].cost();
        for ((count, which, _), game) in scenes.iter().zip(&mut games) {
            let (micros, bytes) = game.cost();
            println!(
                "| {count} | {which} | {} | {micros:.1} µs | {:.2}× | {bytes:.0} | {:.2}× | {:.1} |",
                if held { "yes" } else { "no" },
                micros / base.0,
                bytes / base.1,
                bytes / CHANGED as f64,
            );
        }
    }
    Ok(())
}

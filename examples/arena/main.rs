//! A 3D shooter for a host and three guests, one of whom joins late and without the level. They
//! talk through renet over loopback UDP, each across a bad link. It fails unless every guest joins
//! once, and all end on the same digest, health and chat.
//!
//! `cargo run --release --example arena -- --help` lists its flags. In a project of your own, this
//! folder needs `memory-rapier3d` with its `derive` feature, `memory-hitscan` with `rapier`,
//! `memory-rewind`, `memory-sync`, `renet`, `renet_netcode`, `clap`, `fastrand`, and `serde` with
//! `derive`.

// The game.
mod bot;
mod game;
mod hud;
mod moving;
mod rules;

// Its match.
mod net;
mod relay;
mod report;
mod sides;

use std::error::Error;
use std::process::ExitCode;

use clap::{Command, arg, value_parser};
use memory_rewind::Tick;
use relay::Weather;
use sides::{Hosting, Visiting};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The frame in which each guest connects.
const ARRIVALS: [u64; 3] = [0, 0, 300];
/// For how many ticks all three play. The frames follow each other without pauses.
const LENGTH: Tick = 900;
/// After how many frames a match that has not ended is given up.
const PATIENCE: u64 = 20_000;

struct Flags {
    weather: Weather,
    desync: bool,
    seed: u64,
}

impl Flags {
    fn read() -> Self {
        let number = |range| value_parser!(u32).range::<std::ops::RangeInclusive<i64>>(range);
        let flags = Command::new("arena").args([
            arg!(--lag <MS> "One way").value_parser(number(0..=2000)).default_value("50"),
            arg!(--loss <PERCENT> "Of the datagrams each way").value_parser(number(0..=100)).default_value("2"),
            arg!(--kbps <N> "The width of each guest's link, each way").value_parser(number(1..=10_000_000)).default_value("2000"),
            arg!(--desync "Nudges the car on one guest, and fails unless that is found and repaired"),
            arg!(--seed <NUMBER> "Of the players and the losses").value_parser(value_parser!(u32)).default_value("1"),
        ]);
        let flags = flags.get_matches();
        let get = |name| flags.get_one::<u32>(name).copied().unwrap_or_default();
        Self {
            weather: Weather {
                lag: f64::from(get("lag")) * 0.06,
                loss: f64::from(get("loss")) / 100.0,
                width: f64::from(get("kbps")) * 1000.0 / 8.0 / 60.0,
            },
            desync: flags.get_flag("desync"),
            seed: get("seed").into(),
        }
    }
}

fn require(is_so: bool, failure: &str) -> Result<()> {
    is_so.then_some(()).ok_or_else(|| failure.into())
}

/// A tick from `end` on that is final on every side, once health and chat have arrived too.
fn last_tick(hosting: &Hosting, guests: &[Visiting], end: Tick) -> Option<Tick> {
    let tick = guests.iter().map(|side| side.guest.agreed()).min()??;
    let truth = hosting.host.timeline().world();
    let is_there = |side: &Visiting| {
        let timeline = side.guest.timeline();
        let shows =
            |player| hud::points(&timeline.world().hud, player) == hud::points(&truth.hud, player);
        timeline.digest(tick).is_some()
            && truth.players.keys().copied().all(shows)
            && !side.chat.is_empty()
            && hosting.chat.ends_with(&side.chat)
    };
    (tick >= end && hosting.digests.contains_key(&tick) && guests.iter().all(is_there))
        .then_some(tick)
}

fn play(flags: &Flags) -> Result<(Hosting, Vec<Visiting>, Tick)> {
    let (mut hosting, mut guests, mut end) = (Hosting::new()?, Vec::<Visiting>::new(), None);
    for frame in 0..PATIENCE {
        while ARRIVALS.get(guests.len()) == Some(&frame) {
            let id = guests.len() as u64;
            guests.push(Visiting::new(
                id,
                hosting.address,
                flags.weather,
                flags.seed << 8 | id,
            )?);
        }
        hosting.frame()?;
        for side in &mut guests {
            let played = side.frame(frame, end.is_none_or(|end| frame < end));
            played.map_err(|error| format!("guest {}: {error}", side.id))?;
        }
        match end {
            None if hosting.host.timeline().world().players.len() == ARRIVALS.len() => {
                end = Some(frame + LENGTH);
                let rules = guests[1].guest.timeline_mut().rules_mut();
                rules.fault = flags.desync.then_some(frame + LENGTH / 3);
            }
            None => {}
            Some(end) => {
                if let Some(tick) = last_tick(&hosting, &guests, end) {
                    return Ok((hosting, guests, tick));
                }
            }
        }
    }
    Err("the sides have not come to agree".into())
}

fn run(flags: Flags) -> Result<()> {
    let (hosting, mut guests, tick) = play(&flags)?;
    report::print(&hosting, &guests, tick);
    for side in &mut guests {
        let timeline = side.guest.timeline();
        let (digest, fault) = (timeline.digest(tick), timeline.rules().fault);
        require(digest == Some(hosting.digests[&tick]), "the digests differ")?;
        require(side.guest.figures().joins == 1, "a guest had to join twice")?;
        let mut found = Vec::new();
        for repair in side.guest.repairs() {
            println!("guest {} was put right at tick {}", side.id, repair.tick);
            repair.report.inspect(|report| println!("{report}"));
            found.push(repair.tick - 1);
        }
        require(
            found == fault.as_slice(),
            "the desyncs are not those that were made",
        )?;
    }
    println!("all four agree");
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run(Flags::read()) {
        eprintln!("arena: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

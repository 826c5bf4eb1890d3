//! A 3D shooter for a host, three players and a spectator. One player joins late and without the
//! level. They talk through renet over loopback UDP, each across a bad link. It fails unless every
//! guest joins once, all end on the same digest, health and chat, and all are seen to leave.
//!
//! `cargo run --release --example arena -- --help` lists its flags. In a project of your own, this
//! folder needs `memory-rapier3d` with its `derive` feature, `memory-hitscan` with `rapier`,
//! `memory-rewind` with `renet`, `memory-sync`, `clap`, `fastrand`, and `serde` with `derive`.

// The game.
mod bot;
mod game;
mod hud;
mod moving;
mod rules;

// Its match.
mod net;
mod report;
mod sides;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Command, arg, value_parser};
use memory_rewind::Tick;
use memory_rewind::link::Weather;
use rules::Change;
use sides::{Hosting, SPECTATOR, Visiting};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The tick in which each guest connects.
const ARRIVALS: [Tick; 4] = [0, 0, 300, 400];
/// For how many ticks all three play. The frames follow each other without pauses.
const LENGTH: Tick = 900;
/// After how many ticks a match that has not ended is given up.
const PATIENCE: Tick = 20_000;

struct Flags {
    weather: Weather,
    desync: bool,
    taken_back: u64,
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
            arg!(--"taken-back" <PERCENT> "Fails if a guest takes back more of the hits that it shows").value_parser(number(0..=100)).default_value("100"),
            arg!(--seed <NUMBER> "Of the players and the losses").value_parser(value_parser!(u32)).default_value("1"),
        ]);
        let flags = flags.get_matches();
        let get = |name| flags.get_one::<u32>(name).copied().unwrap_or_default();
        Self {
            weather: Weather {
                lag: Duration::from_millis(get("lag").into()),
                loss: f64::from(get("loss")) / 100.0,
                kbps: Some(get("kbps")),
                ..Weather::CLEAR
            },
            desync: flags.get_flag("desync"),
            taken_back: get("taken-back").into(),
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
        let has_hud = truth.players.keys().copied().all(shows)
            && !side.chat.is_empty()
            && hosting.chat.ends_with(&side.chat);
        timeline.digest(tick).is_some() && (has_hud || side.id == SPECTATOR)
    };
    (tick >= end && hosting.digests.contains_key(&tick) && guests.iter().all(is_there))
        .then_some(tick)
}

fn play(flags: &Flags) -> Result<(Hosting, Vec<Visiting>, Tick)> {
    let (mut hosting, mut guests, mut end) = (Hosting::new()?, Vec::<Visiting>::new(), None);
    let mut rng = fastrand::Rng::with_seed(flags.seed);
    while let now @ ..PATIENCE = hosting.host.timeline().clock() {
        while ARRIVALS.get(guests.len()).is_some_and(|at| *at <= now) {
            let (id, port) = (guests.len() as u64, hosting.server.address().port());
            guests.push(Visiting::new(
                id,
                port,
                flags.weather,
                flags.seed << 8 | id,
            )?);
        }
        hosting.frame()?;
        for side in &mut guests {
            let played = side.frame(end.is_none_or(|end| now < end));
            played.map_err(|error| format!("guest {}: {error}", side.id))?;
        }
        match end {
            None if hosting.host.timeline().world().players.len() == 3 && guests.len() == 4 => {
                end = Some(now + LENGTH);
                let rules = guests[1].guest.timeline_mut().rules_mut();
                rules.fault = flags.desync.then_some(now + LENGTH / 3);
                let heights = std::iter::repeat_with(|| rng.u8(..)).take(16 * 320);
                hosting.host.change(Change::Dune(heights.collect()))?;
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
    let (mut hosting, mut guests, tick) = play(&flags)?;
    report::print(&hosting, &guests, tick);
    for side in &mut guests {
        let timeline = side.guest.timeline();
        let (digest, fault) = (timeline.digest(tick), timeline.rules().fault);
        require(digest == Some(hosting.digests[&tick]), "the digests differ")?;
        require(side.guest.figures().joins == 1, "a guest had to join twice")?;
        let is_sure = 100 * side.cancelled <= flags.taken_back * side.hits;
        require(is_sure, "a guest took back too many hits")?;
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
    println!("all five agree");
    leave(&mut hosting, &mut guests)
}

/// The host must hear of it long before a time-out would tell it.
fn leave(hosting: &mut Hosting, guests: &mut [Visiting]) -> Result<()> {
    let end = hosting.host.timeline().clock() + 500;
    guests.iter_mut().for_each(|side| side.guest.leave());
    while hosting.host.guests().count() > 0 {
        require(hosting.host.timeline().clock() < end, "a goodbye was lost")?;
        hosting.frame()?;
        // Each frame now fails with `Error::Ended`, and still carries the last packets.
        guests.iter_mut().for_each(|side| _ = side.frame(false));
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run(Flags::read()) {
        eprintln!("arena: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

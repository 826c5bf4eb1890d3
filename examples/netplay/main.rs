//! A host and two guests push balls about, across simulated links with lag and loss. The second
//! guest joins late. It fails unless all three end on the same digest.
//!
//! `cargo run --release --example netplay -- --help` lists its flags. In a project of your own,
//! this folder needs `memory-rapier3d`, `memory-rewind`, `clap`, `fastrand`, and `serde` with its
//! `derive` feature.

mod arena;
mod table;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use arena::{Arena, Change};
use clap::{Command, arg, value_parser};
use memory_rewind::link::{Network, Weather};
use memory_rewind::session::SessionOptions;
use memory_rewind::{EffectStatus, Settings, Tick, Timeline};
use table::{TICK, Table};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How many frames after the last tick the sides get to hear all from each other.
const GRACE: u64 = 5000;

struct Flags {
    weather: Weather,
    length: u64,
    seed: u64,
    settings: Settings,
}

fn flags() -> Result<Flags> {
    let up_to = |most: i64| value_parser!(u32).range(0..=most);
    let flags = Command::new("netplay").args([
        arg!(--lag <MS> "One way, with up to half as much jitter")
            .value_parser(up_to(5000))
            .default_value("50"),
        arg!(--loss <PERCENT> "Of the packets each way")
            .value_parser(up_to(100))
            .default_value("10"),
        arg!(--length <TICKS> "At 60 to a second, played without pauses")
            .value_parser(value_parser!(u32))
            .default_value("600"),
        arg!(--seed <NUMBER> "Of the pushes and the losses")
            .value_parser(value_parser!(u32))
            .default_value("1"),
        arg!(--settings <FILE> "JSON with cutoff, epsilon, halflife, snap and below"),
    ]);
    let flags = flags.get_matches();
    let get = |name| flags.get_one::<u32>(name).copied().unwrap_or_default();
    let mut settings = Settings::default();
    if let Some(path) = flags.get_one::<String>("settings") {
        let file = std::fs::read(path).map_err(|error| format!("`{path}`: {error}"))?;
        settings = Settings::from_json(file)?;
    }
    let lag = Duration::from_millis(get("lag").into());
    Ok(Flags {
        weather: Weather {
            lag,
            jitter: lag / 2,
            loss: f64::from(get("loss")) / 100.0,
            duplicates: 0.02,
            kbps: None,
        },
        length: get("length").into(),
        seed: get("seed").into(),
        settings,
    })
}

/// Where a game would play sounds.
fn count_sounds(timeline: &mut Timeline<Arena>) -> usize {
    let effects = timeline.effects();
    effects
        .filter(|e| e.status == EffectStatus::Predicted)
        .count()
}

/// A tick from `end` on that is final on every side, and each side's digest of it.
fn outcome(table: &Table, truth: &BTreeMap<Tick, u128>, end: Tick) -> Option<(Tick, [u128; 3])> {
    let [first, second] = [0, 1].map(|player| table.guests.get(player));
    let tick = first?
        .agreed()
        .min(second?.agreed())
        .filter(|tick| *tick >= end)?;
    let [first, second] = [first?, second?].map(|guest| guest.timeline().digest(tick));
    Some((tick, [*truth.get(&tick)?, first?, second?]))
}

fn play(flags: Flags) -> Result<()> {
    let (end, mut rng) = (flags.length, fastrand::Rng::with_seed(flags.seed));
    // A guest runs past the last final tick by the host's `cutoff` and a round trip.
    let lag = flags.weather.lag.div_duration_f32(TICK) as u32;
    let depth = flags.settings.cutoff.saturating_add(3 * lag + 84);
    let options = SessionOptions::new("netplay 1").settings(flags.settings);
    let network = Network::new(flags.weather, rng.u64(..));
    let mut table = Table::new(options.depth(depth).timeout(GRACE as u32), network)?;
    table.host.timeline_mut().schedule(end / 2, Change::Crate)?;

    let (mut frame, mut truth, mut sounds) = (0, BTreeMap::new(), [0; 3]);
    let (tick, digests) = loop {
        for _ in [0, end / 4].iter().filter(|arrival| **arrival == frame) {
            table.add()?;
        }
        for guest in &mut table.guests {
            if frame < end && guest.is_playing() && rng.u8(..6) == 0 {
                guest.send(arena::random_push(&mut rng))?;
            }
        }
        table.frame()?;

        let timeline = table.host.timeline_mut();
        let oldest = timeline.oldest();
        truth.extend(timeline.digest(oldest).map(|digest| (oldest, digest)));
        sounds[0] += count_sounds(timeline);
        for (guest, sounds) in table.guests.iter_mut().zip(&mut sounds[1..]) {
            *sounds += count_sounds(guest.timeline_mut());
        }
        frame += 1;
        if let Some(outcome) = outcome(&table, &truth, end) {
            break outcome;
        } else if frame > end + u64::from(depth) + GRACE {
            return Err("too few packets got through for the game to end".into());
        }
    };

    println!("side      joins  rewinds  replayed  missed  sounds  digest at tick {tick}");
    let figures = [0, 1].map(|player| table.guests[player].figures());
    let sides = [
        ("server", 0, table.host.timeline().counts()),
        (
            "client 0",
            figures[0].joins,
            table.guests[0].timeline().counts(),
        ),
        (
            "client 1",
            figures[1].joins,
            table.guests[1].timeline().counts(),
        ),
    ];
    for (((name, joins, counts), sounds), digest) in sides.into_iter().zip(sounds).zip(digests) {
        println!(
            "{name:8} {joins:6} {:8} {:9} {:7} {sounds:7}  {digest:032x}",
            counts.rewinds, counts.replayed, counts.missed
        );
    }
    if digests != [digests[0]; 3] || figures.iter().any(|figures| figures.repairs > 0) {
        return Err("the digests differ".into());
    }
    println!("all three agree");
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = flags().and_then(play) {
        eprintln!("netplay: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

//! A host and two guests push balls about, across simulated links with lag and loss. The second
//! guest joins late. It fails unless all three end on the same digest.
//!
//! `cargo run --release --example netplay -- --help` lists its flags. In a project of your own,
//! this folder needs `memory-rapier3d`, `memory-rewind`, `fastrand`, and `serde` with its `derive`
//! feature.

mod arena;
mod link;
mod table;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use arena::{Arena, Change};
use link::Weather;
use memory_rewind::session::SessionOptions;
use memory_rewind::{EffectStatus, Settings, Tick, Timeline};
use table::Table;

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

/// Where a game would play sounds.
fn count_sounds(timeline: &mut Timeline<Arena>) -> usize {
    let effects = timeline.effects();
    effects
        .filter(|e| e.status == EffectStatus::Predicted)
        .count()
}

/// A tick from `end` on that is final on every side, and each side's digest of it.
fn outcome(table: &Table, truth: &BTreeMap<Tick, u128>, end: Tick) -> Option<(Tick, [u128; 3])> {
    let [first, second] = [0, 1].map(|player| table.seats.get(player).map(|seat| &seat.guest));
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
    let depth = flags
        .settings
        .cutoff
        .saturating_add(3 * flags.weather.lag as u32 + 84);
    let options = SessionOptions::new("netplay 1").settings(flags.settings);
    let mut table = Table::new(options.depth(depth).timeout(GRACE as u32))?;
    table.host.timeline_mut().schedule(end / 2, Change::Crate)?;

    let (mut frame, mut truth, mut sounds) = (0, BTreeMap::new(), [0; 3]);
    let (tick, digests) = loop {
        for _ in [0, end / 4].iter().filter(|arrival| **arrival == frame) {
            table.add(flags.weather, rng.u64(..))?;
        }
        for seat in &mut table.seats {
            if frame < end && seat.guest.is_playing() && rng.u8(..6) == 0 {
                seat.guest.send(arena::random_push(&mut rng))?;
            }
        }
        table.frame()?;

        let timeline = table.host.timeline_mut();
        let oldest = timeline.oldest();
        truth.extend(timeline.digest(oldest).map(|digest| (oldest, digest)));
        sounds[0] += count_sounds(timeline);
        for (seat, sounds) in table.seats.iter_mut().zip(&mut sounds[1..]) {
            *sounds += count_sounds(seat.guest.timeline_mut());
        }
        frame += 1;
        if let Some(outcome) = outcome(&table, &truth, end) {
            break outcome;
        } else if frame > end + u64::from(depth) + GRACE {
            return Err("too few packets got through for the game to end".into());
        }
    };

    println!("side      joins  rewinds  replayed  missed  sounds  digest at tick {tick}");
    let figures = [0, 1].map(|player| table.seats[player].guest.figures());
    let sides = [
        ("server", 0, table.host.timeline().counts()),
        ("client 0", figures[0].joins, figures[0].counts),
        ("client 1", figures[1].joins, figures[1].counts),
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

//! Two GGRS peers play a 2D game whose state is a derived struct. Each records the match, and
//! then plays, seeks and verifies its replay. It fails on any difference.
//!
//! `cargo run --release --example duel -- --help` lists its flags. In a project of your own, this
//! folder needs `memory-rapier2d` with its `derive` feature, `memory-rewind` with `ggrs`,
//! `clap`, `fastrand`, and `serde` with `derive`.

mod game;
mod peer;
mod wire;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Command, arg, value_parser};
use game::{Duel, Input, Ouch};
use memory_rewind::portable::ReadOptions;
use memory_rewind::replay::Replay;
use memory_rewind::{Desync, History, Memory, Tick, playback};
use peer::Peer;
use wire::Wire;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Final ticks in a match: 30 seconds of game time, played without pauses.
const LENGTH: Tick = 1800;
/// The tick that `--desync` spoils.
const FAULT: Tick = 204;

struct Flags {
    desync: bool,
    seed: u64,
    out: Option<PathBuf>,
}

impl Flags {
    fn read() -> Self {
        let flags = Command::new("duel").args([
            arg!(--desync "Nudges a body by one ulp on one peer, and fails unless the report finds it"),
            arg!(--seed <NUMBER> "Of the players' inputs").value_parser(value_parser!(u32)).default_value("1"),
            arg!(--out <FOLDER> "Where to write the replays and the report").value_parser(value_parser!(PathBuf)),
        ]);
        let mut flags = flags.get_matches();
        Self {
            desync: flags.get_flag("desync"),
            seed: flags.remove_one::<u32>("seed").unwrap_or_default().into(),
            out: flags.remove_one("out"),
        }
    }

    /// What a player presses. It changes every few ticks, so the other peer often guesses wrong.
    fn input(&self, player: usize, tick: Tick) -> Input {
        let mut rng = fastrand::Rng::with_seed((self.seed << 32) + tick / 11 * 2 + player as u64);
        Input {
            run: rng.i8(-1..=1),
            jump: rng.u8(..4) == 0,
            fire: rng.bool(),
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if let Some(folder) = &self.out {
            let path = folder.join(name);
            let written =
                std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes));
            written.map_err(|error| format!("`{}`: {error}", path.display()))?;
        }
        Ok(())
    }
}

fn require(is_so: bool, failure: &str) -> Result<()> {
    is_so.then_some(()).ok_or_else(|| failure.into())
}

fn play(flags: &Flags) -> Result<[Peer; 2]> {
    let wire = Wire::new();
    let mut peers = [Peer::new(0, &wire)?, Peer::new(1, &wire)?];
    peers[1].fault = flags.desync.then_some(FAULT);
    for _ in 0..2 * LENGTH {
        for (player, peer) in peers.iter_mut().enumerate() {
            peer.frame(|tick| flags.input(player, tick))?;
        }
        if peers.iter().all(|peer| peer.bridge.final_before() > LENGTH) {
            return Ok(peers);
        }
        wire.next_frame();
    }
    Err("the peers have stalled".into())
}

/// Holds a peer's match against a game that has every input on time, and never goes back.
fn check(
    flags: &Flags,
    replay: &Replay,
    finals: &[(Tick, Ouch)],
    final_before: Tick,
) -> Result<()> {
    let mut step = playback::of_ggrs(Duel::advance);
    let (mut duel, mut digests, mut hits) = (Duel::new(0), Vec::new(), Vec::new());
    for tick in replay.ticks() {
        digests.push(duel.hold()?.digest());
        let inputs = [0, 1].map(|player| Some(flags.input(player, tick)));
        let effects = step(&mut duel, tick, inputs.into());
        hits.extend(effects.into_iter().map(|effect| (tick, effect)));
    }
    let are_final = hits.iter().filter(|(tick, _)| *tick < final_before);
    require(are_final.eq(finals), "the final effects differ")?;

    // `duel` stands at the end, and the first tick takes it back.
    let mut shown = Vec::new();
    for tick in replay.ticks() {
        let is_same = replay.digest(tick)? == digests[tick as usize];
        require(is_same, &format!("tick {tick} differs"))?;
        let effects = replay.play(tick, &mut duel, &mut step)?;
        shown.extend(effects.into_iter().map(|effect| (tick, effect)));
    }
    require(shown == hits, "the replay's effects differ")?;

    for tick in [LENGTH / 2 + 7, 1, LENGTH, 299, 300, 0] {
        replay.seek(tick, &mut duel, &mut step)?;
        let is_same = duel.hold()?.digest() == digests[tick as usize];
        require(is_same, &format!("a seek to tick {tick} differs"))?;
    }
    Ok(replay.verify(&mut Duel::new(1), &mut step)?)
}

/// Gives the first peer the second's evidence, as a game would over its own channel.
fn explain(flags: &Flags, [ours, theirs]: &[Peer; 2]) -> Result<()> {
    let packet = theirs.evidence.as_ref().ok_or("GGRS has noticed nothing")?;
    let found = (ours.bridge).explain(&ours.duel, &History::from_bytes(packet)?)?;
    let file = found.ok_or("the kept frames are equal")?.to_bytes()?;
    flags.write("duel.desync", &file)?;

    let report = Desync::from_bytes(&file)?;
    println!("{report}");
    let (index, generation) = ours.duel.fighters[0].body.into_raw_parts();
    let body = format!("body {index}v{generation}");
    let first = report.diff.differences().first().ok_or("no difference")?;
    let named = (report.tick, &first.subject, &*first.field);
    require(
        named == (FAULT, &body, "pos.position.translation[0]")
            && report.motion_differs_at == Some(FAULT),
        &format!("the fault was in the place of {body}, at tick {FAULT}"),
    )
}

fn run(flags: Flags) -> Result<()> {
    let peers = play(&flags)?;
    if flags.desync {
        explain(&flags, &peers)?;
    }
    for (player, mut peer) in peers.into_iter().enumerate() {
        let file = peer.bridge.finish_recording(peer.recorder)?;
        flags.write(&format!("peer-{player}.replay"), &file)?;
        let replay = Replay::read(&file[..], &ReadOptions::default())?;
        let (counts, [first, second]) = (peer.bridge.counts(), &peer.duel.fighters);
        println!(
            "peer {player}: {} rollbacks, {} frames replayed, wounds {} and {}, digest {:032x}, replay of {} bytes",
            counts.rewinds,
            counts.replayed,
            first.wounds,
            second.wounds,
            replay.digest(LENGTH)?,
            file.len(),
        );
        if !flags.desync {
            require(peer.evidence.is_none(), "GGRS has noticed a desync")?;
            check(&flags, &replay, &peer.hits, peer.bridge.final_before())?;
            println!("peer {player}: its replay plays, seeks and verifies");
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run(Flags::read()) {
        eprintln!("duel: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

//! A target strafes, and a shooter with 100 ms of lag aims at the head that it sees.
//!
//! `cargo run --release --example hitscan [PICTURE.svg]`. In a project of your own, this needs only
//! `memory-hitscan`.

use std::collections::VecDeque;
use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use memory_hitscan::{
    Hit, Hitscan, Options, Pose, Reach, Scenery, SharedShape, Target, Tick, Time, Vector,
};

const TICK_RATE: f64 = 50.0;
const TICK_MS: u64 = 20;
/// Out, back and the client's interpolation delay make 100 ms.
const ONE_WAY_MS: u64 = 25;
const DELAY_MS: u64 = 50;

const EYE: Vector = Vector::new(0.0, 1.65, 0.0);
const HEAD: f32 = 0.12;
const TORSO: Vector = Vector::new(0.25, 0.35, 0.15);

/// The target before the step of `tick`. It strafes at up to 7 m/s, so a judge that is one
/// tick off misses the head.
fn strafer(tick: Tick) -> Target {
    let x = 2.0 * (3.5 * tick as f32 / TICK_RATE as f32).sin();
    let at = |height| Pose::translation(x, height, 4.0);
    Target::new(1)
        .part("head", &SharedShape::ball(HEAD), at(1.65))
        .part(
            "torso",
            &SharedShape::cuboid(TORSO.x, TORSO.y, TORSO.z),
            at(1.15),
        )
        .part("legs", &SharedShape::capsule_y(0.25, 0.15), at(0.4))
}

fn head(target: &Target) -> Vector {
    target.parts[0].pose.translation
}

/// Where the client draws the head at `ms`. It knows nothing of `Hitscan`: it has the ticks that
/// have reached it, and draws a little behind the newest.
fn drawn(received: &[Vector], ms: u64) -> Option<Vector> {
    let shown = ms.checked_sub(ONE_WAY_MS + DELAY_MS)?;
    let (tick, past) = ((shown / TICK_MS) as usize, shown % TICK_MS);
    Some(received[tick].lerp(received[tick + 1], past as f32 / TICK_MS as f32))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut hitscan = Hitscan::new(32);
    let ground = SharedShape::halfspace(Vector::Y);
    hitscan.set_scenery([Scenery::new(0, &ground, Pose::IDENTITY)])?;

    let (mut to_client, mut to_server) = (VecDeque::new(), VecDeque::new());
    let mut received = Vec::new();
    let (mut shots, mut compensated, mut uncompensated) = (0, 0, 0);
    let (mut widest, mut picture) = (0.0, String::new());

    for ms in 0..20_000 {
        // The client fires every 70 ms, so its shots fall all over the server's ticks.
        received.extend(arrived(&mut to_client, ms));
        if let Some(aim) = drawn(&received, ms).filter(|_| ms % 70 == 0) {
            to_server.push_back((ms + ONE_WAY_MS, aim - EYE));
        }
        if ms % TICK_MS != 0 {
            continue;
        }

        // The server records the tick, sends it, and judges the shots that have come in.
        let (tick, target) = (ms / TICK_MS, strafer(ms / TICK_MS));
        hitscan.record(tick, [&target])?;
        to_client.push_back((ms + ONE_WAY_MS, head(&target)));
        while let Some((arrival, aim)) = to_server.pop_front_if(|(at, _)| *at <= ms) {
            let round_trip = Duration::from_millis(2 * ONE_WAY_MS + (ms - arrival));
            let delay = Duration::from_millis(DELAY_MS);
            let seen = Time::seen_by_client(tick, TICK_RATE, round_trip, delay)?;
            let then = hitscan.at(seen, Reach::refuse().at_most(10))?;
            let now = hitscan.at(tick, Reach::refuse())?;

            let on_head = |hit: &Hit| hit.part() == Some("head");
            let hit = then.ray(EYE, aim, &Options::new())?.filter(on_head);
            shots += 1;
            compensated += u32::from(hit.is_some());
            uncompensated += u32::from(
                now.ray(EYE, aim, &Options::new())?
                    .is_some_and(|hit| on_head(&hit)),
            );

            if let Some((hit, past)) = hit.zip(then.target(1))
                && let moved = head(&past).distance(head(&target))
                && moved > widest
            {
                (widest, picture) = (moved, draw(&hit, &past, &target, tick)?);
            }
        }
    }

    println!("{shots} shots at the head of a strafing target, with 100 ms of lag");
    for (how, hits) in [("with", compensated), ("without", uncompensated)] {
        let rate = 100.0 * f64::from(hits) / f64::from(shots);
        println!("{how:>7} compensation: {hits:3} hits, {rate:.1}%");
    }
    let path = match std::env::args_os().nth(1) {
        Some(path) => PathBuf::from(path),
        None => {
            std::fs::create_dir_all("target")?;
            PathBuf::from("target/hitscan.svg")
        }
    };
    std::fs::write(&path, picture).map_err(|error| format!("{}: {error}", path.display()))?;
    println!("one shot, from above: {}", path.display());
    if compensated < shots {
        return Err(format!("{} well-aimed shots missed", shots - compensated).into());
    }
    Ok(())
}

/// The next packet, if it has arrived by `ms`.
fn arrived<T>(wire: &mut VecDeque<(u64, T)>, ms: u64) -> Option<T> {
    let packet = wire.pop_front_if(|(arrival, _)| *arrival <= ms);
    packet.map(|(_, content)| content)
}

/// The shot from above, with the shooter on the left.
fn draw(hit: &Hit, then: &Target, now: &Target, tick: Tick) -> Result<String, std::fmt::Error> {
    const SCALE: f32 = 130.0;
    let page = |point: Vector| (60.0 + SCALE * point.z, 210.0 + SCALE * point.x);
    let mut svg = String::from(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="860" height="380" font-family="sans-serif" font-size="15">
<rect width="860" height="380" fill="white"/>
<text x="24" y="36" font-size="19">One shot with 100 ms of lag, from above</text>
"#,
    );
    let figures = [
        (then, "#1565c0", "As the shooter saw it", hit.time),
        (now, "#757575", "On the server now", tick.into()),
    ];
    for (target, colour, label, time) in figures {
        let (x, y) = page(head(target));
        let (depth, width, head) = (SCALE * TORSO.z, SCALE * TORSO.x, SCALE * HEAD);
        writeln!(
            svg,
            r#"<g transform="translate({x} {y})" fill="{colour}">
<path d="M-{depth} -{width}H{depth}V{width}H-{depth}Z" opacity="0.25"/><circle r="{head}"/>
<text x="36" y="-10">{label}</text><text x="36" y="22">{time}</text></g>"#
        )?;
    }
    let ((x1, y1), (x2, y2)) = (page(EYE), page(hit.point));
    writeln!(
        svg,
        r##"<path d="M{x1} {y1}L{x2} {y2}" stroke="#d32f2f" stroke-width="2"/>
<circle cx="{x2}" cy="{y2}" r="4" fill="#d32f2f"/><circle cx="{x1}" cy="{y1}" r="8"/>
<text x="{x1}" y="{y1}" dy="30" text-anchor="middle">Shooter</text>
<text x="24" y="356" fill="#d32f2f">The ray hits the head after {:.2} m</text></svg>"##,
        hit.distance
    )?;
    Ok(svg)
}

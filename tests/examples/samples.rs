//! Writes the files that `tests/pages/viewer.test.mjs` looks at, into the folder that it is given.

use std::fs;
use std::path::PathBuf;

use memory_core::portable::ReadOptions;
use memory_core::replay::{RecordOptions, Recorder, Replay};
use memory_core::{Checksum, Desync, Held, History, Memory, Rows, Tick, Value};
use memory_tests::{d2, d3};
use memory_viewer::Page;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// It would run, or end the page's data, if it were not kept as text.
const MARKUP: &str = "</script><!--<img src=x onerror=\"document.title='ran'\">&amp;";

/// Three balls in a row, 4 m apart and with no gravity. The middle one rises 1 m in 4 ticks.
fn row() -> memory_rapier2d::World {
    use memory_rapier2d::rapier::prelude::*;
    let mut world = memory_rapier2d::World::new();
    world.set_gravity(Vector::ZERO);
    world.integration_parameters_mut().dt = 0.25;
    for (x, speed) in [(-4.0, 0.0), (0.0, 1.0), (4.0, 0.0)] {
        let body = d2::scenes::dynamic(Vector::X * x).linvel(Vector::Y * speed);
        let body = body.can_sleep(x < 0.0).user_data(u128::MAX);
        world.insert(body, ColliderBuilder::ball(0.5));
    }
    world
}

/// From tick 100. With `is_wrong` the last ball is pushed in tick 105, and the first is removed.
fn history(is_wrong: bool) -> Outcome<History> {
    let (mut world, mut history) = (row(), History::new(20));
    for tick in 100..=112 {
        history.hold(tick, &world)?;
        if is_wrong && tick == 105 {
            let ball = d2::scenes::body_in(&world, 2);
            let ball = world.body_mut(ball);
            ball.ok_or("no ball")?.set_linvel([2.0, 0.0].into(), true);
        } else if is_wrong && tick == 110 {
            world.remove_body(d2::scenes::body_in(&world, 0));
        }
        world.step();
    }
    Ok(history)
}

/// Columns that sleep, a ragdoll, and a ball that has just hit one column.
fn yard() -> memory_rapier3d::World {
    use memory_rapier3d::rapier::prelude::*;
    let mut world = memory_rapier3d::World::from(d3::scenes::sleepy(80, 0));
    (0..200).for_each(|_| world.step());
    d3::scenes::ragdoll(&mut world, Vector::new(4.5, 6.0, 12.0));
    let ball = d3::scenes::dynamic(Vector::new(13.0, 2.5, 9.0)).linvel(Vector::X * -9.0);
    world.insert(ball, ColliderBuilder::ball(0.8).density(4.0));
    (0..38).for_each(|_| world.step());
    world
}

/// One side pushes the ball, and scores.
fn desync() -> Outcome<Desync> {
    let side = |push: f32| -> Outcome<(Rows, Held)> {
        let (mut world, mut game) = (yard(), Rows::new());
        let ball = d3::scenes::body_in(&world, 91);
        let ball = world.body_mut(ball);
        (ball.ok_or("no ball")?).apply_impulse([0.0, push, push].into(), true);
        (0..5).for_each(|_| world.step());
        game.insert("physics", world);
        game.insert("score", Value::new(push as u32));
        let held = game.hold()?;
        Ok((game, held))
    };
    let ((game, left), (_, right)) = (side(0.0)?, side(20.0)?);
    let found = Desync::find(&game, Checksum::Bytes, [(243, &left)], [(243, &right)])?;
    Ok(found.ok_or("the sides agree")?)
}

/// A report in which every text is markup, with a world of each dimension.
fn named() -> Outcome<Desync> {
    let side = |text: &str| -> Outcome<(Rows, Held)> {
        let mut game = Rows::new();
        game.insert(MARKUP, row());
        game.insert("solid", memory_rapier3d::World::from(d3::scenes::stacks(5)));
        game.insert(format!("{MARKUP}2"), Value::new(text.to_owned()));
        let held = game.hold()?.with_note(MARKUP, &MARKUP.to_owned())?;
        Ok((game, held))
    };
    let ((game, left), (_, right)) = (side(MARKUP)?, side("")?);
    let last = (1 << 63) - 1;
    let found = Desync::find(&game, Checksum::Bytes, [(last, &left)], [(last, &right)])?;
    Ok(found.ok_or("the sides agree")?)
}

/// Forty ticks of the row, with a keyframe in each eighth. Tick `fault` steps twice.
fn replay(fault: Tick) -> Outcome<Vec<u8>> {
    let mut world = row();
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(8))?;
    for tick in 0..40 {
        recorder.record(tick, &world.hold()?, &())?;
        (0..=u8::from(tick == fault)).for_each(|_| world.step());
    }
    Ok(recorder.finish_with(&world.hold()?)?)
}

/// A world that is empty at first. Then it has a ball far away, and one whose place is no number.
fn odd() -> Outcome<History> {
    use memory_rapier3d::rapier::prelude::*;
    let (mut world, mut history) = (memory_rapier3d::World::new(), History::new(2));
    history.hold(0, &world)?;
    for x in [5000.0, f32::NAN] {
        world.insert(
            d3::scenes::dynamic(Vector::X * x),
            ColliderBuilder::ball(0.5),
        );
    }
    history.hold(1, &world)?;
    Ok(history)
}

fn main() -> Outcome {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("give it a folder")?);
    let write = |name: &str, bytes: Vec<u8>| fs::write(folder.join(name), bytes);
    write("row.tick", row().hold()?.to_bytes()?)?;
    write("yard.tick", yard().hold()?.to_bytes()?)?;
    write("left.history", history(false)?.to_bytes()?)?;
    write("right.history", history(true)?.to_bytes()?)?;
    write("yard.desync", desync()?.to_bytes()?)?;
    write("named.desync", named()?.to_bytes()?)?;
    write("odd.history", odd()?.to_bytes()?)?;
    write("value.tick", Value::new(1u8).hold()?.to_bytes()?)?;

    let mut large = memory_rapier3d::World::from(d3::scenes::stacks(20_000));
    large.step();
    write("large.tick", large.hold()?.to_bytes()?)?;

    let step = |world: &mut memory_rapier2d::World, _: Tick, ()| world.step();
    let (file, mut world) = (replay(Tick::MAX)?, row());
    write("row.replay", file.clone())?;
    write("early.replay", replay(10)?)?;
    write("late.replay", replay(34)?)?;
    let replay = Replay::read(&file[..], &ReadOptions::default())?;
    let page = Page::replay(&replay, 4..=12, &mut world, step)?;
    write("stretch.html", page.to_string().into())?;
    let faulty = |world: &mut memory_rapier2d::World, tick, ()| {
        (0..=u8::from(tick == 34)).for_each(|_| world.step());
    };
    write(
        "faulty.html",
        Page::replay(&replay, 30.., &mut world, faulty)?
            .to_string()
            .into(),
    )?;
    Ok(())
}

use super::adapter::rapier::prelude::*;
use super::adapter::{Held, Memory, Row, Rows, Value, World};
use super::scenes::{joints, level, pile};
use crate::{Files, Result};

/// How many steps follow a stored tick.
const FURTHER: u32 = 100;

fn after(steps: u32, mut world: World) -> World {
    (0..steps).for_each(|_| world.step());
    world
}

fn file(name: &str, content: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (format!("{DIM}d-{name}"), content.into())
}

/// The motion of the worlds in `held`, at any depth.
fn motion_digest(held: &Held) -> Result<u128> {
    let (mut all, mut ticks) = (Vec::new(), vec![held]);
    while let Some(held) = ticks.pop() {
        if held.kind() == World::kind() {
            all.push(World::new().motion_of(held)?);
        }
        ticks.extend(
            Vec::from_iter(held.rows())
                .iter()
                .rev()
                .map(|(_, row)| *row),
        );
    }
    match all[..] {
        [one] => Ok(one),
        _ => Ok(Held::encode("motion", &all)?.digest()),
    }
}

fn line(name: &str, memory: &impl Memory) -> Result<String> {
    let held = memory.hold()?;
    let (digest, motion) = (held.digest(), motion_digest(&held)?);
    Ok(format!(
        "{name} digest {digest:032x} motion {motion:032x}\n"
    ))
}

/// The digests of the whole, delta and pending worlds and of the table, after further steps.
fn carry_on(worlds: [World; 3], mut table: Rows) -> Result<(String, Vec<u8>)> {
    let mut lines = String::new();
    for (name, world) in ["whole", "delta", "pending"].into_iter().zip(worlds) {
        lines += &line(name, &after(FURTHER, world))?;
    }
    let inner = table.get_mut::<Rows>("arena").ok_or("no arena")?;
    let world = inner.get_mut::<World>("physics").ok_or("no physics")?;
    (0..FURTHER).for_each(|_| world.step());
    Ok(file("resumed.txt", lines + &line("table", &table)?))
}

/// The digests of each scene after 300 steps from its start.
pub fn play() -> Result<Files> {
    let mut lines = String::new();
    for (name, world) in [("pile", pile(40)), ("joints", joints()), ("level", level())] {
        lines += &line(name, &after(300, world))?;
    }
    Ok([file("scenes.txt", lines)].into())
}

/// The stored ticks, and the digests that their worlds reach without ever taking a tick.
pub fn write() -> Result<Files> {
    let (whole, mut later, pending) = (after(40, pile(8)), after(40, pile(8)), joints());
    let newcomer = RigidBodyBuilder::dynamic().translation(Vector::Y * 4.0);
    later.insert(newcomer, ColliderBuilder::ball(0.75));
    later.step();

    let (mut table, mut arena) = (Rows::new(), Rows::new());
    arena.insert("physics", after(40, level()));
    table.insert("arena", arena);
    table.insert("scores", Value::new(vec![3u32, 1, 4]));
    let noted = table.hold()?.with_note("round", &2)?;

    let base = whole.hold()?;
    Ok(Files::from([
        file("whole.tick", base.to_bytes()?),
        file("delta.tick", later.hold()?.delta_from(&base)?),
        file("pending.tick", pending.hold()?.to_bytes()?),
        file("table.tick", noted.to_bytes()?),
        carry_on([whole, later, pending], table)?,
    ]))
}

/// The digests that the ticks of [`write()`] lead to, when new worlds take them.
pub fn resume(ticks: &Files) -> Result<Files> {
    let bytes = |name: &str| {
        let name = format!("{DIM}d-{name}.tick");
        ticks.get(&name).ok_or(format!("{name} is missing"))
    };
    let whole = Held::from_bytes(bytes("whole")?)?;
    let worlds = [
        World::build(&whole)?,
        World::build(&Held::from_delta(&whole, bytes("delta")?)?)?,
        World::build(&Held::from_bytes(bytes("pending")?)?)?,
    ];
    let mut table = Rows::new();
    table.register::<World>().register::<Value<Vec<u32>>>();
    table.take(&Held::from_bytes(bytes("table")?)?)?;
    Ok([carry_on(worlds, table)?].into())
}

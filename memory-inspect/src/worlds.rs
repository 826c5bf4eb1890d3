//! All that needs Rapier, for both dimensions.

use memory_core::{Error, Held, Memory, Row};
use serde::Serialize;

use crate::files::memories;
use crate::report::hex;

/// What is in a world.
#[derive(Serialize)]
pub struct Counts {
    pub bodies: usize,
    pub sleeping: usize,
    pub colliders: usize,
    pub impulse_joints: usize,
    pub multibody_joints: usize,
    pub contact_pairs: usize,
    pub motion_digest: String,
}

/// What the command can do with the worlds of one engine.
pub struct Engine {
    kind: fn() -> String,
    /// An empty world, which lends its knowledge of the kind.
    pub world: fn() -> Box<dyn Memory>,
    /// Takes a tick into a new world, with the shapes of a level.
    pub take: fn(&Held, Option<&Held>) -> Result<Counts, Error>,
}

macro_rules! engine {
    ($adapter:ident) => {
        Engine {
            kind: $adapter::World::kind,
            world: || Box::new($adapter::World::new()),
            take: |held, level| {
                let mut world = $adapter::World::new();
                take_with_level(&mut world, held, level)?;
                Ok(Counts {
                    bodies: world.bodies.len(),
                    sleeping: (world.bodies.iter().filter(|(_, body)| body.is_sleeping())).count(),
                    colliders: world.colliders.len(),
                    impulse_joints: world.impulse_joints.len(),
                    multibody_joints: world.multibody_joints.iter().count(),
                    contact_pairs: world.contact_pairs().count(),
                    motion_digest: hex(world.motion_of(held)?),
                })
            },
        }
    };
}

static ENGINES: [Engine; 2] = [engine!(memory_rapier2d), engine!(memory_rapier3d)];

/// The engine of `held`, if it is a world.
pub fn engine(held: &Held) -> Option<&'static Engine> {
    ENGINES.iter().find(|engine| (engine.kind)() == held.kind())
}

/// While a shape is missing, tries again after taking each world of `level`.
fn take_with_level(world: &mut dyn Memory, held: &Held, level: Option<&Held>) -> Result<(), Error> {
    let mut result = world.take(held);
    for (_, level) in level.map(memories).unwrap_or_default() {
        if matches!(result, Err(Error::MissingShape { .. })) && level.kind() == held.kind() {
            result = world.take(level).and_then(|()| world.take(held));
        }
    }
    result
}

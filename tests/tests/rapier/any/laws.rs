//! The conformance suite.

use super::common::adapter::conformance::{self, Scenario};
use super::common::*;
use super::dim::game::Seen;

struct Scripted(Script);

impl Scenario for Scripted {
    type Memory = World;
    type Seen = Seen;

    fn start(&self) -> World {
        self.0.start().into()
    }

    fn empty(&self) -> World {
        World::new()
    }

    fn unrelated(&self) -> World {
        let mut world = World::from(scenes::churn(10, 1));
        world.step();
        world
    }

    fn step(&self, world: &mut World, tick: u64) -> Seen {
        self.0.edit_all(world, tick);
        step_and_see(world)
    }

    fn mispredict(&self, world: &mut World, tick: u64) {
        self.0.other(tick).edit_all(world, tick);
        world.step();
    }

    fn ticks(&self) -> u64 {
        14
    }
}

#[test]
fn a_world_keeps_the_six_laws() {
    let script = Script {
        seed: 11,
        raw: true,
        soft: true,
        wild: false,
    };
    assert_eq!(conformance::check(&Scripted(script)), Ok(()));
}

#[test]
fn a_world_keeps_the_six_laws_through_bytes() {
    let script = Script {
        seed: 12,
        raw: true,
        soft: false,
        wild: false,
    };
    assert_eq!(conformance::check_portable(&Scripted(script)), Ok(()));
}

//! Sets that are kept apart.

use super::common::adapter::{Cache, Sets, View};
use super::common::*;
use super::dim::game::Apart;

#[test]
fn a_view_goes_back_through_mispredictions() {
    let script = Script {
        seed: 5,
        raw: true,
        soft: true,
        wild: false,
    };
    let (mut sets, mut oracle) = (Apart::from(script.start()), script.start());
    for tick in 0..80 {
        script.edit_all(&mut sets, tick);
        script.edit_all(&mut oracle, tick);
        let held = sets.view().hold().unwrap();
        assert!(held.image().unwrap() == image(&sets.0));
        script.other(tick).edit_all(&mut sets, tick);
        sets.raw().step();
        sets.view().take(&held).unwrap();
        assert_same_future(&mut sets.0, &mut oracle, 1);
    }
}

#[test]
fn a_view_and_a_world_take_each_others_ticks() {
    let (mut sets, mut oracle) = (scenes::churn(30, 1), scenes::churn(30, 1));
    for world in [&mut sets, &mut oracle] {
        steps(world, 20);
        let dt = std::mem::replace(&mut world.integration_parameters.dt, 0.0);
        world.step();
        world.integration_parameters.dt = dt;
    }
    let mut cache = Cache::default();
    let mut world = taken(&View::new(Sets::from(&mut sets), &mut cache).hold().unwrap());
    assert_same_future(&mut world, &mut oracle, 5);
    let mut view = View::new(Sets::from(&mut sets), &mut cache);
    view.take(&world.hold().unwrap()).unwrap();
    assert_same_future(&mut sets, &mut oracle, 5);
}

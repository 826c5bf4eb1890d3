//! A world beside the rest of a game.

use std::collections::BTreeMap;

use super::common::adapter::{Rows, Value};
use super::common::rapier::control::PidController;
use super::common::*;

type Ids = BTreeMap<u64, RigidBodyHandle>;

fn game() -> Rows {
    let mut world = World::from(ground());
    let (player, _) = world.insert(dynamic(at(0.0, 1.0, 0.0)), block(0.5, 0.5, 0.5));
    let mut rows = Rows::new();
    rows.insert("physics", world);
    rows.insert("ids", Value::new(Ids::from([(0, player)])));
    rows.insert(
        "steering",
        Value::new(PidController::new(60.0, 1.0, 0.8, AxesMask::all())),
    );
    rows
}

/// Spawns a body, and steers the player with a controller that remembers its past errors.
fn play(rows: &mut Rows, tick: u64, goal: Real) {
    let (world, ids) = rows
        .get_pair_mut::<World, Value<Ids>>("physics", "ids")
        .unwrap();
    let (new, _) = world.insert(
        dynamic(at(goal + tick as Real, 9.0, 0.0)),
        ColliderBuilder::ball(0.2),
    );
    ids.insert(tick + 1 + goal as u64 * 100, new);
    let player = ids[&0];
    let (world, steering) = rows
        .get_pair_mut::<World, Value<PidController>>("physics", "steering")
        .unwrap();
    let body = world.body_mut(player).unwrap();
    let push =
        steering.linear_rigid_body_correction(1.0 / 60.0, body, at(goal, 1.0, 0.0), Vector::ZERO);
    body.set_linvel(body.linvel() + push * 0.1, true);
    world.step();
}

#[test]
fn a_controller_and_an_id_map_come_back_with_the_world() {
    let (mut rows, mut oracle) = (game(), game());
    for tick in 0..20 {
        let held = rows.hold().unwrap();
        play(&mut rows, tick, 7.0);
        if tick % 2 == 0 {
            rows.take(&held).unwrap();
        } else {
            rows = Rows::new();
            rows.register::<World>()
                .register::<Value<Ids>>()
                .register::<Value<PidController>>();
            rows.take(&through_bytes(&held)).unwrap();
        }
        play(&mut rows, tick, 2.0);
        play(&mut oracle, tick, 2.0);
        let [world, truth] = [&rows, &oracle].map(|rows| rows.get::<World>("physics").unwrap());
        assert!(motion(world) == motion(truth));
        assert_eq!(rows.value::<Ids>("ids"), oracle.value::<Ids>("ids"));
        if bytes_are_stable() {
            assert_eq!(
                rows.hold().unwrap().digest(),
                oracle.hold().unwrap().digest()
            );
        }
    }
}

#[test]
fn a_difference_in_a_table_names_its_row() {
    let (mut left, mut right) = (game(), game());
    play(&mut left, 0, 2.0);
    play(&mut right, 0, 3.0);
    let [a, b] = [&left, &right].map(|rows| rows.hold().unwrap());
    let text = left.diff(&a, &b).unwrap().to_string();
    assert!(text.contains("row physics, body 2v0"), "{text}");
    let diff = left.diff(&a, &b).unwrap();
    assert!(
        diff.differences()
            .iter()
            .any(|one| one.row == ["steering"] && one.field.starts_with("lin_integral")),
        "{diff}"
    );
    assert_ne!(left.motion_of(&a).unwrap(), left.motion_of(&b).unwrap());
}

//! What a game does with a world that it took.

use super::super::adapter::rapier::prelude::*;
use super::super::adapter::{Memory, World};
use super::super::scenes::{block, dynamic};
use super::super::{at, hinge};

/// More rounds than these are a setting like any other, and only take long.
const MOST_ROUNDS: usize = 16;

fn is_quick(world: &World) -> bool {
    let settings = &world.integration_parameters;
    let of_bodies = world.bodies.iter().flat_map(|(_, body)| {
        [
            body.additional_solver_iterations(),
            body.additional_pgs_iterations(),
        ]
    });
    let mut rounds = of_bodies.chain([
        settings.num_solver_iterations,
        settings.num_internal_pgs_iterations,
        settings.num_internal_stabilization_iterations,
        settings.max_ccd_substeps,
    ]);
    rounds.all(|rounds| rounds <= MOST_ROUNDS)
}

/// For each byte of `plan` it makes the edit that the byte stands for, steps, and queries. Rapier
/// may panic in any of that if the world is forged.
pub fn play(world: &mut World, plan: &[u8]) {
    if !is_quick(world) {
        return;
    }
    for choice in plan {
        edit(world, *choice);
        world.step();
        query(world);
    }
    if let Ok(held) = world.hold() {
        let _ = world.take(&held);
    }
}

fn edit(world: &mut World, choice: u8) -> Option<()> {
    // Five bits choose the body. Most edits have Rapier build its lists anew, so two make none.
    let number = usize::from(choice / 8) % world.bodies.len().max(1);
    let (handle, body) = world.bodies.iter().nth(number)?;
    let (collider, position) = (body.colliders().first().copied(), body.translation());
    match choice % 8 {
        0 | 1 => {}
        2 => world.wake_up(handle, true),
        3 => drop(world.remove_body(handle)),
        4 => (world.body_mut(handle)?).set_linvel(at(3.0, 30.0, 0.0), true),
        5 => (world.body_mut(handle)?).set_body_type(RigidBodyType::Fixed, true),
        6 => {
            let (new, _) = world.insert(dynamic(position + Vector::Y), block(0.5, 0.5, 0.5));
            world.insert_multibody_joint(handle, new, hinge());
        }
        _ => {
            (world.collider_mut(collider?)?).set_translation(position + Vector::Y * 9.0);
            world.detect_collisions(&(), &());
        }
    }
    Some(())
}

fn query(world: &World) {
    let (queries, ball) = (world.query_pipeline(), Ball::new(0.7));
    for x in [-30.0, -20.0, -10.0, -6.0, -4.0, 0.0] {
        let from = Pose::from_translation(at(x, 3.0, 0.25));
        let answers = (
            queries.cast_ray(&Ray::new(from.translation, -Vector::Y), 9.0, true),
            queries.project_point(from.translation, 9.0, true),
            queries.cast_shape(&from, -Vector::Y, &ball, Default::default()),
        );
        std::hint::black_box(answers);
    }
}

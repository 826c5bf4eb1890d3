//! One step of the physics: the controllers, the grenades, and the world.

use memory_rapier3d::rapier::control::KinematicCharacterController;
use memory_rapier3d::rapier::prelude::*;
use memory_rewind::Tick;

use crate::game::{Game, Player};

/// How far a grenade throws things.
pub const BLAST: Real = 4.0;

/// Returns where grenades have burst.
pub fn step(game: &mut Game, tick: Tick) -> Vec<Vector> {
    let Game { world, car, .. } = game;
    let due = game.grenades.extract_if(.., |(due, _)| *due <= tick);
    let burst = due.filter_map(|(_, grenade)| world.remove_body(grenade));
    let bursts: Vec<_> = burst.map(|grenade| grenade.translation()).collect();
    for centre in &bursts {
        let dynamic = world.bodies.iter().filter(|(_, body)| body.is_dynamic());
        let all = dynamic.map(|(handle, body)| (handle, body.translation() - *centre));
        for (handle, away) in Vec::from_iter(all.filter(|(_, away)| away.length() < BLAST)) {
            let push = (away + Vector::Y).normalize_or_zero() * 40.0;
            world
                .body_mut(handle)
                .into_iter()
                .for_each(|body| body.apply_impulse(push, true));
        }
    }
    // Its wheels cast rays, which a prediction without the car can spare.
    let has_car = !world.is_left_out(car.chassis);
    world.edit(|physics| {
        game.players
            .values_mut()
            .for_each(|player| walk(physics, player));
        let dt = physics.integration_parameters.dt;
        if has_car {
            car.update_vehicle(dt, queries(physics, car.chassis));
        }
    });
    world.step();
    bursts
}

fn walk(physics: &mut PhysicsWorld, player: &mut Player) {
    let (controller, shape) = (KinematicCharacterController::default(), &Player::SHAPE);
    let (dt, pose) = (
        physics.integration_parameters.dt,
        *physics.bodies[player.body].position(),
    );
    player.velocity.y += physics.gravity.y * dt;
    let (wanted, mut hits) = (player.velocity * dt, Vec::new());
    let mut queries = queries(physics, player.body);
    let moved = controller.move_shape(dt, &queries.as_ref(), shape, &pose, wanted, |hit| {
        hits.push(hit)
    });
    controller.solve_character_collision_impulses(dt, &mut queries, shape, 80.0, &hits);
    physics.bodies[player.body]
        .set_next_kinematic_translation(pose.translation + moved.translation);
    player.is_grounded = moved.grounded && player.velocity.y < 0.0;
    if player.is_grounded {
        player.velocity.y = 0.0;
    }
}

fn queries(physics: &mut PhysicsWorld, own: RigidBodyHandle) -> QueryPipelineMut<'_> {
    physics.broad_phase.as_query_pipeline_mut(
        physics.narrow_phase.query_dispatcher(),
        &mut physics.bodies,
        &mut physics.colliders,
        QueryFilter::new().exclude_rigid_body(own),
    )
}

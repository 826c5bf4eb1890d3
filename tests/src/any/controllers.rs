//! Four characters that each push a crate, and a vehicle, all through `&mut PhysicsWorld`.

use super::adapter::rapier::control::KinematicCharacterController;
use super::adapter::rapier::prelude::*;
use super::scenes::{block, body_in, dynamic};
use super::{at, drive_vehicle};

const CHARACTERS: usize = 4;

/// Puts them on the ground beyond the sleepers, in the last slots.
pub fn add(mut world: PhysicsWorld) -> PhysicsWorld {
    let start = |index: usize| if DIM == 2 { 3000.0 } else { 150.0 } + 30.0 * index as Real;
    for x in (0..CHARACTERS).map(start) {
        let character = RigidBodyBuilder::kinematic_position_based().translation(at(x, 0.92, 0.0));
        world.insert(character, ColliderBuilder::capsule_y(0.6, 0.3));
        world.insert(
            dynamic(at(x + 1.0, 0.5, 0.0)).lock_rotations(),
            block(0.5, 0.5, 2.0),
        );
    }
    world.insert(
        dynamic(at(start(CHARACTERS), 0.5, 0.0)),
        block(1.0, 0.2, 0.6),
    );
    world
}

/// What Rapier's controllers borrow, blind to the body that they move.
pub fn queries(world: &mut PhysicsWorld, own: RigidBodyHandle) -> QueryPipelineMut<'_> {
    let (dispatcher, filter) = (
        world.narrow_phase.query_dispatcher(),
        QueryFilter::new().exclude_rigid_body(own),
    );
    (world.broad_phase).as_query_pipeline_mut(
        dispatcher,
        &mut world.bodies,
        &mut world.colliders,
        filter,
    )
}

/// One tick of all five.
pub fn drive(world: &mut PhysicsWorld) {
    let (dt, last) = (world.integration_parameters.dt, world.bodies.len() - 1);
    let controller = KinematicCharacterController::default();
    for index in 1..=CHARACTERS {
        let handle = body_in(world, last - 2 * index);
        let body = &world.bodies[handle];
        let (pose, shape) = (
            *body.position(),
            world.colliders[body.colliders()[0]].shared_shape().clone(),
        );
        let (mut queries, mut hits) = (queries(world, handle), Vec::new());
        let wanted = at(1.5, -0.1, 0.0) * dt;
        let moved = controller.move_shape(dt, &queries.as_ref(), &*shape, &pose, wanted, |hit| {
            hits.push(hit)
        });
        controller.solve_character_collision_impulses(dt, &mut queries, &*shape, 80.0, &hits);
        world.bodies[handle].set_next_kinematic_translation(pose.translation + moved.translation);
    }
    drive_vehicle(world, body_in(world, last));
}

//! The honest worlds that forgeries start from.

use super::super::adapter::World;
use super::super::adapter::rapier::prelude::*;
use super::super::scenes::{block, dynamic, ground, hull, mesh};
use super::super::{at, heightfield, hinge};

/// A small world with some of everything in its lists, and edits of every kind pending.
pub fn sample() -> World {
    let mut world = World::from(ground());
    world.insert_collider(mesh(2).translation(at(-4.0, 0.3, 0.0)), None);
    world.insert_collider(heightfield().translation(at(-20.0, 0.0, 0.0)), None);
    world.insert_collider(block(1.0, 1.0, 1.0).sensor(true), None);
    let part = (Pose::IDENTITY, SharedShape::ball(0.5));
    let mut add = |x, collider| world.insert(dynamic(at(x, 0.5, 0.0)), collider).0;
    add(-4.0, ColliderBuilder::new(hull()));
    add(0.0, ColliderBuilder::compound(vec![part.clone(), part]));
    let [a, b, c, d, e, f, g] =
        [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0].map(|x| add(x, block(0.5, 0.5, 0.5)));
    // Enough sleepers for a hold to follow what moves.
    for index in 0..20 {
        world.insert_body(dynamic(at(index as Real, 9.0, 0.0)).sleeping(true));
    }
    let arm = || hinge().local_anchor1(at(2.0, 0.0, 0.0));
    let first = world.insert_impulse_joint(a, b, arm());
    let second = world.insert_impulse_joint(b, c, arm());
    world.insert_multibody_joint(c, d, arm());
    (0..3).for_each(|_| world.step());

    world.remove_impulse_joint(first);
    world.impulse_joint_mut(second, true);
    world.insert_impulse_joint(b, a, arm());
    world.insert_multibody_joint(e, f, arm());
    world.remove_body(g);
    world.body_mut(a);
    world
}

/// A row of eight voxels from `x` on, whose top is at `y = 0.5`.
pub fn voxels(x: Real) -> ColliderBuilder {
    let cells = [0, 1, 2, 3, 4, 5, 6, 7].map(|cell| at(x + cell as Real * 0.5, 0.25, 0.25));
    ColliderBuilder::voxels_from_points(Vector::splat(0.5), &cells)
}

/// A world whose next step builds nothing anew, and so relies on all that is in its tick. It has
/// contacts, joints, a sensor, a multibody that is awake and one that sleeps, and sleepers on a
/// mesh, a height field and voxels.
pub fn steady() -> World {
    let mut world = World::from(ground());
    world.insert_collider(mesh(2).translation(at(-6.0, 0.3, 0.0)), None);
    world.insert_collider(heightfield().translation(at(-20.0, 0.0, 0.0)), None);
    world.insert_collider(voxels(-12.0), None);
    world.insert_collider(block(1.0, 1.0, 1.0).sensor(true), None);
    let mut add = |x, y, can_sleep, collider: ColliderBuilder| {
        let body = dynamic(at(x, y, 0.25)).can_sleep(can_sleep);
        let events = ActiveEvents::CONTACT_FORCE_EVENTS;
        let body = body.linear_damping(4.0).angular_damping(40.0);
        world.insert(body, collider.active_events(events)).0
    };
    let cube = || block(0.5, 0.5, 0.5);
    let part = |x| (Pose::from_translation(at(x, 0.0, 0.0)), cube().shape);
    let twins = ColliderBuilder::compound(vec![part(-0.5), part(0.5), part(1.5)]);
    add(-6.0, 1.0, true, ColliderBuilder::new(hull()));
    add(-20.0, 1.0, true, cube());
    add(-10.0, 1.0, true, cube());
    add(-30.0, 0.5, true, twins);
    add(0.0, 0.5, false, cube());
    add(0.0, 1.5, false, cube());
    add(2.0, 0.5, false, ColliderBuilder::ball(0.5));
    let [a, b, c, d, e] = [4.0, 6.0, 8.0, 10.0, 12.0].map(|x| add(x, 0.5, false, cube()));
    let [f, g, h] = [16.0, 18.0, 20.0].map(|x| add(x, 0.5, true, cube()));
    let spare = add(24.0, 0.5, true, cube());

    let arm = || hinge().local_anchor1(at(2.0, 0.0, 0.0));
    world.insert_impulse_joint(a, b, arm().motor_velocity(0.1, 1.0));
    world.insert_impulse_joint(b, c, arm());
    world.insert_multibody_joint(c, d, arm().limits([-1.0, 1.0]));
    let elbow = world.insert_multibody_joint(d, e, arm().motor_velocity(0.0, 1.0));
    let axis = if DIM == 2 { 2 } else { 3 };
    let (multibody, _) = (elbow.and_then(|elbow| world.multibody_joint_mut(elbow)))
        .expect("the joint closes no loop");
    multibody.add_dof_coupling(MultibodyDofCoupling {
        link1: 1,
        dof1: 0,
        axis1: axis,
        link2: 2,
        dof2: 0,
        axis2: axis,
        coeff: 1.0,
        offset: 0.0,
    });
    world.insert_multibody_joint(f, g, arm());
    world.multibody_joints.insert_kinematic(g, h, arm(), true);
    (0..100).for_each(|_| world.step());
    // This leaves free slots in every list.
    world.remove_body(spare);
    (0..200).for_each(|_| world.step());
    world
}

/// The [`steady`] world with all awake, a bullet under way, and a body that has more substeps.
pub fn lively() -> World {
    let mut world = steady();
    let bodies: Vec<_> = world.bodies.iter().map(|(handle, _)| handle).collect();
    bodies.iter().for_each(|body| world.wake_up(*body, true));
    let bullet = dynamic(at(-6.0, 12.0, 0.0)).linvel(at(0.0, -200.0, 0.0));
    let bullet = bullet.ccd_enabled(true).additional_solver_iterations(2);
    world.insert(bullet, block(0.1, 0.1, 0.1));
    world.integration_parameters_mut().max_ccd_substeps = 2;
    (0..2).for_each(|_| world.step());
    world
}

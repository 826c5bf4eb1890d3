//! The edits that a [`Script`](super::script::Script) makes to soft bodies, all by tracked calls.

use fastrand::Rng;

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::dynamic;
use super::script::{between, one_of, shape, spot};
use super::{at, cloth, jelly};

/// Makes one edit, if the world has something to make it on.
pub fn edit(game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let set = &game.physics().soft_bodies;
    let handle = one_of(rng, set.iter().map(|(handle, _)| handle));
    let Some(handle) = handle.filter(|_| set.len() > 2 || rng.u32(..4) > 0) else {
        // Often on top of another.
        let other = handle.filter(|_| rng.bool());
        let place = other.map_or_else(|| spot(rng), |other| set[other].center_of_mass());
        let body = build(place + Vector::Y, rng);
        game.lend(&mut |world| _ = world.insert_soft_body(body.clone()));
        return Some(());
    };
    // Tears make ever more of them.
    if set.len() > 5 || rng.u32(..16) == 0 {
        game.lend(&mut |world| _ = world.remove_soft_body(handle));
        return Some(());
    }
    match rng.u32(..4) {
        0 => edit_records(game, handle, rng)?,
        1 => game.lend(&mut |world| _ = edit_topology(world, handle, rng)),
        _ => game.lend(&mut |world| _ = edit_body(world, handle, rng)),
    }
    Some(())
}

fn build(place: Vector, rng: &mut Rng) -> SoftBodyBuilder {
    let body = match rng.u32(..5) {
        0 => SoftBodyBuilder::rope(place, place + at(2.0, 0.2, 0.0), 6),
        1 | 2 => jelly(place),
        _ => cloth(place),
    };
    let body = match rng.u32(..3) {
        0 => body.tear_strain(between(rng, 0.05, 0.5)),
        _ => body,
    };
    let surface = ColliderBuilder::ball(0.1).active_events(ActiveEvents::all());
    // Enough damping for it to fall asleep in a quiet spell.
    body.linear_damping(between(rng, 1.0, 6.0))
        .self_contacts(rng.bool())
        .shape_matching(rng.u32(..4) == 0)
        .surface_collider(surface)
}

/// The dynamic or kinematic body that is nearest to `place`.
fn nearest(world: &PhysicsWorld, place: Vector) -> Option<RigidBodyHandle> {
    let is_wanted = |(handle, body): &(RigidBodyHandle, &RigidBody)| {
        let is_link = world.multibody_joints.rigid_body_link(*handle).is_some();
        body.soft_body().is_none() && !body.is_fixed() && body.is_enabled() && !is_link
    };
    let distance = |body: &RigidBody| body.translation().distance(place);
    let bodies = world.bodies.iter().filter(is_wanted);
    let (handle, _) = bodies.min_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)))?;
    Some(handle)
}

/// Edits its proxies and colliders, with no loan that would tell of it.
fn edit_records(game: &mut impl Game, handle: SoftBodyHandle, rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let body = &world.soft_bodies[handle];
    let proxy = one_of(rng, body.live_clusters().map(|(_, own)| own.proxy()))?;
    let mesh = one_of(rng, body.meshes().map(|mesh| mesh.collider()));
    let place = world.bodies[proxy].translation();
    match rng.u32(..12) {
        0 => drop(game.remove_body(proxy)),
        1 => drop(game.remove_collider(mesh?)),
        2 => game.wake_up(proxy, rng.bool()),
        3 => game.body_mut(proxy)?.sleep(),
        4 => game.body_mut(proxy)?.activation_mut().time_until_sleep = 0.0,
        5 => game.collider_mut(mesh?)?.set_friction(rng.f32()),
        6 => drop(game.insert_collider(ColliderBuilder::ball(0.2), Some(proxy))),
        7..10 => {
            let other = nearest(world, place)?;
            let length = world.bodies[other].translation().distance(place) + 0.5;
            let rope = RopeJointBuilder::new(length).local_anchor1(at(0.6, 0.0, 0.0));
            game.insert_impulse_joint(proxy, other, rope.into());
        }
        _ => {
            let load = dynamic(place + Vector::Y * 1.5).angular_damping(3.0);
            game.insert(load, shape(rng));
        }
    }
    Some(())
}

fn edit_topology(world: &mut PhysicsWorld, handle: SoftBodyHandle, rng: &mut Rng) -> Option<()> {
    let body = &mut world.soft_bodies[handle];
    let middle = body.center_of_mass() + at(between(rng, -0.3, 0.3), 0.0, 0.0);
    let corners = [at(0.0, -9.0, -9.0), at(0.0, 9.0, 0.0), at(0.0, -9.0, 9.0)];
    let blade = std::array::from_fn(|corner| middle + corners[corner]);
    let (edges, cells) = body.crossing_elements(&blade);
    match rng.u32(..7) {
        0 => drop(world.cut_soft_body(handle, &blade)),
        1 => drop(world.tear_soft_body(handle, &edges, &cells)),
        // The next step tears these.
        2 | 3 => edges.iter().for_each(|edge| body.tear_edge(*edge as usize)),
        4 | 5 => {
            let half = Vec::from_iter(0..body.num_particles() as u32 / 2);
            world.add_soft_body_cluster(handle, &half)?;
        }
        _ => {
            let cluster = one_of(rng, body.live_clusters().map(|(cluster, _)| cluster))?;
            world.remove_soft_body_cluster(handle, cluster)?;
        }
    }
    Some(())
}

fn edit_body(world: &mut PhysicsWorld, handle: SoftBodyHandle, rng: &mut Rng) -> Option<()> {
    let particle = one_of(rng, 0..world.soft_bodies[handle].num_particles())?;
    let place = world.soft_bodies[handle].particle_position(particle);
    let other = match rng.u32(..4) {
        0 => world.bodies.iter().next()?.0,
        _ => nearest(world, place)?,
    };
    let body = &mut world.soft_bodies[handle];
    match rng.u32(..14) {
        0..3 => body.attach_particle(particle, other, &world.bodies),
        3 | 4 => {
            let particle = body.particle_attachments().first()?.particle;
            body.detach_particle(particle as usize);
        }
        5 => body.set_particle_pinned(particle, rng.bool()),
        6 => body.set_particle_position(particle, place + Vector::Y * 0.3),
        7 => body.set_particle_velocity(particle, at(3.0, 9.0, 0.0)),
        8 => body.user_data = rng.u128(..),
        9 => body.set_enabled(!body.is_enabled()),
        10 => body.wake_up(),
        11 => {
            let material = body.material_mut();
            (material.plastic_yield, material.plastic_creep) = (0.05, 2.0);
        }
        _ => body.apply_impulse(at(0.5, 2.0, 0.0), rng.bool()),
    }
    Some(())
}

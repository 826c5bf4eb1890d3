//! Random games. An edit depends only on its seed and on the world, so the same script plays on
//! the oracle and on the world under test.

use fastrand::Rng;

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::{block, dynamic, ground, hull, mesh};
use super::{at, heightfield, hinge, place, setters, soft_script, spin};

/// What a script may do, beyond the tracked calls on rigid bodies and joints.
#[derive(Clone, Copy, Debug)]
pub struct Script {
    /// Tells scripts apart.
    pub seed: u64,
    /// Whether it edits through `DerefMut` too.
    pub raw: bool,
    /// Whether a quarter of its edits are to soft bodies.
    pub soft: bool,
    /// Whether half of its edits are any setter on any body, on which Rapier itself may panic.
    pub wild: bool,
}

pub(super) fn between(rng: &mut Rng, low: Real, high: Real) -> Real {
    low + (high - low) * rng.f32()
}

/// Not `usize`, whose random values differ between 32 and 64 bits.
pub(super) fn one_of<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.collect();
    (!items.is_empty()).then(|| items.swap_remove(rng.u32(..items.len() as u32) as usize))
}

pub(super) fn spot(rng: &mut Rng) -> Vector {
    at(
        between(rng, -22.0, 12.0),
        between(rng, 1.0, 4.0),
        between(rng, -2.0, 4.0),
    )
}

pub(super) fn shape(rng: &mut Rng) -> ColliderBuilder {
    let size = between(rng, 0.25, 0.6);
    let twin = |x| {
        (
            Pose::from_translation(at(x, 0.0, 0.0)),
            block(0.3, 0.3, 0.3).shape,
        )
    };
    let collider = match rng.u32(..6) {
        0 => ColliderBuilder::ball(size),
        1 => ColliderBuilder::capsule_x(size, 0.25),
        2 => ColliderBuilder::new(hull()),
        3 => ColliderBuilder::compound(vec![twin(-size), twin(size)]),
        _ => block(size, 0.4, size),
    };
    collider
        .active_events(ActiveEvents::all())
        .contact_force_event_threshold(2.0)
}

fn loose(rng: &mut Rng) -> RigidBodyBuilder {
    dynamic(spot(rng)).angular_damping(3.0).linear_damping(0.5)
}

/// Whether joints, removals and changes of type leave the body alone. Rapier itself panics on
/// some of them for fixed, disabled, soft and multibody bodies.
fn is_plain(world: &PhysicsWorld, handle: RigidBodyHandle) -> bool {
    let is_plain =
        |body: &RigidBody| body.body_type() == RigidBodyType::Dynamic && body.is_enabled();
    world.bodies.get(handle).is_some_and(is_plain)
        && world.multibody_joints.rigid_body_link(handle).is_none()
}

impl Script {
    /// Rough ground of several kinds, and enough sleepers for holds to skip some.
    pub fn start(self) -> PhysicsWorld {
        let mut world = ground();
        world.insert_collider(mesh(6).translation(at(-8.0, 0.3, 0.0)), None);
        world.insert_collider(heightfield().translation(at(-18.0, 0.0, 0.0)), None);
        for cube in 0..96 {
            let position = place(cube / 2, 48, 2.5) + Vector::Y * (0.5 + (cube % 2) as Real);
            world.insert(dynamic(position), block(0.5, 0.5, 0.5));
        }
        if self.wild {
            setters::add_joints(&mut world);
        }
        world
    }

    /// The same kind of script with other choices: a misprediction.
    pub fn other(self, salt: u64) -> Self {
        Self {
            seed: self.seed ^ (salt + 1) << 32,
            ..self
        }
    }

    /// The seeds of the edits before `tick`. Quiet spells let bodies fall asleep.
    pub fn edits(self, tick: u64) -> Vec<u64> {
        let mut rng = Rng::with_seed(self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ tick);
        let is_quiet = tick % 120 >= 45 && rng.u32(..8) > 0;
        (0..if is_quiet { 0 } else { rng.u32(..4) })
            .map(|_| rng.u64(..))
            .collect()
    }

    /// Makes all the edits before `tick`.
    pub fn edit_all(self, game: &mut impl Game, tick: u64) {
        self.edits(tick)
            .into_iter()
            .for_each(|seed| self.edit(game, seed));
    }

    /// Makes one edit, if the world has something to make it on.
    pub fn edit(self, game: &mut impl Game, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        if self.soft && rng.u32(..4) == 0 {
            soft_script::edit(game, rng);
            return;
        }
        if self.wild && rng.bool() {
            setters::edit(self, game, rng);
            return;
        }
        let _ = match rng.u32(..20) {
            0..4 => spawn(game, rng),
            4..10 => edit_body(game, rng),
            10..13 => edit_collider(game, rng),
            13..17 => edit_joints(game, rng),
            17 | 18 if self.raw => edit_raw(game.raw(), rng),
            _ => None,
        };
    }
}

fn plain_body(world: &PhysicsWorld, rng: &mut Rng) -> Option<RigidBodyHandle> {
    one_of(
        rng,
        world
            .bodies
            .iter()
            .map(|(handle, _)| handle)
            .filter(|handle| is_plain(world, *handle)),
    )
}

fn spawn(game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let (body, collider) = match rng.u32(..10) {
        0 => {
            let bullet = dynamic(spot(rng)).linvel(at(between(rng, -200.0, 200.0), -20.0, 0.0));
            (
                bullet
                    .ccd_enabled(rng.bool())
                    .linear_damping(4.0)
                    .angular_damping(4.0),
                ColliderBuilder::ball(0.1),
            )
        }
        1 => (
            RigidBodyBuilder::kinematic_position_based().translation(spot(rng)),
            shape(rng),
        ),
        2 => (
            RigidBodyBuilder::fixed().translation(spot(rng)),
            block(0.1, 2.0, 2.0),
        ),
        3 => (
            RigidBodyBuilder::fixed().translation(spot(rng)),
            shape(rng).sensor(true),
        ),
        4 => (loose(rng).sleeping(true), shape(rng)),
        _ => (loose(rng), shape(rng)),
    };
    game.insert(body, collider);
    Some(())
}

fn edit_body(game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let is_rigid = |handle: &RigidBodyHandle| world.bodies[*handle].soft_body().is_none();
    let handle = one_of(
        rng,
        world
            .bodies
            .iter()
            .skip(1)
            .map(|(handle, _)| handle)
            .filter(is_rigid),
    )?;
    let is_linked = world.multibody_joints.rigid_body_link(handle).is_some();
    let is_free = !is_linked
        && world
            .impulse_joints
            .attached_joints(handle)
            .next()
            .is_none();
    match rng.u32(..14) {
        0 | 1 => drop(game.remove_body(handle)),
        2 if !is_linked => drop(game.remove_body_with_colliders(handle, false)),
        3 => game.wake_up(handle, rng.bool()),
        4 => drop(game.insert_collider(shape(rng), Some(handle))),
        choice => {
            let body = game.body_mut(handle)?;
            match choice {
                _ if body.is_kinematic() => {
                    body.set_next_kinematic_translation(body.translation() + at(0.1, -0.02, 0.0))
                }
                5 if is_free => body.set_translation(spot(rng), rng.bool()),
                6 if body.is_dynamic() => body.sleep(),
                7 => body.set_angvel(spin(between(rng, -3.0, 3.0)), false),
                8 if is_free => body.set_enabled(!body.is_enabled()),
                9 if is_free && body.is_enabled() && body.is_fixed() => {
                    body.set_body_type(RigidBodyType::Dynamic, true)
                }
                10 => body.user_data = rng.u128(..),
                // It will wake and sleep again within one step.
                11 => body.activation_mut().time_until_sleep = 0.0,
                _ => body.apply_impulse(at(between(rng, -2.0, 2.0), 1.5, 0.0), true),
            }
        }
    }
    Some(())
}

fn edit_collider(game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let parent = |collider: &Collider| collider.parent();
    let plain = world
        .colliders
        .iter()
        .skip(3)
        .filter(|(_, collider)| parent(collider).is_none_or(|body| is_plain(world, body)));
    let handle = one_of(rng, plain.map(|(handle, _)| handle))?;
    if rng.u32(..7) == 0 {
        return game.remove_collider(handle).map(drop);
    }
    let collider = game.collider_mut(handle)?;
    match rng.u32(..7) {
        0 => collider.set_shape(shape(rng).shape),
        1 => collider.set_friction(rng.f32()),
        2 => collider.set_sensor(!collider.is_sensor()),
        3 => collider.set_enabled(!collider.is_enabled()),
        4 => collider.set_density(between(rng, 0.5, 3.0)),
        5 => collider.shape_mut().as_cuboid_mut()?.half_extents *= 0.9,
        _ => collider.set_active_events(ActiveEvents::all()),
    }
    Some(())
}

fn edit_joints(game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let joint = one_of(rng, world.impulse_joints.iter().map(|(handle, _)| handle));
    let link = one_of(
        rng,
        world.multibody_joints.iter().map(|(handle, ..)| handle),
    );
    let (a, b) = (plain_body(world, rng)?, plain_body(world, rng)?);
    let (from, to) = (world.bodies[a].translation(), world.bodies[b].translation());
    let arm = || {
        hinge()
            .local_anchor1(at(0.7, 0.0, 0.0))
            .local_anchor2(at(-0.7, 0.0, 0.0))
    };
    match rng.u32(..9) {
        0 | 1 if a != b => drop(game.insert_impulse_joint(
            a,
            b,
            RopeJointBuilder::new(from.distance(to) + 0.5).into(),
        )),
        2 => {
            let (wheel, _) =
                game.insert(loose(rng).translation(from + at(1.4, 0.0, 0.0)), shape(rng));
            game.insert_impulse_joint(a, wheel, arm().into());
        }
        3 => {
            let root = loose(rng);
            let (mut parent, _) = game.insert(root.clone(), shape(rng));
            for _ in 0..rng.u32(1..3) {
                let (child, _) = game.insert(root.clone(), shape(rng));
                game.insert_multibody_joint(parent, child, arm().into());
                parent = child;
            }
        }
        4 => game.remove_multibody_joint(link?),
        5 => drop(game.remove_impulse_joint(joint?)),
        6 => {
            let data = &mut game.impulse_joint_mut(joint?, rng.bool())?.data;
            data.set_enabled(!data.is_enabled());
        }
        _ => {
            let speed = between(rng, -2.0, 2.0) * Real::from(rng.bool());
            game.impulse_joint_mut(joint?, rng.bool())?
                .data
                .set_motor_velocity(JointAxis::AngX, speed, 2.0);
        }
    }
    Some(())
}

/// The paths that only `DerefMut` offers.
fn edit_raw(world: &mut PhysicsWorld, rng: &mut Rng) -> Option<()> {
    let (a, b) = (plain_body(world, rng)?, plain_body(world, rng)?);
    let joint = one_of(rng, world.impulse_joints.iter().map(|(handle, _)| handle));
    match rng.u32(..9) {
        0 => world
            .bodies
            .iter_mut()
            .for_each(|(_, body)| body.user_data ^= u128::from(rng.bool())),
        1 => world
            .colliders
            .iter_mut()
            .for_each(|(_, collider)| collider.user_data ^= 1),
        2 => world
            .impulse_joints
            .iter_mut()
            .for_each(|(_, joint)| joint.data.user_data ^= 1),
        3 => world.bodies[a].set_linear_damping(rng.f32()),
        4 => world.gravity.y = between(rng, -12.0, -8.0),
        5 => world.integration_parameters.max_ccd_substeps = rng.u32(1..3) as usize,
        6 => drop(world.impulse_joints.remove(joint?, false)),
        7 => {
            let collider = *world.bodies[a].colliders().first()?;
            world
                .colliders
                .set_parent(collider, Some(b), &mut world.bodies);
        }
        _ => world.step(),
    }
    Some(())
}

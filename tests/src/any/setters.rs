//! The edits of a wild [`Script`]: every setter of bodies, colliders and joints, on any of them,
//! and the calls that hide an edit from Rapier. Rapier itself panics on some of these.

use fastrand::Rng;

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::{block, dynamic};
use super::script::{Script, between, one_of, shape, spot};
use super::{at, hinge, set_rare, spin};

/// Adds what keeps Rapier's caches in use: pendulums on fixed posts, welded stacks and an arm.
pub fn add_joints(world: &mut PhysicsWorld) {
    for x in [-14.0, -11.0, -8.0] {
        let post = RigidBodyBuilder::fixed().translation(at(x, 5.0, 0.0));
        let (post, _) = world.insert(post, block(0.1, 0.1, 0.1));
        let (bob, _) = world.insert(dynamic(at(x + 1.0, 5.0, 0.0)), block(0.2, 0.2, 0.2));
        let arm = hinge().local_anchor2(at(-1.0, 0.0, 0.0));
        if x == -8.0 {
            world.insert_multibody_joint(post, bob, arm);
        } else {
            world.insert_impulse_joint(post, bob, arm);
        }
        let [lower, upper] = [0.5, 1.5].map(|y| {
            let cube = dynamic(at(x - 16.0, y, 0.0));
            world.insert(cube, block(0.5, 0.5, 0.5)).0
        });
        let weld = FixedJointBuilder::new().local_anchor1(Vector::Y);
        world.insert_impulse_joint(lower, upper, weld);
    }
}

/// Makes one edit, if the world has something to make it on.
pub fn edit(script: Script, game: &mut impl Game, rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let (a, b) = (any_body(world, rng)?, any_body(world, rng)?);
    match rng.u32(..20) {
        0..8 => edit_body(game, [a, b], rng)?,
        8..12 => {
            let [own, other] = [a, b].map(|body| world.bodies[body].colliders().first().copied());
            let other = world.colliders.get(other?)?.clone();
            set_collider(game.collider_mut(own?)?, &other, rng);
        }
        12..14 => {
            let joint = one_of(rng, world.impulse_joints.iter().map(|(handle, _)| handle))?;
            let joint = game.impulse_joint_mut(joint, rng.bool())?;
            set_joint(&mut joint.data, rng);
        }
        14 => {
            let links = world.multibody_joints.iter();
            let link = one_of(rng, links.map(|(handle, ..)| handle))?;
            let (multibody, link) = game.multibody_joint_mut(link)?;
            set_multibody(multibody, link, rng)?;
        }
        15 => tie(game, [a, b], rng)?,
        16 => hide(script, game, [a, b], rng)?,
        _ if script.raw => edit_raw(game.raw(), [a, b], rng)?,
        _ => {}
    }
    Some(())
}

/// Any rigid body but the ground. Most are asleep and alone, so it prefers the others.
fn any_body(world: &PhysicsWorld, rng: &mut Rng) -> Option<RigidBodyHandle> {
    let choice = rng.u32(..3);
    let is_wanted = |(handle, body): &(RigidBodyHandle, &RigidBody)| match choice {
        _ if body.soft_body().is_some() => false,
        0 => world.impulse_joints.attached_joints(*handle).count() > 0,
        1 => !body.is_sleeping(),
        _ => true,
    };
    let bodies = world.bodies.iter().skip(1).filter(is_wanted);
    one_of(rng, bodies.map(|(handle, _)| handle))
}

fn small(rng: &mut Rng) -> Vector {
    let mut number = || between(rng, -0.4, 0.4);
    at(number(), number(), number())
}

fn pose(translation: Vector, rng: &mut Rng) -> Pose {
    Pose::new(translation, spin(between(rng, -0.5, 0.5)))
}

fn mass(rng: &mut Rng) -> MassProperties {
    shape(rng).shape.mass_properties(2.0)
}

fn edit_body(game: &mut impl Game, [a, b]: [RigidBodyHandle; 2], rng: &mut Rng) -> Option<()> {
    let world = game.physics();
    let (other, own_type) = (world.bodies[b].clone(), world.bodies[a].body_type());
    let is_link = is_link(world, a);
    let body = game.body_mut(a)?;
    set_body(body, &other, rng);
    // Rapier asserts that the links of a multibody keep their type.
    if is_link {
        body.set_body_type(own_type, false);
    }
    Some(())
}

fn is_link(world: &PhysicsWorld, body: RigidBodyHandle) -> bool {
    world.multibody_joints.rigid_body_link(body).is_some()
}

/// Whether Rapier can bear a multibody joint from `a` to `b`.
fn can_link(world: &PhysicsWorld, [a, b]: [RigidBodyHandle; 2]) -> bool {
    // Another edit may give a weld a motor, for which Rapier has no room on a link.
    let is_free = |body| {
        let mut joints = world.impulse_joints.attached_joints(body);
        let is_weld = |joint: &ImpulseJoint| joint.data.locked_axes.contains(JointAxesMask::ANG_X);
        !is_link(world, body) && !joints.any(|(.., joint)| is_weld(joint))
    };
    a != b && world.bodies[b].is_dynamic() && is_free(a) && is_free(b)
}

fn set_body(body: &mut RigidBody, other: &RigidBody, rng: &mut Rng) {
    use RigidBodyType::{Dynamic, Fixed, KinematicPositionBased, KinematicVelocityBased};
    let (wake, yes, amount) = (rng.bool(), rng.bool(), between(rng, 0.2, 2.0));
    let (push, turn) = (small(rng) * 8.0, spin(amount));
    let near = pose(body.translation() + small(rng), rng);
    match rng.u32(..46) {
        0 => body.copy_from(other),
        1 => body.set_additional_solver_iterations(rng.u32(..3) as usize),
        2 => body.set_additional_pgs_iterations(rng.u32(..3) as usize),
        3 => body.activation_mut().time_until_sleep = amount / 4.0,
        4 => body.set_enabled(yes),
        5 => body.set_linear_damping(amount),
        6 => body.set_angular_damping(amount),
        7 | 8 => body.set_body_type(if yes { Dynamic } else { Fixed }, wake),
        9 if yes => body.set_body_type(KinematicPositionBased, wake),
        9 => body.set_body_type(KinematicVelocityBased, wake),
        10 => body.set_locked_axes(LockedAxes::from_bits_truncate(rng.u8(..)), wake),
        11 => body.lock_rotations(yes, wake),
        12 => body.lock_translations(yes, wake),
        13 => body.set_enabled_rotations(rng.bool(), rng.bool(), yes, wake),
        14 => set_rare(body, yes, wake),
        15 => body.enable_ccd(yes),
        16 => body.set_soft_ccd_prediction(amount),
        17 => body.set_allow_fast_rotation(yes),
        18 => body.set_additional_mass(amount, wake),
        19 => body.set_additional_mass_properties(mass(rng), wake),
        20 => body.set_gravity_scale(amount, wake),
        21 => body.set_dominance_group(rng.i8(-1..2)),
        22 => body.wake_up(yes),
        23 => body.set_vels(*other.vels(), wake),
        24 => body.set_linvel(push, wake),
        25 => body.set_linvel(push * 40.0, wake),
        26 => body.set_angvel(turn, wake),
        27 => body.set_translation(near.translation, wake),
        28 => body.set_rotation(near.rotation, wake),
        29 => body.set_position(near, wake),
        30 => body.set_next_kinematic_rotation(near.rotation),
        31 => body.set_next_kinematic_translation(near.translation),
        32 => body.set_next_kinematic_position(near),
        33 => body.reset_forces(wake),
        34 => body.reset_torques(wake),
        35 => body.add_force(push, wake),
        36 => body.add_torque(turn, wake),
        37 => body.add_force_at_point(push, near.translation, wake),
        38 => body.apply_impulse(push, wake),
        39 => body.apply_torque_impulse(turn, wake),
        40 => body.apply_impulse_at_point(push, near.translation, wake),
        // Rapier quarantines it.
        41 if yes => body.set_linvel(Vector::splat(Real::INFINITY), wake),
        _ => body.sleep(),
    }
}

fn set_collider(collider: &mut Collider, other: &Collider, rng: &mut Rng) {
    let (yes, amount) = (rng.bool(), between(rng, 0.1, 1.0));
    let (near, offset) = (pose(collider.translation(), rng), small(rng));
    let rule = [CoefficientCombineRule::Min, CoefficientCombineRule::Max][usize::from(yes)];
    let groups = InteractionGroups::all().with_filter([Group::NONE, Group::ALL][usize::from(yes)]);
    match rng.u32(..25) {
        0 => collider.copy_from(other),
        1 => collider.set_active_hooks(ActiveHooks::from_bits_truncate(rng.u32(..))),
        2 => collider.set_active_events(ActiveEvents::from_bits_truncate(rng.u32(..))),
        3 => collider
            .set_active_collision_types(ActiveCollisionTypes::from_bits_truncate(rng.u16(..))),
        4 => collider.set_contact_skin(amount / 10.0),
        5 => collider.set_friction(amount),
        6 => collider.set_friction_combine_rule(rule),
        7 => collider.set_restitution(amount),
        8 => collider.set_restitution_combine_rule(rule),
        9 => collider.set_contact_force_event_threshold(amount),
        10 => collider.set_sensor(yes),
        11 => collider.set_enabled(yes),
        12 => collider.set_translation(near.translation + offset),
        13 => collider.set_rotation(near.rotation),
        14 => collider.set_position(near),
        15 => collider.set_translation_wrt_parent(offset),
        16 => collider.set_rotation_wrt_parent(spin(amount)),
        17 => collider.set_position_wrt_parent(pose(offset, rng)),
        18 => collider.set_collision_groups(groups),
        19 => collider.set_solver_groups(groups),
        20 => collider.set_density(amount),
        21 => collider.set_mass(amount),
        22 => collider.set_mass_properties(mass(rng)),
        23 => drop(
            collider
                .shape_mut()
                .as_ball_mut()
                .map(|ball| ball.radius = amount),
        ),
        _ => collider.set_shape(shape(rng).shape),
    }
}

fn set_joint(joint: &mut GenericJoint, rng: &mut Rng) {
    let (yes, amount, offset) = (rng.bool(), between(rng, 0.1, 1.0), small(rng));
    let axis = [JointAxis::LinX, JointAxis::AngX][usize::from(rng.bool())];
    let is_free = !joint.locked_axes.contains(axis.into());
    let model = [MotorModel::ForceBased, MotorModel::AccelerationBased][usize::from(yes)];
    let softness = SpringCoefficients {
        natural_frequency: 30.0 * amount,
        damping_ratio: 1.0,
    };
    match rng.u32(..17) {
        0 => joint.set_enabled(yes),
        1 => joint.flip(),
        2 => _ = joint.lock_axes(JointAxesMask::LIN_Y),
        3 => _ = joint.set_local_frame1(pose(offset, rng)),
        4 => _ = joint.set_local_frame2(pose(offset, rng)),
        5 => _ = joint.set_local_axis1(Vector::Y),
        6 => _ = joint.set_local_axis2(Vector::Y),
        7 => _ = joint.set_local_anchor1(offset),
        8 => _ = joint.set_local_anchor2(offset),
        9 => _ = joint.set_contacts_enabled(yes),
        10 => _ = joint.set_softness(softness),
        _ if !is_free => {}
        11 => _ = joint.set_limits(axis, [-amount, amount]),
        12 => _ = joint.set_motor_model(axis, model),
        13 => _ = joint.set_motor_max_force(axis, amount * 50.0),
        14 => _ = joint.set_motor_velocity(axis, amount, 2.0),
        15 => _ = joint.set_motor_position(axis, amount, 20.0, 2.0),
        _ => _ = joint.set_motor(axis, amount, -amount, 20.0, 2.0),
    }
}

fn set_multibody(multibody: &mut Multibody, link: usize, rng: &mut Rng) -> Option<()> {
    let amount = between(rng, 0.1, 1.0);
    match rng.u32(..10) {
        0 => multibody.set_self_contacts_enabled(rng.bool()),
        1 => multibody.damping_mut().fill(amount),
        2 => multibody.armature_mut().fill(amount),
        3 => multibody.frictions_mut().fill(amount),
        4 => multibody.generalized_velocity_mut().fill(amount),
        5 => multibody.apply_displacements(&vec![amount / 10.0; multibody.ndofs()]),
        6 => multibody.link_mut(link)?.joint.set_spring(DIM, 5.0, amount),
        _ => {
            // The multibody's matrices are sized by the axes that are free.
            let joint = &mut multibody.link_mut(link)?.joint.data;
            let locked = joint.locked_axes;
            set_joint(joint, rng);
            joint.locked_axes = locked;
        }
    }
    Some(())
}

/// Ties two bodies of any kind where they stand.
fn tie(game: &mut impl Game, [a, b]: [RigidBodyHandle; 2], rng: &mut Rng) -> Option<()> {
    let bodies = &game.physics().bodies;
    let there = bodies[a].position().inv_mul(bodies[b].position());
    let joint = hinge().local_anchor1(there.translation).into();
    if rng.bool() && can_link(game.physics(), [a, b]) {
        game.insert_multibody_joint(a, b, joint);
    } else if a != b {
        game.insert_impulse_joint(a, b, joint);
    }
    Some(())
}

/// Makes an edit, and then keeps the next step from hearing of it.
fn hide(
    script: Script,
    game: &mut impl Game,
    [a, b]: [RigidBodyHandle; 2],
    rng: &mut Rng,
) -> Option<()> {
    let [first, second] = [a, b].map(|body| game.physics().bodies[body].clone());
    let is_awake = |body| {
        game.physics()
            .islands
            .active_bodies()
            .any(|own| own == body)
    };
    let both_are_awake = is_awake(a) && is_awake(b) && first.is_dynamic() && second.is_dynamic();
    match rng.u32(..6) {
        _ if is_link(game.physics(), a) => return None,
        0 if both_are_awake => (*game.body_mut(a)?, *game.body_mut(b)?) = (second, first),
        1 if both_are_awake => {
            let kinematic = RigidBodyType::KinematicVelocityBased;
            game.body_mut(a)?.set_body_type(kinematic, false);
        }
        _ => edit_body(game, [a, b], rng)?,
    }
    match rng.u32(..3) {
        0 if script.raw => _ = game.raw().bodies.iter_mut().next(),
        1 if script.raw => game.raw().detect_collisions(&(), &()),
        _ => game.detect_collisions(&(), &()),
    }
    Some(())
}

/// What only `DerefMut` offers.
fn edit_raw(world: &mut PhysicsWorld, [a, b]: [RigidBodyHandle; 2], rng: &mut Rng) -> Option<()> {
    let joint = one_of(rng, world.impulse_joints.iter().map(|(handle, _)| handle));
    let can_link = can_link(world, [a, b]);
    let settings = &mut world.integration_parameters;
    let yes = rng.bool();
    match rng.u32(..14) {
        0 => settings.warmstart_joints = yes,
        1 => settings.contact_recycling = yes,
        2 => settings.contact_clustering = yes,
        3 => settings.num_solver_iterations = rng.u32(2..6) as usize,
        4 => settings.dt = between(rng, 0.01, 0.02),
        5 => settings.normalized_prediction_distance = between(rng, 0.001, 0.03),
        6 if can_link => _ = world.impulse_joints.set_bodies(joint?, a, b, yes),
        7 => world
            .multibody_joints
            .remove_multibody_articulations(a, yes),
        8 if can_link => _ = world.multibody_joints.insert_kinematic(a, b, hinge(), yes),
        9 => world.bodies[a].recompute_mass_properties_from_colliders(&world.colliders),
        10 => {
            world.bodies[a].set_translation(spot(rng), yes);
            let colliders = &mut world.colliders;
            (world.bodies).propagate_modified_body_positions_to_colliders(colliders);
        }
        11 => {
            let collider = *world.bodies[a].colliders().first()?;
            (world.colliders).set_parent(collider, None, &mut world.bodies);
        }
        12 => {
            let collider = *world.bodies[a].colliders().first()?;
            world
                .colliders
                .get_mut(collider)?
                .set_translation(spot(rng));
            world.colliders.iter_mut().next();
        }
        _ => {
            edit_body(world, [a, b], rng);
            world.step();
        }
    }
    Some(())
}

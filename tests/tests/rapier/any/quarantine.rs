//! Rapier's report of what was no longer finite is the same in a first run and in a replay.

use super::common::*;
use super::dim::forgery::Forgery;
use super::dim::game::Apart;
use super::traps::falling;

type Report = (
    Vec<RigidBodyHandle>,
    Vec<ColliderHandle>,
    Vec<SoftBodyHandle>,
);

fn report(world: &PhysicsWorld) -> Report {
    let report = world.quarantine();
    (
        report.bodies().to_vec(),
        report.colliders().to_vec(),
        report.soft_bodies().to_vec(),
    )
}

/// Falling balls in slots 1 to 12, some in slots that were used before, and perhaps a rope.
fn balls(has_joint: bool) -> PhysicsWorld {
    let mut world = ground();
    let ball = |world: &mut PhysicsWorld, x| {
        world.insert(dynamic(at(x, 0.7, 0.0)), ColliderBuilder::ball(0.5))
    };
    let all: Vec<_> = (0..12).map(|x| ball(&mut world, 2.0 * x as Real)).collect();
    for slot in [8, 2] {
        world.remove_body(all[slot].0);
        ball(&mut world, 2.0 * slot as Real);
    }
    if has_joint {
        world.insert_impulse_joint(all[10].0, all[11].0, RopeJointBuilder::new(2.0));
    }
    world
}

/// Breaks bodies before a step and within one, in no order of slots, and a collider.
fn spoil(game: &mut impl Game, tick: u64) {
    if tick == 3 || tick == 4 {
        let shift = tick as usize - 3;
        let [a, b, c, d] = [9, 3, 1, 5].map(|slot| body_in(game.physics(), slot + shift));
        for body in [a, b] {
            game.body_mut(body).unwrap().set_linvel(Vector::NAN, true);
        }
        game.body_mut(c).unwrap().add_force(Vector::NAN, true);
        let collider = game.physics().bodies[d].colliders()[0];
        let collider = game.collider_mut(collider).unwrap();
        collider.set_translation_wrt_parent(Vector::NAN);
    }
}

/// Reads the report as a borrower, and removes all that it names.
fn despawn(game: &mut impl Game) -> Report {
    let mut named = Report::default();
    game.lend(&mut |world| named = report(world));
    named.0.iter().for_each(|one| _ = game.remove_body(*one));
    named
        .1
        .iter()
        .for_each(|one| _ = game.remove_collider(*one));
    named
}

/// Plain Rapier, whose report no borrower disturbs.
fn despawn_plainly(oracle: &mut Oracle) -> Report {
    despawn(&mut oracle.0)
}

/// Plays beside the oracle. `go_back` holds, plays a wrong future and takes, at every tick.
fn assert_replays<G: Game + From<PhysicsWorld>>(go_back: impl Fn(&mut G)) {
    for (has_joint, holds_first) in [(false, true), (true, true), (false, false), (true, false)] {
        let (mut game, mut oracle) = (G::from(balls(has_joint)), Oracle(balls(has_joint)));
        for tick in 0..12 {
            if holds_first {
                go_back(&mut game);
            }
            assert_eq!(report(game.physics()), report(&oracle.0), "tick {tick}");
            assert_eq!(despawn(&mut game), despawn_plainly(&mut oracle));
            if !holds_first {
                go_back(&mut game);
            }
            assert_eq!(report(game.physics()), report(&oracle.0), "tick {tick}");
            spoil(&mut game, tick);
            spoil(&mut oracle, tick);
            assert_same_future(&mut game, &mut oracle, 1);
        }
        assert_eq!(oracle.0.bodies.len(), 13 - 6);
        assert_eq!(oracle.0.colliders.len(), 13 - 8);
    }
}

/// A future with another report.
fn go_astray(game: &mut impl Game) {
    despawn(game);
    let body = body_in(game.physics(), 7);
    game.body_mut(body).unwrap().set_linvel(Vector::NAN, true);
    game.step();
    assert_eq!(report(game.physics()).0, [body]);
}

#[test]
fn a_game_that_despawns_the_quarantined_replays_the_same() {
    assert_replays(|world: &mut World| {
        let held = world.hold().unwrap();
        go_astray(world);
        world.take(&held).unwrap();
    });
    assert_replays(|sets: &mut Apart| {
        let held = sets.view().hold().unwrap();
        go_astray(sets);
        sets.view().take(&held).unwrap();
    });
}

#[test]
fn bytes_carry_the_report() {
    if bytes_are_stable() {
        assert_replays(|world: &mut World| *world = taken(&through_bytes(&world.hold().unwrap())));
    }
}

/// Just after a step that quarantined three bodies and a collider.
fn spoilt() -> World {
    let mut world = World::from(balls(false));
    spoil(&mut world, 3);
    world.step();
    world
}

#[test]
fn bytes_carry_the_report_beside_a_pending_joint() {
    let mut world = spoilt();
    let [a, b] = [11, 12].map(|slot| body_in(&world, slot));
    world.insert_impulse_joint(a, b, RopeJointBuilder::new(2.0));
    if bytes_are_stable() {
        let mut copy = taken(&through_bytes(&world.hold().unwrap()));
        assert_eq!(report(&copy).0.len(), 3);
        assert_eq!(report(&copy), report(&world));
        assert_same_future(&mut copy, &mut world, 20);
    }
}

#[test]
fn a_report_that_names_a_slot_of_nothing_is_refused() {
    let mut forgery = Forgery::of(&spoilt()).unwrap();
    // It ends with the collider's slot and generation.
    let at = forgery.pending.len() - 8;
    forgery.pending[at..][..4].copy_from_slice(&0xffff_fff0u32.to_le_bytes());
    let error = World::new().take(&forgery.received()).unwrap_err();
    assert!(error.to_string().contains("quarantine"), "{error}");

    let mut world = spoilt();
    let pipeline = std::mem::take(&mut world.physics_pipeline);
    let mut empty = World::new();
    empty.physics_pipeline = pipeline;
    let error = empty.hold().unwrap().to_bytes().unwrap_err();
    assert!(matches!(error, Error::NotPortable { .. }), "{error}");
}

#[test]
fn a_step_of_no_time_keeps_its_report() {
    // It leaves the broad phase's tree in the pipeline, and another step gets that out.
    let mut world = World::from(falling());
    let body = world.insert_body(dynamic(Vector::ZERO).linvel(Vector::NAN));
    world.integration_parameters_mut().dt = 0.0;
    world.step();
    assert_eq!(report(&world).0, [body]);
}

#[test]
fn quarantined_soft_bodies_are_reported_again() {
    let build = || {
        let mut world = ground();
        let mut add = |x| world.insert_soft_body(cloth(at(x, 3.0, 0.0)));
        let [gone, _, last] = [0.0, 5.0, 10.0].map(&mut add);
        world.remove_soft_body(gone);
        let first = world.insert_soft_body(cloth(at(0.0, 3.0, 0.0)));
        world.step();
        // The last is found as the step begins, and the first only as it ends.
        world.soft_bodies[last].set_particle_velocity(0, Vector::NAN);
        world.soft_bodies[first].set_particle_velocity(0, Vector::splat(Real::MAX));
        (world, [first, last])
    };
    let (mut plain, [first, last]) = build();
    plain.step();
    assert_eq!(report(&plain).2, [last, first]);

    let mut world = World::from(build().0);
    world.step();
    let (held, named) = (world.hold().unwrap(), report(&world));
    assert_eq!(named.2, [first, last]);
    let mut copy = taken(&held);
    assert_eq!(copy.edit(|world| report(world)), named);
    assert_same_future(&mut copy, &mut world, 5);

    let mut world = World::from(build().0);
    world.raw().step();
    assert!(matches!(world.hold(), Err(Error::Inexact { .. })));
    world.finish_broad_phase();
    assert_eq!(report(&taken(&world.hold().unwrap())), named);
}

//! Collisions: again for the logic, and once for sounds.

use EffectStatus::*;
use bevy_ggrs::ConfirmedFrameCount;

use super::*;

/// Each collision as whether it began, and whom `entity` met.
fn met(app: &App, entity: Entity) -> Vec<(bool, Option<Entity>)> {
    let collisions = physics(app).collisions();
    collisions
        .map(|collision| (collision.started, collision.other(entity)))
        .collect()
}

fn heard(app: &mut App) -> Vec<(EffectStatus, [Entity; 2])> {
    let mut log = app
        .show()
        .world_mut()
        .resource_mut::<Log<CollisionEffect>>();
    log.0
        .drain(..)
        .map(|effect| (effect.status, effect.collision.entities))
        .collect()
}

fn gate() -> Body {
    Body::new(RigidBodyBuilder::fixed()).collider(ColliderBuilder::ball(1.0).sensor(true))
}

#[test]
fn a_replay_has_the_collision_again_and_its_effect_comes_once() {
    let mut app = weightless();
    let gate = spawn(&mut app, gate());
    let shoot = |world: &mut World| _ = world.spawn(ball(0.0, 0.0));
    let bullet = |app: &App| {
        physics(app)
            .collisions()
            .next()
            .unwrap()
            .other(gate)
            .unwrap()
    };

    let first = bullet(app.save().wait(1).play(shoot));
    assert!(
        physics(&app)
            .collisions()
            .all(|hit| hit.started && hit.sensor)
    );
    assert_eq!(heard(&mut app), [(Predicted, [gate, first])]);

    let second = bullet(app.load(1).play(shoot));
    assert_ne!(first, second);
    assert_eq!(heard(&mut app), []);

    // The inputs of frame 0 lead only to frame 1.
    assert_eq!(heard(app.insert_resource(ConfirmedFrameCount(0))), []);
    assert_eq!(
        heard(app.insert_resource(ConfirmedFrameCount(1))),
        [(Final, [gate, second])]
    );
}

#[test]
fn a_mispredicted_collision_is_cancelled_under_the_entities_that_it_had() {
    let mut app = weightless();
    let gate = spawn(&mut app, gate());
    let [(_, entities)] = heard(app.save().play(|world| _ = world.spawn(ball(0.0, 0.0))))[..]
    else {
        panic!("expected one effect");
    };
    app.load(0).play(|world| _ = world.spawn(ball(9.0, 0.0)));
    assert_eq!(met(&app, gate), []);
    assert_eq!(heard(app.wait(2)), [(Cancelled, entities)]);
}

#[test]
fn a_load_brings_back_the_events_of_the_step_before_it_under_the_new_entities() {
    let mut app = weightless();
    let [gate, ball] = [gate(), ball(0.0, 0.0)].map(|body| spawn(&mut app, body));
    app.save()
        .wait(2)
        .play(move |world| _ = world.entity_mut(ball).remove::<Body>());
    assert_eq!(met(&app, gate), [(false, Some(ball))]);
    let id = *app.world().get::<RollbackId>(ball).unwrap();
    app.play(move |world| _ = world.despawn(ball)).load(3);

    let world = app.world_mut();
    let mut all = world.query::<(Entity, &RollbackId)>();
    let again = all.iter(world).find(|(_, own)| **own == id).unwrap().0;
    assert_eq!(met(&app, gate), [(false, Some(again))]);
    assert_eq!(met(app.load(2), gate), []);
    assert_eq!(met(app.load(1), gate), [(true, Some(again))]);
}

#[test]
fn a_paused_step_has_no_collisions_and_cancels_those_of_another_timeline() {
    #[derive(Resource)]
    struct Paused;

    let mut app = weightless();
    app.configure_sets(
        GgrsSchedule,
        PhysicsSystems::Step.run_if(not(resource_exists::<Paused>)),
    );
    let [gate, ball] = [gate(), ball(0.0, 0.0)].map(|body| spawn(&mut app, body));
    assert_eq!(heard(app.save().wait(1)), [(Predicted, [gate, ball])]);
    app.insert_resource(Paused);
    assert_eq!(met(app.wait(1), gate), []);
    assert_eq!(heard(app.load(0).wait(3)), [(Cancelled, [gate, ball])]);
}

#[test]
fn a_collision_has_its_point() {
    let point = |other: ColliderBuilder| {
        let mut app = weightless();
        let other = Body::new(RigidBodyBuilder::fixed().translation(at(4.0, 1.0))).collider(other);
        spawn(&mut app, other.scenery());
        let ball = spawn(&mut app, ball(4.0, 3.99));
        app.save()
            .wait(1)
            .show()
            .play(move |world| _ = world.despawn(ball))
            .show();
        let [began, ceased] = log::<CollisionEffect>(&app) else {
            panic!("expected two effects");
        };
        assert_eq!(ceased.collision.point, None);
        began.collision.point.unwrap()
    };
    let above = Pose::from_translation(at(0.0, 2.0));
    let part = rapier::geometry::SharedShape::ball(0.5);
    for solid in [
        ColliderBuilder::ball(2.5),
        ColliderBuilder::compound(vec![(above, part)]),
    ] {
        assert!(point(solid).abs_diff_eq(at(4.0, 3.5), 0.02));
    }
    assert_eq!(
        point(ColliderBuilder::ball(2.5).sensor(true)),
        at(4.0, 3.99)
    );
}

#[test]
fn forces_name_entities() {
    let mut app = by_hand(app(default()));
    let floor = spawn(&mut app, ground());
    let load = ColliderBuilder::ball(0.5)
        .mass(2.0)
        .active_events(ActiveEvents::CONTACT_FORCE_EVENTS);
    let load = spawn(
        &mut app,
        Body::new(RigidBodyBuilder::dynamic().translation(at(0.0, 0.5))).collider(load),
    );
    let [force] = Vec::from_iter(physics(app.save().wait(20)).contact_forces())[..] else {
        panic!("expected one force");
    };
    assert_eq!(force.entities, [floor, load]);
    assert!(
        (force.detail.total_force_magnitude - 2.0 * 9.81).abs() < 0.5,
        "{force:?}"
    );
}

//! Bodies that come and go, one request at a time.

use super::*;

fn the_body(app: &mut App) -> Entity {
    let world = app.world_mut();
    world
        .query_filtered::<Entity, With<Body>>()
        .single(world)
        .unwrap()
}

#[test]
fn despawn_rollback_removes_the_body_at_once_and_a_load_brings_it_back() {
    let mut app = weightless();
    let ball = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    let before = digest(app.save().wait(2));
    app.play(move |world| despawn_rollback(world, ball));
    assert!(app.world().get_entity(ball).is_ok() && physics(&app).world().bodies.is_empty());

    assert_eq!(digest(app.load(2)), before);
    assert_shown(app.wait(1).show());
    assert!((drawn(&app, ball).x - 0.3).abs() < 1e-5);
    assert_untroubled(&app);
}

#[test]
fn two_loads_across_one_respawn_keep_the_body_with_its_entity() {
    let mut app = weightless();
    let first = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    let handle = physics(app.save()).handle(first).unwrap();
    app.wait(3).play(move |world| _ = world.despawn(first));

    let second = the_body(app.load(3));
    assert_ne!(first, second);
    // This frame was saved with the first entity.
    assert_eq!(the_body(app.wait(1).load(2)), second);
    assert_eq!(physics(&app).entity(handle), Some(second));
    assert!(physics(&app).body(first).is_none());

    let third = the_body(app.play(move |world| _ = world.despawn(second)).load(1));
    assert_eq!(physics(&app).entity(handle), Some(third));
    assert_shown(app.wait(1).show());
    assert!((drawn(&app, third).x - 0.2).abs() < 1e-5);
    assert_untroubled(&app);
}

#[test]
fn a_game_that_registers_body_with_bevy_ggrs_replays_the_same() {
    let mut app = app(PhysicsPlugin::default());
    app.rollback_immutable_component_with_clone::<Body>();
    let mut app = by_hand(app);
    let ball = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    let replace = move |world: &mut World| _ = world.entity_mut(ball).insert(thrown(9.0, 0.0, 1.0));
    let first = digest(app.save().wait(4));
    let replaced = digest(app.play(replace).wait(2));
    assert_eq!(digest(app.load(2).wait(2)), first);
    assert_eq!(digest(app.play(replace).wait(2)), replaced);
    assert_untroubled(app.show());
}

#[test]
fn frame_0_comes_back_with_no_body() {
    let mut app = weightless();
    let empty = digest(app.save());
    let spawn = |world: &mut World| _ = world.spawn(ball(0.0, 0.0));
    let spawned = digest(app.play(spawn));
    assert_eq!(digest(app.load(0)), empty);
    assert_shown(app.show());
    assert_eq!(digest(app.play(spawn)), spawned);
    assert_untroubled(app.show());
}

#[test]
fn bodies_are_made_in_rollback_order_whatever_the_order_of_their_components() {
    let play = |order: [usize; 3]| {
        let mut app = weightless();
        let entities = [(); 3].map(|()| spawn(&mut app, Rollback));
        app.save().play(move |world| {
            for index in order {
                world
                    .entity_mut(entities[index])
                    .insert(ball(3.0 * index as f32, 0.0));
            }
        });
        digest(&app)
    };
    assert_eq!(play([2, 0, 1]), play([0, 1, 2]));
}

#[test]
fn a_body_that_is_inserted_again_begins_again_until_a_load() {
    let mut app = weightless();
    let prefab = thrown(0.0, 1.0, 6.0);
    let ball = spawn(&mut app, prefab.clone());
    app.save()
        .wait(5)
        .play(move |world| _ = world.entity_mut(ball).insert(prefab));
    assert!((drawn(app.show(), ball).x - 0.1).abs() < 1e-5);
    assert!((drawn(app.load(5).wait(1).show(), ball).x - 0.6).abs() < 1e-5);
    assert_shown(&mut app);
}

#[test]
fn scenery_is_spared_the_snapshots_and_still_goes_back() {
    let mut app = weightless();
    let scenery = spawn(&mut app, thrown(0.0, 0.0, 6.0).scenery());
    app.save().wait(5).show().load(1).wait(1).show();
    assert!((drawn(&app, scenery).x - 0.2).abs() < 1e-5);
    assert!(
        app.world()
            .resource::<bevy_ggrs::RollbackOrdered>()
            .is_empty()
    );
}

#[test]
fn scenery_that_comes_or_goes_in_a_session_is_reported_once_and_keeps_its_body() {
    let mut app = weightless();
    let old = spawn(&mut app, ground());
    app.save().wait(1).play(move |world| _ = world.despawn(old));
    app.play(|world| _ = world.spawn(ball(0.0, 5.0).scenery()));
    assert_shown(app.load(1).wait(1).show());
    assert!(matches!(
        log(&app),
        [PhysicsError::LateScenery { entity, frame: 2, .. }] if *entity == old
    ));
}

#[test]
fn a_body_on_an_older_entity_without_rollback_is_reported_once() {
    let mut app = weightless();
    let early = spawn(&mut app, ());
    app.world_mut().entity_mut(early).insert(ball(-9.0, 0.0));
    app.save()
        .play(|world| _ = world.spawn_empty().insert(ball(9.0, 0.0)));
    let props = [(); 2].map(|()| spawn(&mut app, ()));
    assert_untroubled(app.show());
    for prop in props {
        app.play(move |world| _ = world.entity_mut(prop).insert(ball(0.0, 0.0)));
    }
    assert!(matches!(
        log(app.show()),
        [PhysicsError::LateRollback { entity, frame: 2, .. }] if *entity == props[0]
    ));
}

#[test]
fn bodies_go_and_come_back_with_their_parent() {
    let despawns: [fn(&mut World, Entity); 2] =
        [despawn_rollback, |world, entity| _ = world.despawn(entity)];
    for despawn in despawns {
        let mut app = weightless();
        let parent = spawn(
            &mut app,
            (Rollback, children![ball(0.0, 0.0), ball(3.0, 0.0)]),
        );
        let before = digest(app.save().wait(1));
        app.play(move |world| despawn(world, parent));
        assert!(physics(&app).world().bodies.is_empty());
        assert_eq!(digest(app.load(1)), before);
        assert_shown(app.wait(1).show());
        assert_eq!(physics(&app).world().bodies.len(), 2);
        assert_untroubled(&app);
    }
}

#[test]
fn a_change_between_frames_is_reported_once() {
    let changes: [fn(&mut App, [Entity; 2]); 6] = [
        |app, [a, _]| _ = physics_of(app.world_mut()).body_mut(a),
        |app, [a, b]| physics_of(app.world_mut()).tie(a, b, hinge()),
        |app, [a, b]| _ = physics_of(app.world_mut()).untie(a, b),
        |app, [a, b]| _ = physics_of(app.world_mut()).joint_mut(a, b),
        |app, [a, _]| _ = app.world_mut().despawn(a),
        |app, _| _ = spawn(app, ball(9.0, 0.0)),
    ];
    for change in changes {
        let mut app = weightless();
        let balls = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.0)));
        let start = digest(app.save().wait(1));
        change(app.wait(2), balls);
        assert_eq!(digest(app.load(1)), start);
        spawn(&mut app, ball(-9.0, 0.0));
        assert_shown(app.wait(2).show());
        assert!(matches!(
            log(&app),
            [PhysicsError::OutsideSchedule { frame: 3, .. }]
        ));
    }
}

#[test]
fn what_is_not_finite_is_reported_once_and_not_drawn() {
    let nowhere = ColliderBuilder::ball(0.5).translation(at(f32::NAN, 0.0));
    let bodies = [
        thrown(1.0, 0.0, f32::NAN),
        ball(f32::NAN, 0.0),
        ball(1.0, 0.0).collider(nowhere.density(0.0)),
    ];
    for body in bodies {
        let mut app = weightless();
        spawn(&mut app, ball(9.0, 0.0));
        let broken = spawn(&mut app, body);
        let first = digest(app.save().wait(3));
        assert_eq!(digest(app.load(0).wait(3)), first);
        assert!(drawn(app.show(), broken).is_finite());
        assert!(
            matches!(log(&app), [PhysicsError::NotFinite { entity, frame: 1, .. }] if *entity == broken)
        );
    }
}

#[test]
fn the_last_frame_that_was_saved_is_kept_even_when_it_is_confirmed() {
    let mut app = by_hand(app(PhysicsPlugin::default().keep_frames(0)));
    spawn(&mut app, ball(0.0, 0.0));
    let saved = digest(app.save().wait(2));
    app.insert_resource(bevy_ggrs::ConfirmedFrameCount(2));
    assert_eq!(digest(app.advance().load(2)), saved);
}

#[test]
fn a_frame_that_is_not_kept_is_an_error_and_loses_nothing() {
    let mut app = weightless();
    let ball = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    app.save().wait(1);
    // Only bevy_ggrs has that frame.
    physics_of(app.world_mut()).end_session();
    app.advance().advance();
    let before = digest(&app);
    assert_eq!(digest(app.load(1)), before);
    assert!(physics(&app).body(ball).is_some());
    let [error] = log::<PhysicsError>(app.show()) else {
        panic!("expected one error");
    };
    assert!(
        matches!(error, PhysicsError::Take { frame: 1, .. }),
        "{error}"
    );
}

#[test]
fn only_the_last_confirmed_frames_are_kept() {
    let mut app = app(PhysicsPlugin::default().keep_frames(5));
    sync_test(&mut app, 2);
    run_to(&mut app, 40);
    let kept = (0..=40).filter(|frame| physics(&app).held(*frame).is_some());
    assert_eq!(Vec::from_iter(kept), Vec::from_iter(33..=39));
}

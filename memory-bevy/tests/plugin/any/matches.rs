//! One session after another.

use std::collections::BTreeMap;

use bevy_ggrs::{ConfirmedFrameCount, RollbackFrameCount, RollbackOrdered};

use super::game::*;
use super::*;

#[test]
fn a_second_session_begins_alike_however_the_first_ended() {
    let second = |first_frames, is_told| {
        let mut app = game(3, default());
        app.add_systems(
            GgrsSchedule,
            (|mut physics: ResMut<Physics>, frame: Res<RollbackFrameCount>| {
                if frame.0 == 30 {
                    physics.world_mut().set_gravity(Vector::X);
                }
            })
            .before(PhysicsSystems::BeforeStep),
        );
        spawn_level(&mut app);
        if first_frames > 0 {
            sync_test(&mut app, 3);
            run_to(&mut app, first_frames);
            let world = app.world_mut();
            world.remove_resource::<Session<Config>>();
            if is_told {
                physics_of(world).end_session();
                assert!(physics_of(world).world().bodies.is_empty());
            }
            app.update();
            app.insert_resource(State::default());
        }
        // The scenery and the walkers stay.
        let world = app.world_mut();
        let mut tagged = world
            .query_filtered::<Entity, (With<Tag>, Allow<RollbackDespawned>, Allow<Disabled>)>();
        Vec::from_iter(tagged.iter(world))
            .into_iter()
            .for_each(|entity| _ = world.despawn(entity));
        sync_test(&mut app, 3);
        run_to(&mut app, 25);
        assert_shown(&mut app);

        let effects = log::<CollisionEffect>(&app).iter();
        let (began, ended): (Vec<&_>, _) =
            effects.partition(|effect| effect.status == EffectStatus::Predicted);
        let [began, ended] = [began, ended]
            .map(|effects| Vec::from_iter(effects.iter().map(|effect| (effect.id, effect.frame))));
        let open = began.iter().filter(|effect| !ended.contains(effect));
        assert!(
            open.clone().all(|(_, frame)| (23..=25).contains(frame)),
            "{:?}",
            Vec::from_iter(open)
        );
        assert_eq!(BTreeMap::from_iter(began.clone()).len(), began.len());
        digest(&app)
    };
    assert_eq!(
        [second(12, false), second(41, true), second(47, false)],
        [second(0, false); 3]
    );
}

type OfTheMatch = (
    Or<(With<Rollback>, With<Scenery>)>,
    Allow<RollbackDespawned>,
);

/// As the manual has it.
fn end_match(mut commands: Commands, mut physics: ResMut<Physics>, all: Query<Entity, OfTheMatch>) {
    physics.end_session();
    all.iter()
        .for_each(|entity| commands.entity(entity).try_despawn());
    commands.remove_resource::<Session<Config>>();
    commands.insert_resource(RollbackOrdered::default());
    commands.insert_resource(RollbackFrameCount(0));
    commands.insert_resource(ConfirmedFrameCount(-1));
}

/// Plays a match, lets `between` end it, and has that peer play one that is in its first.
fn second_match(between: impl FnOnce(&mut App)) {
    let mut apps = [(); 2].map(|()| game(4, default()));
    apps.iter_mut().for_each(spawn_level);
    let mut peers = Peers::new(apps, [3, 6], false);
    while frame(&peers.apps[0]) < 60 {
        peers.round();
    }
    let [mut veteran, _] = peers.apps;
    between(&mut veteran);
    veteran.insert_resource(State::default());

    let mut apps = [veteran, game(4, default())];
    apps.iter_mut().for_each(spawn_level);
    let mut peers = Peers::new(apps, [4, 2], false);
    while peers.apps.iter().any(|app| confirmed(app) < 80) {
        assert_eq!(peers.round(), [false; 2]);
    }
    let digests = peers
        .apps
        .each_ref()
        .map(|app| physics(app).held(75).unwrap().digest());
    assert_eq!(digests[0], digests[1]);
}

fn despawn_all(app: &mut App) {
    let world = app.world_mut();
    let mut all = world.query_filtered::<Entity, (OfTheMatch, Allow<Disabled>)>();
    (Vec::from_iter(all.iter(world)).into_iter()).for_each(|entity| _ = world.despawn(entity));
}

#[test]
fn a_peer_in_its_second_match_agrees_with_one_in_its_first() {
    second_match(|app| {
        app.world_mut().run_system_cached(end_match).unwrap();
        despawn_all(app);
    });
}

#[test]
fn it_need_only_remove_the_session_and_despawn_its_level() {
    second_match(|app| {
        app.world_mut().remove_resource::<Session<Config>>();
        app.update();
        despawn_all(app);
    });
}

#[test]
fn its_next_session_may_take_the_place_of_the_last() {
    second_match(despawn_all);
}

/// A level that stays, and a match in which all of it changes. It stops early in the last.
fn in_one_level(matches: usize, is_destructive: bool) -> (App, Entity) {
    let mut app = app(default());
    spawn(&mut app, ground());
    let place = |x| Transform::from_xyz(x, 3.0, 0.0);
    let things = [0.0, 2.0, 4.0, 6.0].map(|x| spawn(&mut app, (loose(block(0.5, 0.5)), place(x))));
    let prop = spawn(&mut app, (Rollback, place(8.0)));
    let [post, plank, item] = [-20.0, -22.0, -30.0].map(|x| spawn(&mut app, ball(x, 3.0)));
    let physics = &mut *physics_of(app.world_mut());
    physics.tie(post, plank, hinge().local_anchor1(at(-2.0, 0.0)));
    physics
        .body_mut(post)
        .unwrap()
        .set_linvel(at(0.0, 5.0), true);
    physics.collider_mut(plank, 0).unwrap().set_restitution(0.9);
    at_frame(&mut app, 10, move |world| {
        let carrier = world.spawn(ball(-5.0, 1.0)).id();
        world
            .entity_mut(item)
            .remove::<Body>()
            .insert(ChildOf(carrier));
        transform_of(world, things[0]).scale *= 2.0;
        world.entity_mut(things[1]).insert(ball(-9.0, 9.0));
        world.entity_mut(things[2]).insert(Disabled);
        world.entity_mut(prop).insert(loose(block(0.5, 0.5)));
        match is_destructive {
            true => despawn_rollback(world, things[3]),
            false => _ = world.entity_mut(things[3]).remove::<Body>(),
        }
    });
    for _ in 1..matches {
        sync_test(&mut app, 3);
        run_to(&mut app, 30);
        app.world_mut().remove_resource::<Session<Config>>();
        app.update();
    }
    sync_test(&mut app, 3);
    (0..6).for_each(|_| app.update());
    (app, things[3])
}

#[test]
fn a_level_that_stays_begins_each_match_as_it_began_the_first() {
    let [(mut first, _), (mut third, _)] = [1, 3].map(|count| in_one_level(count, false));
    for app in [&mut first, &mut third] {
        run_to(app, 20);
    }
    assert_eq!(digest(&third), digest(&first));
    assert_eq!(
        third.world().resource::<Checksum>().0,
        first.world().resource::<Checksum>().0
    );
}

#[test]
fn a_level_that_has_lost_an_entity_says_which() {
    let (app, lost) = in_one_level(2, true);
    assert!(matches!(log(&app), [PhysicsError::UsedLevel { entity, .. }] if *entity == lost));
}

#[test]
fn a_frame_count_that_begins_again_is_noticed_before_any_output() {
    let mut app = weightless();
    spawn(&mut app, thrown(0.0, 0.0, 6.0));
    let start = digest(app.save());
    app.wait(3).insert_resource(RollbackFrameCount(0));
    assert_eq!(digest(app.save()), start);
}

#[test]
fn a_session_that_never_ran_leaves_nothing_behind() {
    let first_frame = |attempts| {
        let mut app = weightless();
        let [a, b] = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.0)));
        for attempt in 0..attempts {
            let physics = &mut *physics_of(app.world_mut());
            if attempt > 0 {
                physics.end_session();
            }
            physics.world_mut().insert_collider(block(1.0, 1.0), None);
            physics.tie(a, b, hinge());
        }
        digest(app.save())
    };
    assert_eq!(first_frame(2), first_frame(1));
}

#[test]
fn an_entity_that_is_older_than_the_rollback_order_gets_a_place_in_it() {
    let first_frames = |replaces| {
        let mut app = weightless();
        spawn(&mut app, ball(0.0, 0.0));
        if replaces {
            app.insert_resource(RollbackOrdered::default());
        }
        spawn(&mut app, ball(3.0, 0.0));
        assert_shown(app.save().wait(2).load(1).show());
        assert_untroubled(&app);
        (digest(&app), app.world().resource::<Checksum>().0)
    };
    assert_eq!(first_frames(true), first_frames(false));
}

#[test]
fn a_sync_test_may_follow_another_at_once_if_the_game_ends_that() {
    let mut app = app(default());
    spawn(&mut app, ball(0.0, 0.0));
    let digests = [(); 2].map(|()| {
        physics_of(app.world_mut()).end_session();
        sync_test(&mut app, 3);
        (0..2).for_each(|_| app.update());
        run_to(&mut app, 40);
        digest(&app)
    });
    assert_eq!(digests[0], digests[1]);
}

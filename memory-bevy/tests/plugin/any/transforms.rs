//! `Transform` and the body say the same, whichever the game reads or writes.

use bevy_ggrs::RollbackFrameCount;

use super::rapier::prelude::DIM;
use super::*;

/// Plays an app between peers at 144 and 30 Hz. Returns the first, and what `set_up` gave it.
pub fn between_peers<T>(last: i32, set_up: impl Fn(&mut App) -> T) -> (App, T) {
    let [(one, given), (other, _)] = [144.0, 30.0].map(|rate| {
        let mut app = app(default());
        let given = set_up(set_rate(&mut app, rate));
        (app, given)
    });
    let mut peers = Peers::new([one, other], [3, 5], false);
    while peers
        .apps
        .iter()
        .any(|app| confirmed(app).min(frame(app)) <= last)
    {
        assert_eq!(peers.round(), [false; 2]);
    }
    let digests = (peers.apps.each_ref()).map(|app| physics(app).held(last).unwrap().digest());
    assert_eq!(digests[0], digests[1]);
    let [app, _] = peers.apps;
    (app, given)
}

#[test]
fn a_kill_plane_sees_each_frame_however_often_the_peers_draw() {
    #[derive(Resource, Clone, Copy, Default, Hash)]
    struct Deaths(u32, i32);

    let (app, ()) = between_peers(100, |app| {
        let kill = |mut deaths: ResMut<Deaths>,
                    frame: Res<RollbackFrameCount>,
                    muzzle: Single<&GlobalTransform, With<ChildOf>>,
                    ball: Single<&Transform, With<Body>>| {
            assert!((muzzle.translation().y - ball.translation.y - 1.0).abs() < 1e-5);
            if ball.translation.y < 0.5 && deaths.0 == 0 {
                *deaths = Deaths(ball.translation.y.to_bits(), frame.0);
            }
        };
        app.init_resource::<Deaths>()
            .rollback_resource_with_copy::<Deaths>()
            .checksum_resource_with_hash::<Deaths>()
            .rollback_component_with_copy::<Transform>()
            .add_systems(GgrsSchedule, kill.in_set(PhysicsSystems::BeforeStep));
        spawn(
            app,
            (
                ball(0.0, 9.0),
                children![Transform::from_xyz(0.0, 1.0, 0.0)],
            ),
        );
    });
    // It falls 8.5 m in 1.316 s, which the 79th step ends after.
    assert_eq!(app.world().resource::<Deaths>().1, 80);
}

#[test]
fn a_checksum_of_transforms_agrees() {
    let set_up = |app: &mut App| {
        app.checksum_component::<Transform>(|it| it.translation.y.to_bits().into());
        spawn(app, ball(0.0, 9.0));
    };
    _ = between_peers(40, set_up);
    let mut app = app(default());
    set_up(set_rate(&mut app, 144.0));
    sync_test(&mut app, 3);
    run_to(&mut app, 40);
}

#[test]
fn a_body_begins_at_its_transform() {
    let start = Transform::from_xyz(3.0, 5.0, 7.0).with_rotation(Quat::from_rotation_z(0.5));
    let (app, things) = between_peers(10, |app| {
        let placed = RigidBodyBuilder::fixed().translation(at(-4.0, 1.0));
        [fixed(block(1.0, 1.0)), Body::new(placed)].map(|body| spawn(app, (body, start)))
    });
    let z = if DIM == 3 { 7.0 } else { 0.0 };
    assert_eq!(simulated(&app, things[0]), Vec3::new(3.0, 5.0, z));
    assert_eq!(drawn(&app, things[0]), start.translation);
    assert_eq!(simulated(&app, things[1]), Vec3::new(-4.0, 1.0, 0.0));
    for thing in things {
        let turned = physics(&app)
            .body(thing)
            .unwrap()
            .position()
            .to_bevy()
            .rotation;
        assert!(turned.abs_diff_eq(start.rotation, 1e-6));
    }
}

#[test]
fn a_body_that_is_replaced_stays_where_it_is_unless_it_has_a_pose() {
    let mut app = weightless();
    let thing = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    app.save().wait(5);
    app.play(move |world| _ = world.entity_mut(thing).insert(loose(block(1.0, 1.0))));
    assert!((simulated(&app, thing).x - 0.5).abs() < 1e-5);
}

#[test]
fn an_entity_that_gets_a_body_again_in_a_replay_begins_where_it_did() {
    let mut app = by_hand(app(default()));
    let prop = spawn(&mut app, (Rollback, Transform::from_xyz(0.0, 9.0, 0.0)));
    let drop = move |world: &mut World| _ = world.entity_mut(prop).insert(loose(block(1.0, 1.0)));
    let first = digest(app.save().wait(1).play(drop).wait(5));
    assert_eq!(digest(app.load(1).play(drop).wait(5)), first);
}

#[test]
fn writing_a_transform_teleports() {
    let (app, ball) = between_peers(40, |app| {
        let ball = spawn(app, ball(0.0, 0.0));
        at_frame(app, 20, move |world| {
            transform_of(world, ball).translation.x = 50.0
        });
        ball
    });
    let fallen = 9.81 / 2.0 * (frame(&app) as f32 / 60.0).powi(2);
    assert!(simulated(&app, ball).abs_diff_eq(Vec3::new(50.0, -fallen, 0.0), 0.05));
    assert_eq!(drawn(&app, ball).x, 50.0);
}

#[test]
fn a_teleport_wakes_a_sleeper_and_goes_back() {
    let mut app = by_hand(app(unsmoothed()));
    spawn(&mut app, ground());
    let ball = spawn(&mut app, ball(0.0, 0.5).scenery());
    assert!(
        physics(app.save().wait(150))
            .body(ball)
            .unwrap()
            .is_sleeping()
    );
    app.play(move |world| {
        _ = world
            .entity_mut(ball)
            .insert(Transform::from_xyz(3.0, 9.0, 0.0))
    });
    assert!((8.0..8.9).contains(&simulated(app.wait(15), ball).y));
    assert_eq!(drawn(app.load(150), ball).x, 0.0);
    assert_shown(app.wait(1).show());
}

#[test]
fn a_kinematic_body_that_is_written_carries_what_stands_on_it() {
    let (app, load) = between_peers(90, |app| {
        let lift = RigidBodyBuilder::kinematic_position_based();
        let lift = spawn(app, Body::new(lift).collider(block(9.0, 0.5)));
        let slide =
            move |mut all: Query<&mut Transform>| all.get_mut(lift).unwrap().translation.x += 0.02;
        app.add_systems(GgrsSchedule, slide.in_set(PhysicsSystems::BeforeStep));
        spawn(
            app,
            (loose(block(0.5, 0.5)), Transform::from_xyz(0.0, 1.0, 0.0)),
        )
    });
    assert!(simulated(&app, load).x > 1.5);
}

#[test]
fn a_transform_that_is_written_between_frames_is_reported_and_put_back() {
    let mut app = weightless();
    let [_, ball] = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.0)));
    let expected = digest(app.save().wait(3));
    transform_of(app.load(2).show().world_mut(), ball)
        .translation
        .x = 50.0;
    assert_eq!(digest(app.wait(1)), expected);
    assert_eq!(drawn(app.show(), ball).x, 2.0);
    assert!(matches!(log(&app), [PhysicsError::MovedOutside { entity, .. }] if *entity == ball));
}

#[test]
fn alone_a_game_moves_its_bodies_from_any_system() {
    let mut app = alone(default());
    let falling = spawn(&mut app, ball(0.0, 0.0));
    let lift = RigidBodyBuilder::kinematic_position_based().translation(at(0.0, 9.0));
    let lift = spawn(&mut app, Body::new(lift).collider(block(1.0, 1.0)));
    let slide = |mut all: Query<&mut Transform>, time: Res<Time>| {
        (all.iter_mut()).for_each(|mut it| it.translation.x += 2.0 * time.delta_secs());
    };
    set_rate(&mut app, 144.0).add_systems(Update, slide);
    let mut heights = Vec::new();
    for update in 0..=144 {
        app.update();
        heights.push(drawn(&app, falling).y);
        for thing in [falling, lift] {
            assert!((drawn(&app, thing).x - update as f32 / 72.0).abs() < 1e-4);
        }
    }
    assert!(heights[9..].windows(2).all(|pair| pair[1] < pair[0]));
    assert!(simulated(&app, falling).abs_diff_eq(Vec3::new(2.0, -4.9, 0.0), 0.1));
    assert!((simulated(&app, lift).x - 2.0).abs() < 0.05);
    assert_untroubled(&app);
}

#[test]
fn a_body_under_a_parent_is_simulated_where_it_is_drawn() {
    let (app, [floor, ball]) = between_peers(120, |app| {
        let turned = Transform::from_xyz(10.0, 4.0, 0.0)
            .with_rotation(Quat::from_rotation_z(std::f32::consts::PI));
        let root = spawn(app, (Rollback, Transform::from_xyz(0.0, 1.0, 0.0)));
        let parent = spawn(
            app,
            (Rollback, ChildOf(root), turned.with_scale(Vec3::splat(2.0))),
        );
        let floor = (
            fixed(block(5.0, 0.5)).scenery(),
            Transform::from_xyz(0.0, 3.0, 0.0),
        );
        [
            spawn(app, (floor, ChildOf(parent))),
            spawn(app, (ball(1.0, 0.0), ChildOf(parent))),
        ]
    });
    assert!(simulated(&app, floor).abs_diff_eq(Vec3::new(10.0, -1.0, 0.0), 1e-4));
    assert!(simulated(&app, ball).abs_diff_eq(Vec3::new(8.0, 1.0, 0.0), 0.02));
    for thing in [floor, ball] {
        let global = app.world().get::<GlobalTransform>(thing).unwrap();
        assert!(
            global
                .translation()
                .abs_diff_eq(simulated(&app, thing), 1e-3)
        );
    }
}

#[test]
fn a_parent_that_moves_is_reported_with_its_body() {
    let moves: [fn(&mut World, [Entity; 3]); 4] = [
        |world, [root, ..]| transform_of(world, root).translation.x = 5.0,
        |world, [_, parent, _]| transform_of(world, parent).scale *= 2.0,
        |world, [_, parent, _]| _ = world.entity_mut(parent).remove::<ChildOf>(),
        |world, [.., child]| _ = world.entity_mut(child).remove::<ChildOf>(),
    ];
    for act in moves {
        let mut app = alone(default());
        let root = spawn(&mut app, Transform::from_xyz(1.0, 0.0, 0.0));
        let parent = spawn(&mut app, (Transform::default(), ChildOf(root)));
        let child = spawn(&mut app, (ball(0.0, 0.0).scenery(), ChildOf(parent)));
        run_to(&mut app, 3);
        act(app.world_mut(), [root, parent, child]);
        (0..3).for_each(|_| app.update());
        assert!(
            matches!(log(&app), [PhysicsError::ParentMoved { entity, .. }] if *entity == child)
        );
    }

    let mut app = alone(default());
    let parent = spawn(&mut app, ball(0.0, 0.0));
    let child = spawn(&mut app, (ball(3.0, 0.0), ChildOf(parent)));
    (0..4).for_each(|_| app.update());
    assert!(matches!(log(&app), [PhysicsError::ParentMoved { entity, .. }] if *entity == child));
}

#[test]
fn a_transform_that_no_body_can_have_is_reported() {
    let mut unfit = vec![
        Transform::from_xyz(f32::NAN, 0.0, 0.0),
        Transform::from_scale(Vec3::ZERO),
        Transform::from_rotation(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)),
    ];
    unfit.extend((DIM == 2).then_some(Transform::from_rotation(Quat::from_rotation_y(1.0))));
    for transform in unfit {
        let mut app = weightless();
        let born = spawn(&mut app, (loose(block(1.0, 1.0)), transform));
        let moved = spawn(&mut app, ball(9.0, 0.0));
        app.save()
            .play(move |world| *transform_of(world, moved) = transform);
        assert_shown(app.wait(2).show());
        assert_eq!(drawn(&app, moved).x, 9.0);
        let named = log(&app).iter().map(|error| match error {
            PhysicsError::UnfitTransform { entity, .. } => *entity,
            other => panic!("{other}"),
        });
        assert_eq!(Vec::from_iter(named), [born, moved]);
    }

    let mut app = weightless();
    let parent = spawn(&mut app, Transform::from_scale(Vec3::new(2.0, 1.0, 1.0)));
    spawn(
        &mut app,
        (fixed(block(1.0, 1.0)).scenery(), ChildOf(parent)),
    );
    let skewed = spawn(&mut app, (ball(9.0, 0.0).scenery(), ChildOf(parent)));
    app.save().wait(1).show();
    assert!(
        matches!(log(&app), [PhysicsError::UnfitTransform { entity, .. }] if *entity == skewed)
    );
}

#[test]
fn a_new_bullet_takes_an_impulse_from_its_commands_or_from_a_later_system() {
    #[derive(Component, Clone, Copy)]
    struct Bullet;

    let (mut app, ()) = between_peers(30, |app| {
        let fire = |mut commands: Commands, frame: Res<RollbackFrameCount>| {
            if frame.0 == 10 {
                let heavy = RigidBodyBuilder::dynamic().additional_mass(1.0);
                let bullet = Body::new(heavy).collider(ColliderBuilder::ball(0.1).mass(1.0));
                (commands.spawn((Bullet, bullet)))
                    .with_body(|it| it.apply_impulse(at(4.0, 0.0), true));
            }
        };
        let push = |mut physics: ResMut<Physics>,
                    frame: Res<RollbackFrameCount>,
                    all: Query<Entity, With<Bullet>>| {
            for bullet in all.iter().filter(|_| frame.0 <= 11) {
                physics
                    .body_mut(bullet)
                    .unwrap()
                    .apply_impulse(at(2.0, 0.0), true);
                physics
                    .collider_mut(bullet, 0)
                    .unwrap()
                    .set_friction(frame.0 as f32);
                assert_eq!(
                    physics.collider(bullet, 0).unwrap().friction(),
                    frame.0 as f32
                );
            }
        };
        let systems = (fire, push).chain().in_set(PhysicsSystems::AfterStep);
        app.rollback_component_with_copy::<Bullet>()
            .add_systems(GgrsSchedule, systems);
    });
    let world = app.world_mut();
    let bullet = world
        .query_filtered::<Entity, With<Bullet>>()
        .single(world)
        .unwrap();
    assert!((physics(&app).body(bullet).unwrap().linvel().x - 8.0 / 2.0).abs() < 1e-5);
}

#[test]
fn an_impulse_before_the_commands_have_spawned_the_bullet_is_reported() {
    let mut app = weightless();
    let fire = |mut commands: Commands, mut physics: ResMut<Physics>| {
        let bullet = commands.spawn(ball(0.0, 0.0)).id();
        assert!(physics.body_mut(bullet).is_none());
        bullet
    };
    app.save()
        .play(move |world| _ = world.run_system_cached(fire).unwrap());
    app.show();
    let [PhysicsError::NotSpawnedYet { entity, .. }] = log(&app) else {
        panic!("expected one error");
    };
    assert!(app.world().get::<Body>(*entity).is_some());
}

#[test]
fn a_disabled_wall_lets_things_through_until_it_is_enabled() {
    for is_scenery in [false, true] {
        let (app, balls) = between_peers(230, |app| {
            let floor = fixed(block(9.0, 0.5));
            let floor = if is_scenery {
                spawn(app, floor.scenery())
            } else {
                spawn(app, floor)
            };
            at_frame(app, 150, move |world| {
                _ = world.entity_mut(floor).insert(Disabled)
            });
            at_frame(app, 200, move |world| {
                _ = world.entity_mut(floor).remove::<Disabled>()
            });
            // The first is asleep by then, and the second lands after that.
            [spawn(app, ball(0.0, 1.0)), spawn(app, ball(3.0, 62.0))]
        });
        assert!(simulated(&app, balls[0]).y < -5.0);
        assert!((simulated(&app, balls[1]).y - 1.0).abs() < 0.1);
    }
}

#[test]
fn a_mispredicted_disabling_leaves_no_trace() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Health(u8);

    let mut app = app(unsmoothed());
    app.rollback_component_with_copy::<Health>();
    let mut app = by_hand(app);
    let on = spawn(&mut app, (Health(1), ball(0.0, 0.0)));
    let off = spawn(&mut app, (Health(1), ball(3.0, 0.0), Disabled));
    let expected = digest(app.save().wait(4));
    app.load(2).play(move |world| {
        world.entity_mut(on).insert((Health(2), Disabled));
        world.entity_mut(off).insert(Health(2)).remove::<Disabled>();
    });
    assert_eq!(digest(app.load(2).wait(2)), expected);
    assert_shown(app.show());
    let state = |entity: Entity| {
        app.world()
            .entity(entity)
            .get_components::<(&Health, Has<Disabled>)>()
            .unwrap()
    };
    assert_eq!(
        [on, off].map(state),
        [(&Health(1), false), (&Health(1), true)]
    );
    assert!(drawn(&app, on).y < 0.0 && drawn(&app, off).y == 0.0);
    assert_untroubled(&app);
}

#[test]
fn a_character_walks_while_it_is_turned_and_is_put_where_its_transform_says() {
    let mut app = alone(PhysicsPlugin::default());
    let body = Body::new(RigidBodyBuilder::kinematic_position_based());
    let hero = spawn(&mut app, body.collider(ColliderBuilder::ball(0.5)));
    let walk = move |mut physics: ResMut<Physics>, mut transform: Single<&mut Transform>| {
        physics
            .move_character(hero, &default(), at(0.1, 0.0), default())
            .unwrap();
        transform.rotate_z(0.01);
    };
    let respawn = |mut transform: Single<&mut Transform>| {
        if transform.translation.x > 0.95 {
            transform.translation.x = -5.0;
        }
    };
    app.add_systems(GgrsSchedule, walk.in_set(PhysicsSystems::BeforeStep))
        .add_systems(GgrsSchedule, respawn.in_set(PhysicsSystems::AfterStep));
    run_to(&mut app, 11);
    let body = physics(&app).body(hero).unwrap();
    assert!((body.translation().x + 4.9).abs() < 1e-4 && body.linvel().length() < 6.1);
    assert!(
        body.position()
            .to_bevy()
            .rotation
            .abs_diff_eq(Quat::from_rotation_z(0.11), 1e-4)
    );
}

#[test]
fn alone_a_nudge_comes_on_top_of_a_bodys_own_motion() {
    for rate in [60.0, 144.0] {
        let mut app = alone(PhysicsPlugin::default().gravity(Vector::ZERO));
        let ball = spawn(set_rate(&mut app, rate), thrown(0.0, 0.0, 6.0));
        let wind = |mut ball: Single<&mut Transform>, time: Res<Time>| {
            ball.translation.x += time.delta_secs()
        };
        run_to(app.add_systems(Update, wind), 120);
        assert!(
            (simulated(&app, ball).x - 14.0).abs() < 0.2,
            "{}",
            simulated(&app, ball)
        );
        transform_of(app.world_mut(), ball).translation.x = -50.0;
        run_to(&mut app, 121);
        assert!((simulated(&app, ball).x + 49.9).abs() < 0.03);
    }
}

#[test]
fn a_new_body_has_the_place_and_the_mass_of_what_is_inserted_after_it() {
    let mut app = weightless();
    let place = Transform::from_xyz(3.0, 0.0, 0.0).with_scale(Vec3::splat(2.0));
    let thing = app
        .world_mut()
        .spawn(loose(block(0.5, 0.5)))
        .insert(place)
        .id();
    let turn = Transform::from_rotation(Quat::from_rotation_z(0.5))
        .to_rapier()
        .rotation;
    let body = physics_of(app.world_mut())
        .into_inner()
        .body_mut(thing)
        .unwrap();
    body.apply_impulse(at(0.0, 2f32.powi(DIM as i32)), true);
    body.set_rotation(turn, true);
    let body = physics(app.save()).body(thing).unwrap();
    assert_eq!(
        (body.translation(), body.linvel(), *body.rotation()),
        (at(3.0, 0.0), at(0.0, 1.0), turn)
    );
}

#[test]
fn a_body_may_be_the_child_of_a_fixed_one() {
    for degrees in (7..360).step_by(13) {
        let mut app = alone(default());
        let tilted = Transform::from_rotation(Quat::from_rotation_z((degrees as f32).to_radians()));
        spawn(
            &mut app,
            (
                fixed(block(1.0, 1.0)),
                tilted,
                children![fixed(block(1.0, 1.0))],
            ),
        );
        run_to(&mut app, 3);
    }
}

#[test]
fn a_turret_on_a_body_that_stands_still_is_where_the_frame_has_turned_it() {
    _ = between_peers(40, |app| {
        let muzzle = spawn(app, Transform::from_xyz(1.0, 0.0, 0.0));
        let turret = app
            .world_mut()
            .spawn((Rollback, Transform::default()))
            .add_child(muzzle)
            .id();
        let tank = Body::new(RigidBodyBuilder::fixed().translation(at(5.0, 0.0)));
        app.world_mut().spawn(tank).add_child(turret);
        let aim = move |mut all: Query<&mut Transform>| all.get_mut(turret).unwrap().rotate_z(0.1);
        let fire = move |all: Query<&GlobalTransform>, frame: Res<RollbackFrameCount>| {
            let expected = Vec2::from_angle(0.1 * frame.0 as f32) + Vec2::X * 5.0;
            assert!(
                all.get(muzzle)
                    .unwrap()
                    .translation()
                    .xy()
                    .abs_diff_eq(expected, 1e-3)
            );
        };
        app.add_systems(GgrsSchedule, aim.in_set(PhysicsSystems::BeforeStep))
            .add_systems(GgrsSchedule, fire.in_set(PhysicsSystems::AfterStep));
    });
}

#[test]
fn a_coin_that_spins_in_update_does_so_for_the_eye_alone() {
    let mut app = app(default());
    let coin = spawn(&mut app, (Rollback, Transform::default()));
    let spin = |mut coin: Single<&mut Transform>| coin.rotate_z(0.01);
    let rise = |mut coin: Single<&mut Transform>, frame: Res<RollbackFrameCount>| {
        assert_eq!(
            (coin.rotation, coin.translation.y),
            (Quat::IDENTITY, frame.0 as f32 - 1.0)
        );
        coin.translation.y += 1.0;
    };
    sync_test(&mut app, 4);
    app.add_systems(GgrsSchedule, rise.in_set(PhysicsSystems::BeforeStep));
    run_to(&mut app, 1);
    run_to(app.add_systems(Update, spin), 31);
    let seen = app.world().get::<Transform>(coin).unwrap();
    assert!(
        seen.rotation.abs_diff_eq(Quat::from_rotation_z(0.3), 1e-4) && seen.translation.y == 31.0
    );
}

#[test]
fn a_disabled_entity_that_is_despawned_goes_for_good() {
    let mut app = app(default());
    let ball = spawn(&mut app, (ball(0.0, 0.0), Disabled));
    at_frame(&mut app, 5, move |world| despawn_rollback(world, ball));
    sync_test(&mut app, 3);
    run_to(&mut app, 20);
    assert!(app.world().get_entity(ball).is_err());
}

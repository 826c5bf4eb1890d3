//! Which `Transform`s are written, and with what.

use bevy_ggrs::ConfirmedFrameCount;

use super::*;

/// Returns the entities whose `Transform` is changed by `work`, or by the output after it.
fn written(app: &mut App, work: impl FnOnce(&mut App) -> &mut App) -> Vec<Entity> {
    let before = app.world_mut().increment_change_tick();
    let world = work(app).show().world_mut();
    let now = world.change_tick();
    let mut all = world.query::<(Entity, Ref<Transform>)>();
    let changed = all
        .iter(world)
        .filter(|(_, transform)| transform.last_changed().is_newer_than(before, now));
    changed.map(|(entity, _)| entity).collect()
}

fn sleeper(x: f32) -> Body {
    let body = RigidBodyBuilder::dynamic()
        .translation(at(x, 0.0))
        .sleeping(true);
    Body::new(body).collider(ColliderBuilder::ball(0.5))
}

fn kick(entity: Entity) -> impl Fn(&mut World) {
    move |world| {
        physics_of(world)
            .body_mut(entity)
            .unwrap()
            .set_linvel(at(6.0, 0.0), true)
    }
}

/// Confirms all the frames so far.
fn confirm(app: &mut App) -> &mut App {
    app.insert_resource(ConfirmedFrameCount(frame(app) - 1))
}

#[test]
fn an_entity_is_placed_before_any_session_and_keeps_its_scale() {
    let mut app = app(default());
    let ball = spawn(
        &mut app,
        (ball(3.0, 4.0), Transform::from_scale(Vec3::splat(2.0))),
    );
    assert_eq!(drawn(&app, ball), Vec3::new(3.0, 4.0, 0.0));
    sync_test(&mut app, 2);
    run_to(&mut app, 5);
    assert!(drawn(&app, ball).y < 4.0);
    assert_eq!(
        app.world().get::<Transform>(ball).unwrap().scale,
        Vec3::splat(2.0)
    );
}

#[test]
fn only_what_moved_or_was_corrected_is_written() {
    let mut app = weightless();
    spawn(&mut app, sleeper(-9.0));
    let [moving, kicked] = [thrown(9.0, 0.0, 1.0), sleeper(0.0)].map(|body| spawn(&mut app, body));
    confirm(app.save().wait(2)).show();
    assert_eq!(written(&mut app, |app| app), []);
    assert_eq!(written(&mut app, |app| app.wait(1)), [moving]);
    assert_eq!(written(&mut app, |app| app.load(2).wait(1)), [moving]);
    assert_eq!(
        written(&mut app, |app| app.play(kick(kicked))),
        [moving, kicked]
    );
    // It sleeps through the replay, and must still be put back.
    assert_eq!(
        written(&mut app, |app| app.load(3).wait(1)),
        [moving, kicked]
    );
    assert_eq!(written(&mut app, |app| app.wait(1)), [moving]);
    assert_shown(&mut app);
}

#[test]
fn a_fixed_body_that_is_moved_is_written_and_put_back() {
    let mut app = weightless();
    let wall = spawn(&mut app, ground());
    confirm(app.save().wait(2)).show();
    app.play(move |world| {
        let handle = physics_of(world).handle(wall).unwrap();
        physics_of(world)
            .world_mut()
            .edit(|plain| plain.bodies[handle].set_translation(at(7.0, 0.0), false));
    });
    assert_eq!(drawn(app.show(), wall).x, 7.0);
    assert_eq!(drawn(app.load(2).wait(1).show(), wall).x, 0.0);
}

#[test]
fn a_body_is_drawn_where_it_fell_asleep() {
    for substeps in [1, 4] {
        let mut app = weightless();
        physics_of(app.world_mut())
            .world_mut()
            .integration_parameters_mut()
            .max_ccd_substeps = substeps;
        // It splits every step.
        let bullet = RigidBodyBuilder::dynamic()
            .translation(at(0.0, 9.0))
            .linvel(at(300.0, 0.0));
        let bouncy = |collider: ColliderBuilder| collider.restitution(1.0).friction(0.0);
        spawn(
            &mut app,
            Body::new(bullet.ccd_enabled(true)).collider(bouncy(ColliderBuilder::ball(0.1))),
        );
        for x in [-2.0, 2.0] {
            let wall = Body::new(RigidBodyBuilder::fixed().translation(at(x, 9.0)));
            spawn(&mut app, wall.collider(bouncy(block(0.5, 3.0))));
        }
        let balls = [1, 2, 3, 4, 5].map(|place| {
            let mut body = RigidBodyBuilder::dynamic()
                .translation(at(0.0, -2.0 * place as f32))
                .linvel(at(0.01, 0.0))
                .build();
            body.activation_mut().time_until_sleep = 0.037 * place as f32;
            spawn(
                &mut app,
                Body::new(body).collider(ColliderBuilder::ball(0.5)),
            )
        });
        app.save();
        while !physics(&app).body(balls[4]).unwrap().is_sleeping() {
            assert!(frame(&app) < 300);
            assert_shown(confirm(app.wait(1)).show());
        }
    }
}

#[test]
fn a_body_is_drawn_from_the_step_that_wakes_it() {
    let mut app = weightless();
    let [_, hit] = [thrown(-2.0, 0.0, 6.0), sleeper(0.0)].map(|body| spawn(&mut app, body));
    app.save();
    for _ in 0..20 {
        assert_shown(confirm(app.wait(1)).show());
    }
    assert!(drawn(&app, hit).x > 0.1);
}

/// Each update halves what is left of a jump.
fn smoothed() -> App {
    let smoother = Smoother::new(Settings::default().halflife(100.0)).unwrap();
    by_hand(app(PhysicsPlugin::default()
        .gravity(Vector::ZERO)
        .smoothing(smoother)))
}

#[test]
fn smoothing_fades_the_jump_of_a_replay_and_not_the_motion_after_it() {
    let mut app = smoothed();
    let [steady, kicked] = [thrown(9.0, 0.0, 6.0), sleeper(0.0)].map(|body| spawn(&mut app, body));
    confirm(app.save().wait(2)).wait(4).show();
    // One more frame follows the replay.
    app.load(2).play(kick(kicked)).wait(4).show();
    assert!((drawn(&app, steady).x - 9.7).abs() < 1e-4);
    assert!((drawn(&app, kicked).x - 0.1).abs() < 1e-4);

    // It goes on fading when nothing runs, and ends at the body.
    assert!((drawn(confirm(&mut app).show(), kicked).x - (0.5 - 0.4 / 2.0)).abs() < 1e-4);
    (0..10).for_each(|_| app.update());
    assert_shown(&mut app);
    assert_eq!(written(&mut app, |app| app), []);
}

#[test]
fn smoothing_turns_too() {
    let mut app = smoothed();
    let rod = spawn(&mut app, ball(0.0, 0.0));
    let turn = Transform::from_rotation(Quat::from_rotation_z(0.8)).to_rapier();
    app.save().wait(2).show().load(1);
    app.play(move |world| {
        physics_of(world)
            .body_mut(rod)
            .unwrap()
            .set_position(turn, true)
    })
    .show()
    .show();
    let drawn = app.world().get::<Transform>(rod).unwrap().rotation;
    assert!(
        drawn.abs_diff_eq(Quat::from_rotation_z(0.4), 1e-4),
        "{drawn}"
    );
}

#[test]
fn a_body_that_gets_the_handle_of_another_does_not_glide_from_it() {
    let mut app = smoothed();
    app.save()
        .play(|world| _ = world.spawn(ball(0.0, 0.0)))
        .show();
    app.load(0).play(|world| _ = world.spawn(ball(1.0, 0.0)));
    assert_shown(app.show());
}

#[test]
fn the_output_follows_ggrs_into_another_schedule() {
    let mut app = bare_app_with(GgrsPlugin::new(Update));
    app.add_plugins(PhysicsPlugin::default().output_in(Update));
    spawn(&mut app, ball(0.0, 0.0));
    sync_test(&mut app, 2);
    run_to(&mut app, 5);
    assert_shown(&mut app);
}

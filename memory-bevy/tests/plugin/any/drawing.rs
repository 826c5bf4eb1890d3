//! Motion is even at any rate, and corrections fade at the rate that is set.

use bevy::ecs::schedule::ScheduleLabel;
use bevy_ggrs::RollbackFrameCount;

use super::*;

/// Where each update has drawn the thing that `watch` names.
#[derive(Resource, Default)]
struct Drawn(Vec<f32>);

fn watch(app: &mut App, entity: Entity) {
    let note = move |all: Query<(&Transform, &GlobalTransform)>, mut drawn: ResMut<Drawn>| {
        let (transform, global) = all.get(entity).unwrap();
        assert_eq!(transform.translation, global.translation());
        drawn.0.push(transform.translation.x);
    };
    app.init_resource::<Drawn>().add_systems(Update, note);
}

/// The least and the greatest speed between two of the last `count` updates.
fn speeds(app: &App, rate: f64, count: usize) -> [f32; 2] {
    let pairs = app
        .world()
        .resource::<Drawn>()
        .0
        .windows(2)
        .rev()
        .take(count);
    let speeds = Vec::from_iter(pairs.map(|pair| (pair[1] - pair[0]) * rate as f32));
    assert_eq!(speeds.len(), count);
    [f32::min, f32::max].map(|pick| speeds.iter().copied().reduce(pick).unwrap())
}

fn in_space() -> PhysicsPlugin {
    PhysicsPlugin::default().gravity(Vector::ZERO)
}

#[test]
fn a_steady_body_moves_alike_in_every_update() {
    let under_ggrs = |schedule: bevy::ecs::schedule::InternedScheduleLabel| {
        let mut app = bare_app_with(GgrsPlugin::new(schedule));
        sync_test(app.add_plugins(in_space()), 3);
        app
    };
    for rate in [30.0, 60.0, 75.0, 144.0, 500.0] {
        let apps = [
            alone(in_space()),
            under_ggrs(PreUpdate.intern()),
            under_ggrs(FixedUpdate.intern()),
        ];
        for (index, mut app) in apps.into_iter().enumerate() {
            let ball = spawn(&mut app, thrown(0.0, 0.0, 6.0));
            watch(set_rate(&mut app, rate), ball);
            (0..180).for_each(|_| pass(&mut app));
            let [least, most] = speeds(&app, rate, rate as usize);
            assert!(
                least > 5.9 && most < 6.1,
                "app {index} at {rate} Hz: {least} to {most}"
            );
            let lag = (simulated(&app, ball).x - drawn(&app, ball).x) * 10.0;
            assert!(
                (0.0..[1.3, 1.3, 2.3][index]).contains(&lag),
                "app {index} at {rate} Hz: {lag}"
            );
        }
    }
}

#[test]
fn it_keeps_moving_between_peers() {
    let (app, ()) = super::transforms::between_peers(200, |app| {
        let ball = spawn(app, thrown(0.0, 0.0, 6.0));
        watch(app, ball);
    });
    // bevy_ggrs slows a peer that is ahead, by the wall clock and without a word.
    let steps = app.world().resource::<Drawn>().0.windows(2).rev().take(144);
    let speeds = Vec::from_iter(steps.map(|pair| (pair[1] - pair[0]) * 144.0));
    assert!(
        speeds.iter().all(|speed| (0.0..6.4).contains(speed)),
        "{speeds:?}"
    );
    assert!(
        speeds.iter().filter(|speed| **speed < 1.0).count() < 8,
        "{speeds:?}"
    );
}

#[test]
fn a_teleport_is_not_drawn_on_its_way() {
    let mut app = alone(in_space());
    let ball = spawn(&mut app, thrown(0.0, 0.0, 6.0));
    watch(set_rate(&mut app, 144.0), ball);
    at_frame(&mut app, 5, move |world| {
        transform_of(world, ball).translation.x += 1.0
    });
    run_to(&mut app, 10);
    let drawn = &app.world().resource::<Drawn>().0;
    assert!(drawn.iter().all(|x| !(0.41..1.39).contains(x)) && drawn[drawn.len() - 1] > 1.8);
}

#[test]
fn a_correction_halves_in_its_halflife_wherever_ggrs_runs() {
    for schedule in [PreUpdate.intern(), FixedUpdate.intern(), Update.intern()] {
        for rate in [30.0, 144.0] {
            let mut app = bare_app_with(GgrsPlugin::new(schedule));
            app.add_plugins(in_space().output_in(schedule));
            let wall = spawn(set_rate(&mut app, rate), fixed(block(1.0, 1.0)));
            // Only the last run of frame 20 moves it. That is no mismatch, since it is then final.
            let late = |mut runs: Local<u8>,
                        frame: Res<RollbackFrameCount>,
                        mut wall: Single<&mut Transform>| {
                *runs += u8::from(frame.0 == 20);
                if frame.0 == 20 && *runs == 7 {
                    wall.translation.x = 1.0;
                }
            };
            sync_test(
                app.add_systems(GgrsSchedule, late.in_set(PhysicsSystems::BeforeStep)),
                6,
            );
            while physics(&app).handle(wall).is_none() || simulated(&app, wall).x == 0.0 {
                app.update();
            }
            assert_eq!(drawn(&app, wall).x, 0.0);
            (0..rate as usize / 6).for_each(|_| app.update());
            let halflife = 1000.0 / 6.0 / -(1.0 - drawn(&app, wall).x).log2();
            assert!(
                (halflife - 100.0).abs() < 1.0,
                "{schedule:?} at {rate} Hz: {halflife}"
            );
        }
    }
}

/// A ship for the guest, and a rock that flies past it from afar.
fn fly_past(app: &mut App) -> Entity {
    set_rate(app, 144.0).add_plugins(in_space());
    let hold = |mut controls: ResMut<Controls<Pad>>, time: Res<Time>| {
        let stick = (time.elapsed_secs() * 20.0) as u8;
        controls.set(0, Pad { stick, ..default() });
    };
    app.add_systems(PreUpdate, hold.in_set(PhysicsSystems::Input));
    spawn(app, (ControlledBy(1), ball(0.0, 2.0)));
    let rock = spawn(app, thrown(-30.0, 0.0, 6.0));
    watch(app, rock);
    rock
}

#[test]
fn a_guest_draws_evenly_what_it_leaves_out_what_it_predicts_and_what_crosses() {
    let [mut host, mut guest] = [(); 2].map(|()| app_for_matches());
    let [_, rock] = [&mut host, &mut guest].map(fly_past);
    let mut table = Table::new(host);
    table.join(guest, 100).play(180);
    let is_left_out = |table: &Table| {
        let physics = physics(&table.guests[0]);
        physics.world().is_left_out(physics.handle(rock).unwrap())
    };
    assert!(is_left_out(&table));
    for app in [&table.host, &table.guests[0]] {
        let [least, most] = speeds(app, 144.0, 100);
        assert!(least > 5.4 && most < 6.6, "{least} to {most}");
    }
    assert!(!is_left_out(table.play(110)));
    assert!(is_left_out(table.play(190)));
    let [least, most] = speeds(&table.guests[0], 144.0, 720);
    assert!(least > 2.0 && most < 10.0, "{least} to {most}");
    assert_untroubled(&table.guests[0]);
}

#[test]
fn a_body_that_each_frame_turns_or_moves_is_drawn_evenly_too() {
    let writes: [(f32, fn(&mut Transform)); 2] = [
        (6.0, |it| it.rotate_z(0.1)),
        (0.0, |it| it.translation.x += 0.1),
    ];
    for (speed, write) in writes {
        for set in [PhysicsSystems::BeforeStep, PhysicsSystems::AfterStep] {
            let mut app = alone(in_space());
            let ball = spawn(&mut app, thrown(0.0, 0.0, speed));
            watch(set_rate(&mut app, 144.0), ball);
            let system = move |mut ball: Single<&mut Transform>| write(&mut ball);
            run_to(app.add_systems(GgrsSchedule, system.in_set(set)), 60);
            let [least, most] = speeds(&app, 144.0, 100);
            assert!(least > 5.9 && most < 6.1, "{set:?}: {least} to {most}");
        }
    }
}

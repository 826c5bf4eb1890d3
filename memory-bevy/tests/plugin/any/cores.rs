//! One game alone, between peers, and as host and guests.

use bevy::ecs::system::RunSystemOnce;
use bevy_ggrs::RollbackFrameCount;
use memory_bevy::memory_rewind::session::{HostEvent, Status};
use serde::{Deserialize, Serialize};

use super::game::*;
use super::*;

pub fn in_level(seed: u64, seats: usize) -> App {
    let mut app = game_for_matches(seed, seats);
    spawn_level(&mut app);
    app
}

/// Its last runs of the frames up to `last` are those of an app that cannot go back.
#[track_caller]
pub fn assert_as_oracle(app: &App, last: i32) {
    let oracle = oracle_of(app.world().resource(), last);
    let [runs, expected] = [app, &oracle].map(|app| &app.world().resource::<Runs>().0);
    for frame in 1..=last {
        assert_eq!(
            runs[&frame].last(),
            expected[&frame].last(),
            "at frame {frame}"
        );
    }
    assert_untroubled(app);
}

#[test]
fn with_no_other_plugin_a_ball_falls_and_time_can_pause() {
    let mut app = alone(default());
    let ball = spawn(&mut app, ball(0.0, 0.0));
    run_to(&mut app, 60);
    assert!((drawn(&app, ball).y + 4.9).abs() < 0.1);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    (0..9).for_each(|_| app.update());
    assert_eq!(frame(&app), 60);
}

#[test]
fn nothing_moves_until_a_match_is_chosen() {
    let mut app = in_level(0, 2);
    (0..9).for_each(|_| app.update());
    assert!(app.world().resource::<Runs>().0.is_empty());
    app.insert_resource(Match::<Pad>::alone());
    run_to(&mut app, 100);
    assert_as_oracle(&app, 100);
}

#[test]
fn peers_play_it_as_the_oracle_does() {
    let mut apps = [1, 2].map(|seed| in_level(seed, 1));
    clutter(set_rate(&mut apps[0], 144.0));
    let mut peers = Peers::new(apps, [3, 6], false);
    while peers
        .apps
        .iter()
        .any(|app| confirmed(app).min(frame(app)) < 122)
    {
        assert_eq!(peers.round(), [false; 2]);
    }
    peers.apps.iter().for_each(|app| assert_as_oracle(app, 120));
}

#[test]
fn a_host_plays_it_as_the_oracle_does_and_no_guest_differs() {
    for seed in super::timelines::seeds() {
        let mut early = in_level(seed + 1, 1);
        clutter(set_rate(&mut early, 144.0));
        let mut table = Table::new(in_level(seed, 1));
        table.join(early, 40).play(100);
        // It has no level, and gets all from the host.
        let mut late = game_for_matches(seed + 2, 1);
        set_rate(&mut late, 30.0);
        table.join(late, 70).play(130);
        assert_as_oracle(&table.host, 200);

        let expected = &table.host.world().resource::<Runs>().0;
        for guest in &table.guests {
            let runs = &guest.world().resource::<Runs>().0;
            assert!((185..200).all(|frame| runs[&frame].last() == expected[&frame].last()));
            assert!(runs[&190].len() > 2, "it has predicted");
            assert_untroubled(guest);
        }
        for index in 0..2 {
            let guest = table.guest(index);
            assert!(guest.is_playing() && guest.agreed() > Some(200));
            assert_eq!(guest.figures().repairs, 0);
        }
        // A guest hears each collision once, and finally hears those of the host.
        let finals = |app| {
            let effects = log::<CollisionEffect>(app).iter();
            let finals = effects
                .filter(|it| it.status == EffectStatus::Final && (100..200).contains(&it.frame));
            Vec::from_iter(finals.map(|it| (it.frame, it.collision.started)))
        };
        assert!(!finals(&table.host).is_empty());
        assert_eq!(finals(&table.guests[0]), finals(&table.host));
    }
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Shots(Vec<u64>);

/// Counts each player's presses. The app presses in every seventh of its updates 300 to 440.
fn range(rate: f64) -> App {
    let mut app = app_for_matches();
    let press = |mut controls: ResMut<Controls<Pad>>, mut update: Local<u32>| {
        *update += 1;
        let fires = (300..440).contains(&*update) && update.is_multiple_of(7);
        controls.set(0, Pad { fires, ..default() });
    };
    let count = |inputs: Res<Inputs<Pad>>, mut shots: ResMut<Shots>| {
        (shots.0).extend(
            inputs
                .iter()
                .filter(|(_, pad)| pad.fires)
                .map(|(player, _)| player),
        );
    };
    set_rate(&mut app, rate)
        .add_plugins(PhysicsPlugin::default())
        .init_resource::<Shots>()
        .roll_back_resource::<Shots>()
        .add_systems(PreUpdate, press.in_set(PhysicsSystems::Input))
        .add_systems(GgrsSchedule, count);
    app
}

#[test]
fn each_press_is_in_one_frame_under_every_core() {
    let shots = |app: &App| {
        let shots = &app.world().resource::<Shots>().0;
        [0, 1].map(|player| shots.iter().filter(|it| **it == player).count())
    };
    let mut app = range(144.0);
    app.insert_resource(Match::<Pad>::alone());
    (0..240).for_each(|_| pass(&mut app));
    assert_eq!(shots(&app), [20, 0]);

    // The lag makes them wait for each other.
    let mut peers = Peers::new([range(144.0), range(100.0)], [10, 12], false);
    (0..360).for_each(|_| assert_eq!(peers.round(), [false; 2]));
    assert_eq!(peers.apps.each_ref().map(shots), [[20; 2]; 2]);
    assert!(frame(&peers.apps[0]) < 250);

    let mut table = Table::new(range(144.0));
    table.join(range(100.0), 50).play(330);
    assert_eq!([&table.host, &table.guests[0]].map(shots), [[20; 2]; 2]);
    assert_eq!(
        table.guests[0]
            .world()
            .resource::<Controls<Pad>>()
            .players(),
        [1]
    );
}

#[test]
fn a_guest_that_differs_is_put_right_and_told_the_entity() {
    let level = || {
        let mut app = range(60.0);
        spawn(&mut app, ground());
        let barrel = spawn(&mut app, (Name::new("Barrel"), ball(0.0, 0.5)));
        (app, barrel)
    };
    let [(host, _), (mut guest, barrel)] = [(); 2].map(|()| level());
    let cheat = move |mut physics: ResMut<Physics>, frame: Res<RollbackFrameCount>| {
        if frame.0 == 80 {
            physics
                .body_mut(barrel)
                .unwrap()
                .set_linvel(at(3.0, 0.0), true);
        }
    };
    guest.add_systems(GgrsSchedule, cheat.in_set(PhysicsSystems::AfterStep));
    let mut table = Table::new(host);
    table.join(guest, 30).play(200);
    let [report] = log::<DesyncReport>(&table.guests[0]) else {
        panic!("expected one report");
    };
    assert_eq!(report.entities[0], barrel);
    assert!(
        report
            .to_string()
            .contains("\"Barrel\" (body 1v0), vels.linvel[0]: 3"),
        "{report}"
    );
    assert!(drawn(&table.guests[0], barrel).x.abs() < 1e-3);
}

#[test]
fn a_guest_with_another_level_or_other_types_is_told_so() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Extra;

    let changes: [(fn(&mut App), &str); 2] = [
        (|app| _ = spawn(app, ball(0.0, 9.0)), "another level"),
        (|app| _ = app.roll_back::<Extra>(), "this app has `Extra`"),
    ];
    for (change, cause) in changes {
        let [host, mut guest] = [0, 1].map(|seed| in_level(seed, 1));
        change(&mut guest);
        let mut table = Table::new(host);
        table.join(guest, 10).play(60);
        let [error @ PhysicsError::Session(_)] = log(&table.guests[0]) else {
            panic!("{:?}", log::<PhysicsError>(&table.guests[0]));
        };
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn state_that_cannot_travel_is_reported() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Aim(#[entities] Entity);

    let mut host = range(60.0);
    host.rollback_component_with_copy::<Transform>();
    assert_untroubled(&Table::new(host).play(2).host);

    let mut host = range(60.0);
    host.rollback_component_with_clone::<Name>();
    let mut table = Table::new(host);
    assert!(matches!(
        log(&table.play(2).host),
        [PhysicsError::OnlyWithGgrs { count: 1, .. }]
    ));

    let mut host = range(60.0);
    let sprite = spawn(host.roll_back::<Aim>(), ());
    spawn(&mut host, (Rollback, Aim(sprite)));
    let mut table = Table::new(host);
    let [error] = log::<PhysicsError>(&table.play(2).host) else {
        panic!("expected one error");
    };
    assert!(
        error
            .to_string()
            .contains(&format!("`Aim` names entity {sprite}")),
        "{error}"
    );
}

#[test]
fn a_side_that_drops_its_match_is_missed_at_once() {
    let mut table = Table::new(range(60.0));
    table.join(range(60.0), 10).join(range(60.0), 10).play(60);
    table.guests[0].world_mut().remove_resource::<Match<Pad>>();
    let mut events = the_match(&mut table.play(20).host)
        .as_host()
        .unwrap()
        .events();
    assert!(events.any(|event| matches!(event, HostEvent::Left(1, _))));

    table.host.world_mut().remove_resource::<Match<Pad>>();
    assert!(matches!(table.play(20).guest(1).status(), Status::Ended(_)));
}

#[test]
fn one_app_plays_one_kind_of_match_after_another() {
    let level = |app: &mut App| {
        spawn(app, ground());
        let ball = spawn(app, (ControlledBy(1), thrown(0.0, 2.0, 1.0)));
        at_frame(app, 9, move |world| {
            let at = transform_of(world, ball).translation;
            world.spawn((
                loose(block(0.2, 0.2)),
                Transform::from_translation(at + Vec3::Y),
            ));
        });
    };
    let [mut veteran, mut host, mut peer] = [(); 3].map(|()| range(60.0));
    [&mut veteran, &mut host, &mut peer]
        .into_iter()
        .for_each(level);
    veteran.insert_resource(Match::<Pad>::alone());
    run_to(&mut veteran, 30);

    let mut table = Table::new(host);
    assert!(table.join(veteran, 20).play(80).guest(0).agreed() > Some(50));
    assert_eq!(table.guest(0).figures().repairs, 0);

    let mut veteran = table.guests.remove(0);
    veteran.world_mut().remove_resource::<Match<Pad>>();
    let mut peers = Peers::new([veteran, peer], [2, 3], false);
    while peers
        .apps
        .iter()
        .any(|app| frame(app) > 60 || confirmed(app) < 40)
    {
        assert_eq!(peers.round(), [false; 2]);
    }
    assert_eq!(physics(&peers.apps[0]).world().bodies.len(), 3);
}

#[cfg(feature = "renet")]
#[test]
fn a_guest_joins_over_udp() {
    use memory_bevy::memory_rewind::renet::{Client, Server};
    use memory_bevy::memory_rewind::session::SessionOptions;

    let server = Server::unsecured("127.0.0.1:0").unwrap();
    let client = Client::unsecured(server.address(), 7).unwrap();
    let [mut host, mut guest] = [(); 2].map(|()| range(60.0));
    host.insert_resource(Match::<Pad>::host(SessionOptions::new("udp"), server));
    guest.insert_resource(Match::<Pad>::guest(SessionOptions::new("udp"), client));
    (0..500).for_each(|_| [&mut host, &mut guest].into_iter().for_each(pass));
    assert_eq!(
        guest.world().resource::<Shots>().0.iter().sum::<u64>(),
        20 * 7
    );
    assert_untroubled(&guest);
}

#[test]
fn a_frame_may_begin_the_next_match_which_has_its_players_and_its_level_alone() {
    let mut app = range(60.0);
    spawn(&mut app, ground());
    at_frame(&mut app, 1, |world| {
        assert!(world.resource::<Inputs<Pad>>().get(0).is_some())
    });
    at_frame(&mut app, 10, |world| {
        world.insert_resource(Match::<Pad>::alone())
    });
    run_to(app.insert_resource(Match::<Pad>::alone()), 5);
    let [bullet, wall] = [spawn(&mut app, ball(0.0, 1.0)), spawn(&mut app, ground())];
    run_to(&mut app, 10);
    (0..4).for_each(|_| app.update());
    assert_eq!(frame(&app), 3);
    assert!(app.world().get_entity(bullet).is_err() && physics(&app).body(wall).is_some());
}

#[test]
fn a_seat_can_leave_and_a_press_in_a_pause_is_dropped() {
    let mut table = Table::new(range(60.0));
    let players =
        |app: &App| Vec::from_iter(app.world().resource::<Inputs<Pad>>().iter().map(|it| it.0));
    table
        .host
        .world_mut()
        .resource_mut::<Controls<Pad>>()
        .set(5, default());
    assert_eq!(players(&table.play(5).host), [0, 5]);
    table
        .host
        .world_mut()
        .resource_mut::<Controls<Pad>>()
        .remove(5);
    assert_eq!(players(&table.play(5).host), [0]);

    let mut app = range(60.0);
    run_to(app.insert_resource(Match::<Pad>::alone()), 9);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    (0..450).for_each(|_| app.update());
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    run_to(&mut app, 40);
    assert!(app.world().resource::<Shots>().0.is_empty());
}

#[test]
fn a_late_guest_gets_a_child_that_left_its_parent_and_no_component_that_was_removed() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    struct Shield;

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Shield)]
    struct Knight;

    let [(host, _), (guest, things)] = [(); 2].map(|()| {
        let mut app = range(60.0);
        let parent = spawn(app.roll_back::<Shield>().roll_back::<Knight>(), Rollback);
        let child = spawn(&mut app, (Rollback, Knight, ChildOf(parent)));
        at_frame(&mut app, 5, move |world| {
            world.entity_mut(child).remove::<(ChildOf, Shield)>();
            world.despawn(parent);
        });
        (app, [parent, child])
    });
    let mut table = Table::new(host);
    assert!(table.play(30).join(guest, 30).play(90).guest(0).agreed() > Some(80));
    assert_eq!(table.guest(0).figures().repairs, 0);
    let guest = &mut table.guests[0];
    assert!(!guest.world().entity(things[1]).contains::<Shield>());

    guest.insert_resource(Match::<Pad>::alone());
    (0..2).for_each(|_| guest.update());
    assert!(matches!(log(guest), [PhysicsError::UsedLevel { entity, .. }] if *entity == things[0]));
}

#[test]
fn entities_sort_by_their_spawning() {
    let mut app = alone(default());
    let [first, level, second] = [
        spawn(&mut app, Rollback),
        spawn(&mut app, ground()),
        spawn(&mut app, Rollback),
    ];
    run_to(&mut app, 3);
    let sort = move |order: SpawnOrder| {
        let mut all = [second, first, level];
        all.sort_by_key(|entity| order.of(*entity));
        all
    };
    assert_eq!(
        app.world_mut().run_system_once(sort).unwrap(),
        [level, first, second]
    );
}

//! Reports that name the entity and the field.

use bevy_ggrs::RollbackFrameCount;
use memory_bevy::History;

use super::adapter::Desync;
use super::game::clutter;
use super::*;

/// An app with a crate and a barrel, in which `fault` is done to the barrel at the end of each run
/// of frame 20. The barrel is despawned at frame 22, and another body gets its slot.
fn faulty(
    is_cluttered: bool,
    mut fault: impl FnMut(&mut Physics, [Entity; 2]) + Send + Sync + 'static,
) -> (App, Entity) {
    let mut app = app(default());
    if is_cluttered {
        clutter(&mut app);
    }
    spawn(&mut app, ground());
    let things = [("Crate", 0.0), ("Bar\"rel", 2.0)]
        .map(|(name, x)| spawn(&mut app, (Name::new(name), ball(x, 0.5))));
    physics_of(app.world_mut()).tie(things[0], things[1], hinge().local_anchor1(at(2.0, 0.0)));
    let play = move |mut commands: Commands,
                     mut physics: ResMut<Physics>,
                     frame: Res<RollbackFrameCount>| match frame.0 {
        20 => fault(&mut physics, things),
        22 => {
            commands.entity(things[1]).despawn_rollback();
            commands.spawn((Name::new("Other"), ball(7.0, 0.5)));
        }
        _ => {}
    };
    app.add_systems(GgrsSchedule, play.in_set(PhysicsSystems::AfterStep));
    (app, things[1])
}

fn kick(physics: &mut Physics, barrel: Entity, speed: f32) {
    physics
        .body_mut(barrel)
        .unwrap()
        .set_linvel(at(speed, 0.0), true);
}

/// The report of a SyncTest in which `fault` is told how often it has run.
fn mismatch(fault: fn(&mut Physics, [Entity; 2], f32)) -> (DesyncReport, Entity) {
    let mut runs = 0.0;
    let (mut app, barrel) = faulty(false, move |physics, things| {
        runs += 1.0;
        fault(physics, things, runs);
    });
    sync_test(&mut app, 5);
    (0..40).for_each(|_| app.update());
    assert!(log::<SyncTestMismatch>(&app).len() > 1);
    let [report] = log::<DesyncReport>(&app) else {
        panic!("expected one report");
    };
    (report.clone(), barrel)
}

#[test]
fn a_sync_test_names_the_entity_and_the_field() {
    let (report, barrel) = mismatch(|physics, [_, barrel], runs| kick(physics, barrel, runs));
    let expected = format!(
        "tick 20 is the first that differs; tick 19 agrees\n\
         the motion or the game's own state differs\n\
         entity {barrel} \"Bar\\\"rel\" (body 2v0), vels.linvel[0]: 3.0 vs 2.0"
    );
    assert_eq!(
        (report.to_string(), report.entities),
        (expected.clone(), vec![barrel])
    );
    let stored = Desync::from_bytes(&report.desync.to_bytes().unwrap()).unwrap();
    assert_eq!(stored.to_string(), expected);
}

#[test]
fn colliders_and_joints_are_named_by_their_entities() {
    let (report, barrel) = mismatch(|physics, [_, barrel], runs| {
        physics.collider_mut(barrel, 0).unwrap().set_friction(runs);
    });
    assert_eq!(report.entities, [barrel]);
    assert!(
        report
            .to_string()
            .contains("rel\" (collider 2v0), material.friction: 3.0 vs 2.0"),
        "{report}"
    );

    let (report, barrel) = mismatch(|physics, [a, b], runs| {
        physics
            .joint_mut(a, b)
            .unwrap()
            .set_local_anchor2(at(runs, 0.0));
    });
    let expected =
        format!("\"Crate\" and entity {barrel} \"Bar\\\"rel\" (joint 0v0), data.local_frame2");
    assert!(report.to_string().contains(&expected), "{report}");
}

#[test]
fn a_mismatch_elsewhere_blames_no_body() {
    #[derive(Resource, Default, Hash)]
    struct NotRolledBack(u32);

    let (mut app, _) = faulty(false, |_, _| {});
    app.init_resource::<NotRolledBack>()
        .checksum_resource_with_hash::<NotRolledBack>()
        .add_systems(GgrsSchedule, |mut count: ResMut<NotRolledBack>| {
            count.0 += 1
        });
    sync_test(&mut app, 3);
    (0..10).for_each(|_| app.update());
    assert!(!log::<SyncTestMismatch>(&app).is_empty() && log::<DesyncReport>(&app).is_empty());
}

#[test]
fn each_peer_names_its_own_entity_however_late_the_evidence_comes() {
    let [(one, first), (other, second)] =
        [(false, 1.0), (true, 1.5)].map(|(is_cluttered, speed)| {
            faulty(is_cluttered, move |physics, [_, barrel]| {
                kick(physics, barrel, speed)
            })
        });
    assert_ne!(first, second);
    let mut peers = Peers::new([one, other], [2, 4], false);
    let evidence = |app: &mut App| {
        let bytes = physics_of(app.world_mut()).evidence().to_bytes().unwrap();
        History::from_bytes(&bytes).unwrap()
    };
    while !peers.round()[0] {}
    let sent = evidence(&mut peers.apps[0]);
    assert!(
        sent.latest() < Some(frame(&peers.apps[0]) as u64 - 1),
        "it has predicted frames"
    );
    let report = physics(&peers.apps[1]).explain(&sent).unwrap().unwrap();
    assert!(
        report
            .to_string()
            .ends_with("rel\" (body 2v0), vels.linvel[0]: 1.5 vs 1.0"),
        "{report}"
    );
    assert_eq!((report.desync.tick, report.entities), (20, vec![second]));

    let answer = evidence(&mut peers.apps[1]);
    (0..100).for_each(|_| _ = peers.round());
    assert_eq!(evidence(&mut peers.apps[0]).latest(), sent.latest());
    let report = physics(&peers.apps[0]).explain(&answer).unwrap().unwrap();
    assert_eq!((report.desync.tick, report.entities), (20, vec![first]));
    assert!(physics(&peers.apps[0]).explain(&sent).unwrap().is_none());
}

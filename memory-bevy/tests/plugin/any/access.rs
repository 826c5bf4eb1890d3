//! Queries, joints, characters and hooks.

use super::rapier::prelude::{
    ActiveHooks, Ball, JointAxis, PairFilterContext, PhysicsHooks, SolverFlags,
};
use super::*;

fn entities(hits: impl Iterator<Item = Hit>) -> Vec<Entity> {
    hits.map(|hit| hit.entity).collect()
}

#[test]
fn a_hit_tells_the_colliders_of_one_entity_apart() {
    let mut app = weightless();
    let head = ColliderBuilder::ball(0.2).translation(at(0.0, 1.0));
    let figure = spawn(&mut app, ball(0.0, 0.0).collider(head));
    let physics = physics(app.save().wait(1));
    for index in 0..2 {
        let ray = Ray::new(at(-3.0, index as f32), Vector::X);
        let hit = physics.cast_ray(&ray, 9.0, true, default()).unwrap();
        assert_eq!(
            hit.collider,
            physics.body(figure).unwrap().colliders()[index]
        );
        assert_eq!(
            physics.collider(figure, index).unwrap().translation().y,
            index as f32
        );
    }
    assert!(physics.collider(figure, 2).is_none());
}

#[test]
fn queries_answer_with_entities() {
    let mut app = by_hand(app(default()));
    let floor = spawn(&mut app, ground());
    let [near, far] = [2.0, 5.0].map(|x| spawn(&mut app, ball(x, 0.5)));
    let gate = Body::new(RigidBodyBuilder::fixed().translation(at(5.0, 1.5)));
    let gate = spawn(
        &mut app,
        gate.collider(ColliderBuilder::ball(0.7).sensor(true)),
    );
    let wall = block(0.5, 0.5).translation(at(9.0, 0.6));
    physics_of(app.world_mut())
        .world_mut()
        .insert_collider(wall, None);
    let physics = physics(app.save().wait(3));

    let all = QueryFilter::new();
    let cast = |x, filter| {
        physics
            .cast_ray(&Ray::new(at(x, 0.5), Vector::X), 99.0, true, filter)
            .unwrap()
    };
    assert_eq!(cast(0.0, all).entity, near);
    assert!((cast(0.0, all).detail.time_of_impact - 1.5).abs() < 0.01);
    assert_eq!(cast(0.0, physics.excluding(near)).entity, far);
    assert_eq!(cast(7.0, all).entity, Entity::PLACEHOLDER);
    assert_eq!(physics.owner(cast(7.0, all).collider), None);

    let (probe, above) = (Ball::new(0.2), Pose::from_translation(at(-3.0, 4.0)));
    let fall = physics.cast_shape(&above, -Vector::Y, &probe, ShapeCastOptions::default(), all);
    assert_eq!(fall.unwrap().entity, floor);
    assert_eq!(
        physics
            .project_point(at(2.0, 1.4), 9.0, true, all)
            .unwrap()
            .entity,
        near
    );
    assert_eq!(entities(physics.intersect_point(at(5.0, 0.3), all)), [far]);
    let beside = Pose::from_translation(at(2.6, 0.5));
    assert_eq!(
        entities(physics.intersect_shape(&beside, &probe, all)),
        [near]
    );
    assert_eq!(entities(physics.touching(near)), [floor]);
    assert_eq!(entities(physics.touching(far)), [floor, gate]);
}

#[test]
fn a_joint_is_reached_from_either_end_before_and_after_it_is_made() {
    let mut app = weightless();
    let [a, b] = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.0)));
    let speed = move |physics: &Physics| {
        physics
            .joint(b, a)
            .map(|joint| joint.motors[JointAxis::AngX as usize].target_vel)
    };
    let drive = move |physics: &mut Physics, speed| {
        physics
            .joint_mut(b, a)
            .unwrap()
            .set_motor_velocity(JointAxis::AngX, speed, 50.0);
    };
    app.save().play(move |world| {
        let physics = &mut *physics_of(world);
        physics.tie(a, b, hinge());
        assert!(physics.untie(b, a) && !physics.untie(a, b) && speed(physics).is_none());
        physics.tie(a, b, hinge().local_anchor1(at(2.0, 0.0)));
        drive(physics, 1.0);
        assert_eq!(speed(physics), Some(1.0));
    });
    app.play(move |world| drive(&mut physics_of(world), 2.0))
        .wait(5);
    let joints = Vec::from_iter(physics(&app).world().impulse_joints.iter());
    assert_eq!(
        (joints.len(), Some(joints[0].1.body1())),
        (1, physics(&app).handle(a))
    );
    assert_eq!(speed(physics(&app)), Some(2.0));
    assert!(physics(&app).body(b).unwrap().is_moving());

    app.play(move |world| {
        let physics = &mut *physics_of(world);
        assert!(physics.untie(b, a) && physics.joint_mut(a, b).is_none());
    });
    assert!(physics(&app).world().impulse_joints.is_empty());
    assert_eq!(speed(physics(app.load(1))), Some(1.0));
    assert_untroubled(app.show());
}

#[test]
fn joints_of_sleepers_stay_on_the_fast_path() {
    let mut app = weightless();
    let balls = Vec::from_iter((0..40).map(|x| spawn(&mut app, ball(2.0 * x as f32, 0.0))));
    let (a, b, joint) = (balls[3], balls[4], hinge().local_anchor1(at(2.0, 0.0)));
    let tie = move |world: &mut World| physics_of(world).tie(a, b, joint);
    let acts: [Action; 5] = [
        Box::new(tie),
        Box::new(move |world| {
            _ = physics_of(world)
                .joint_mut(a, b)
                .unwrap()
                .set_contacts_enabled(false)
        }),
        Box::new(move |world| _ = physics_of(world).untie(a, b)),
        Box::new(tie),
        Box::new(move |world| _ = world.despawn(a)),
    ];
    app.save();
    for act in acts {
        assert_eq!(
            physics(app.wait(130)).world().islands.num_active_bodies(),
            0
        );
        let physics = physics(app.play(act));
        assert!(!physics.body(b).unwrap().is_sleeping());
        assert_eq!(physics.world().last_hold().unwrap().full_because, None);
    }
}

#[test]
fn a_tie_that_cannot_be_made_says_why_unless_an_end_was_despawned() {
    let mut app = weightless();
    let [a, b] = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.0)));
    let other = spawn(&mut app, ());
    app.save()
        .play(move |world| physics_of(world).tie(a, other, hinge()));
    app.play(move |world| physics_of(world).tie(a, a, hinge()));
    app.play(move |world| {
        physics_of(world).tie(a, b, hinge());
        world.despawn(b);
    });
    assert!(physics(&app).world().impulse_joints.is_empty());
    assert!(matches!(
        log(app.show()),
        [PhysicsError::NoBody { entity: x, .. }, PhysicsError::TiedToItself { entity: y, .. }]
            if (*x, *y) == (other, a)
    ));
}

fn character(x: f32, collider: ColliderBuilder) -> Body {
    let body = RigidBodyBuilder::kinematic_position_based().translation(at(x, 0.52));
    Body::new(body)
        .collider(ColliderBuilder::ball(3.0).sensor(true))
        .collider(collider)
}

/// Walks to the right for a second, from `x = 0` towards `obstacle`. Returns how far each came.
fn walk_into(
    obstacle: Body,
    collider: ColliderBuilder,
    filter: fn() -> QueryFilter<'static>,
) -> [f32; 2] {
    let mut app = by_hand(app(default()));
    spawn(&mut app, ground());
    let things = [character(0.0, collider), obstacle].map(|body| spawn(&mut app, body));
    app.save().wait(1);
    for _ in 0..60 {
        app.play(move |world| {
            let moved =
                physics_of(world).move_character(things[0], &default(), at(0.1, -0.05), filter());
            let moved = moved.unwrap();
            assert!(
                moved.grounded
                    && moved
                        .hits
                        .iter()
                        .all(|hit| hit.entity != things[0] && hit.entity != Entity::PLACEHOLDER)
            );
        });
    }
    assert_untroubled(app.show());
    things.map(|thing| drawn(&app, thing).x)
}

#[test]
fn a_character_stops_at_walls_and_pushes_what_is_loose() {
    let round = || ColliderBuilder::ball(0.5);
    let wall = |collider| {
        Body::new(RigidBodyBuilder::fixed().translation(at(2.0, 0.5))).collider(collider)
    };
    let stops = |[x, _]: [f32; 2]| (x - 1.0).abs() < 0.05;
    let passes = |[x, _]: [f32; 2]| x > 5.0;
    assert!(stops(walk_into(wall(block(0.5, 0.5)), round(), default)));
    assert!(passes(walk_into(
        wall(block(0.5, 0.5).sensor(true)),
        round(),
        default
    )));

    let group = |member, meets| InteractionGroups::new(member, meets, InteractionTestMode::And);
    let ghost = round().collision_groups(group(Group::GROUP_1, Group::GROUP_1));
    let other = block(0.5, 0.5).collision_groups(group(Group::GROUP_2, Group::ALL));
    assert!(passes(walk_into(wall(other), ghost, default)));
    let lift = Body::new(RigidBodyBuilder::kinematic_position_based().translation(at(2.0, 0.5)));
    assert!(passes(walk_into(
        lift.collider(block(0.5, 0.5)),
        round(),
        QueryFilter::exclude_kinematic
    )));

    assert!(walk_into(ball(2.0, 0.5), round(), default)[1] > 4.0);
    assert!(walk_into(ball(2.0, 0.5), round().density(0.0), default)[1] < 2.5);
}

#[test]
fn two_characters_push_one_body_alike_in_either_order() {
    let play = |order: [usize; 2]| {
        let mut app = weightless();
        let walkers =
            [-1.05, 1.05].map(|x| spawn(&mut app, character(x, ColliderBuilder::ball(0.5))));
        let pushed = spawn(&mut app, ball(0.0, 0.52));
        app.save().wait(1).play(move |world| {
            for index in order {
                let wanted = at([0.3, -0.1][index], 0.0);
                physics_of(world)
                    .move_character(walkers[index], &default(), wanted, default())
                    .unwrap();
            }
        });
        assert_ne!(physics(&app).body(pushed).unwrap().translation().x, 0.0);
        digest(&app)
    };
    assert_eq!(play([0, 1]), play([1, 0]));
}

#[test]
fn a_character_does_not_push_what_its_filter_excludes() {
    let mut app = weightless();
    let walker = spawn(&mut app, character(0.0, ColliderBuilder::ball(0.5)));
    let groups = InteractionGroups::none();
    let carried = Body::new(RigidBodyBuilder::dynamic().translation(at(0.8, 0.52)))
        .collider(ColliderBuilder::ball(0.4).solver_groups(groups));
    let [carried, ahead] = [carried, ball(1.05, 0.52)].map(|body| spawn(&mut app, body));
    app.save().wait(1).play(move |world| {
        let physics = &mut *physics_of(world);
        let filter = physics.excluding(carried);
        physics
            .move_character(walker, &default(), at(0.3, 0.0), filter)
            .unwrap();
    });
    let is_moving = |entity| physics(&app).body(entity).unwrap().is_moving();
    assert_eq!([carried, ahead].map(is_moving), [false, true]);
}

#[test]
fn what_cannot_walk_says_why() {
    let mut app = weightless();
    let ghost = character(5.0, ColliderBuilder::ball(0.5).sensor(true));
    let [loose, ghost] = [ball(0.0, 0.0), ghost].map(|body| spawn(&mut app, body));
    let other = spawn(&mut app, ());
    app.save().play(move |world| {
        let mut walk =
            |entity| physics_of(world).move_character(entity, &default(), Vector::X, default());
        assert!(matches!(walk(loose), Err(PhysicsError::NoCharacter { .. })));
        assert!(matches!(walk(ghost), Err(PhysicsError::NoCharacter { .. })));
        assert!(matches!(walk(other), Err(PhysicsError::NoBody { .. })));
    });
}

#[test]
fn hooks_reach_the_step() {
    struct Trapdoor;

    impl PhysicsHooks for Trapdoor {
        fn filter_contact_pair(&self, _: &PairFilterContext) -> Option<SolverFlags> {
            None
        }
    }

    let mut app = app(PhysicsPlugin::default().hooks(Trapdoor));
    let floor = block(5.0, 0.5).active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
    spawn(
        &mut app,
        Body::new(RigidBodyBuilder::fixed())
            .collider(floor)
            .scenery(),
    );
    let ball = spawn(&mut app, ball(0.0, 1.0));
    sync_test(&mut app, 2);
    run_to(&mut app, 60);
    assert!(drawn(&app, ball).y < -3.0);
}

#[test]
fn the_step_stays_on_the_thread_that_updates() {
    struct Witness(std::sync::mpsc::Sender<std::thread::ThreadId>);

    impl PhysicsHooks for Witness {
        fn filter_contact_pair(&self, _: &PairFilterContext) -> Option<SolverFlags> {
            self.0.send(std::thread::current().id()).unwrap();
            None
        }
    }

    let (sender, threads) = std::sync::mpsc::channel();
    let mut app = by_hand(app(PhysicsPlugin::default().hooks(Witness(sender))));
    let floor = block(5.0, 0.5).active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
    spawn(
        &mut app,
        Body::new(RigidBodyBuilder::fixed()).collider(floor),
    );
    spawn(&mut app, ball(0.0, 0.5));
    app.save().wait(3);
    let threads = std::collections::HashSet::<_>::from_iter(threads.try_iter());
    assert_eq!(threads, [std::thread::current().id()].into());
}

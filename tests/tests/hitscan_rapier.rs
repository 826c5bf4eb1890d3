//! `memory-hitscan` beside a Rapier world.

use memory_core::conformance::{self, Scenario};
use memory_hitscan::{ColliderPart, Hitscan, Options, Reach, Rows, Target, Tick, Time};
use memory_rapier3d::World;
use memory_rapier3d::rapier::prelude::*;

struct Range {
    world: World,
    ground: ColliderHandle,
    bodies: Vec<RigidBodyHandle>,
    targets: Vec<Target<ColliderPart>>,
}

/// Figures of two parts that tumble along x, over a ground.
fn range() -> Range {
    let mut world = PhysicsWorld::new();
    let ground = ColliderBuilder::cuboid(50.0, 0.5, 50.0).translation(Vector::Y * -0.5);
    let ground = world.colliders.insert(ground);
    let (mut bodies, mut targets) = (Vec::new(), Vec::new());
    for id in 0..4 {
        let body = RigidBodyBuilder::dynamic()
            .translation(Vector::new(0.0, 1.0, 5.0 + 3.0 * id as f32))
            .linvel(Vector::X * 6.0)
            .angvel(Vector::Z * id as f32);
        let (body, torso) = world.insert(body, ColliderBuilder::cuboid(0.3, 0.6, 0.2));
        let head = ColliderBuilder::ball(0.2).translation(Vector::Y * 0.8);
        let head = (world.colliders).insert_with_parent(head, body, &mut world.bodies);
        bodies.push(body);
        targets.push(
            Target::new(id)
                .collider("torso", torso)
                .collider("head", head),
        );
    }
    Range {
        world: world.into(),
        ground,
        bodies,
        targets,
    }
}

#[test]
fn a_past_tick_answers_as_rapier_did_at_that_tick() {
    let mut range = range();
    let mut hitscan = Hitscan::new(64);
    hitscan.set_scenery_from(&range.world, |_, _| true).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut shots = Vec::new();
    for tick in 1..=40 {
        range.world.step();
        (hitscan.record_colliders(tick, &range.world, &range.targets)).unwrap();
        for body in &range.bodies {
            let aim = range.world.bodies[*body].position() * (Vector::Y * (2.0 * rng.f32() - 0.7));
            let origin = Vector::new(10.0 * rng.f32(), 6.0, 0.0);
            let ray = Ray::new(origin, (aim - origin).normalize());
            let then = range.world.cast_ray(&ray, 100.0, true, QueryFilter::new());
            shots.push((tick, ray, then.unwrap()));
        }
    }
    let mut on_ground = 0;
    for (tick, ray, (collider, distance)) in &shots {
        let view = hitscan.at(*tick, Reach::refuse()).unwrap();
        let hit = view.ray(ray.origin, ray.dir, &Options::new());
        let hit = hit.unwrap().unwrap();
        let struck = hit.struck.collider().unwrap_or_else(|| {
            let mut parts = range.targets[hit.target().unwrap() as usize].parts.iter();
            let part = parts.find(|part| hit.part() == Some(&part.name));
            part.unwrap().collider
        });
        assert_eq!(struck, *collider);
        assert!((hit.distance - distance).abs() < 2e-3);
        on_ground += usize::from(struck == range.ground);
    }
    assert!((10..shots.len() / 2).contains(&on_ground), "{on_ground}");
}

#[test]
fn changes_since_the_last_step_are_recorded() {
    let mut range = range();
    let (mut hitscan, body) = (Hitscan::new(4), range.bodies[0]);
    let mut record = |world: &World| {
        hitscan.record_colliders(0, world, &range.targets)?;
        Ok::<_, memory_hitscan::Error>(hitscan.at(0, Reach::refuse())?.target(0).unwrap())
    };
    let (world, torso) = (&mut range.world, range.targets[0].parts[0].collider);
    world.step();
    world.bodies[body].set_translation(Vector::X * 30.0, true);
    let moved = record(world).unwrap();
    assert_eq!(moved.parts[0].pose.translation, Vector::X * 30.0);

    world.bodies[body].set_enabled(false);
    assert!(record(world).unwrap().parts.is_empty());
    world.step();
    world.bodies[body].set_enabled(true);
    assert_eq!(record(world).unwrap().parts.len(), 2);
    world.colliders[torso].set_enabled(false);
    assert_eq!(record(world).unwrap().parts[0].name, "head");

    world.remove_body(body);
    let said = record(world).unwrap_err().to_string();
    assert_eq!(
        said,
        "part `torso` of target 0: the collider is not in the world"
    );
}

#[test]
fn a_collider_that_was_moved_apart_from_its_fixed_body_is_hit_where_rapier_hits_it() {
    let mut world = World::default();
    let (_, wall) = world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::ball(1.0));
    world.step();
    world.colliders[wall].set_translation(Vector::X * 10.0);
    world.step();
    let mut hitscan = Hitscan::new(1);
    hitscan.set_scenery_from(&world, |_, _| true).unwrap();
    hitscan.record(0, [Target::new(0)]).unwrap();
    for (x, distance) in [(0.0, None), (10.0, Some(4.0))] {
        let ray = Ray::new(Vector::new(x, 5.0, 0.0), Vector::NEG_Y);
        let theirs = world.cast_ray(&ray, 100.0, true, QueryFilter::new());
        let view = hitscan.at(0, Reach::refuse()).unwrap();
        let ours = view.ray(ray.origin, ray.dir, &Options::new()).unwrap();
        assert_eq!(theirs.map(|(_, distance)| distance), distance);
        assert_eq!(ours.map(|hit| hit.distance), distance);
    }
}

/// One of the ways to place a collider, or to make Rapier place it again, or neither.
fn edit(rng: &mut fastrand::Rng, world: &mut PhysicsWorld, collider: ColliderHandle) {
    let mut vector = || Vector::new(rng.f32(), rng.f32(), rng.f32()) * 9.0;
    let pose = Pose::new(vector(), vector());
    let body = rng.choice(world.bodies.iter().map(|(at, _)| at).collect::<Vec<_>>());
    let (body, bodies, colliders) = (body.unwrap(), &mut world.bodies, &mut world.colliders);
    match rng.u8(..14) {
        0 => colliders[collider].set_translation(pose.translation),
        1 => colliders[collider].set_rotation(pose.rotation),
        2 => colliders[collider].set_position(pose),
        3 => colliders[collider].set_translation_wrt_parent(pose.translation),
        4 => colliders[collider].set_position_wrt_parent(pose),
        5 => colliders.set_parent(collider, rng.bool().then_some(body), bodies),
        6 => colliders[collider].set_shape(SharedShape::ball(0.1 + rng.f32())),
        7 => drop(colliders.insert_with_parent(ColliderBuilder::ball(0.1), body, bodies)),
        8 => bodies[body].set_translation(pose.translation, false),
        9 => bodies[body].set_position(pose, false),
        10 => {
            bodies[body].set_enabled(false);
            bodies[body].set_enabled(true);
        }
        11 => bodies.propagate_modified_body_positions_to_colliders(colliders),
        12 => bodies[body].user_data += 1,
        _ => {
            let copy = colliders[collider].clone();
            colliders[collider].copy_from(&copy);
        }
    }
}

#[test]
fn however_a_collider_is_placed_it_is_recorded_where_rapier_then_has_it() {
    for seed in 0..40 {
        let (rng, mut world) = (&mut fastrand::Rng::with_seed(seed), PhysicsWorld::new());
        let mut target = Target::new(0);
        for name in ["a", "b", "c"] {
            let collider = ColliderBuilder::ball(0.5).translation(Vector::Y);
            target = target.collider(name, world.insert(RigidBodyBuilder::fixed(), collider).1);
        }
        let mut hitscan = Hitscan::new(1);
        for tick in 0..30 {
            for _ in 0..rng.u8(..4) {
                let collider = target.parts[rng.usize(..3)].collider;
                edit(rng, &mut world, collider);
            }
            hitscan.set_scenery_from(&world, |_, _| true).unwrap();
            hitscan.record_colliders(tick, &world, [&target]).unwrap();
            // Nothing here moves by itself, so a step only applies the edits.
            world.step();
            let recorded = hitscan.at(tick, Reach::refuse()).unwrap().target(0);
            let ours = recorded.unwrap().parts.into_iter().map(|part| part.pose);
            let theirs = |collider: ColliderHandle| *world.colliders[collider].position();
            let parts = target.parts.iter().map(|part| theirs(part.collider));
            assert!(ours.eq(parts), "seed {seed}, tick {tick}");
            for piece in hitscan.scenery() {
                let collider = memory_hitscan::Struck::Scenery(piece.id).collider();
                assert_eq!(piece.pose, theirs(collider.unwrap()));
            }
        }
    }
}

#[test]
fn scenery_is_the_fixed_solid_colliders_that_the_game_keeps() {
    let Range {
        mut world, ground, ..
    } = range();
    let mut fixed = |collider: ColliderBuilder| world.insert(RigidBodyBuilder::fixed(), collider).1;
    let groups = InteractionGroups::all().with_memberships(Group::GROUP_2);
    let wall = fixed(ColliderBuilder::ball(1.0).collision_groups(groups));
    let door = fixed(ColliderBuilder::ball(1.0));
    fixed(ColliderBuilder::ball(1.0).sensor(true));
    fixed(ColliderBuilder::ball(1.0).enabled(false));
    let mut hitscan = Hitscan::new(4);
    (hitscan.set_scenery_from(&world, |handle, _| handle != door)).unwrap();
    let scenery = hitscan.scenery().map(|piece| {
        let struck = memory_hitscan::Struck::Scenery(piece.id);
        (struck.collider().unwrap(), piece.groups)
    });
    assert!(scenery.eq([(ground, u32::MAX), (wall, 2)]));
}

struct Server(Range);

impl Scenario for Server {
    type Memory = Rows;
    type Seen = String;

    fn start(&self) -> Rows {
        let (world, mut hitscan, mut rows) = (range().world, Hitscan::new(4), Rows::new());
        hitscan.set_scenery_from(&world, |_, _| true).unwrap();
        rows.insert("physics", world);
        rows.insert("hitscan", hitscan);
        rows
    }

    fn empty(&self) -> Rows {
        let mut rows = Rows::new();
        rows.register::<World>().register::<Hitscan>();
        rows
    }

    fn unrelated(&self) -> Rows {
        let mut rows = self.start();
        (20..26).for_each(|tick| self.mispredict(&mut rows, tick));
        rows
    }

    /// A lagging shot at one of the figures, which a hit pushes.
    fn step(&self, rows: &mut Rows, tick: Tick) -> String {
        let (world, hitscan): (&mut World, &mut Hitscan) =
            rows.get_pair_mut("physics", "hitscan").unwrap();
        (hitscan.record_colliders(tick, world, &self.0.targets)).unwrap();
        let seen = hitscan.at(Time::new(tick.saturating_sub(3), 0.25), Reach::clamp());
        let (seen, id) = (seen.unwrap(), tick % 4);
        let aim = seen.target(id).unwrap().parts[0].pose.translation;
        let hit = seen.ray(aim + Vector::Y * 5.0, Vector::NEG_Y, &Options::new());
        let hit = hit.unwrap().unwrap();
        world.bodies[self.0.bodies[id as usize]].apply_impulse(-hit.normal, true);
        world.step();
        format!("{hit:?}")
    }

    fn mispredict(&self, rows: &mut Rows, tick: Tick) {
        let world: &mut World = rows.get_mut("physics").unwrap();
        world.bodies[self.0.bodies[1]].set_linvel(Vector::Y * 9.0, true);
        self.step(rows, tick);
    }

    fn ticks(&self) -> Tick {
        10
    }
}

#[test]
fn it_rolls_back_and_travels_in_one_table_with_the_world_whose_shapes_it_shares() {
    conformance::check(&Server(range())).unwrap();
    conformance::check_portable(&Server(range())).unwrap();
}

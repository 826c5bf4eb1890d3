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
        Ok::<_, memory_hitscan::HitscanError>(hitscan.at(0, Reach::refuse())?.target(0).unwrap())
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

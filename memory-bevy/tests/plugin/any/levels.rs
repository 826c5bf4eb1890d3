//! Colliders from meshes and from scenes.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::PrimitiveTopology;
use bevy::world_serialization::{
    WorldInstanceSpawner, world_instance_spawner, world_instance_spawner_system,
};

use super::transforms::between_peers;
use super::*;

/// Whether scenes are spawned. A peer with a slow disk has it off for a while.
#[derive(Resource)]
struct Spawns(u32);

fn with_assets(app: &mut App) -> Handle<Mesh> {
    let wait = |mut spawns: ResMut<Spawns>| spawns.0 = spawns.0.saturating_sub(1);
    let scenes = (world_instance_spawner, world_instance_spawner_system).chain();
    app.add_plugins(AssetPlugin::default())
        .init_asset::<Mesh>()
        .init_asset::<WorldAsset>()
        .init_asset::<DynamicWorld>()
        .init_resource::<WorldInstanceSpawner>()
        .register_type::<Transform>()
        .register_type::<GlobalTransform>()
        .register_type::<TransformTreeChanged>()
        .register_type::<Mesh3d>()
        .register_type::<ChildOf>()
        .register_type::<Children>()
        .insert_resource(Spawns(50))
        .add_systems(First, wait)
        .add_systems(
            SpawnScene,
            scenes.run_if(|spawns: Res<Spawns>| spawns.0 == 0),
        );
    app.world_mut().add_asset(Cuboid::from_length(1.0))
}

fn level(shape: MeshShape) -> Scenery {
    let like = ColliderBuilder::default().friction(0.9);
    Body::new(RigidBodyBuilder::fixed())
        .meshes(shape, like)
        .scenery()
}

#[test]
fn balls_land_on_the_meshes_of_a_scene_that_peers_spawn_at_different_times() {
    for shape in [MeshShape::Triangles, MeshShape::Hull] {
        let (app, (level, balls)) = between_peers(100, |app| {
            let cube = Mesh3d(with_assets(app));
            let mut scene = World::new();
            let slab = Transform::from_xyz(-4.0, 0.0, 0.0).with_scale(Vec3::new(-4.0, 1.0, 4.0));
            let upright = Transform::from_xyz(4.0, 0.0, 0.0)
                .with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
            let pillar = Transform::from_scale(Vec3::new(3.0, 2.0, 2.0));
            scene.spawn((cube.clone(), slab));
            scene.spawn((upright, children![(cube, pillar)]));
            let scene = WorldAssetRoot(app.world_mut().add_asset(WorldAsset::new(scene)));
            let root = Transform::from_xyz(0.0, -1.0, 0.0).with_scale(Vec3::splat(2.0));
            let level = spawn(app, (level(shape), scene, root));
            (level, [-11.0, 8.5, 0.0].map(|x| spawn(app, ball(x, 4.0))))
        });
        let heights = balls.map(|ball| simulated(&app, ball).y);
        assert!(
            (heights[0] - 0.5).abs() < 0.02 && (heights[1] - 2.5).abs() < 0.02,
            "{heights:?}"
        );
        assert!(heights[2] < -5.0);
        assert_eq!(physics(&app).body(level).unwrap().colliders().len(), 2);
        assert_eq!(physics(&app).collider(level, 1).unwrap().friction(), 0.9);
    }
}

#[test]
fn a_body_gets_the_hull_of_its_own_mesh_but_not_of_those_that_are_left_out() {
    let mut app = alone(default());
    let cube = Mesh3d(with_assets(&mut app));
    spawn(&mut app, ground());
    let body =
        Body::new(RigidBodyBuilder::dynamic()).meshes(MeshShape::Hull, ColliderBuilder::default());
    let below = Transform::from_xyz(0.0, -2.0, 0.0);
    let decor = children![(NoCollider, cube.clone(), below, children![cube.clone()])];
    let place = Transform::from_xyz(0.0, 2.0, 0.0).with_scale(Vec3::new(2.0, 3.0, 1.0));
    let thing = spawn(&mut app, (body, cube, place, decor));
    assert!((physics(&app).body(thing).unwrap().mass() - 6.0).abs() < 1e-4);
    run_to(&mut app, 60);
    assert!((drawn(&app, thing).y - 1.5).abs() < 0.02);
}

#[test]
fn a_mesh_becomes_a_collider_or_says_why_not() {
    let cube = Mesh::from(Cuboid::from_length(2.0));
    for mesh in [cube.clone().with_duplicated_vertices(), cube] {
        let collider = MeshShape::Triangles.of(&mesh).unwrap().build();
        assert_eq!(collider.compute_aabb().maxs, Vector::ONE);
    }
    let empty = |topology| Mesh::new(topology, RenderAssetUsages::default());
    let line = vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0];
    let flat = empty(PrimitiveTopology::TriangleList)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, line);
    assert!(
        MeshShape::Hull
            .of(&flat)
            .unwrap_err()
            .to_string()
            .contains("flat")
    );
    assert!(MeshShape::Hull.of(&Plane3d::default().into()).is_err());
    for mesh in [
        empty(PrimitiveTopology::TriangleList),
        empty(PrimitiveTopology::LineList),
    ] {
        assert!(MeshShape::Triangles.of(&mesh).is_err());
    }
}

#[test]
fn a_level_that_will_never_load_is_reported_and_not_waited_for() {
    let looks: [(fn(&mut EntityWorldMut), &str); 4] = [
        (
            |it| _ = it.insert((WorldAssetRoot::default(), Disabled)),
            "`Disabled`",
        ),
        (|_| {}, "neither it nor a descendant"),
        (|it| _ = it.insert(WorldAssetRoot::default()), "no asset"),
        (
            |it| {
                let missing = it.resource::<AssetServer>().load("missing.mesh");
                it.insert(Mesh3d(missing));
            },
            "missing.mesh",
        ),
    ];
    for (add, cause) in looks {
        let mut app = alone(default());
        with_assets(&mut app);
        let level = spawn(&mut app, level(MeshShape::Triangles));
        add(&mut app.world_mut().entity_mut(level));
        while frame(&app) < 2 {
            app.update();
        }
        let [error @ PhysicsError::Meshes { entity, .. }] = log(&app) else {
            panic!("expected one error");
        };
        assert!(
            *entity == level && error.to_string().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn an_impulse_counts_the_meshes_of_children_and_says_if_they_were_not_there() {
    let mut app = alone(PhysicsPlugin::default().gravity(Vector::ZERO));
    let cube = Mesh3d(with_assets(&mut app));
    let body =
        Body::new(RigidBodyBuilder::dynamic()).meshes(MeshShape::Hull, ColliderBuilder::default());
    let kick = |body: &mut rapier::dynamics::RigidBody| body.apply_impulse(at(2.0, 0.0), true);
    let mut commands = app.world_mut().commands();
    let early = commands
        .spawn(body.clone())
        .with_body(kick)
        .with_child(cube.clone())
        .id();
    let thing = (body, Transform::from_xyz(0.0, 5.0, 0.0), children![cube]);
    let thing = commands.spawn(thing).with_body(kick).id();
    app.world_mut().flush();
    (0..3).for_each(|_| app.update());
    assert!((physics(&app).body(thing).unwrap().linvel().x - 2.0).abs() < 1e-4);
    assert!(matches!(log(&app), [PhysicsError::NotSpawnedYet { entity, .. }] if *entity == early));
}

#[test]
fn a_peer_that_hears_nothing_for_its_first_frames_can_still_go_back_to_the_first() {
    let apps = [(); 2].map(|()| {
        let mut app = app(default());
        spawn(&mut app, ball(0.0, 9.0));
        app
    });
    // More than the prediction window, as when the other peer's level is slow to load.
    let mut peers = Peers::new(apps, [12, 12], false);
    while peers.apps.iter().any(|app| confirmed(app) < 30) {
        assert_eq!(peers.round(), [false; 2]);
    }
    let digests = (peers.apps.each_ref()).map(|app| physics(app).held(25).unwrap().digest());
    assert_eq!(digests[0], digests[1]);
}

//! Football for two, over a seesaw. Run with A and D, and jump with W.
//!
//! With no arguments both play at one keyboard, the second with the arrow keys, and GGRS replays
//! and checks every frame. With `--player`, each runs a copy and they meet over UDP.

use std::net::SocketAddr;

use bevy::prelude::*;
use bevy_ggrs::ggrs::{DesyncDetection, UdpNonBlockingSocket};
use bevy_ggrs::prelude::*;
use bevy_ggrs::{LocalInputs, LocalPlayers};
use clap::{arg, value_parser};
use memory_bevy::dim2::*;
use memory_bevy::{Smoother, SmootherSettings};

/// Whether left, right and jump are held.
type Config = GgrsConfig<[bool; 3]>;

const TEAMS: [Color; 2] = [Color::srgb(0.95, 0.45, 0.25), Color::srgb(0.3, 0.65, 0.95)];
const STONE: Color = Color::srgb(0.3, 0.34, 0.4);
const WOOD: Color = Color::srgb(0.75, 0.6, 0.38);

#[derive(Component, Clone, Copy)]
struct Player {
    team: usize,
    rise: f32,
}

#[derive(Component)]
struct Ball;

/// The team that scores here.
#[derive(Component)]
struct Goal(usize);

#[derive(Resource, Clone, Copy, Default, Hash)]
struct Score([u32; 2]);

#[derive(Component)]
struct Flash(Timer);

fn main() -> Result<AppExit> {
    let session = session()?;
    let exit = App::new()
        .add_plugins((DefaultPlugins, GgrsPlugin::<Config>::default()))
        .add_plugins(
            PhysicsPlugin::default().smoothing(Smoother::new(SmootherSettings::default())?),
        )
        .insert_resource(session)
        .init_resource::<Score>()
        .rollback_resource_with_copy::<Score>()
        .checksum_resource_with_hash::<Score>()
        .rollback_component_with_copy::<Player>()
        .add_systems(Startup, set_up)
        .add_systems(ReadInputs, read_keys)
        .add_systems(GgrsSchedule, run.in_set(PhysicsSystems::BeforeStep))
        .add_systems(GgrsSchedule, score.in_set(PhysicsSystems::AfterStep))
        .add_systems(Update, (flash, fade, show_score, watch_session))
        .run();
    Ok(exit)
}

fn session() -> Result<Session<Config>> {
    let arguments = clap::Command::new("football")
        .arg(
            arg!(--player <N> "Play as 0 or 1, against --peer")
                .value_parser(value_parser!(u8).range(0..2))
                .requires_all(["port", "peer"]),
        )
        .arg(
            arg!(--port <PORT> "The UDP port of this copy")
                .value_parser(value_parser!(u16))
                .requires("player"),
        )
        .arg(
            arg!(--peer <ADDRESS> "That of the other, as IP:PORT")
                .value_parser(value_parser!(SocketAddr))
                .requires("player"),
        )
        .get_matches();
    let builder = SessionBuilder::<Config>::new();
    let (Some(&player), Some(&port), Some(&peer)) = (
        arguments.get_one::<u8>("player"),
        arguments.get_one("port"),
        arguments.get_one("peer"),
    ) else {
        return Ok(Session::SyncTest(builder.start_synctest_session()?));
    };
    let session = builder
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .add_player(PlayerType::Local, player.into())?
        .add_player(PlayerType::Remote(peer), (1 - player).into())?
        .start_p2p_session(UdpNonBlockingSocket::bind_to_port(port)?)?;
    Ok(Session::P2P(session))
}

/// A body that is a box, and its sprite.
fn block(body: RigidBodyBuilder, [x, y]: [f32; 2], size: Vec2, color: Color) -> (Body, Sprite) {
    let collider = ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0);
    let body = Body::new(body.translation(Vector::new(x, y))).collider(collider);
    (body, Sprite::from_color(color, size))
}

fn new_ball() -> Body {
    let collider = ColliderBuilder::ball(0.45).restitution(0.8).density(0.3);
    let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, 7.0));
    Body::new(body).collider(collider.active_events(ActiveEvents::COLLISION_EVENTS))
}

fn set_up(
    mut commands: Commands,
    mut physics: ResMut<Physics>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    // The physics is in metres, and the camera makes pixels of them.
    let camera = Transform::from_xyz(0.0, 5.0, 0.0).with_scale(Vec3::new(0.018, 0.018, 1.0));
    commands.spawn((Camera2d, camera));

    let mut scenery =
        |(body, sprite): (Body, Sprite)| commands.spawn((body.scenery(), sprite)).id();
    let (fixed, loose) = (RigidBodyBuilder::fixed, RigidBodyBuilder::dynamic);
    for side in [-1.0, 1.0] {
        scenery(block(
            fixed(),
            [0.0, 5.0 + 6.0 * side],
            vec2(24.0, 2.0),
            STONE,
        ));
        scenery(block(fixed(), [12.0 * side, 5.0], vec2(2.0, 14.0), STONE));
        scenery(block(fixed(), [10.2 * side, 3.1], vec2(1.6, 0.2), STONE));
        for level in 0..4 {
            scenery(block(
                loose(),
                [8.0 * side, 0.3 + 0.6 * level as f32],
                Vec2::splat(0.6),
                WOOD.darker(0.1 * (level % 2) as f32),
            ));
        }
    }
    let post = scenery(block(fixed(), [0.0, 0.4], vec2(0.3, 0.8), STONE));
    let plank = scenery(block(loose(), [0.0, 1.0], vec2(6.0, 0.2), WOOD));
    physics.tie(
        post,
        plank,
        RevoluteJointBuilder::new().local_anchor1(Vector::new(0.0, 0.6)),
    );

    let mut disc = |radius, color| {
        (
            Mesh2d(meshes.add(Circle::new(radius))),
            MeshMaterial2d(materials.add(color)),
        )
    };
    commands.spawn((
        Ball,
        Name::new("Ball"),
        new_ball(),
        disc(0.45, Color::WHITE),
    ));
    for (team, side) in [(0, -1.0), (1, 1.0)] {
        let body =
            RigidBodyBuilder::kinematic_position_based().translation(Vector::new(5.0 * side, 0.7));
        let body = Body::new(body).collider(ColliderBuilder::ball(0.6));
        commands.spawn((Player { team, rise: 0.0 }, body, disc(0.6, TEAMS[team])));

        let goal = Body::new(fixed().translation(Vector::new(10.5 * side, 1.5)));
        let goal = goal.collider(ColliderBuilder::cuboid(0.5, 1.5).sensor(true));
        let net = Sprite::from_color(TEAMS[team].with_alpha(0.3), vec2(1.0, 3.0));
        commands.spawn((Goal(1 - team), goal.scenery(), net));
    }
}

fn read_keys(mut commands: Commands, keys: Res<ButtonInput<KeyCode>>, players: Res<LocalPlayers>) {
    use KeyCode::*;

    let layouts = [[KeyA, KeyD, KeyW], [ArrowLeft, ArrowRight, ArrowUp]];
    let held = layouts.map(|layout| layout.map(|key| keys.pressed(key)));
    commands.insert_resource(LocalInputs::<Config>(
        players.0.iter().copied().zip(held).collect(),
    ));
}

fn run(
    mut physics: ResMut<Physics>,
    inputs: Res<PlayerInputs<Config>>,
    mut players: Query<(Entity, &mut Player)>,
) -> Result {
    let dt = physics.world().integration_parameters.dt;
    for (entity, mut player) in &mut players {
        let [left, right, jump] = inputs[player.team].0;
        player.rise -= 20.0 * dt;
        let velocity = Vector::new(6.0 * (f32::from(right) - f32::from(left)), player.rise);
        let moved = physics.move_character(entity, &default(), velocity * dt, default())?;
        if moved.grounded && player.rise < 0.0 {
            player.rise = if jump { 10.0 } else { 0.0 };
        }
    }
    Ok(())
}

/// Game logic, which each replay does again.
fn score(
    mut commands: Commands,
    physics: Res<Physics>,
    mut score: ResMut<Score>,
    ball: Single<Entity, With<Ball>>,
    goals: Query<&Goal>,
) {
    let met = physics
        .collisions()
        .filter(|hit| hit.started)
        .filter_map(|hit| hit.other(*ball));
    for Goal(team) in goals.iter_many(met) {
        score.0[*team] += 1;
        commands.entity(*ball).insert(new_ball());
    }
}

/// An effect, which happens once however often its frame runs.
fn flash(mut commands: Commands, mut effects: MessageReader<CollisionEffect>) {
    for effect in effects.read() {
        if let (EffectStatus::Predicted, Some(point)) = (effect.status, effect.collision.point) {
            let spark = Sprite::from_color(Color::srgb(1.0, 0.9, 0.3), Vec2::splat(0.4));
            let place = Transform::from_translation(point.to_bevy().extend(1.0));
            commands.spawn((
                Flash(Timer::from_seconds(0.6, TimerMode::Once)),
                spark,
                place,
            ));
        }
    }
}

fn fade(
    mut commands: Commands,
    time: Res<Time>,
    mut flashes: Query<(Entity, &mut Flash, &mut Sprite)>,
) {
    for (entity, mut flash, mut sprite) in &mut flashes {
        sprite
            .color
            .set_alpha(flash.0.tick(time.delta()).fraction_remaining());
        if flash.0.is_finished() {
            commands.entity(entity).despawn();
        }
    }
}

fn show_score(score: Res<Score>, mut window: Single<&mut Window>) {
    let title = format!("Football {} : {}", score.0[0], score.0[1]);
    window
        .reborrow()
        .map_unchanged(|window| &mut window.title)
        .set_if_neq(title);
}

fn watch_session(mut session: ResMut<Session<Config>>) {
    if let Session::P2P(session) = &mut *session {
        session.events().for_each(|event| info!("{event:?}"));
    }
}

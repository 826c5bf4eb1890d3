//! The level and the rules, which are the same in every kind of match.

use bevy::prelude::*;
use bevy_ggrs::prelude::*;
use memory_bevy::Input;
use memory_bevy::dim2::*;
use serde::{Deserialize, Serialize};

pub const TEAMS: [Color; 2] = [Color::srgb(0.95, 0.45, 0.25), Color::srgb(0.3, 0.65, 0.95)];
const STONE: Color = Color::srgb(0.3, 0.34, 0.4);
const WOOD: Color = Color::srgb(0.75, 0.6, 0.38);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    pub run: i8,
    pub jumps: bool,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let jumps = false;
        Self { jumps, ..*self }
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Player {
    pub team: usize,
    rise: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ball;

/// The team that scores here.
#[derive(Component)]
struct Goal(usize);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Score(pub [u32; 2]);

pub fn plugin(app: &mut App) {
    app.init_resource::<Score>()
        .roll_back_resource::<Score>()
        .roll_back::<Player>()
        .roll_back::<Ball>()
        .add_systems(Startup, set_up)
        .add_systems(GgrsSchedule, run.in_set(PhysicsSystems::BeforeStep))
        .add_systems(
            GgrsSchedule,
            (score, line_up).chain().in_set(PhysicsSystems::AfterStep),
        );
}

/// A body that is a box, and its sprite.
fn block(body: RigidBodyBuilder, [x, y]: [f32; 2], size: Vec2, color: Color) -> impl Bundle {
    let body = Body::new(body).collider(ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0));
    (
        body.scenery(),
        Transform::from_xyz(x, y, 0.0),
        Sprite::from_color(color, size),
    )
}

fn new_ball() -> Body {
    let collider = ColliderBuilder::ball(0.45).restitution(0.8).density(0.3);
    let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, 7.0));
    Body::new(body).collider(collider.active_events(ActiveEvents::COLLISION_EVENTS))
}

fn set_up(mut commands: Commands, mut physics: ResMut<Physics>) {
    let (fixed, loose) = (RigidBodyBuilder::fixed, RigidBodyBuilder::dynamic);
    for (team, side) in [(0, -1.0), (1, 1.0)] {
        commands.spawn(block(
            fixed(),
            [0.0, 5.0 + 6.0 * side],
            vec2(24.0, 2.0),
            STONE,
        ));
        commands.spawn(block(fixed(), [12.0 * side, 5.0], vec2(2.0, 14.0), STONE));
        commands.spawn(block(fixed(), [10.2 * side, 3.1], vec2(1.6, 0.2), STONE));
        for level in 0..4 {
            let (at, shade) = (
                [8.0 * side, 0.3 + 0.6 * level as f32],
                0.1 * (level % 2) as f32,
            );
            commands.spawn(block(loose(), at, Vec2::splat(0.6), WOOD.darker(shade)));
        }
        let goal = Body::new(fixed()).collider(ColliderBuilder::cuboid(0.5, 1.5).sensor(true));
        let net = Sprite::from_color(TEAMS[team].with_alpha(0.3), vec2(1.0, 3.0));
        let at = Transform::from_xyz(10.5 * side, 1.5, 0.0);
        commands.spawn((Goal(1 - team), goal.scenery(), at, net));
    }
    let post = commands
        .spawn(block(fixed(), [0.0, 0.4], vec2(0.3, 0.8), STONE))
        .id();
    let plank = commands
        .spawn(block(loose(), [0.0, 1.0], vec2(6.0, 0.2), WOOD))
        .id();
    physics.tie(
        post,
        plank,
        RevoluteJointBuilder::new().local_anchor1(Vector::new(0.0, 0.6)),
    );
    commands.spawn((Ball, Name::new("Ball"), new_ball()));
}

/// Whoever has an input is in the match.
fn line_up(
    mut commands: Commands,
    inputs: Res<Inputs<Pad>>,
    players: Query<(Entity, &ControlledBy)>,
) {
    for (entity, _) in players.iter().filter(|(_, by)| inputs.get(by.0).is_none()) {
        commands.entity(entity).despawn_rollback();
    }
    for (number, _) in inputs.iter() {
        if players.iter().all(|(_, by)| by.0 != number) {
            let (team, body) = (
                (number % 2) as usize,
                RigidBodyBuilder::kinematic_position_based(),
            );
            commands.spawn((
                Player { team, rise: 0.0 },
                ControlledBy(number),
                Body::new(body).collider(ColliderBuilder::ball(0.6)),
                Transform::from_xyz([-5.0, 5.0][team], 3.0, 0.0),
            ));
        }
    }
}

fn run(
    mut physics: ResMut<Physics>,
    inputs: Res<Inputs<Pad>>,
    time: Res<Time>,
    mut players: Query<(Entity, &ControlledBy, &mut Player)>,
) -> Result {
    let dt = time.delta_secs();
    for (entity, by, mut player) in &mut players {
        let pad = inputs.get(by.0).copied().unwrap_or_default();
        player.rise -= 20.0 * dt;
        let velocity = Vector::new(6.0 * f32::from(pad.run.signum()), player.rise);
        let moved = physics.move_character(entity, &default(), velocity * dt, default())?;
        if moved.grounded && player.rise < 0.0 {
            player.rise = if pad.jumps { 10.0 } else { 0.0 };
        }
    }
    Ok(())
}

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

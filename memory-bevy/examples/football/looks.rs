//! What is only seen, and never rolls back.

use bevy::prelude::*;
use memory_bevy::dim2::*;

use crate::game::{Ball, Player, Score, TEAMS};

#[derive(Component)]
struct Flash(Timer);

pub fn plugin(app: &mut App) {
    app.add_plugins(PhysicsGizmosPlugin)
        .add_systems(Startup, set_up)
        .add_systems(Update, (dress, flash, fade, show_score, switch_gizmos));
}

fn set_up(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    // The physics is in metres, and the camera makes pixels of them.
    let camera = Transform::from_xyz(0.0, 5.0, 0.0).with_scale(Vec3::new(0.018, 0.018, 1.0));
    commands.spawn((Camera2d, camera));
    gizmos.config_mut::<PhysicsGizmos>().0.enabled = false;
}

fn switch_gizmos(keys: Res<ButtonInput<KeyCode>>, mut gizmos: ResMut<GizmoConfigStore>) {
    if keys.just_pressed(KeyCode::KeyG) {
        gizmos.config_mut::<PhysicsGizmos>().0.enabled ^= true;
    }
}

type New = Or<(Added<Player>, Added<Ball>)>;

/// An entity that a rollback, a host or a replay has made comes without its looks too.
fn dress(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    new: Query<(Entity, Option<&Player>), New>,
) {
    for (entity, player) in &new {
        let (radius, color) = player.map_or((0.45, Color::WHITE), |it| (0.6, TEAMS[it.team]));
        let disc = Mesh2d(meshes.add(Circle::new(radius)));
        (commands.entity(entity)).insert((disc, MeshMaterial2d(materials.add(color))));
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

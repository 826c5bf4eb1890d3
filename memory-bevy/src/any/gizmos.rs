//! The debug view.

use bevy::prelude::*;

use super::physics::Physics;
use super::rapier::{
    DebugColor, DebugRenderBackend, DebugRenderMode, DebugRenderObject, DebugRenderPipeline, Vector,
};

/// Draws the colliders, joints and contacts with Bevy's gizmos.
///
/// It shows the world as the last frame left it, which is up to a frame ahead of the entities.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhysicsGizmosPlugin;

/// What the [`PhysicsGizmosPlugin`] draws. Find it in Bevy's `GizmoConfigStore`, with the switch for
/// all of it.
#[derive(Clone, Debug, Reflect, GizmoConfigGroup)]
#[non_exhaustive]
pub struct PhysicsGizmos {
    /// The colliders' outlines, in a colour for each type of body, and darker while it sleeps.
    pub colliders: bool,
    /// The joints' anchors.
    pub joints: bool,
    /// The points at which colliders touch, with their normals.
    pub contacts: bool,
}

impl Default for PhysicsGizmos {
    fn default() -> Self {
        Self {
            colliders: true,
            joints: true,
            contacts: true,
        }
    }
}

impl Plugin for PhysicsGizmosPlugin {
    fn build(&self, app: &mut App) {
        app.init_gizmo_group::<PhysicsGizmos>()
            .add_systems(PostUpdate, draw);
    }
}

fn draw(
    physics: Res<Physics>,
    gizmos: Gizmos<PhysicsGizmos>,
    mut lines: Local<DebugRenderPipeline>,
) {
    let wanted = gizmos.config_ext;
    let shapes = DebugRenderMode::COLLIDER_SHAPES | DebugRenderMode::SOFT_BODIES;
    lines.mode = DebugRenderMode::empty();
    lines.mode.set(shapes, wanted.colliders);
    lines.mode.set(DebugRenderMode::JOINTS, wanted.joints);
    lines.mode.set(DebugRenderMode::CONTACTS, wanted.contacts);
    let world = physics.world();
    let unit = world.integration_parameters.length_unit;
    lines.style.contact_normal_length = 0.3 * unit;
    if gizmos.config.enabled {
        world.debug_render(&mut lines, &mut Pen(gizmos));
    }
}

struct Pen<'w, 's>(Gizmos<'w, 's, PhysicsGizmos>);

impl DebugRenderBackend for Pen<'_, '_> {
    fn draw_line(&mut self, _: DebugRenderObject, a: Vector, b: Vector, color: DebugColor) {
        let [from, to] = [a, b].map(|point| {
            let point = point.to_array();
            Vec3::from_array(std::array::from_fn(|axis| *point.get(axis).unwrap_or(&0.0)))
        });
        let [hue, saturation, lightness, alpha] = color;
        (self.0).line(from, to, Color::hsla(hue, saturation, lightness, alpha));
    }
}

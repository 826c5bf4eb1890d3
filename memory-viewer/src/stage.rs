//! Takes a tick into a world, and makes things of its bodies and of Rapier's debug lines.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;

use memory_core::{Error, Held, Memory};

use super::space::adapter::World;
use super::space::adapter::rapier::prelude::*;
use super::space::{point, quaternion, turning};
use crate::things::{Class, Head, Id, Kind, Things};

/// The number of these fields in `$things`.
macro_rules! fields {
    ($things:expr, $($name:literal => $value:expr),* $(,)?) => {
        $things.fields(&($(($name, $value),)*), || {
            vec![$(($name.to_owned(), spell(&$value))),*]
        })?
    };
}

/// A value without its quotes, or the name of its vector's type.
fn spell(value: &impl Debug) -> String {
    let text = format!("{value:?}");
    let parts = text.split_once('(').map_or(&*text, |(_, parts)| parts);
    parts.trim_matches(['"', ')']).to_owned()
}

#[derive(Default)]
pub struct Stage {
    world: World,
    /// The type and outline of each shape that the last tick had, by the address that it keeps.
    outlines: HashMap<usize, (SharedShape, String, u32)>,
    pipeline: DebugRenderPipeline,
}

/// A handle's index and generation.
type Handle = (u32, u32);

/// Names a thing as the adapter's diff does.
fn id(things: &mut Things, scene: usize, kind: Kind, what: &'static str, own: Handle) -> Id {
    let name = || format!("{what} {}v{}", own.0, own.1);
    things.id(scene, kind, (what, [own; 2]), name)
}

fn body_id(things: &mut Things, scene: usize, body: Option<RigidBodyHandle>) -> Id {
    let of = |body: RigidBodyHandle| id(things, scene, Kind::Body, "body", body.into_raw_parts());
    body.map_or(0, of)
}

fn class_of(body: &RigidBody) -> Class {
    match () {
        () if !body.is_enabled() => Class::Disabled,
        () if body.is_fixed() => Class::Fixed,
        () if body.is_sleeping() => Class::Asleep,
        () if body.is_kinematic() => Class::Kinematic,
        () => Class::Awake,
    }
}

impl Stage {
    pub fn draw(&mut self, held: &Held, scene: usize, things: &mut Things) -> Result<(), Error> {
        self.world.take(held)?;
        self.bodies(scene, things)?;
        self.colliders(scene, things)?;
        self.lines(scene, things)
    }

    fn bodies(&self, scene: usize, things: &mut Things) -> Result<(), Error> {
        let mut floats = Vec::new();
        for (handle, body) in self.world.bodies.iter() {
            let own = body_id(things, scene, Some(handle));
            let fields = fields! { things,
                "type" => body.body_type(),
                "sleeping" => body.is_sleeping(),
                "enabled" => body.is_enabled(),
                "mass" => body.mass(),
                "force" => body.user_force(),
                "torque" => body.user_torque(),
                "linear damping" => body.linear_damping(),
                "angular damping" => body.angular_damping(),
                "gravity scale" => body.gravity_scale(),
                "locked axes" => body.locked_axes().bits(),
                "dominance" => body.dominance_group(),
                "ccd" => body.is_ccd_enabled(),
                "user data" => body.user_data,
            };
            let (rotation, angvel) = turning(body);
            floats.clear();
            floats.extend(body.translation().to_array().into_iter().chain(rotation));
            floats.extend(body.linvel().to_array().into_iter().chain(angvel));
            floats.push(body.activation().time_since_can_sleep);
            let head = Head {
                class: class_of(body),
                owner: own,
                fields,
                outline: 0,
            };
            things.put(own, head, &floats);
        }
        Ok(())
    }

    fn colliders(&mut self, scene: usize, things: &mut Things) -> Result<(), Error> {
        let mut earlier = std::mem::take(&mut self.outlines);
        for (handle, collider) in self.world.colliders.iter() {
            let (shape, groups) = (collider.shared_shape(), collider.collision_groups());
            let address = Arc::as_ptr(&shape.0).addr();
            let (_, name, outline) = &*self.outlines.entry(address).or_insert_with(|| {
                earlier.remove(&address).unwrap_or_else(|| {
                    let outline = things.outline(&outline(&mut self.pipeline, shape));
                    (shape.clone(), format!("{:?}", shape.shape_type()), outline)
                })
            });
            let fields = fields! { things,
                "shape" => name,
                "sensor" => collider.is_sensor(),
                "enabled" => collider.is_enabled(),
                "mass" => collider.mass(),
                "friction" => collider.friction(),
                "restitution" => collider.restitution(),
                "groups" => groups.memberships.bits(),
                "collides with" => groups.filter.bits(),
                "user data" => collider.user_data,
            };
            let body = collider
                .parent()
                .and_then(|body| self.world.bodies.get(body));
            let head = Head {
                class: match () {
                    () if !collider.is_enabled() => Class::Disabled,
                    () if collider.is_sensor() => Class::Sensor,
                    () => body.map_or(Class::Fixed, class_of),
                },
                owner: body_id(things, scene, collider.parent()),
                fields,
                outline: *outline,
            };
            let own = id(
                things,
                scene,
                Kind::Collider,
                "collider",
                handle.into_raw_parts(),
            );
            let ([x, y, z], [i, j, k, w]) = (
                point(collider.translation()),
                quaternion(&collider.rotation()),
            );
            things.put(own, head, &[x, y, z, i, j, k, w]);
        }
        Ok(())
    }

    /// Joints, contacts and soft bodies.
    fn lines(&mut self, scene: usize, things: &mut Things) -> Result<(), Error> {
        let (world, pipeline) = (&self.world, &mut self.pipeline);
        let mut pen = Pen {
            fields: things.fields(&(), Vec::new)?,
            things,
            scene,
            bodies: &world.bodies,
            drawing: None,
            lines: Vec::new(),
        };
        pipeline.style.contact_normal_length = 0.2 * world.integration_parameters.length_unit;
        pipeline.mode = DebugRenderMode::JOINTS
            | DebugRenderMode::SOLVER_CONTACTS
            | DebugRenderMode::SOFT_BODIES;
        let (impulse, multibody) = (&world.impulse_joints, &world.multibody_joints);
        pipeline.render_joints(&mut pen, &world.bodies, impulse, multibody);
        pipeline.render_contacts(&mut pen, &world.colliders, &world.narrow_phase);
        pipeline.render_soft_bodies(&mut pen, &world.soft_bodies);
        pen.lift();
        Ok(())
    }
}

/// Makes one thing of all the lines of an object, which Rapier draws in a row.
struct Pen<'a> {
    things: &'a mut Things,
    scene: usize,
    bodies: &'a RigidBodySet,
    fields: u32,
    drawing: Option<(Id, Class, Option<RigidBodyHandle>)>,
    lines: Vec<f32>,
}

impl Pen<'_> {
    fn lift(&mut self) {
        if let Some((own, class, body)) = self.drawing.take() {
            let head = Head {
                class,
                owner: body_id(self.things, self.scene, body),
                fields: self.fields,
                outline: 0,
            };
            self.things.put(own, head, &self.lines);
            self.lines.clear();
        }
    }
}

impl DebugRenderBackend for Pen<'_> {
    fn draw_line(&mut self, object: DebugRenderObject<'_>, a: Vector, b: Vector, _: DebugColor) {
        let mut named = |what, own| id(self.things, self.scene, Kind::Lines, what, own);
        let drawing = match object {
            DebugRenderObject::ImpulseJoint(handle, joint) => {
                let own = named("joint", handle.into_raw_parts());
                (own, Class::Joint, Some(joint.body2()))
            }
            DebugRenderObject::MultibodyJoint(_, _, link) => {
                let body = link.rigid_body_handle();
                let own = named("multibody joint", body.into_raw_parts());
                (own, Class::Joint, Some(body))
            }
            DebugRenderObject::SoftBody(handle, _) => (
                named("soft body", handle.into_raw_parts()),
                Class::Awake,
                None,
            ),
            DebugRenderObject::ContactPair(pair, first, second) => {
                let both = [pair.collider1, pair.collider2].map(ColliderHandle::into_raw_parts);
                let [(a, b), (c, d)] = both;
                let name = || format!("contact pair of colliders {a}v{b} and {c}v{d}");
                let own = (self.things).id(self.scene, Kind::Lines, ("contact", both), name);
                let moves = |body: &_| self.bodies.get(*body).is_some_and(|body| !body.is_fixed());
                let body = first.parent().filter(moves).or(second.parent());
                (own, Class::Contact, body)
            }
            _ => return,
        };
        if self.drawing.is_none_or(|(own, ..)| own != drawing.0) {
            self.lift();
            self.drawing = Some(drawing);
        }
        self.lines.extend([point(a), point(b)].as_flattened());
    }
}

/// The lines of a shape about its own origin.
fn outline(pipeline: &mut DebugRenderPipeline, shape: &SharedShape) -> Vec<f32> {
    struct Lines(Vec<[[u32; 3]; 2]>);

    impl DebugRenderBackend for Lines {
        fn draw_line(&mut self, _: DebugRenderObject<'_>, a: Vector, b: Vector, _: DebugColor) {
            let [a, b] = [a, b].map(|end| point(end).map(f32::to_bits));
            self.0.push([a.min(b), a.max(b)]);
        }
    }

    let (mut lines, mut alone) = (Lines(Vec::new()), ColliderSet::new());
    alone.insert(ColliderBuilder::new(shape.clone()));
    // Rapier draws nothing for a custom shape, which gets its box.
    for mode in [
        DebugRenderMode::COLLIDER_SHAPES,
        DebugRenderMode::COLLIDER_AABBS,
    ] {
        if lines.0.is_empty() {
            pipeline.mode = mode;
            pipeline.render_colliders(&mut lines, &RigidBodySet::new(), &alone);
        }
    }
    // A mesh has each inner edge twice.
    lines.0.sort_unstable();
    lines.0.dedup();
    let floats = lines.0.as_flattened().as_flattened();
    floats.iter().map(|bits| f32::from_bits(*bits)).collect()
}

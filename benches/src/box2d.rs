//! Real Box2D with its own snapshots, through its C functions so that no wrapper slows it.
//!
//! Each call gets the id of a world or a body that is alive, and pointers to values that outlive
//! it. The benchmark has one thread.

#![allow(unsafe_code)]

use boxdd_sys::ffi::*;
use memory_rapier2d::rapier::prelude::{PhysicsWorld, Vector};

use crate::rollback::{KEPT, Rollback};
use crate::scenes::d2::catalogue::WARM_UP;

pub struct Box2d {
    world: b2WorldId,
    dt: f32,
    /// Each buffer, and how much of it is the snapshot.
    ring: [(Vec<u8>, i32); KEPT],
}

fn vector(Vector { x, y }: Vector) -> b2Vec2 {
    b2Vec2 { x, y }
}

impl Box2d {
    /// The boxes and balls of `model`, after as many steps as the other contenders have had.
    pub fn warm(model: &PhysicsWorld) -> Self {
        // SAFETY: see the module.
        let world = unsafe {
            let mut settings = b2DefaultWorldDef();
            settings.gravity = vector(model.gravity);
            b2CreateWorld(&settings)
        };
        for (_, model_body) in model.bodies.iter() {
            let collider = &model.colliders[model_body.colliders()[0]];
            // SAFETY: see the module.
            unsafe {
                let (mut body, mut shape) = (b2DefaultBodyDef(), b2DefaultShapeDef());
                if model_body.is_dynamic() {
                    body.type_ = b2BodyType_b2_dynamicBody;
                }
                body.position = vector(model_body.translation());
                body.linearVelocity = vector(model_body.linvel());
                body.angularVelocity = model_body.angvel();
                body.enableSleep = model_body.activation().normalized_linear_threshold >= 0.0;
                shape.material.friction = collider.friction();
                let body = b2CreateBody(world, &body);
                if let Some(ball) = collider.shape().as_ball() {
                    let (center, radius) = (vector(Vector::ZERO), ball.radius);
                    b2CreateCircleShape(body, &shape, &b2Circle { center, radius });
                } else {
                    let half = collider
                        .shape()
                        .as_cuboid()
                        .expect("a ball or a box")
                        .half_extents;
                    b2CreatePolygonShape(body, &shape, &b2MakeBox(half.x, half.y));
                }
            }
        }
        let (dt, ring) = (model.integration_parameters.dt, Default::default());
        let mut baseline = Self { world, dt, ring };
        (0..WARM_UP).for_each(|tick| baseline.play(tick));
        baseline
    }
}

impl Rollback for Box2d {
    fn play(&mut self, _: u64) {
        // SAFETY: see the module.
        unsafe { b2World_Step(self.world, self.dt, 4) }
    }

    /// A buffer is reused, so that a warm hold is one call.
    fn hold(&mut self, tick: u64) {
        let (buffer, len) = &mut self.ring[tick as usize % KEPT];
        loop {
            // SAFETY: it writes no more than the length that it is given.
            *len =
                unsafe { b2World_Snapshot(self.world, buffer.as_mut_ptr(), buffer.len() as i32) };
            match *len as usize {
                needed if needed > buffer.len() => buffer.resize(needed + needed / 8, 0),
                _ => return,
            }
        }
    }

    fn take(&mut self, tick: u64) {
        let (buffer, len) = &self.ring[tick as usize % KEPT];
        // SAFETY: the buffer begins with a snapshot of this world, of that length.
        assert!(unsafe { b2World_Restore(self.world, buffer.as_ptr(), *len) });
    }

    fn awake(&self) -> usize {
        // SAFETY: see the module.
        unsafe { b2World_GetAwakeBodyCount(self.world) as usize }
    }
}

impl Drop for Box2d {
    fn drop(&mut self) {
        // SAFETY: the id is not used again.
        unsafe { b2DestroyWorld(self.world) }
    }
}

//! The path of a shot, in the frame of the shape that it is tested against.

use glamx::{DQuat, DVec3};
use parry3d::query::Ray;

use crate::geometry::Beam;
use crate::{Pose, Vector};

/// The most that [`Line::skin`] gives, however large the coordinates.
pub(super) const THICKEST_SKIN: f32 = 2.5e-4;

/// In `f64`, so that each frame has the same line, far more finely than shapes are placed.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub origin: DVec3,
    /// Of unit length.
    pub direction: DVec3,
    /// Turns this frame into that of the world.
    pub(super) rotation: DQuat,
    /// The sum of the largest coordinates of the poses that led to this frame.
    offset: f32,
}

impl Line {
    /// A line in the world. `direction` may have any length but zero.
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        Self {
            origin,
            direction: direction / direction.length(),
            rotation: DQuat::IDENTITY,
            offset: 0.0,
        }
    }

    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// What a search along it may meet.
    pub fn beam(&self, radius: f32, limit: f32) -> Beam {
        let (origin, direction) = (self.origin.as_vec3(), self.direction.as_vec3());
        Beam::new(origin, direction, radius, limit)
    }

    /// The same line in the frame of a shape at `pose`.
    pub(super) fn within(&self, pose: &Pose) -> Self {
        let (moved, turn) = (pose.translation.as_dvec3(), pose.rotation.as_dquat());
        let (line, turn) = (self.around(moved), turn.normalize());
        Self {
            origin: turn.conjugate() * line.origin,
            direction: turn.conjugate() * line.direction,
            rotation: line.rotation * turn,
            ..line
        }
    }

    /// The same line in a frame that has its origin at `center`.
    pub(super) fn around(&self, center: DVec3) -> Self {
        Self {
            origin: self.origin - center,
            offset: self.offset + center.abs().max_element() as f32,
            ..*self
        }
    }

    /// The line back from the point at `distance`.
    pub(super) fn back_from(&self, distance: f64) -> Self {
        Self {
            origin: self.at(distance),
            direction: -self.direction,
            ..*self
        }
    }

    /// By how much a shot may miss a flat shape, whose own coordinates go up to `extent`, and
    /// still hit it. Rounding leaves cracks of that width between shapes that are meant to touch.
    pub(super) fn skin(&self, extent: Vector) -> f64 {
        let rounding = 4.0 * f32::EPSILON * (self.offset + extent.max_element());
        rounding.min(THICKEST_SKIN).into()
    }

    /// A ray for parry, whose `f32` is only precise from nearby. It starts a little before the
    /// sphere of `radius` around `center`, and comes with the distance that it has skipped.
    pub(super) fn near(&self, center: Vector, radius: f32) -> (Ray, f64) {
        let along = (center.as_dvec3() - self.origin).dot(self.direction);
        let skipped = (along - 1.5 * f64::from(radius)).max(0.0);
        let ray = Ray::new(self.at(skipped).as_vec3(), self.direction.as_vec3());
        (ray, skipped)
    }
}

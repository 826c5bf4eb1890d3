//! The fields of the plain structs that differ between the dimensions.

use crate::adapter::decode::words::plain;
use crate::rapier::parry::query::TrackedContact;
use crate::rapier::prelude::*;

/// A point of a manifold.
pub type Point = TrackedContact<ContactData>;
/// The points of a manifold.
pub type Points = arrayvec::ArrayVec<Point, MOST_POINTS>;
/// The longest list of points or contacts that is read from its words.
pub const MOST_POINTS: usize = 2;

plain!(Vector { x: Real, y: Real } => Self::new(x, y));
plain!(Rotation { re: Real, im: Real });
plain!(Pose {
    rotation: Rotation,
    translation: Vector
});
plain!(TangentImpulse<Real> { x: Real } => Self::new(x));
plain!(MassProperties {
    local_com: Vector,
    inv_mass: Real,
    inv_principal_inertia: AngVector
});
plain!(ContactData {
    impulse: Real,
    tangent_impulse: TangentImpulse<Real>,
    warmstart_impulse: Real,
    warmstart_tangent_impulse: TangentImpulse<Real>,
    solver_dp1: Vector,
    solver_dp2: Vector
});

//! The fields of the plain structs that differ between the dimensions.

use crate::adapter::decode::words::plain;
use crate::rapier::parry::query::TrackedContact;
use crate::rapier::prelude::*;

/// A point of a manifold.
pub type Point = TrackedContact<ContactData>;
/// The points of a manifold.
pub type Points = Vec<Point>;
/// The longest list of points or contacts that is read from its words.
pub const MOST_POINTS: usize = 1 << 16;

plain!(Vector { x: Real, y: Real, z: Real } => Self::new(x, y, z));
plain!(Rotation { x: Real, y: Real, z: Real, w: Real } => Self::from_xyzw(x, y, z, w));
plain!(Pose {
    rotation: Rotation,
    translation: Vector,
    padding: u32
});
plain!(TangentImpulse<Real> { x: Real, y: Real } => Self::new(x, y));
plain!(MassProperties {
    local_com: Vector,
    inv_mass: Real,
    inv_principal_inertia: AngVector,
    principal_inertia_local_frame: Rotation
});
plain!(ContactData {
    impulse: Real,
    tangent_impulse: TangentImpulse<Real>,
    warmstart_impulse: Real,
    warmstart_tangent_impulse: TangentImpulse<Real>,
    warmstart_twist_impulse: Real,
    warmstart_tangent_world: Vector,
    solver_dp1: Vector,
    solver_dp2: Vector
});

//! Keeps the receiver's query dispatcher across a take.
//!
//! A narrow phase owns its dispatcher and only lends it out. So the narrow phase that had a
//! custom one is kept, once, and each later one forwards to it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::rapier::parry::query::details::NormalConstraints;
use crate::rapier::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher,
    NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit,
    ShapeCastOptions, ShapeDistance, ShapeIntersection, Unsupported,
};
use crate::rapier::prelude::{
    ContactData, ContactManifold, ContactManifoldData, NarrowPhase, Pose, Real, Shape, Vector,
};

/// Each [`Forward`] by its address, which identifies it while it is alive. It is no part of a
/// `Cache`, since a narrow phase can outlive that, and would then gain a link with each new one.
static FORWARDS: Mutex<BTreeMap<usize, Weak<Arc<NarrowPhase>>>> = Mutex::new(BTreeMap::new());

/// Puts `new` in the place of `own`, with the dispatcher of `own`.
pub fn replace(own: &mut NarrowPhase, new: NarrowPhase) {
    let old = std::mem::replace(own, new);
    if is_default(&old) {
        return reset(own);
    }
    let forwards = || FORWARDS.lock().unwrap_or_else(PoisonError::into_inner);
    let known = forwards().get(&address(&old)).and_then(Weak::upgrade);
    let owner = known.map_or_else(|| Arc::new(old), |owner| Arc::clone(&*owner));
    let forward = Forward(Arc::new(owner));
    let alive = Arc::downgrade(&forward.0);
    own.set_query_dispatcher(forward);
    let mut forwards = forwards();
    forwards.retain(|_, alive| alive.strong_count() > 0);
    forwards.insert(address(own), alive);
}

/// Never inlined, so that all its dispatchers have one vtable.
#[inline(never)]
pub fn reset(narrow_phase: &mut NarrowPhase) {
    narrow_phase.set_query_dispatcher(DefaultQueryDispatcher);
}

fn address(narrow_phase: &NarrowPhase) -> usize {
    std::ptr::from_ref(narrow_phase.query_dispatcher()).addr()
}

/// Compares vtables. A type can have several, so a "no" may be wrong, which only costs a needless
/// [`Forward`]. Two types share one only if they have the same code.
fn is_default(narrow_phase: &NarrowPhase) -> bool {
    static DEFAULTS: OnceLock<[NarrowPhase; 2]> = OnceLock::new();
    let defaults = DEFAULTS.get_or_init(|| {
        let mut ours = NarrowPhase::new();
        reset(&mut ours);
        [ours, NarrowPhase::new()]
    });
    let own = std::ptr::from_ref(narrow_phase.query_dispatcher());
    defaults.iter().any(|default| {
        let default = std::ptr::from_ref(default.query_dispatcher());
        std::ptr::eq(default.with_addr(own.addr()), own)
    })
}

/// The outer `Arc` is this value's alone, and tells whether it is alive.
#[allow(clippy::redundant_allocation)]
struct Forward(Arc<Arc<NarrowPhase>>);

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($name: $type),*) -> Result<$result, Unsupported> {
            self.0.query_dispatcher().$method($($name),*)
        }
    )*};
}

impl QueryDispatcher for Forward {
    forward! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: Real) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: Real) -> ClosestPoints;
        cast_shapes(
            pose: &Pose, velocity: Vector, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            motion_a: &NonlinearRigidMotion, a: &dyn Shape,
            motion_b: &NonlinearRigidMotion, b: &dyn Shape,
            start: Real, end: Real, stop_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Forward {
    forward! {
        contact_manifolds(
            pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: Real,
            manifolds: &mut Vec<ContactManifold>, workspace: &mut Option<ContactManifoldsWorkspace>
        ) -> ();
        contact_manifold_convex_convex(
            pose: &Pose, a: &dyn Shape, b: &dyn Shape,
            normals_a: Option<&dyn NormalConstraints>, normals_b: Option<&dyn NormalConstraints>,
            reach: Real, manifold: &mut ContactManifold
        ) -> ();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::World;
    use crate::rapier::prelude::PhysicsWorld;

    #[test]
    fn a_dispatcher_gains_one_link_however_often_its_world_is_wrapped() {
        let mut physics = PhysicsWorld::new();
        let custom = Forward(Arc::new(Arc::new(NarrowPhase::new())));
        physics.narrow_phase.set_query_dispatcher(custom);
        for _ in 0..10 {
            physics = World::from(physics).into_inner();
        }
        assert_eq!(FORWARDS.lock().unwrap().len(), 1);
    }
}

//! What the user configured stays with the receiver.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::common::rapier::parry::query::details::NormalConstraints;
use super::common::rapier::parry::query::{self, *};
use super::common::*;

#[derive(Clone)]
struct Visits(u32);

impl WorkspaceData for Visits {
    fn as_typed_workspace_data(&self) -> TypedWorkspaceData<'_> {
        TypedWorkspaceData::Custom
    }
    fn clone_dyn(&self) -> Box<dyn WorkspaceData> {
        Box::new(self.clone())
    }
}

/// Counts its calls. If `forgetful`, it drops each contact on its third visit, which it counts in
/// a workspace of its own.
struct Counting {
    calls: Arc<AtomicUsize>,
    forgetful: bool,
}

macro_rules! unsupported {
    ($($method:ident($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $(_: $type),*) -> Result<$result, Unsupported> {
            Err(Unsupported)
        }
    )*};
}

impl QueryDispatcher for Counting {
    unsupported! {
        intersection_test(&Pose, &dyn Shape, &dyn Shape) -> ShapeIntersection;
        distance(&Pose, &dyn Shape, &dyn Shape) -> ShapeDistance;
        contact(&Pose, &dyn Shape, &dyn Shape, Real) -> Option<query::Contact>;
        closest_points(&Pose, &dyn Shape, &dyn Shape, Real) -> ClosestPoints;
        cast_shapes(&Pose, Vector, &dyn Shape, &dyn Shape, ShapeCastOptions) -> Option<query::ShapeCastHit>;
        cast_shapes_nonlinear(
            &NonlinearRigidMotion, &dyn Shape, &NonlinearRigidMotion, &dyn Shape, Real, Real, bool
        ) -> Option<query::ShapeCastHit>;
    }
}

type Manifold = rapier::geometry::ContactManifold;

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Counting {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: Real,
        manifolds: &mut Vec<Manifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        self.calls.fetch_add(1, Relaxed);
        DefaultQueryDispatcher.contact_manifolds(pose, a, b, reach, manifolds, &mut None)?;
        if self.forgetful {
            let visits = workspace.get_or_insert_with(|| Visits(0).into());
            let visits = visits.0.downcast_mut::<Visits>().unwrap();
            visits.0 += 1;
            if visits.0.is_multiple_of(3) {
                manifolds.clear();
            }
        }
        Ok(())
    }

    unsupported! {
        contact_manifold_convex_convex(
            &Pose, &dyn Shape, &dyn Shape,
            Option<&dyn NormalConstraints>, Option<&dyn NormalConstraints>, Real, &mut Manifold
        ) -> ();
    }
}

fn counting(calls: &Arc<AtomicUsize>, forgetful: bool) -> PhysicsWorld {
    let mut world = scenes::stacks(5);
    world.integration_parameters.contact_recycling = false;
    world.narrow_phase.set_query_dispatcher(Counting {
        calls: calls.clone(),
        forgetful,
    });
    world
}

#[test]
fn the_receivers_dispatcher_stays_through_any_number_of_takes() {
    let (calls, other) = Default::default();
    let mut world = World::from(counting(&calls, false));
    let held = World::from(counting(&other, false)).hold().unwrap();
    // A chain of forwarders this long would overflow the stack.
    (0..20_000).for_each(|_| world.take(&held).unwrap());
    world.step();
    assert!(calls.load(Relaxed) > 0);

    let newer = Arc::<AtomicUsize>::default();
    world.narrow_phase.set_query_dispatcher(Counting {
        calls: newer.clone(),
        forgetful: false,
    });
    world.take(&held).unwrap();
    world.step();
    assert!(newer.load(Relaxed) > 0);
    assert_eq!(
        Arc::strong_count(&calls),
        1,
        "the old dispatcher is still alive"
    );
    assert_eq!(other.load(Relaxed), 0);
}

#[test]
fn the_workspace_of_a_custom_dispatcher_rolls_back() {
    let calls = Default::default();
    let (mut world, mut oracle) = twins(|| counting(&calls, true));
    assert_same_future(&mut world, &mut oracle, 4);
    let held = world.hold().unwrap();
    assert!(
        held.to_bytes()
            .unwrap_err()
            .to_string()
            .contains("dispatcher")
    );
    world.step();
    world.take(&held).unwrap();
    assert_same_future(&mut world, &mut oracle, 10);

    // The clone beside the image has the holder's dispatcher, which must not come along.
    let before = calls.load(Relaxed);
    taken(&held).step();
    assert_eq!(calls.load(Relaxed), before);
}

#[test]
fn the_workspace_of_a_sleeping_pair_rolls_back() {
    let mut world = World::from(scenes::sleepy(10, 0));
    steps(&mut world, 60);
    let calls = Default::default();
    world.narrow_phase.set_query_dispatcher(Counting {
        calls,
        forgetful: true,
    });
    world.integration_parameters.contact_recycling = false;
    let top = body_in(&world, 5);
    world.wake_up(top, true);
    world.step();
    world
        .bodies
        .iter_mut()
        .skip(1)
        .for_each(|(_, body)| body.sleep());
    steps(&mut world, 3);
    assert_eq!(world.islands.num_active_bodies(), 0);
    for _ in 0..3 {
        let held = world.hold().unwrap();
        assert!(held.to_bytes().is_err());
        assert!(world.hold().unwrap().to_bytes().is_err());
        world.take(&held).unwrap();
    }
}

#[test]
fn the_counters_stay_off() {
    let mut world = World::new();
    world.physics_pipeline.counters.disable();
    world.take(&world.hold().unwrap()).unwrap();
    assert!(!world.physics_pipeline.counters.enabled());
}

#[cfg(feature = "parallel")]
#[test]
fn the_thread_pool_stays() {
    let (mut world, mut oracle) = twins(|| scenes::stacks(1000));
    world.configure_thread_pool(2).unwrap();
    let pool = world.thread_pool().unwrap();
    assert_same_future(&mut world, &mut oracle, 2);
    let held = world.hold().unwrap();
    world.step();
    world.take(&held).unwrap();
    assert!(Arc::ptr_eq(&pool, &world.thread_pool().unwrap()));
    assert_same_future(&mut world, &mut oracle, 3);
}

#[test]
fn worlds_and_ticks_cross_threads() {
    let world = World::from(scenes::stacks(10));
    let hold = || world.hold().unwrap();
    let [a, b] = std::thread::scope(|scope| {
        [scope.spawn(hold), scope.spawn(hold)].map(|thread| thread.join().unwrap())
    });
    assert_eq!(a.digest(), b.digest());
}

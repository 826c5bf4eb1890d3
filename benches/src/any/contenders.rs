//! The ways to roll Rapier back, each as a careful user would write it.

use std::any::Any;

use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{History, World};
use super::dim::catalogue::Scene;
use super::dim::game::{Apart, Game};
use crate::rollback::{KEPT, Rollback};

/// One whose world is Rapier's.
pub trait Contender: Rollback {
    /// The world.
    fn world(&self) -> &PhysicsWorld;
    /// Drops Rapier's own caches, as [`into_parts`](Self::into_parts) would.
    fn forget(&mut self);
    /// The bare world and the kept ticks, once all else is dropped.
    fn into_parts(self: Box<Self>) -> (PhysicsWorld, Box<dyn Any>);
}

/// Ours, then the bincode baseline, then the clone baseline, each with its own copy of `world`.
pub fn all(scene: Scene, world: &PhysicsWorld) -> [Box<dyn Contender>; 3] {
    [
        ours(scene, world),
        Way::<PhysicsWorld, [Vec<u8>; KEPT]>::boxed(scene, world, Default::default()),
        Way::<PhysicsWorld, [Option<Sets>; KEPT]>::boxed(scene, world, Default::default()),
    ]
}

/// Ours with the sets kept apart, and a new view for each call.
pub fn view(scene: Scene, world: &PhysicsWorld) -> Box<dyn Contender> {
    Way::<Apart, _>::boxed(scene, world, History::new(KEPT))
}

/// Ours alone.
pub fn ours(scene: Scene, world: &PhysicsWorld) -> Box<dyn Contender> {
    Way::<World, _>::boxed(scene, world, History::new(KEPT))
}

/// Ours on a pool of one thread, if Rapier has threads.
pub fn one_thread(scene: Scene, world: &PhysicsWorld) -> Option<Box<dyn Contender>> {
    cfg!(feature = "parallel").then(|| {
        let mut world = World::from(copy(world));
        #[cfg(feature = "parallel")]
        (world.physics_pipeline.configure_thread_pool(1)).expect("a thread");
        world.finish_broad_phase();
        let ring = History::new(KEPT);
        Box::new(Way { scene, world, ring }) as _
    })
}

/// A clone of every set, beside fresh pipelines.
pub fn copy(world: &PhysicsWorld) -> PhysicsWorld {
    Sets::of(world).into_world()
}

struct Way<W, R> {
    scene: Scene,
    world: W,
    ring: R,
}

impl<W: Game + From<PhysicsWorld> + 'static, R: Ring<W> + 'static> Way<W, R> {
    fn boxed(scene: Scene, world: &PhysicsWorld, ring: R) -> Box<dyn Contender> {
        let world = copy(world).into();
        Box::new(Self { scene, world, ring })
    }
}

/// The kept ticks of a `W`.
trait Ring<W> {
    fn keep(&mut self, tick: u64, world: &mut W);
    fn restore(&self, tick: u64, world: &mut W);
}

macro_rules! sets {
    ($($field:ident: $type:ty),*) => {
        #[derive(Clone)]
        struct Sets {
            $($field: $type),*
        }

        impl Sets {
            fn of(world: &PhysicsWorld) -> Self {
                Self { $($field: Clone::clone(&world.$field)),* }
            }

            fn into_world(self) -> PhysicsWorld {
                PhysicsWorld {
                    $($field: self.$field,)*
                    physics_pipeline: PhysicsPipeline::new(),
                    collision_pipeline: CollisionPipeline::new(),
                    ccd_solver: CCDSolver::new(),
                }
            }
        }
    };
}
sets!(
    gravity: Vector,
    integration_parameters: IntegrationParameters,
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    bodies: RigidBodySet,
    colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet
);

impl<W: Game, R: Ring<W>> Rollback for Way<W, R> {
    fn play(&mut self, tick: u64) {
        self.scene.play(&mut self.world, tick);
    }

    fn hold(&mut self, tick: u64) {
        self.ring.keep(tick, &mut self.world);
    }

    fn take(&mut self, tick: u64) {
        self.ring.restore(tick, &mut self.world);
    }

    fn awake(&self) -> usize {
        self.world.physics().islands.num_active_bodies()
    }
}

impl<W: Game, R: Ring<W> + 'static> Contender for Way<W, R> {
    fn world(&self) -> &PhysicsWorld {
        self.world.physics()
    }

    fn forget(&mut self) {
        self.world.raw();
    }

    fn into_parts(mut self: Box<Self>) -> (PhysicsWorld, Box<dyn Any>) {
        (std::mem::take(self.world.raw()), Box::new(self.ring))
    }
}

impl Ring<World> for History {
    fn keep(&mut self, tick: u64, world: &mut World) {
        self.hold(tick, world).expect("hold");
    }

    fn restore(&self, tick: u64, world: &mut World) {
        self.take(tick, world).expect("take");
    }
}

impl Ring<Apart> for History {
    fn keep(&mut self, tick: u64, sets: &mut Apart) {
        self.hold(tick, &sets.view()).expect("hold");
    }

    fn restore(&self, tick: u64, sets: &mut Apart) {
        self.take(tick, &mut sets.view()).expect("take");
    }
}

impl Ring<PhysicsWorld> for [Vec<u8>; KEPT] {
    fn keep(&mut self, tick: u64, world: &mut PhysicsWorld) {
        let buffer = &mut self[tick as usize % KEPT];
        buffer.clear();
        bincode::serialize_into(buffer, &*world).expect("serialize");
    }

    fn restore(&self, tick: u64, world: &mut PhysicsWorld) {
        *world = bincode::deserialize(&self[tick as usize % KEPT]).expect("deserialize");
    }
}

impl Ring<PhysicsWorld> for [Option<Sets>; KEPT] {
    fn keep(&mut self, tick: u64, world: &mut PhysicsWorld) {
        let slot = &mut self[tick as usize % KEPT];
        // Dropping first lets the clone reuse the memory.
        *slot = None;
        *slot = Some(Sets::of(world));
    }

    fn restore(&self, tick: u64, world: &mut PhysicsWorld) {
        *world = self[tick as usize % KEPT]
            .clone()
            .expect("kept")
            .into_world();
    }
}

//! The three ways to roll back, each as a careful user would write it.

use std::any::Any;

use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{History, World};
use super::dim::game::Game;
use super::dim::scenes::Scene;

/// How many held ticks stay alive.
pub const KEPT: usize = 16;

/// A world, and the last [`KEPT`] ticks of it.
pub trait Contender {
    /// Makes the edits of `tick`, and steps.
    fn play(&mut self, scene: Scene, tick: u64);
    /// Keeps the present as `tick`, and lets go of what that replaces.
    fn hold(&mut self, tick: u64);
    /// Goes back to `tick`.
    fn take(&mut self, tick: u64);
    /// The world.
    fn world(&self) -> &PhysicsWorld;
    /// The bare world and the kept ticks, once all else is dropped.
    fn into_parts(self: Box<Self>) -> (PhysicsWorld, Box<dyn Any>);
}

/// Ours, then the bincode peer, then the clone peer, each with its own copy of `world`.
pub fn all(world: &PhysicsWorld) -> [Box<dyn Contender>; 3] {
    let ours = Ours {
        world: copy(world).into(),
        ring: History::new(KEPT),
    };
    let bincode = Bincode {
        world: copy(world),
        ring: Default::default(),
    };
    let cloning = Cloning {
        world: copy(world),
        ring: Default::default(),
    };
    [Box::new(ours), Box::new(bincode), Box::new(cloning)]
}

/// A clone of every set, beside fresh pipelines.
pub fn copy(world: &PhysicsWorld) -> PhysicsWorld {
    Sets::of(world).into_world()
}

struct Ours {
    world: World,
    ring: History,
}

struct Bincode {
    world: PhysicsWorld,
    ring: [Vec<u8>; KEPT],
}

struct Cloning {
    world: PhysicsWorld,
    ring: [Option<Sets>; KEPT],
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

macro_rules! plays_its_world {
    () => {
        fn play(&mut self, scene: Scene, tick: u64) {
            scene.play(&mut self.world, tick);
        }

        fn world(&self) -> &PhysicsWorld {
            &self.world
        }

        fn into_parts(mut self: Box<Self>) -> (PhysicsWorld, Box<dyn Any>) {
            (std::mem::take(self.world.raw()), Box::new(self.ring))
        }
    };
}

impl Contender for Ours {
    plays_its_world!();

    fn hold(&mut self, tick: u64) {
        self.ring.hold(tick, &self.world).expect("hold");
    }

    fn take(&mut self, tick: u64) {
        self.ring.take(tick, &mut self.world).expect("take");
    }
}

impl Contender for Bincode {
    plays_its_world!();

    fn hold(&mut self, tick: u64) {
        let buffer = &mut self.ring[tick as usize % KEPT];
        buffer.clear();
        bincode::serialize_into(buffer, &self.world).expect("serialize");
    }

    fn take(&mut self, tick: u64) {
        self.world = bincode::deserialize(&self.ring[tick as usize % KEPT]).expect("deserialize");
    }
}

impl Contender for Cloning {
    plays_its_world!();

    fn hold(&mut self, tick: u64) {
        let slot = &mut self.ring[tick as usize % KEPT];
        // Dropping first lets the clone reuse the memory.
        *slot = None;
        *slot = Some(Sets::of(&self.world));
    }

    fn take(&mut self, tick: u64) {
        self.world = self.ring[tick as usize % KEPT]
            .clone()
            .expect("kept")
            .into_world();
    }
}

//! One set of calls for plain Rapier, for the oracle and for the world under test.

use std::ops::DerefMut;
use std::sync::Mutex;

use super::adapter::World;
use super::adapter::rapier::prelude::*;

/// Plain Rapier that starts each step with no caches, which is what a [`World`] must equal.
pub struct Oracle(pub PhysicsWorld);

impl Oracle {
    fn forget(&mut self) {
        let world = &mut self.0;
        (world.physics_pipeline, world.ccd_solver) = Default::default();
        // Serde would lose the contacts of soft bodies.
        if world.soft_bodies.is_empty() {
            let bytes = bincode::serialize(&world.narrow_phase).expect("plain numbers");
            world.narrow_phase = bincode::deserialize(&bytes).expect("its own bytes");
        }
    }
}

macro_rules! game {
    ($($method:ident($($name:ident: $type:ty),*) $(-> $result:ty)? $(= $set:ident.$plain:ident)?;)*) => {
        /// The everyday calls of a game. On a [`World`] they are its own, tracked methods.
        #[allow(missing_docs, reason = "each is the method of `World` with that name")]
        pub trait Game {
            /// The world, to read.
            fn physics(&self) -> &PhysicsWorld;
            /// The world, to change behind its wrapper's back.
            fn raw(&mut self) -> &mut PhysicsWorld;
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)?;)*
        }

        impl Game for World {
            fn physics(&self) -> &PhysicsWorld {
                self
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self.deref_mut()
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                World::$method(self, $($name),*)
            })*
        }

        impl Game for PhysicsWorld {
            fn physics(&self) -> &PhysicsWorld {
                self
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                game!(@plain self, $method $($set.$plain)?, $($name),*)
            })*
        }

        impl Game for Oracle {
            fn physics(&self) -> &PhysicsWorld {
                &self.0
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self.forget();
                &mut self.0
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                if stringify!($method).starts_with("step") {
                    self.forget();
                }
                Game::$method(&mut self.0, $($name),*)
            })*
        }
    };
    (@plain $this:ident, $method:ident, $($name:ident),*) => { PhysicsWorld::$method($this, $($name),*) };
    (@plain $this:ident, $method:ident $set:ident.$plain:ident, $($name:ident),*) => { $this.$set.$plain($($name),*) };
}

game! {
    step();
    step_with_events(hooks: &dyn PhysicsHooks, events: &dyn EventHandler);
    detect_collisions(hooks: &dyn PhysicsHooks, events: &dyn EventHandler);
    insert(body: RigidBodyBuilder, collider: ColliderBuilder) -> (RigidBodyHandle, ColliderHandle);
    insert_collider(collider: ColliderBuilder, parent: Option<RigidBodyHandle>) -> ColliderHandle;
    remove_body(handle: RigidBodyHandle) -> Option<RigidBody>;
    remove_body_with_colliders(handle: RigidBodyHandle, too: bool) -> Option<RigidBody>;
    remove_collider(handle: ColliderHandle) -> Option<Collider>;
    wake_up(handle: RigidBodyHandle, strong: bool);
    insert_impulse_joint(a: RigidBodyHandle, b: RigidBodyHandle, joint: GenericJoint) -> ImpulseJointHandle;
    remove_impulse_joint(handle: ImpulseJointHandle) -> Option<GenericJoint>;
    insert_multibody_joint(a: RigidBodyHandle, b: RigidBodyHandle, joint: GenericJoint) -> Option<MultibodyJointHandle>;
    remove_multibody_joint(handle: MultibodyJointHandle);
    body_mut(handle: RigidBodyHandle) -> Option<&mut RigidBody> = bodies.get_mut;
    collider_mut(handle: ColliderHandle) -> Option<&mut Collider> = colliders.get_mut;
    impulse_joint_mut(handle: ImpulseJointHandle, wake: bool) -> Option<&mut ImpulseJoint> = impulse_joints.get_mut;
    multibody_joint_mut(handle: MultibodyJointHandle) -> Option<(&mut Multibody, usize)> = multibody_joints.get_mut;
}

/// Plain bincode's bytes of a world.
pub fn image(world: &PhysicsWorld) -> Vec<u8> {
    bincode::serialize(world).expect("no scene has a custom shape")
}

/// The bits of every pose and velocity, and who is asleep.
pub fn motion(world: &PhysicsWorld) -> Vec<u8> {
    let bodies = world.bodies.iter().map(|(handle, body)| {
        (
            handle,
            body.position(),
            body.linvel(),
            body.angvel(),
            body.is_sleeping(),
        )
    });
    let particles = world
        .soft_bodies
        .iter()
        .flat_map(|(_, body)| body.particle_positions());
    bincode::serialize(&(bodies.collect::<Vec<_>>(), particles.collect::<Vec<_>>()))
        .expect("plain numbers")
}

/// Writes down each event of a step.
#[derive(Default)]
pub struct Events(Mutex<Vec<String>>);

impl Events {
    fn note(&self, event: String) {
        self.0
            .lock()
            .expect("nothing panics under the lock")
            .push(event);
    }

    /// The events so far.
    pub fn into_list(self) -> Vec<String> {
        self.0.into_inner().expect("nothing panics under the lock")
    }
}

impl EventHandler for Events {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        self.note(format!("{event:?}"));
    }

    fn handle_contact_force_event(
        &self,
        _: Real,
        _: &RigidBodySet,
        _: &ColliderSet,
        pair: &ContactPair,
        force: Real,
    ) {
        self.note(format!(
            "Force({:?}, {:?}, {force:?})",
            pair.collider1, pair.collider2
        ));
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {
        self.note("Tear".into());
    }
}

/// All that one step shows.
#[derive(PartialEq)]
pub struct Seen {
    /// See [`image`]. Empty where Rapier's maps are unordered, so that equal worlds differ in it.
    pub image: Vec<u8>,
    /// See [`motion`].
    pub motion: Vec<u8>,
    /// See [`Events`].
    pub events: Vec<String>,
}

/// Whether Rapier was built with `enhanced-determinism`.
pub fn bytes_are_stable() -> bool {
    std::any::type_name::<super::adapter::rapier::parry::utils::hashset::HashSet<()>>()
        .starts_with("indexmap")
}

/// Steps once, and looks.
pub fn step_and_see(game: &mut (impl Game + ?Sized)) -> Seen {
    let events = Events::default();
    game.step_with_events(&(), &events);
    Seen {
        image: if bytes_are_stable() {
            image(game.physics())
        } else {
            Vec::new()
        },
        motion: motion(game.physics()),
        events: events.into_list(),
    }
}

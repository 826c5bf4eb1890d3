//! One set of calls for plain Rapier, for the oracle and for the world under test.

use std::ops::DerefMut;
use std::sync::Mutex;

use super::adapter::rapier::prelude::*;
use super::adapter::{Cache, View, World};

/// Sets that their owner keeps, and steps through a [`View`].
#[derive(Default)]
pub struct Apart(pub PhysicsWorld, pub Cache);

impl Apart {
    /// A new view.
    pub fn view(&mut self) -> View<'_> {
        View::new((&mut self.0).into(), &mut self.1)
    }
}

impl From<PhysicsWorld> for Apart {
    fn from(world: PhysicsWorld) -> Self {
        Self(world, Cache::default())
    }
}

/// Plain Rapier that starts each step with no caches, which is what a [`World`] must equal.
pub struct Oracle(pub PhysicsWorld);

impl Oracle {
    fn forget(&mut self, will_step: bool) {
        let world = &mut self.0;
        (world.physics_pipeline, world.ccd_solver) = Default::default();
        let mut bytes = bincode::serialize(&world.narrow_phase).expect("plain numbers");
        let has_ended = will_step && unlist_ended_contacts(&world.narrow_phase, &mut bytes);
        // Serde would lose the contacts of soft bodies, so with those the table of awake bodies stays.
        match world.soft_bodies.is_empty() {
            true => world.narrow_phase = bincode::deserialize(&bytes).expect("its own bytes"),
            false => assert!(!has_ended, "plain Rapier cannot be kept within bounds here"),
        }
    }
}

/// After `detect_collisions` the solver's lists can name a contact that has ended, and a step then
/// reads out of bounds. If so, this clears the flag that follows them in the `bytes` of `phase`, and
/// says whether it was set.
fn unlist_ended_contacts(phase: &NarrowPhase, bytes: &mut [u8]) -> bool {
    type Lists = (Vec<[u32; 3]>, Vec<u128>, Vec<u16>, Vec<Vec<[u32; 2]>>);
    let graphs = bincode::serialized_size(&(phase.contact_graph(), phase.intersection_graph()));
    let mut rest = &bytes[graphs.expect("plain numbers") as usize..];
    let (.., solved): Lists = bincode::deserialize_from(&mut rest).expect("its own bytes");
    let pairs: Vec<_> = phase.contact_pairs().collect();
    let has_ended = |[pair, at]: &[u32; 2]| {
        let manifold = pairs
            .get(*pair as usize)
            .and_then(|pair| pair.solver_manifolds().get(*at as usize));
        manifold.is_none_or(|manifold| manifold.data.num_active_contacts() == 0)
    };
    let flag = bytes.len() - rest.len();
    solved.iter().flatten().any(has_ended) && std::mem::take(&mut bytes[flag]) == 1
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
            /// Lends the world as [`World::edit`] does.
            fn lend(&mut self, work: &mut dyn FnMut(&mut PhysicsWorld)) {
                work(self.raw());
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)?;)*
        }

        impl Game for World {
            fn physics(&self) -> &PhysicsWorld {
                self
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self.deref_mut()
            }
            fn lend(&mut self, work: &mut dyn FnMut(&mut PhysicsWorld)) {
                self.edit(work);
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

        impl Game for Apart {
            fn physics(&self) -> &PhysicsWorld {
                &self.0
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self.view();
                &mut self.0
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                game!(@apart self, $method, $($name),*)
            })*
        }

        impl Game for Oracle {
            fn physics(&self) -> &PhysicsWorld {
                &self.0
            }
            fn raw(&mut self) -> &mut PhysicsWorld {
                self.forget(false);
                &mut self.0
            }
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                if stringify!($method).starts_with("step") {
                    self.forget(true);
                }
                Game::$method(&mut self.0, $($name),*)
            })*
        }
    };
    (@apart $this:ident, step, ) => { $this.view().step() };
    (@apart $this:ident, step_with_events, $($name:ident),*) => { $this.view().step_with_events($($name),*) };
    (@apart $this:ident, detect_collisions, $($name:ident),*) => {{
        $this.raw().detect_collisions($($name),*);
        $this.view();
    }};
    (@apart $this:ident, $method:ident, $($name:ident),*) => { Game::$method(&mut $this.0, $($name),*) };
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

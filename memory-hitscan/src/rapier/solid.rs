//! The colliders of a 3D world.

#[path = "colliders.rs"]
mod colliders;

use std::borrow::{Borrow, Cow};

use memory_rapier3d::rapier::prelude::{Collider, ColliderHandle, PhysicsWorld};
use memory_rapier3d::{collider_pose, rapier};

use crate::{Error, Hitscan, Scenery, Struck, Target, Tick};

/// A part whose shape and pose are those of a collider, for [`Hitscan::record_colliders`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColliderPart {
    /// As [`Part::name`](crate::Part::name).
    pub name: Cow<'static, str>,
    /// The collider, which may be a sensor.
    pub collider: ColliderHandle,
}

impl Target<ColliderPart> {
    /// Adds a part that follows a collider.
    #[must_use]
    pub fn collider(
        mut self,
        name: impl Into<Cow<'static, str>>,
        collider: ColliderHandle,
    ) -> Self {
        let name = name.into();
        self.parts.push(ColliderPart { name, collider });
        self
    }
}

impl Hitscan {
    /// As [`record`](Self::record), with each part's shape and pose read from `world`. A
    /// `&memory_rapier3d::World` will do. It needs the feature `rapier`.
    ///
    /// A collider is recorded where Rapier's own queries would hit it, even if `set_translation`
    /// has moved it apart from its body. Rapier applies some edits only at the start of the next
    /// step, but here they count at once: if you moved a body since the last step, its colliders
    /// are recorded at the new place.
    ///
    /// A disabled collider, or one on a disabled body, is left out. One that has been removed is an
    /// error.
    ///
    /// ```
    /// use memory_hitscan::{Hitscan, Memory, Options, Reach, Rows, Target};
    /// use memory_rapier3d::{World, rapier::prelude::*};
    ///
    /// let mut world = World::default();
    /// let floor = ColliderBuilder::cuboid(50.0, 0.1, 50.0);
    /// let (_, ground) = world.insert(RigidBodyBuilder::fixed(), floor);
    /// let player = RigidBodyBuilder::dynamic().translation(Vector::Y * 2.0);
    /// let (_, body) = world.insert(player, ColliderBuilder::ball(0.5));
    /// let targets = [Target::new(7).collider("body", body)];
    ///
    /// let mut hitscan = Hitscan::new(64);
    /// hitscan.set_scenery_from(&world, |_handle, _collider| true)?;
    /// for tick in 0..30 {
    ///     hitscan.record_colliders(tick, &world, &targets)?;
    ///     world.step();
    /// }
    /// let past = hitscan.at(0, Reach::refuse())?;
    /// let hits = past.ray_all(Vector::Y * 9.0, -Vector::Y, &Options::new())?;
    /// assert_eq!((hits[0].target(), hits[0].distance), (Some(7), 6.5));
    /// assert_eq!(hits[1].struck.collider(), Some(ground));
    ///
    /// // One table rolls both back.
    /// let mut game = Rows::new();
    /// game.insert("physics", world);
    /// game.insert("hitscan", hitscan);
    /// let held = game.hold()?;
    /// game.take(&held)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn record_colliders(
        &mut self,
        tick: Tick,
        world: &PhysicsWorld,
        targets: impl IntoIterator<Item = impl Borrow<Target<ColliderPart>>>,
    ) -> Result<(), Error> {
        let targets: Vec<_> = targets.into_iter().collect();
        let targets = targets.iter().map(Borrow::borrow).collect();
        self.record_with(tick, targets, |target, part: &ColliderPart| {
            let found = colliders::find(world, part.collider);
            let found = found.map_err(|flaw| target.blame(&part.name, "collider", flaw))?;
            Ok(found.map(|(collider, pose)| (&part.name, collider.shared_shape(), pose)))
        })
    }

    /// Replaces all the scenery with the fixed colliders of `world` that `keep` accepts: those
    /// that are enabled, are neither sensors nor soft, and have a fixed body or none.
    ///
    /// A piece's groups are its collider's memberships, and [`Struck::collider`] gives its handle.
    ///
    /// Use `keep` to leave out a fixed door that you record as a target. Poses are read as in
    /// [`record_colliders`](Self::record_colliders).
    pub fn set_scenery_from(
        &mut self,
        world: &PhysicsWorld,
        keep: impl FnMut(ColliderHandle, &Collider) -> bool,
    ) -> Result<(), Error> {
        self.set_scenery(colliders::fixed(world, keep).map(|(id, collider, pose)| {
            Scenery::new(id, collider.shared_shape(), pose).groups(colliders::groups(collider))
        }))
    }
}

impl Struck {
    /// The collider behind scenery that came from [`Hitscan::set_scenery_from`].
    pub fn collider(&self) -> Option<ColliderHandle> {
        match *self {
            Self::Scenery(id) => Some(colliders::handle(id)),
            Self::Part { .. } => None,
        }
    }
}

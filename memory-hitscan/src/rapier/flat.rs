//! The colliders of a 2D world.

#[path = "colliders.rs"]
mod colliders;

use std::borrow::{Borrow, Cow};

use memory_rapier2d::rapier::prelude::{Collider, ColliderHandle, PhysicsWorld};
use memory_rapier2d::{collider_pose, rapier};

use crate::{Error, Hitscan, Scenery, Struck, Target, Tick, lift};

/// A part whose shape and pose are those of a 2D collider, for [`Hitscan::record_colliders_2d`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColliderPart2d {
    /// As [`Part::name`](crate::Part::name).
    pub name: Cow<'static, str>,
    /// The collider, which may be a sensor.
    pub collider: ColliderHandle,
}

impl Target<ColliderPart2d> {
    /// Adds a part that follows a collider of a 2D world.
    #[must_use]
    pub fn collider_2d(
        mut self,
        name: impl Into<Cow<'static, str>>,
        collider: ColliderHandle,
    ) -> Self {
        let name = name.into();
        self.parts.push(ColliderPart2d { name, collider });
        self
    }
}

impl Hitscan {
    /// As [`record`](Self::record), with each part's shape and pose read from a 2D world. A
    /// `&memory_rapier2d::World` will do. It needs the feature `rapier2d`.
    ///
    /// The world lies in the plane z = 0. Give each query a z of 0, and it gets the answer that it
    /// would in 2D. Every shape of Rapier's own works, and [`Past::target`](crate::Past::target)
    /// gives the 3D shape that stands for it.
    ///
    /// If you moved a body since the last step, its colliders are recorded at the new place. A
    /// disabled collider, or one on a disabled body, is left out. One that has been removed is an
    /// error, and so is a custom shape.
    ///
    /// ```
    /// use memory_hitscan::{Hitscan, Options, Reach, Target};
    /// use memory_rapier2d::{World, rapier::prelude::*};
    ///
    /// let mut world = World::default();
    /// let ground = world.insert_collider(ColliderBuilder::cuboid(50.0, 0.1), None);
    /// let player = RigidBodyBuilder::dynamic().translation(Vector::Y * 2.0);
    /// let (_, body) = world.insert(player, ColliderBuilder::ball(0.5));
    ///
    /// let mut hitscan = Hitscan::new(64);
    /// hitscan.set_scenery_from_2d(&world, |_handle, _collider| true)?;
    /// hitscan.record_colliders_2d(0, &world, [Target::new(7).collider_2d("body", body)])?;
    ///
    /// let past = hitscan.at(0, Reach::refuse())?;
    /// let hits = past.ray_all([0.0, 9.0, 0.0], [0.0, -1.0, 0.0], &Options::new())?;
    /// assert_eq!((hits[0].target(), hits[0].distance), (Some(7), 6.5));
    /// assert_eq!(hits[1].struck.collider_2d(), Some(ground));
    /// # Ok::<(), memory_hitscan::Error>(())
    /// ```
    pub fn record_colliders_2d(
        &mut self,
        tick: Tick,
        world: &PhysicsWorld,
        targets: impl IntoIterator<Item = impl Borrow<Target<ColliderPart2d>>>,
    ) -> Result<(), Error> {
        let mut lifted = Vec::new();
        for target in targets {
            let target = target.borrow();
            let own = Target::new(target.id)
                .life(target.life)
                .groups(target.groups);
            let mut own = own.teleported(target.teleported);
            for ColliderPart2d { name, collider } in &target.parts {
                let found = colliders::find(world, *collider);
                if let Some((collider, pose)) =
                    found.map_err(|flaw| target.blame(name, "collider", flaw))?
                {
                    let shape = self.lifted.shape(collider.shared_shape());
                    let shape = shape.map_err(|flaw| target.blame(name, "shape", flaw))?;
                    own = own.part(name.clone(), &shape, lift::pose(&pose));
                }
            }
            lifted.push(own);
        }
        self.record(tick, lifted)
    }

    /// Replaces all the scenery with the fixed colliders of a 2D `world` that `keep` accepts: those
    /// that are enabled, are neither sensors nor soft, and have a fixed body or none.
    ///
    /// A piece's groups are its collider's memberships, and [`Struck::collider_2d`] gives its
    /// handle.
    pub fn set_scenery_from_2d(
        &mut self,
        world: &PhysicsWorld,
        keep: impl FnMut(ColliderHandle, &Collider) -> bool,
    ) -> Result<(), Error> {
        let pieces = colliders::fixed(world, keep).map(|(id, collider, pose)| {
            let (of, name) = (Struck::Scenery(id), "shape");
            let shape = self.lifted.shape(collider.shared_shape());
            let shape = shape.map_err(|flaw| Error::Unusable { of, name, flaw })?;
            Ok(Scenery::new(id, &shape, lift::pose(&pose)).groups(colliders::groups(collider)))
        });
        let pieces = pieces.collect::<Result<Vec<_>, Error>>()?;
        self.set_scenery(pieces)
    }
}

impl Struck {
    /// The collider behind scenery that came from [`Hitscan::set_scenery_from_2d`].
    pub fn collider_2d(&self) -> Option<ColliderHandle> {
        match *self {
            Self::Scenery(id) => Some(colliders::handle(id)),
            Self::Part { .. } => None,
        }
    }
}

//! A body from its description and from where its entity is.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::adapter::World;
use super::body::Body;
#[cfg(feature = "mesh")]
use super::meshes::Meshes;
use super::rapier::{Collider, LockedAxes, Pose, RigidBody, RigidBodyHandle, RigidBodySet};
use super::roster::Fit;
use super::stretch::scale_colliders;
use super::tree::{Tree, checked, expect_no_skew, layer};
use super::{ToBevy, ToRapier};
use crate::PhysicsError;
use crate::geometry::within;

#[derive(SystemParam)]
pub struct Maker<'w, 's> {
    pub tree: Tree<'w, 's>,
    #[cfg(feature = "mesh")]
    meshes: Meshes<'w, 's>,
}

/// A body that waits to be made, as the game may already read and change it.
pub struct Draft {
    /// It has its pose and its mass, but no colliders.
    pub body: RigidBody,
    /// The pose that it was given.
    pose: Pose,
    parts: Body,
    pub is_changed: bool,
}

impl Draft {
    pub fn differs_from(&self, description: &Body) -> bool {
        self.is_changed || !self.parts.is(description)
    }

    pub fn collider(&self, index: usize) -> Option<&Collider> {
        self.parts.0.colliders.get(index)
    }

    pub fn collider_mut(&mut self, index: usize) -> Option<&mut Collider> {
        Arc::make_mut(&mut self.parts.0).colliders.get_mut(index)
    }
}

/// The pose of a body that was at `pose` and had the `Transform` `before`, now that it has `after`.
/// What has not changed keeps its bits.
pub fn moved(
    pose: Pose,
    before: &Transform,
    after: &Transform,
    parent: Option<&Transform>,
) -> Pose {
    let new = parent.map_or(*after, |it| within(it, after)).to_rapier();
    let stays = before.translation == after.translation;
    let translation = if stays {
        pose.translation
    } else {
        new.translation
    };
    let stays = before.rotation == after.rotation;
    Pose::from_parts(
        translation,
        if stays { pose.rotation } else { new.rotation },
    )
}

impl Maker<'_, '_> {
    #[cfg_attr(not(feature = "mesh"), allow(unused_variables))]
    pub fn is_loading(&self, entity: Entity, body: &Body) -> bool {
        #[cfg(feature = "mesh")]
        return self.meshes.are_loading(&self.tree, entity, body);
        #[cfg(not(feature = "mesh"))]
        false
    }

    /// What is wrong is reported when the body is made.
    pub fn draft(&self, entity: Entity, description: &Body) -> Draft {
        let mut body = description.0.body.clone();
        if body.is_dynamic() {
            let mut scratch = World::new();
            let (handle, _) = self.make(&mut scratch, entity, description, None, &mut Vec::new());
            weigh(&mut scratch, [handle]);
            // A set takes no colliders over from another.
            let mut bare = RigidBodySet::new();
            let bare_handle = bare.insert(scratch.bodies[handle].clone());
            body = bare[bare_handle].clone();
        } else if let Ok((pose, _)) = self.placement(entity, &body) {
            body.set_position(pose, false);
        }
        Draft {
            pose: *body.position(),
            body,
            parts: description.clone(),
            is_changed: false,
        }
    }

    /// Call [`weigh`] on it afterwards.
    pub fn make(
        &self,
        world: &mut World,
        entity: Entity,
        description: &Body,
        draft: Option<&Draft>,
        errors: &mut Vec<PhysicsError>,
    ) -> (RigidBodyHandle, Fit) {
        let mut unfit = |cause| errors.push(PhysicsError::UnfitTransform { entity, cause });
        let own = &description.0.body;
        let (mut pose, mut fit) = self.placement(entity, own).unwrap_or_else(|cause| {
            unfit(cause);
            let fit = Fit {
                scale: Vec3::ONE,
                layer: layer(&default()),
                parent: None,
            };
            (*own.position(), fit)
        });
        let changed = draft.filter(|draft| draft.is_changed);
        let mut body = changed.map_or(own, |draft| &draft.body).clone();
        if let Some(draft) = changed {
            let by_hand = *body.position();
            if by_hand.translation != draft.pose.translation {
                pose.translation = by_hand.translation;
            }
            if by_hand.rotation != draft.pose.rotation {
                pose.rotation = by_hand.rotation;
            }
        }
        if *body.position() != pose {
            body.set_position(pose, false);
        }
        let handle = world.insert_body(body);
        for collider in &draft.map_or(description, |draft| &draft.parts).0.colliders {
            world.insert_collider(collider.clone(), Some(handle));
        }
        let above = fit.parent.as_ref().map_or(Vec3::ONE, |parent| parent.scale);
        if let Err(cause) = scale_colliders(world, handle, above * fit.scale) {
            unfit(cause);
            fit.scale = above.recip();
        }
        #[cfg(feature = "mesh")]
        match (self.meshes).colliders(&self.tree, entity, description, above * fit.scale) {
            Ok(all) => (all.into_iter()).for_each(|it| _ = world.insert_collider(it, Some(handle))),
            Err(cause) => errors.push(PhysicsError::Meshes { entity, cause }),
        }
        #[cfg(feature = "mesh")]
        if let Some(draft) = changed.filter(|_| description.0.meshes.is_some() && own.is_dynamic())
            && draft.body.mass() == 0.0
            && !draft.body.is_moving()
        {
            // It had no mass, so an impulse has done nothing.
            errors.push(PhysicsError::NotSpawnedYet { entity });
        }
        if description.0.is_blank {
            errors.push(PhysicsError::Undescribed { entity });
        }
        (handle, fit)
    }

    fn placement(&self, entity: Entity, body: &RigidBody) -> Result<(Pose, Fit), &'static str> {
        let whole = self.tree.get(entity).unwrap_or_default();
        let (local, parent) = (checked(whole)?, self.tree.parent(entity)?);
        let own = body.position().to_bevy();
        let pose = match &parent {
            Some(parent) => {
                expect_no_skew(parent, local.rotation != Quat::IDENTITY || can_turn(body))?;
                within(parent, &local).to_rapier()
            }
            // Rapier reports it.
            None if !own.is_finite() => *body.position(),
            None => moved(*body.position(), &own, &local, None),
        };
        let fit = Fit {
            scale: local.scale,
            layer: layer(&whole),
            parent: parent.map(Box::new),
        };
        Ok((pose, fit))
    }
}

fn can_turn(body: &RigidBody) -> bool {
    !body.is_fixed() && !body.locked_axes().contains(LockedAxes::ROTATION_LOCKED)
}

/// Rapier works a body's mass out in the next step, and until then loses or misjudges an impulse.
pub fn weigh(world: &mut World, bodies: impl IntoIterator<Item = RigidBodyHandle>) {
    let is_dynamic = |handle: &_| world.bodies.get(*handle).is_some_and(RigidBody::is_dynamic);
    let bodies = Vec::from_iter(bodies.into_iter().filter(is_dynamic));
    if !bodies.is_empty() {
        world.edit(|plain| {
            for handle in bodies {
                plain.bodies[handle].recompute_mass_properties_from_colliders(&plain.colliders);
            }
        });
    }
}

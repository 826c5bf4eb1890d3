//! The entities' `Transform`s and their hierarchy.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;

use super::rapier::DIM;
use crate::geometry::{normalized, within};
use crate::ledger::HasBody;
use crate::state::Bodiless;

/// A query that names `Disabled` sees such entities too.
type Node = (
    Entity,
    Mut<'static, Transform>,
    &'static mut GlobalTransform,
    Has<Children>,
    Has<Disabled>,
);

#[derive(SystemParam)]
pub struct Tree<'w, 's> {
    bodies: Query<'w, 's, Node, With<HasBody>>,
    others: Query<'w, 's, Node, Without<HasBody>>,
    bodiless: Query<'w, 's, Entity, (Bodiless, Allow<Disabled>)>,
    pub parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    pub children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    pub ticks: SystemChangeTick,
}

/// What is known of who has written the bodies' `Transform`s.
#[derive(Default)]
pub struct Scan {
    /// When they were last looked through.
    pub since: Tick,
    /// When they were last drawn, and those that the game had written by then.
    pub drawn_at: Tick,
    pub overdrawn: EntityHashSet,
    /// The depths that other systems than the frames' have written, which are only drawn.
    pub sorted: EntityHashMap<Layer>,
}

/// The part of a `Transform` that is the body's. In 2D, `z` is the game's.
pub fn solid(transform: Transform) -> Transform {
    with_layer(transform, [0.0, 1.0])
}

/// In 2D, the `z` of a translation and of a scale.
pub type Layer = [f32; 2];

pub fn layer(transform: &Transform) -> Layer {
    match DIM {
        2 => [transform.translation.z, transform.scale.z],
        _ => [0.0, 1.0],
    }
}

pub fn with_layer(mut transform: Transform, layer: Layer) -> Transform {
    if DIM == 2 {
        [transform.translation.z, transform.scale.z] = layer;
    }
    transform
}

/// The `Transform` as a body can have it, or why none can.
pub fn checked(transform: Transform) -> Result<Transform, &'static str> {
    let mut transform = solid(transform);
    transform.rotation = normalized(transform.rotation);
    if !transform.is_finite() {
        Err("it is NaN or infinite, or its rotation is 0")
    } else if transform.scale.abs().min_element() < 1e-6 {
        Err("its scale is 0")
    } else if DIM == 2 && transform.rotation.xyz().xy().length() > 1e-4 {
        Err("in 2D it can turn only about `z`; to mirror it, give it a negative scale")
    } else {
        Ok(transform)
    }
}

/// Fails unless a child that `turns` keeps its angles under `parent`.
pub fn expect_no_skew(parent: &Transform, turns: bool) -> Result<(), &'static str> {
    let scale = &parent.scale.to_array()[..DIM];
    match turns
        && scale
            .iter()
            .any(|axis| (axis / scale[0] - 1.0).abs() > 1e-5)
    {
        true => Err("an ancestor is scaled more along one axis, which skews all that turns in it"),
        false => Ok(()),
    }
}

impl Tree<'_, '_> {
    pub fn get(&self, entity: Entity) -> Option<Transform> {
        let node = self.bodies.get(entity).or_else(|_| self.others.get(entity));
        node.ok().map(|(_, transform, ..)| *transform)
    }

    pub fn has_body(&self, entity: Entity) -> bool {
        self.bodies.contains(entity)
    }

    /// From the root down.
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Transform> {
        let ancestors = self.parents.iter_ancestors(entity);
        let transforms = Vec::from_iter(ancestors.map_while(|ancestor| self.get(ancestor)));
        transforms.into_iter().rev()
    }

    /// Where the entity's parent is in the world, unless that changes nothing.
    pub fn parent(&self, entity: Entity) -> Result<Option<Transform>, &'static str> {
        let mut whole = Transform::IDENTITY;
        for local in self.ancestors(entity) {
            let local = checked(local)?;
            expect_no_skew(&whole, local.rotation != Quat::IDENTITY)?;
            whole = within(&whole, &local);
        }
        Ok(Some(whole).filter(|whole| *whole != Transform::IDENTITY))
    }

    /// Sets the `Transform` of an entity with a body to what `new` makes of it. The
    /// `GlobalTransform`s follow at once, since the last that Bevy worked out were drawn.
    #[inline(always)]
    pub fn set(
        &mut self,
        entity: Entity,
        is_nested: bool,
        new: impl FnOnce(&Transform) -> Transform,
    ) {
        let above = is_nested.then(|| self.above(entity));
        let Ok((_, mut transform, mut global, has_children, _)) = self.bodies.get_mut(entity)
        else {
            return;
        };
        let new = new(&transform);
        let has_moved = transform.set_if_neq(new);
        let whole = above.map_or_else(
            || new.compute_affine().into(),
            |above| above.mul_transform(new),
        );
        if has_moved || *global != whole {
            *global = whole;
        }
        if has_children {
            Self::pass_down(&self.children, &mut self.others, entity, &whole);
        }
    }

    /// The same for one that has moved and has no parent. It need not wait to read what was there.
    #[inline(always)]
    pub fn put(&mut self, entity: Entity, new: Transform) {
        if let Ok((_, mut transform, mut global, has_children, _)) = self.bodies.get_mut(entity) {
            let whole = new.compute_affine().into();
            (*transform, *global) = (new, whole);
            if has_children {
                Self::pass_down(&self.children, &mut self.others, entity, &whole);
            }
        }
    }

    /// The `GlobalTransform` of the entity's parent, to the bit as Bevy works it out.
    #[inline(never)]
    fn above(&self, entity: Entity) -> GlobalTransform {
        let ancestors = self.ancestors(entity);
        ancestors.fold(GlobalTransform::IDENTITY, |whole, it| {
            whole.mul_transform(it)
        })
    }

    /// Does the same for the `Rollback` entities without a body whose `Transform`s have been written
    /// since `tick`, such as a turret on a tank that sleeps.
    pub fn follow_bodiless(&mut self, tick: Tick) {
        for entity in &self.bodiless {
            let is_new =
                |it: Ref<Transform>| it.last_changed().is_newer_than(tick, self.ticks.this_run());
            if self
                .others
                .get(entity)
                .is_ok_and(|(_, transform, ..)| is_new(transform))
            {
                let above = self.above(entity);
                let (_, transform, mut global, ..) =
                    self.others.get_mut(entity).expect("it was found");
                let whole = above.mul_transform(*transform);
                global.set_if_neq(whole);
                Self::pass_down(&self.children, &mut self.others, entity, &whole);
            }
        }
    }

    fn pass_down(
        children: &Query<&Children, Allow<Disabled>>,
        others: &mut Query<Node, Without<HasBody>>,
        parent: Entity,
        above: &GlobalTransform,
    ) {
        for child in children.get(parent).into_iter().flatten() {
            if let Ok((_, transform, mut global, has_children, _)) = others.get_mut(*child) {
                let whole = above.mul_transform(*transform);
                global.set_if_neq(whole);
                if has_children {
                    Self::pass_down(children, others, *child, &whole);
                }
            }
        }
    }

    /// The entities with a body whose `Transform` the game has written since the last call.
    ///
    /// Bevy keeps no list of them. This reads the ticks of a table in one piece, which takes a
    /// fraction of the time that the filter `Changed` does.
    pub fn written(&self, scan: &mut Scan) -> Vec<Entity> {
        let (now, drawn_at) = (self.ticks.this_run(), scan.drawn_at);
        let span = (now.get()).wrapping_sub(std::mem::replace(&mut scan.since, now).get());
        let is_new = |changed: &Tick| now.get().wrapping_sub(changed.get()) < span;
        let mut written = Vec::new();
        let tables = self
            .bodies
            .contiguous_iter()
            .expect("its components are in tables");
        for (entities, transforms, ..) in tables {
            let ticks = transforms.changed_ticks_slice();
            for (entities, ticks) in entities.chunks(256).zip(ticks.chunks(256)) {
                if ticks.iter().fold(false, |any, tick| any | is_new(tick)) {
                    let new = entities
                        .iter()
                        .zip(ticks)
                        .filter(|(_, tick)| is_new(tick) && **tick != drawn_at);
                    written.extend(new.map(|(entity, _)| *entity));
                }
            }
        }
        written.retain(|entity| !scan.overdrawn.contains(entity));
        written.extend(scan.overdrawn.drain());
        written
    }
}

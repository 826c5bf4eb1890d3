//! Impulse joints, named by the two entities that they tie.

use bevy::prelude::*;

use super::physics::Physics;
use super::rapier::{GenericJoint, ImpulseJointHandle};
use super::staged::pair;

impl Physics {
    /// Ties two entities with one of Rapier's joints, whose first body is `a`'s.
    ///
    /// The joint is made at the next step or the end of the frame, so the entities may be ones that
    /// `Commands` has only just spawned. It lasts until [`untie`](Self::untie), or until either
    /// body goes. If one has no body by then, [`NoBody`](crate::PhysicsError::NoBody) is reported.
    ///
    /// You can tie entities in `Startup` too.
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use memory_bevy::dim3::*;
    ///
    /// #[derive(Component)]
    /// struct Walker;
    ///
    /// /// Ties each walker to the first loose thing ahead of it.
    /// fn lasso(mut physics: ResMut<Physics>, walkers: Query<Entity, With<Walker>>) {
    ///     for walker in &walkers {
    ///         let Some(body) = physics.body(walker) else { continue };
    ///         let ray = Ray::new(body.translation(), Vector::X);
    ///         if let Some(hit) = physics.cast_ray(&ray, 10.0, true, QueryFilter::only_dynamic())
    ///             && physics.joint(walker, hit.entity).is_none()
    ///         {
    ///             physics.tie(walker, hit.entity, RopeJointBuilder::new(10.0));
    ///         }
    ///     }
    /// }
    ///
    /// App::new().add_systems(bevy_ggrs::GgrsSchedule, lasso.in_set(PhysicsSystems::BeforeStep));
    /// ```
    pub fn tie(&mut self, a: Entity, b: Entity, joint: impl Into<GenericJoint>) {
        self.is_edited = true;
        let ties = self.staged.ties.entry(pair(a, b)).or_default();
        ties.push(([a, b], joint.into()));
    }

    /// Removes every joint between two entities, and says whether there was one.
    pub fn untie(&mut self, a: Entity, b: Entity) -> bool {
        self.is_edited = true;
        let made = Vec::from_iter(self.joints_between(a, b).map(|(handle, _)| handle));
        for handle in &made {
            self.staged.joints.insert(handle.into_raw_parts(), None);
        }
        self.staged.ties.remove(&pair(a, b)).is_some() || !made.is_empty()
    }

    /// The joint between two entities, or one of them if there are several.
    pub fn joint(&self, a: Entity, b: Entity) -> Option<&GenericJoint> {
        let made = self.joints_between(a, b).next().map(|(_, joint)| joint);
        made.or_else(|| Some(&self.staged.ties.get(&pair(a, b))?.first()?.1))
    }

    /// The same joint, to change it or drive its motor. A change wakes both bodies.
    pub fn joint_mut(&mut self, a: Entity, b: Entity) -> Option<&mut GenericJoint> {
        self.is_edited = true;
        let made = self.joints_between(a, b).next();
        match made.map(|(handle, joint)| (handle.into_raw_parts(), *joint)) {
            Some((handle, joint)) => self
                .staged
                .joints
                .entry(handle)
                .or_insert(Some(joint))
                .as_mut(),
            None => Some(&mut self.staged.ties.get_mut(&pair(a, b))?.first_mut()?.1),
        }
    }

    /// The joints that have been made, as the staged edits will leave them.
    fn joints_between(
        &self,
        a: Entity,
        b: Entity,
    ) -> impl Iterator<Item = (ImpulseJointHandle, &GenericJoint)> {
        let bodies = self.handle(a).zip(self.handle(b));
        let joints = bodies
            .into_iter()
            .flat_map(|(a, b)| self.world.impulse_joints.joints_between(a, b));
        joints.filter_map(|(handle, joint)| {
            match self.staged.joints.get(&handle.into_raw_parts()) {
                Some(staged) => Some((handle, staged.as_ref()?)),
                None => Some((handle, &joint.data)),
            }
        })
    }
}

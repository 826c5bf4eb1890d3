use crate::{Pose, SharedShape};

/// A piece of the level: the ground, a wall, a mesh. It blocks shots, and is the same at every
/// time. What moves, such as a door, is a [`Target`](crate::Target).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenery {
    /// What a hit reports. Ids of scenery and ids of targets have nothing to do with each other.
    pub id: u64,
    /// Shared, never copied.
    pub shape: SharedShape,
    /// Where it is in the world.
    pub pose: Pose,
    /// One bit for each group that it is in. It starts in all of them.
    pub groups: u32,
}

impl Scenery {
    /// A piece at `pose` in the world.
    pub fn new(id: u64, shape: &SharedShape, pose: impl Into<Pose>) -> Self {
        Self {
            id,
            shape: shape.clone(),
            pose: pose.into(),
            groups: u32::MAX,
        }
    }

    /// Sets [`groups`](#structfield.groups).
    #[must_use]
    pub fn groups(self, groups: u32) -> Self {
        Self { groups, ..self }
    }
}

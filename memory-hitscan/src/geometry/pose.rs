//! Poses as they are stored, and as they are used.

use serde::{Deserialize, Serialize};

use crate::{Pose, Rotation, Vector};

/// A pose without padding: the translation, then the rotation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedPose([f32; 3], [f32; 4]);

impl PackedPose {
    #[inline]
    pub fn of(pose: &Pose) -> Self {
        Self(pose.translation.to_array(), pose.rotation.to_array())
    }

    #[inline]
    pub fn get(&self) -> Pose {
        Pose::from_parts(Vector::from_array(self.0), Rotation::from_array(self.1))
    }
}

/// `pose` with a rotation that does not scale.
pub(crate) fn rigid(pose: &Pose) -> Pose {
    Pose::from_parts(pose.translation, pose.rotation.normalize())
}

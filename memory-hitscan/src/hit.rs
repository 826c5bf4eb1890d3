use std::borrow::Cow;
use std::fmt;

use crate::{Time, Vector};

/// What a query met.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Struck {
    /// A part of a target.
    Part {
        /// The id of the target.
        target: u64,
        /// The [life](crate::Target#structfield.life) that it was in at the time.
        life: u32,
        /// The name of the part.
        name: Cow<'static, str>,
    },
    /// The piece of scenery with this id.
    Scenery(u64),
}

impl Struck {
    /// The id of the target, unless this is scenery.
    pub fn target(&self) -> Option<u64> {
        match self {
            Self::Part { target, .. } => Some(*target),
            Self::Scenery(_) => None,
        }
    }

    /// The name of the part, unless this is scenery.
    pub fn part(&self) -> Option<&str> {
        match self {
            Self::Part { name, .. } => Some(name),
            Self::Scenery(_) => None,
        }
    }
}

impl fmt::Display for Struck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Part { target, name, .. } => write!(f, "part `{name}` of target {target}"),
            Self::Scenery(id) => write!(f, "scenery {id}"),
        }
    }
}

/// Where a ray or a swept sphere first meets a part or a piece of scenery.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it met.
    pub struck: Struck,
    /// How far the ray, or the centre of the sphere, had gone, in world units. It is 0 for one
    /// that starts inside.
    pub distance: f32,
    /// The point of contact in the world, on the surface as the margin grew it. At distance 0 it
    /// is the origin.
    pub point: Vector,
    /// The unit normal there, facing the shot. At distance 0 it points back along the shot.
    pub normal: Vector,
    /// The time that was used, after any clamping.
    pub time: Time,
}

impl Hit {
    /// The id of the target, unless scenery was hit.
    pub fn target(&self) -> Option<u64> {
        self.struck.target()
    }

    /// The name of the part, unless scenery was hit.
    pub fn part(&self) -> Option<&str> {
        self.struck.part()
    }
}

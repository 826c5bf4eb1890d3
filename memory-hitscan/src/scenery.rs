use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Section, SharedTable};
use parry3d::bounding_volume::Aabb;
use parry3d::shape::ShapeType;

use crate::frame::repeated;
use crate::narrow::rigid;
use crate::region::grown;
use crate::solid::Solid;
use crate::tree::Tree;
use crate::{HitscanError, Pose, SharedShape, Struck, Vector, check};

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

/// A checked piece of scenery.
pub(crate) struct Fixture {
    pub id: u64,
    pub groups: u32,
    pub pose: Pose,
    pub solid: Solid,
}

impl Fixture {
    pub fn new(piece: &Scenery, shapes: &mut SharedTable) -> Result<Self, HitscanError> {
        let Scenery {
            id, groups, pose, ..
        } = *piece;
        let solid = Solid::new(&piece.shape, shapes).map_err(|flaw| blame(id, "shape", flaw))?;
        Ok(Self {
            id,
            groups,
            pose,
            solid,
        })
    }
}

fn blame(id: u64, name: &'static str, flaw: check::Flaw) -> HitscanError {
    let of = Struck::Scenery(id);
    HitscanError::Unusable { of, name, flaw }
}

/// All the scenery.
#[derive(Default)]
pub(crate) struct Level {
    /// In ascending order of id.
    pub fixtures: Vec<Fixture>,
    pub tree: Tree,
    pub section: OnceLock<Section>,
}

impl Level {
    pub fn new(mut fixtures: Vec<Fixture>) -> Result<Arc<Self>, HitscanError> {
        fixtures.sort_unstable_by_key(|fixture| fixture.id);
        if let Some(id) = repeated(fixtures.iter().map(|fixture| fixture.id)) {
            return Err(HitscanError::Duplicate(Struck::Scenery(id)));
        }
        for Fixture { id, pose, .. } in &fixtures {
            check::pose(pose).map_err(|flaw| blame(*id, "pose", flaw))?;
        }
        let boxes = fixtures.iter().map(|fixture| {
            if fixture.solid.bounds.radius == check::FAR {
                return Aabb::from_half_extents(Vector::ZERO, Vector::splat(check::FAR));
            }
            let (Solid { shape, bounds, .. }, pose) = (&fixture.solid, rigid(&fixture.pose));
            // parry would visit every point of a hull, for each piece that shares it.
            let posed = match shape.shape_type() {
                ShapeType::ConvexPolyhedron | ShapeType::RoundConvexPolyhedron => bounds.at(&pose),
                _ => shape.compute_aabb(&pose),
            };
            grown(posed, 1e-5 * bounds.offset)
        });
        Ok(Arc::new(Self {
            tree: Tree::new(boxes.enumerate().collect()),
            fixtures,
            section: OnceLock::new(),
        }))
    }
}

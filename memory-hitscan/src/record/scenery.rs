//! The scenery as it is kept: checked, and with a tree to search it by.

use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Section, SharedTable};
use parry3d::bounding_volume::Aabb;
use parry3d::shape::ShapeType;

use super::shape::RecordedShape;
use crate::check::{self, repeated};
use crate::geometry::{BoxTree, grown, rigid};
use crate::{Error, Pose, Scenery, Struck, Vector};

/// A checked piece of [`Scenery`].
pub(crate) struct RecordedScenery {
    pub id: u64,
    pub groups: u32,
    pub pose: Pose,
    pub shape: RecordedShape,
}

impl RecordedScenery {
    pub fn new(piece: &Scenery, shapes: &mut SharedTable) -> Result<Self, Error> {
        let Scenery {
            id, groups, pose, ..
        } = *piece;
        let shape =
            RecordedShape::new(&piece.shape, shapes).map_err(|flaw| blame(id, "shape", flaw))?;
        Ok(Self {
            id,
            groups,
            pose,
            shape,
        })
    }
}

fn blame(id: u64, name: &'static str, flaw: check::Flaw) -> Error {
    let of = Struck::Scenery(id);
    Error::Unusable { of, name, flaw }
}

/// All the scenery.
#[derive(Default)]
pub(crate) struct ScenerySet {
    /// In ascending order of id.
    pub all: Vec<RecordedScenery>,
    pub tree: BoxTree,
    pub section: OnceLock<Section>,
}

impl ScenerySet {
    pub fn new(mut pieces: Vec<RecordedScenery>) -> Result<Arc<Self>, Error> {
        pieces.sort_unstable_by_key(|piece| piece.id);
        if let Some(id) = repeated(pieces.iter().map(|piece| piece.id)) {
            return Err(Error::Duplicate(Struck::Scenery(id)));
        }
        for RecordedScenery { id, pose, .. } in &pieces {
            check::pose(pose).map_err(|flaw| blame(*id, "pose", flaw))?;
        }
        let boxes = pieces.iter().map(|piece| {
            if piece.shape.bounds.radius == check::FAR {
                return Aabb::from_half_extents(Vector::ZERO, Vector::splat(check::FAR));
            }
            let (RecordedShape { parry, bounds, .. }, pose) = (&piece.shape, rigid(&piece.pose));
            // parry would visit every point of a hull, for each piece that shares it.
            let posed = match parry.shape_type() {
                ShapeType::ConvexPolyhedron | ShapeType::RoundConvexPolyhedron => bounds.at(&pose),
                _ => parry.compute_aabb(&pose),
            };
            grown(posed, 1e-5 * bounds.offset)
        });
        Ok(Arc::new(Self {
            tree: BoxTree::new(boxes.enumerate().collect()),
            all: pieces,
            section: OnceLock::new(),
        }))
    }
}

//! The scenery as it is kept: checked, and with a tree to search it by.

use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Section, SharedTable};
use parry3d::bounding_volume::Aabb;
use parry3d::shape::ShapeType;

use super::shape::Solid;
use crate::check::{self, repeated};
use crate::geometry::{Tree, grown, rigid};
use crate::{HitscanError, Pose, Scenery, Struck, Vector};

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

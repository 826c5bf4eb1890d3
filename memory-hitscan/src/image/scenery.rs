//! The page of the scenery.

use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::{Page, Section};
use memory_core::codec;

use super::lender::Lender;
use super::malformed::malformed;
use super::numbering::{ShapeNumbering, numbered};
use crate::geometry::PackedPose;
use crate::record::{RecordedScenery, ScenerySet};

/// The id, groups, pose and shape number of a piece of scenery.
type WrittenScenery = (u64, u32, PackedPose, u32);

pub(super) fn write(scenery: &ScenerySet) -> Section {
    let mut numbering = ShapeNumbering::default();
    let pieces = scenery.all.iter().map(|own| {
        let number = numbering.number(&own.shape);
        (own.id, own.groups, PackedPose::of(&own.pose), number)
    });
    let written: Vec<WrittenScenery> = pieces.collect();
    let bytes = codec::encode(&written).expect("numbers always encode");
    Section::new("scenery", vec![Page::with_shared(bytes, numbering.shapes)])
}

pub(super) fn read(page: &Page, lender: &Lender<'_>) -> Result<Arc<ScenerySet>, Error> {
    let shapes = lender.shapes(page.shared())?;
    let written: Vec<WrittenScenery> = codec::decode(page.bytes())?;
    let pieces = written.into_iter().map(|(id, groups, pose, number)| {
        Ok(RecordedScenery {
            id,
            groups,
            pose: pose.get(),
            shape: numbered(&shapes, number)?,
        })
    });
    ScenerySet::new(pieces.collect::<Result<_, Error>>()?).map_err(malformed)
}

//! The page of the scenery.

use std::sync::Arc;

use memory_core::adapter::{Page, Section};
use memory_core::codec;

use super::lender::Lender;
use super::malformed::malformed;
use super::numbering::{Numbering, numbered};
use crate::Error;
use crate::geometry::Packed;
use crate::record::{Fixture, Level};

/// The id, groups, pose and shape number of a piece of scenery.
type WrittenScenery = (u64, u32, Packed, u32);

pub(super) fn write(level: &Level) -> Section {
    let mut numbering = Numbering::default();
    let pieces = level.fixtures.iter().map(|own| {
        let shape = numbering.number(&own.solid);
        (own.id, own.groups, Packed::of(&own.pose), shape)
    });
    let written: Vec<WrittenScenery> = pieces.collect();
    let bytes = codec::encode(&written).expect("numbers always encode");
    Section::new("scenery", vec![Page::with_shared(bytes, numbering.shapes)])
}

pub(super) fn read(page: &Page, lender: &Lender<'_>) -> Result<Arc<Level>, Error> {
    let solids = lender.solids(page.shared())?;
    let written: Vec<WrittenScenery> = codec::decode(page.bytes())?;
    let fixtures = written.into_iter().map(|(id, groups, pose, shape)| {
        Ok(Fixture {
            id,
            groups,
            pose: pose.get(),
            solid: numbered(&solids, shape)?,
        })
    });
    Level::new(fixtures.collect::<Result<_, Error>>()?).map_err(malformed)
}

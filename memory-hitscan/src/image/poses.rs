//! The second page of a tick: its number, and the poses of its parts.

use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::{Content, Page, Shared};
use memory_core::codec;
use serde::Deserialize;

use super::lender::Lender;
use super::malformed::{expect, malformed};
use crate::geometry::PackedPose;
use crate::record::{PosesTag, RecordedTick, TargetSet};
use crate::{Tick, check};

/// The poses of a tick, as a shared part.
#[derive(Deserialize)]
#[serde(try_from = "(PosesTag, Vec<PackedPose>)")]
struct PosesContent(Arc<[PackedPose]>);

impl TryFrom<(PosesTag, Vec<PackedPose>)> for PosesContent {
    type Error = String;

    fn try_from((_, poses): (PosesTag, Vec<PackedPose>)) -> Result<Self, String> {
        let checked = poses.iter().try_for_each(|pose| check::pose(&pose.get()));
        checked.map_err(|flaw| format!("a pose {flaw}"))?;
        Ok(Self(poses.into()))
    }
}

impl Content for PosesContent {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&(PosesTag::default(), &*self.0))
    }
}

pub(super) fn write(recorded: &RecordedTick) -> Page {
    let poses = Shared::new(PosesContent(recorded.poses.clone()));
    let tick = codec::encode(&recorded.tick).expect("numbers always encode");
    Page::with_shared(tick, [poses])
}

pub(super) fn read(
    page: &Page,
    targets: Arc<TargetSet>,
    lender: &Lender<'_>,
) -> Result<Arc<RecordedTick>, Error> {
    let tick: Tick = codec::decode(page.bytes())?;
    let [poses] = page.shared().collect::<Vec<_>>()[..] else {
        return Err(malformed("a tick lacks its poses"));
    };
    let PosesContent(poses) = lender.found(poses)?.open()?;
    expect(
        poses.len() == targets.poses,
        "its parts and poses differ in number",
    )?;
    Ok(RecordedTick::new(tick, targets, poses.clone()))
}

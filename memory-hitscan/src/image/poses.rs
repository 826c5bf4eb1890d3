//! The second page of a tick: its number, and the poses of its parts.

use std::sync::Arc;

use memory_core::adapter::{Content, Page, Shared};
use memory_core::codec;
use serde::Deserialize;

use super::lender::Lender;
use super::malformed::{expect, malformed};
use crate::geometry::Packed;
use crate::record::{Frame, PosesTag, Roster};
use crate::{Error, Tick, check};

/// The poses of a tick, as a shared part.
#[derive(Deserialize)]
#[serde(try_from = "(PosesTag, Vec<Packed>)")]
struct Poses(Arc<[Packed]>);

impl TryFrom<(PosesTag, Vec<Packed>)> for Poses {
    type Error = String;

    fn try_from((_, poses): (PosesTag, Vec<Packed>)) -> Result<Self, String> {
        let checked = poses.iter().try_for_each(|pose| check::pose(&pose.get()));
        checked.map_err(|flaw| format!("a pose {flaw}"))?;
        Ok(Self(poses.into()))
    }
}

impl Content for Poses {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&(PosesTag::default(), &*self.0))
    }
}

pub(super) fn write(frame: &Frame) -> Page {
    let poses = Shared::new(Poses(frame.poses.clone()));
    let tick = codec::encode(&frame.tick).expect("numbers always encode");
    Page::with_shared(tick, [poses])
}

pub(super) fn read(
    page: &Page,
    roster: Arc<Roster>,
    lender: &Lender<'_>,
) -> Result<Arc<Frame>, Error> {
    let tick: Tick = codec::decode(page.bytes())?;
    let [poses] = page.shared().collect::<Vec<_>>()[..] else {
        return Err(malformed("a tick lacks its poses"));
    };
    let Poses(poses) = lender.found(poses)?.open()?;
    expect(
        poses.len() == roster.poses,
        "its parts and poses differ in number",
    )?;
    Ok(Frame::new(tick, roster, poses.clone()))
}

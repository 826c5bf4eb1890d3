//! One recorded tick: who was there, which seldom changes, and the poses, which always do.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Page, SharedTable};

use super::index::SpanIndex;
use super::shape::RecordedShape;
use super::target::{RecordedPart, RecordedTarget, TargetSet};
use crate::check::{self, repeated};
use crate::geometry::PackedPose;
use crate::{Error, Pose, SharedShape, Target, Tick};

/// The targets of one tick with their poses, and what holds and queries cache for it.
pub(crate) struct RecordedTick {
    pub tick: Tick,
    pub targets: Arc<TargetSet>,
    pub poses: Arc<[PackedPose]>,
    pub page: OnceLock<Page>,
    /// For queries at this very tick.
    pub still: OnceLock<SpanIndex>,
    /// For queries between the tick before and this one. It is kept here because a tick has
    /// one past but, through rollbacks, many futures.
    pub arrival: OnceLock<SpanIndex>,
    /// The last life of each target, for queries while this is the latest tick.
    pub lives: OnceLock<BTreeMap<u64, u32>>,
}

/// A part as the game hands it in.
pub(crate) type GivenPart<'a> = (&'a Cow<'static, str>, &'a SharedShape, Pose);

impl RecordedTick {
    pub fn new(tick: Tick, targets: Arc<TargetSet>, poses: Arc<[PackedPose]>) -> Arc<Self> {
        Arc::new(Self {
            tick,
            targets,
            poses,
            page: OnceLock::new(),
            still: OnceLock::new(),
            arrival: OnceLock::new(),
            lives: OnceLock::new(),
        })
    }

    /// Checks `targets`, and shares with `like` all that it can. `read` gives each part, or
    /// `None` to leave it out.
    pub fn record<'a, P: 'a>(
        tick: Tick,
        mut targets: Vec<&'a Target<P>>,
        read: impl Fn(&Target<P>, &'a P) -> Result<Option<GivenPart<'a>>, Error>,
        like: Option<&RecordedTick>,
        shapes: &mut SharedTable,
    ) -> Result<Arc<Self>, Error> {
        targets.sort_unstable_by_key(|target| target.id);
        if let Some(id) = repeated(targets.iter().map(|target| target.id)) {
            return Err(Error::DuplicateTarget(id));
        }
        let mut poses = Vec::with_capacity(targets.iter().map(|target| target.parts.len()).sum());
        let mut recorded: Vec<RecordedTarget> = Vec::with_capacity(targets.len());
        let mut given = Vec::new();
        for target in targets {
            given.clear();
            for part in &target.parts {
                if let Some((name, shape, pose)) = read(target, part)? {
                    check::pose(&pose).map_err(|flaw| target.blame(name, "pose", flaw))?;
                    poses.push(PackedPose::of(&pose));
                    given.push((name, shape));
                }
            }
            let before = like.and_then(|like| like.targets.find(target.id));
            let mut alike = before.into_iter().chain(recorded.last());
            let parts = match alike.find(|own| are_alike(&own.parts, &given)) {
                Some(own) => own.parts.clone(),
                None => record_parts(target, &given, shapes)?,
            };
            recorded.push(RecordedTarget::new(
                target.id,
                target.life,
                target.groups,
                target.teleported,
                parts,
            ));
        }
        let same = like.map(|like| &like.targets).filter(|set| {
            let mut pairs = set.all.iter().zip(&recorded);
            set.all.len() == recorded.len() && pairs.all(|(old, new)| old.is(new))
        });
        let set = same.cloned().unwrap_or_else(|| TargetSet::new(recorded));
        Ok(Self::new(tick, set, poses.into()))
    }

    pub fn poses_of(&self, target: &RecordedTarget) -> &[PackedPose] {
        &self.poses[target.first..][..target.parts.len()]
    }
}

type NamedShape<'a> = (&'a Cow<'static, str>, &'a SharedShape);

fn are_alike(parts: &[RecordedPart], given: &[NamedShape<'_>]) -> bool {
    let same = |(part, (name, shape)): (&RecordedPart, &NamedShape<'_>)| {
        let (own, name): (&str, &str) = (&part.name, name);
        (std::ptr::eq(own, name) || own == name) && part.shape.is(shape)
    };
    parts.len() == given.len() && parts.iter().zip(given).all(same)
}

fn record_parts<P>(
    target: &Target<P>,
    given: &[NamedShape<'_>],
    shapes: &mut SharedTable,
) -> Result<Arc<[RecordedPart]>, Error> {
    if let Some(name) = repeated(given.iter().map(|(name, _)| *name)) {
        return Err(Error::Duplicate(target.struck(name)));
    }
    let parts = given.iter().map(|&(name, shape)| {
        let shape =
            RecordedShape::new(shape, shapes).map_err(|flaw| target.blame(name, "shape", flaw))?;
        let name = name.clone();
        Ok(RecordedPart { name, shape })
    });
    parts.collect()
}

//! One recorded tick: who was there, which seldom changes, and the poses, which always do.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Page, SharedTable};

use super::index::Index;
use super::shape::Solid;
use super::target::{Limb, Member, Roster};
use crate::check::{self, repeated};
use crate::geometry::Packed;
use crate::{HitscanError, Pose, SharedShape, Target, Tick};

pub(crate) struct Frame {
    pub tick: Tick,
    pub roster: Arc<Roster>,
    pub poses: Arc<[Packed]>,
    pub page: OnceLock<Page>,
    /// For queries at this very tick.
    pub still: OnceLock<Index>,
    /// For queries between the frame before and this one. It is kept here because a frame has
    /// one past but, through rollbacks, many futures.
    pub arrival: OnceLock<Index>,
    /// The last life of each target, for queries while this is the latest frame.
    pub lives: OnceLock<BTreeMap<u64, u32>>,
}

/// A part as the game hands it in.
pub(crate) type Given<'a> = (&'a Cow<'static, str>, &'a SharedShape, Pose);

impl Frame {
    pub fn new(tick: Tick, roster: Arc<Roster>, poses: Arc<[Packed]>) -> Arc<Self> {
        Arc::new(Self {
            tick,
            roster,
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
        read: impl Fn(&Target<P>, &'a P) -> Result<Option<Given<'a>>, HitscanError>,
        like: Option<&Frame>,
        shapes: &mut SharedTable,
    ) -> Result<Arc<Self>, HitscanError> {
        targets.sort_unstable_by_key(|target| target.id);
        if let Some(id) = repeated(targets.iter().map(|target| target.id)) {
            return Err(HitscanError::DuplicateTarget(id));
        }
        let mut poses = Vec::with_capacity(targets.iter().map(|target| target.parts.len()).sum());
        let mut members: Vec<Member> = Vec::with_capacity(targets.len());
        let mut given = Vec::new();
        for target in targets {
            given.clear();
            for part in &target.parts {
                if let Some((name, shape, pose)) = read(target, part)? {
                    check::pose(&pose).map_err(|flaw| target.blame(name, "pose", flaw))?;
                    poses.push(Packed::of(&pose));
                    given.push((name, shape));
                }
            }
            let before = like.and_then(|like| like.roster.find(target.id));
            let mut alike = before.into_iter().chain(members.last());
            let limbs = match alike.find(|member| are_alike(&member.limbs, &given)) {
                Some(member) => member.limbs.clone(),
                None => new_limbs(target, &given, shapes)?,
            };
            members.push(Member {
                id: target.id,
                life: target.life,
                groups: target.groups,
                teleported: target.teleported,
                first: 0,
                first_block: 0,
                limbs,
            });
        }
        let same = like.map(|like| &like.roster).filter(|roster| {
            let mut pairs = roster.members.iter().zip(&members);
            roster.members.len() == members.len() && pairs.all(|(old, new)| old.is(new))
        });
        let roster = same.cloned().unwrap_or_else(|| Roster::new(members));
        Ok(Self::new(tick, roster, poses.into()))
    }

    pub fn poses_of(&self, member: &Member) -> &[Packed] {
        &self.poses[member.first..][..member.limbs.len()]
    }
}

type Named<'a> = (&'a Cow<'static, str>, &'a SharedShape);

fn are_alike(limbs: &[Limb], given: &[Named<'_>]) -> bool {
    let same = |(limb, (name, shape)): (&Limb, &Named<'_>)| {
        let (own, name): (&str, &str) = (&limb.name, name);
        (std::ptr::eq(own, name) || own == name) && limb.solid.is(shape)
    };
    limbs.len() == given.len() && limbs.iter().zip(given).all(same)
}

fn new_limbs<P>(
    target: &Target<P>,
    given: &[Named<'_>],
    shapes: &mut SharedTable,
) -> Result<Arc<[Limb]>, HitscanError> {
    if let Some(name) = repeated(given.iter().map(|(name, _)| *name)) {
        return Err(HitscanError::Duplicate(target.struck(name)));
    }
    let limbs = given.iter().map(|&(name, shape)| {
        let solid = Solid::new(shape, shapes).map_err(|flaw| target.blame(name, "shape", flaw))?;
        let name = name.clone();
        Ok(Limb { name, solid })
    });
    limbs.collect()
}

//! One recorded tick: who was there, which seldom changes, and the poses, which always do.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use memory_core::adapter::{Page, SharedTable};
use serde::{Deserialize, Serialize};

use crate::region::LANES;
use crate::solid::Solid;
use crate::span::Index;
use crate::{HitscanError, Pose, Rotation, SharedShape, Struck, Target, Tick, Vector, check};

/// A pose without padding: the translation, then the rotation.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Packed([f32; 3], [f32; 4]);

impl Packed {
    #[inline]
    pub fn of(pose: &Pose) -> Self {
        Self(pose.translation.to_array(), pose.rotation.to_array())
    }

    #[inline]
    pub fn get(&self) -> Pose {
        Pose::from_parts(Vector::from_array(self.0), Rotation::from_array(self.1))
    }
}

/// A part without its pose.
pub(crate) struct Limb {
    pub name: Cow<'static, str>,
    pub solid: Solid,
}

/// A target without its poses.
pub(crate) struct Member {
    pub id: u64,
    pub life: u32,
    pub groups: u32,
    pub teleported: bool,
    /// Where its poses start in the frame's, and its blocks in an index. [`Roster::new`] sets them.
    pub first: usize,
    pub first_block: usize,
    /// Shared with other ticks, and with neighbours that are built alike.
    pub limbs: Arc<[Limb]>,
}

impl Member {
    pub fn struck(&self, limb: usize) -> Struck {
        Struck::Part {
            target: self.id,
            life: self.life,
            name: self.limbs[limb].name.clone(),
        }
    }

    fn is(&self, other: &Self) -> bool {
        let marks = |member: &Self| (member.id, member.life, member.groups, member.teleported);
        marks(self) == marks(other) && Arc::ptr_eq(&self.limbs, &other.limbs)
    }
}

/// The targets of a tick. Ticks share it for as long as only poses change.
pub(crate) struct Roster {
    /// In ascending order of id.
    pub members: Arc<[Member]>,
    /// How many poses and blocks all of them take.
    pub poses: usize,
    pub blocks: usize,
    pub page: OnceLock<Page>,
}

impl Roster {
    pub fn new(mut members: Vec<Member>) -> Arc<Self> {
        let (mut poses, mut blocks) = (0, 0);
        for member in &mut members {
            (member.first, member.first_block) = (poses, blocks);
            poses += member.limbs.len();
            blocks += member.limbs.len().div_ceil(LANES);
        }
        Arc::new(Self {
            members: members.into(),
            poses,
            blocks,
            page: OnceLock::new(),
        })
    }

    pub fn find(&self, id: u64) -> Option<&Member> {
        let at = self.members.binary_search_by_key(&id, |member| member.id);
        at.ok().map(|at| &self.members[at])
    }
}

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

impl<P> Target<P> {
    fn struck(&self, part: &str) -> Struck {
        Struck::Part {
            target: self.id,
            life: self.life,
            name: part.to_owned().into(),
        }
    }

    pub(crate) fn blame(&self, part: &str, name: &'static str, flaw: check::Flaw) -> HitscanError {
        let of = self.struck(part);
        HitscanError::Unusable { of, name, flaw }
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

/// The least of the keys that come more than once.
pub(crate) fn repeated<K: Ord + Copy>(keys: impl Iterator<Item = K>) -> Option<K> {
    let mut keys: Vec<K> = keys.collect();
    keys.sort_unstable();
    let pair = keys.windows(2).find(|pair| pair[0] == pair[1]);
    pair.map(|pair| pair[0])
}

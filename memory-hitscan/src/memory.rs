//! Holding and taking.
//!
//! | Section | Page | Own bytes | Shared parts |
//! |---|---|---|---|
//! | `header` | one | the version, the capacity, the number of ticks | |
//! | `scenery` | one | the id, groups, pose and shape number of each piece | its shapes |
//! | `ticks` | two a tick | | its roster, then its shapes |
//! | | | the tick | its poses |
//!
//! Rosters and poses are shared parts rather than bytes. A hold then copies nothing, and a delta
//! finds a tick in its base although the tick has moved up the list.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use memory_core::adapter::{Content, Live, Page, Section, Shared};
use memory_core::codec;
use serde::{Deserialize, Serialize};

use crate::frame::{Frame, Limb, Member, Packed, Roster, repeated};
use crate::hitscan::State;
use crate::scenery::{Fixture, Level};
use crate::solid::{Numbering, Solid, numbered};
use crate::tag::{PosesTag, RosterTag};
use crate::{Diff, Error, Held, Hitscan, Memory, Row, Staged, Tick, check};

const KIND: &str = "hitscan";
const VERSION: u32 = 1;

impl Live for State {}

impl Memory for Hitscan {
    fn hold(&self) -> Result<Held, Error> {
        let live = Arc::new(self.state.clone());
        Ok(Held::from_sections(KIND, self.state.sections(), Some(live)))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let state = self.state.open(held)?;
        Ok(Staged::new(move || self.state = state))
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|_, left, right| {
            if left.kind() != KIND {
                return Ok(None);
            }
            crate::diff::states(&self.state.open(left)?, &self.state.open(right)?).map(Some)
        })
    }
}

impl Row for Hitscan {
    fn kind() -> String {
        KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        Self::new(0).state.open(held).map(Self::from_state)
    }
}

/// The poses of a tick.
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

/// A target as it is written.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    id: u64,
    life: u32,
    groups: u32,
    teleported: bool,
    /// The name and the shape number of each.
    parts: Vec<(Cow<'static, str>, u32)>,
}

/// A roster as a shared part. A delta mixes parts that were read with parts of a base that was
/// held here, so both must be of one type.
#[derive(Deserialize)]
#[serde(from = "(RosterTag, Vec<Entry>)")]
enum Entries {
    Recorded(Arc<[Member]>),
    Read(Vec<Entry>),
}

impl From<(RosterTag, Vec<Entry>)> for Entries {
    fn from((_, entries): (RosterTag, Vec<Entry>)) -> Self {
        Self::Read(entries)
    }
}

impl Entries {
    fn get(&self) -> Cow<'_, [Entry]> {
        let members = match self {
            Self::Read(entries) => return entries.into(),
            Self::Recorded(members) => members,
        };
        let mut numbering = Numbering::default();
        let entries = members.iter().map(|member| Entry {
            id: member.id,
            life: member.life,
            groups: member.groups,
            teleported: member.teleported,
            parts: (member.limbs.iter())
                .map(|limb| (limb.name.clone(), numbering.number(&limb.solid)))
                .collect(),
        });
        entries.collect()
    }
}

impl Content for Entries {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&(RosterTag::default(), self.get()))
    }
}

/// The id, groups, pose and shape number of a piece of scenery.
type Piece = (u64, u32, Packed, u32);

fn plain(numbers: &impl Serialize) -> Vec<u8> {
    codec::encode(numbers).expect("numbers always encode")
}

fn level_section(level: &Level) -> Section {
    let mut numbering = Numbering::default();
    let pieces = level.fixtures.iter().map(|own| {
        let shape = numbering.number(&own.solid);
        (own.id, own.groups, Packed::of(&own.pose), shape)
    });
    let bytes = plain(&pieces.collect::<Vec<Piece>>());
    Section::new("scenery", vec![Page::with_shared(bytes, numbering.shapes)])
}

fn roster_page(roster: &Roster) -> Page {
    let mut numbering = Numbering::default();
    for alike in roster
        .members
        .chunk_by(|a, b| Arc::ptr_eq(&a.limbs, &b.limbs))
    {
        for limb in &*alike[0].limbs {
            numbering.number(&limb.solid);
        }
    }
    let entries = Shared::new(Entries::Recorded(roster.members.clone()));
    Page::with_shared(Vec::new(), [entries].into_iter().chain(numbering.shapes))
}

fn poses_page(frame: &Frame) -> Page {
    let poses = Shared::new(Poses(frame.poses.clone()));
    Page::with_shared(plain(&frame.tick), [poses])
}

impl State {
    fn sections(&self) -> Vec<Section> {
        let header = plain(&(VERSION, self.capacity as u64, self.frames.len() as u64));
        let scenery = self
            .level
            .section
            .get_or_init(|| level_section(&self.level));
        let mut pages = Vec::with_capacity(2 * self.frames.len());
        for frame in &self.frames {
            let roster = &frame.roster;
            pages.push(roster.page.get_or_init(|| roster_page(roster)).clone());
            pages.push(frame.page.get_or_init(|| poses_page(frame)).clone());
        }
        vec![
            Section::new("header", vec![Page::new(header)]),
            scenery.clone(),
            Section::new("ticks", pages),
        ]
    }

    /// The state in `held`. `self` lends what the writer of portable bytes left out.
    fn open(&self, held: &Held) -> Result<Self, Error> {
        held.expect_kind(KIND)?;
        match held.live::<Self>() {
            Some(state) => Ok(state.clone()),
            None => Opener::new(self).state(held),
        }
    }
}

fn malformed(what: impl std::fmt::Display) -> Error {
    Error::Decode(format!("not a hitscan history: {what}"))
}

fn expect(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| malformed(otherwise))
}

/// Reads pages, and refuses all that recording would have refused.
struct Opener<'a> {
    receiver: &'a State,
    /// The receiver's shared parts by id, gathered on first need.
    at_hand: OnceCell<HashMap<u128, Shared>>,
}

impl<'a> Opener<'a> {
    fn new(receiver: &'a State) -> Self {
        let at_hand = OnceCell::new();
        Self { receiver, at_hand }
    }

    fn state(&self, held: &Held) -> Result<State, Error> {
        let pages: Vec<_> = held.sections().iter().map(Section::pages).collect();
        let header = pages.first().and_then(|pages| pages.first());
        if let Some(version) = header.and_then(|page| page.bytes().first_chunk())
            && let found = u32::from_le_bytes(*version)
            && found != VERSION
        {
            return Err(Error::Decode(format!(
                "the hitscan history is in version {found}; this release reads version {VERSION}"
            )));
        }
        let [[header], [scenery], ticks] = pages[..] else {
            return Err(malformed("it lacks a header, scenery or ticks"));
        };
        let (_, capacity, count): (u32, u64, u64) = codec::decode(header.bytes())?;
        let (ticks, rest) = ticks.as_chunks::<2>();
        let counted = rest.is_empty() && ticks.len() as u64 == count && count <= capacity;
        expect(counted, "its header and its ticks disagree")?;
        if let Some(received) = held.received() {
            self.expect_within(ticks, received.max_decompressed())?;
        }
        let mut state = State {
            capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
            level: self.level(scenery)?,
            frames: Default::default(),
        };
        let mut rosters: HashMap<Vec<u128>, Arc<Roster>> = HashMap::new();
        for [roster, poses] in ticks {
            let ids: Vec<_> = roster.shared().map(Shared::id).collect();
            let before = state.frames.back();
            let roster = match rosters.get(&ids) {
                Some(known) => known.clone(),
                None => self.roster(roster, before.map(|frame| &*frame.roster))?,
            };
            rosters.insert(ids, roster.clone());
            let frame = self.frame(poses, roster)?;
            let later = before.is_none_or(|before| before.tick < frame.tick);
            expect(later, "its ticks are out of order")?;
            state.frames.push_back(frame);
        }
        Ok(state)
    }

    /// A few bytes can use one large roster or list of poses in a million ticks. Each use may
    /// cost its whole size: here, in a hold, in a diff or in a query. Shapes cost theirs once.
    fn expect_within(&self, ticks: &[[Page; 2]], limit: usize) -> Result<(), Error> {
        let (name, mut left) = ("max_decompressed", limit);
        let pages = ticks.as_flattened().iter();
        for part in pages.filter_map(|page| page.shared().next()) {
            let size = self.found(part)?.size();
            left = left.checked_sub(size).ok_or(Error::Limit { name, limit })?;
        }
        Ok(())
    }

    fn found<'s>(&'s self, shared: &'s Shared) -> Result<&'s Shared, Error> {
        if !shared.is_left_out() {
            return Ok(shared);
        }
        let at_hand = self.at_hand.get_or_init(|| {
            let sections = self.receiver.sections();
            let pages = sections.iter().flat_map(Section::pages);
            let parts = pages.flat_map(Page::shared);
            parts.map(|own| (own.id(), own.clone())).collect()
        });
        let id = shared.id();
        at_hand.get(&id).ok_or(Error::MissingShape { id })
    }

    fn solids<'s>(&self, shapes: impl Iterator<Item = &'s Shared>) -> Result<Vec<Solid>, Error> {
        shapes
            .map(|shape| Solid::open(self.found(shape)?))
            .collect()
    }

    fn level(&self, page: &Page) -> Result<Arc<Level>, Error> {
        let solids = self.solids(page.shared())?;
        let pieces: Vec<Piece> = codec::decode(page.bytes())?;
        let fixtures = pieces.into_iter().map(|(id, groups, pose, shape)| {
            Ok(Fixture {
                id,
                groups,
                pose: pose.get(),
                solid: numbered(&solids, shape)?,
            })
        });
        Level::new(fixtures.collect::<Result<_, Error>>()?).map_err(malformed)
    }

    fn roster(&self, page: &Page, before: Option<&Roster>) -> Result<Arc<Roster>, Error> {
        let mut shared = page.shared();
        let entries = shared.next().filter(|_| page.bytes().is_empty());
        let entries = entries.ok_or_else(|| malformed("a tick lacks its targets"))?;
        let entries = self.found(entries)?.open::<Entries>()?.get();
        let solids = self.solids(shared)?;
        let ascending = entries.is_sorted_by(|a, b| a.id < b.id);
        expect(ascending, "its targets are repeated or out of order")?;
        let mut members = Vec::<Member>::new();
        for entry in &*entries {
            let before = before.and_then(|before| before.find(entry.id));
            let mut alike = before.into_iter().chain(members.last());
            let limbs = match alike.find(|member| entry.has(&member.limbs, &solids)) {
                Some(member) => member.limbs.clone(),
                None => entry.limbs(&solids)?,
            };
            members.push(Member {
                id: entry.id,
                life: entry.life,
                groups: entry.groups,
                teleported: entry.teleported,
                first: 0,
                first_block: 0,
                limbs,
            });
        }
        Ok(Roster::new(members))
    }

    fn frame(&self, page: &Page, roster: Arc<Roster>) -> Result<Arc<Frame>, Error> {
        let tick: Tick = codec::decode(page.bytes())?;
        let [poses] = page.shared().collect::<Vec<_>>()[..] else {
            return Err(malformed("a tick lacks its poses"));
        };
        let Poses(poses) = self.found(poses)?.open()?;
        expect(
            poses.len() == roster.poses,
            "its parts and poses differ in number",
        )?;
        Ok(Frame::new(tick, roster, poses.clone()))
    }
}

impl Entry {
    fn has(&self, limbs: &[Limb], solids: &[Solid]) -> bool {
        let mut pairs = self.parts.iter().zip(limbs);
        self.parts.len() == limbs.len()
            && pairs.all(|((name, shape), limb)| {
                let solid = solids.get(*shape as usize);
                *name == limb.name && solid.is_some_and(|solid| solid.is(&limb.solid.shape))
            })
    }

    fn limbs(&self, solids: &[Solid]) -> Result<Arc<[Limb]>, Error> {
        let distinct = repeated(self.parts.iter().map(|(name, _)| name)).is_none();
        expect(distinct, "two parts of a target have one name")?;
        let limbs = self.parts.iter().map(|(name, shape)| {
            let (name, solid) = (name.clone(), numbered(solids, *shape)?);
            Ok(Limb { name, solid })
        });
        limbs.collect()
    }
}

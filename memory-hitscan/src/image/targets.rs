//! The first page of a tick: its targets, and the shapes of their parts.

use std::borrow::Cow;
use std::sync::Arc;

use memory_core::adapter::{Content, Page, Shared};
use memory_core::codec;
use serde::{Deserialize, Serialize};

use super::lender::Lender;
use super::malformed::{expect, malformed};
use super::numbering::{Numbering, numbered};
use crate::Error;
use crate::check::repeated;
use crate::record::{Limb, Member, Roster, RosterTag, Solid};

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

pub(super) fn write(roster: &Roster) -> Page {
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

/// Shares lists of parts with `before`, the targets of the tick before, as recording does.
pub(super) fn read(
    page: &Page,
    before: Option<&Roster>,
    lender: &Lender<'_>,
) -> Result<Arc<Roster>, Error> {
    let mut shared = page.shared();
    let entries = shared.next().filter(|_| page.bytes().is_empty());
    let entries = entries.ok_or_else(|| malformed("a tick lacks its targets"))?;
    let entries = lender.found(entries)?.open::<Entries>()?.get();
    let solids = lender.solids(shared)?;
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

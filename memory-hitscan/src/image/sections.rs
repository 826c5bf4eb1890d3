//! The whole image: its header, and the order of its pages.

use std::collections::HashMap;
use std::sync::Arc;

use memory_core::adapter::{Page, Section, Shared};
use memory_core::codec;

use super::lender::Lender;
use super::malformed::{expect, malformed};
use super::{poses, scenery, targets};
use crate::record::{Roster, State};
use crate::{Error, Held};

const VERSION: u32 = 1;

pub(crate) fn write(state: &State) -> Vec<Section> {
    let header = (VERSION, state.capacity as u64, state.frames.len() as u64);
    let header = codec::encode(&header).expect("numbers always encode");
    let scenery = state
        .level
        .section
        .get_or_init(|| scenery::write(&state.level));
    let mut pages = Vec::with_capacity(2 * state.frames.len());
    for frame in &state.frames {
        let roster = &frame.roster;
        pages.push(roster.page.get_or_init(|| targets::write(roster)).clone());
        pages.push(frame.page.get_or_init(|| poses::write(frame)).clone());
    }
    vec![
        Section::new("header", vec![Page::new(header)]),
        scenery.clone(),
        Section::new("ticks", pages),
    ]
}

/// Refuses all that recording would have refused. `receiver` lends what the writer of portable
/// bytes left out.
pub(crate) fn read(held: &Held, receiver: &State) -> Result<State, Error> {
    let own_sections = || write(receiver);
    let lender = Lender::new(&own_sections);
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
    let [[header], [scenery_page], ticks] = pages[..] else {
        return Err(malformed("it lacks a header, scenery or ticks"));
    };
    let (_, capacity, count): (u32, u64, u64) = codec::decode(header.bytes())?;
    let (ticks, rest) = ticks.as_chunks::<2>();
    let counted = rest.is_empty() && ticks.len() as u64 == count && count <= capacity;
    expect(counted, "its header and its ticks disagree")?;
    if let Some(received) = held.received() {
        expect_within(ticks, received.max_decompressed(), &lender)?;
    }
    let mut state = State {
        capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
        level: scenery::read(scenery_page, &lender)?,
        frames: Default::default(),
    };
    let mut known_sets: HashMap<Vec<u128>, Arc<Roster>> = HashMap::new();
    for [targets_page, poses_page] in ticks {
        let ids: Vec<_> = targets_page.shared().map(Shared::id).collect();
        let before = state.frames.back();
        let roster = match known_sets.get(&ids) {
            Some(known) => known.clone(),
            None => {
                let before = before.map(|frame| &*frame.roster);
                targets::read(targets_page, before, &lender)?
            }
        };
        known_sets.insert(ids, roster.clone());
        let frame = poses::read(poses_page, roster, &lender)?;
        let later = before.is_none_or(|before| before.tick < frame.tick);
        expect(later, "its ticks are out of order")?;
        state.frames.push_back(frame);
    }
    Ok(state)
}

/// A few bytes can use one large roster or list of poses in a million ticks. Each use may
/// cost its whole size: here, in a hold, in a diff or in a query. Shapes cost theirs once.
fn expect_within(ticks: &[[Page; 2]], limit: usize, lender: &Lender<'_>) -> Result<(), Error> {
    let (name, mut left) = ("max_decompressed", limit);
    let pages = ticks.as_flattened().iter();
    for shared in pages.filter_map(|page| page.shared().next()) {
        let size = lender.found(shared)?.size();
        left = left.checked_sub(size).ok_or(Error::Limit { name, limit })?;
    }
    Ok(())
}

//! The whole image: its header, and the order of its pages.

use std::collections::HashMap;
use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::{Page, Section, Shared};
use memory_core::codec;

use super::lender::Lender;
use super::malformed::{expect, malformed};
use super::{poses, scenery, targets};
use crate::Held;
use crate::record::{HitscanState, TargetSet};

const VERSION: u32 = 1;

pub(crate) fn write(state: &HitscanState) -> Vec<Section> {
    let header = (VERSION, state.capacity as u64, state.ticks.len() as u64);
    let header = codec::encode(&header).expect("numbers always encode");
    let scenery = state
        .scenery
        .section
        .get_or_init(|| scenery::write(&state.scenery));
    let mut pages = Vec::with_capacity(2 * state.ticks.len());
    for recorded in &state.ticks {
        let targets = &recorded.targets;
        pages.push(targets.page.get_or_init(|| targets::write(targets)).clone());
        pages.push(recorded.page.get_or_init(|| poses::write(recorded)).clone());
    }
    vec![
        Section::new("header", vec![Page::new(header)]),
        scenery.clone(),
        Section::new("ticks", pages),
    ]
}

/// Refuses all that recording would have refused. `receiver` lends what the writer of portable
/// bytes left out.
pub(crate) fn read(held: &Held, receiver: &HitscanState) -> Result<HitscanState, Error> {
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
    let [[header], [scenery_page], tick_pages] = pages[..] else {
        return Err(malformed("it lacks a header, scenery or ticks"));
    };
    let (_, capacity, count): (u32, u64, u64) = codec::decode(header.bytes())?;
    let (tick_pages, rest) = tick_pages.as_chunks::<2>();
    let counted = rest.is_empty() && tick_pages.len() as u64 == count && count <= capacity;
    expect(counted, "its header and its ticks disagree")?;
    if let Some(received) = held.received() {
        expect_within(tick_pages, received.max_decompressed(), &lender)?;
    }
    let mut state = HitscanState {
        capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
        scenery: scenery::read(scenery_page, &lender)?,
        ticks: Default::default(),
    };
    let mut known_sets: HashMap<Vec<u128>, Arc<TargetSet>> = HashMap::new();
    for [targets_page, poses_page] in tick_pages {
        let ids: Vec<_> = targets_page.shared().map(Shared::id).collect();
        let before = state.ticks.back();
        let targets = match known_sets.get(&ids) {
            Some(known) => known.clone(),
            None => {
                let before = before.map(|recorded| &*recorded.targets);
                targets::read(targets_page, before, &lender)?
            }
        };
        known_sets.insert(ids, targets.clone());
        let recorded = poses::read(poses_page, targets, &lender)?;
        let later = before.is_none_or(|before| before.tick < recorded.tick);
        expect(later, "its ticks are out of order")?;
        state.ticks.push_back(recorded);
    }
    Ok(state)
}

/// A few bytes can use one large list of targets or poses in a million ticks. Each use may
/// cost its whole size: here, in a hold, in a diff or in a query. Shapes cost theirs once.
fn expect_within(tick_pages: &[[Page; 2]], limit: usize, lender: &Lender<'_>) -> Result<(), Error> {
    let (name, mut left) = ("max_decompressed", limit);
    let pages = tick_pages.as_flattened().iter();
    for shared in pages.filter_map(|page| page.shared().next()) {
        let size = lender.found(shared)?.size();
        left = left.checked_sub(size).ok_or(Error::Limit { name, limit })?;
    }
    Ok(())
}

//! The islands' sorted list of where each joint is, without the sort.
//!
//! Rapier sorts its whole map each time it is serialized. But the map only mirrors the islands' own
//! lists of joints, so while the same joints are linked, the list follows from the islands that
//! changed.

use memory_core::adapter::{Page, Section};

use crate::adapter::decode::words::words;
use crate::adapter::internals::islands::JointKey;

/// A joint's island, and its place there.
pub type JointPlace = [u32; 2];

/// The key of each entry on a page, and the offset of its place.
fn entries(page: &[u8]) -> impl Iterator<Item = (JointKey, usize)> {
    let mut rest = page;
    std::iter::from_fn(move || {
        let key = JointKey::split_off(&mut rest)?;
        let offset = page.len() - rest.len();
        rest = &rest[8..];
        Some((key, offset))
    })
}

fn page(section: &Section, place: usize) -> &[u8] {
    section.page(place).map_or(&[], Page::bytes)
}

/// The page that has the entry of `key`, and the offset there of its place.
pub fn find(section: &Section, key: JointKey) -> Option<(usize, usize)> {
    let (mut low, mut high) = (1, section.page_count());
    while low + 1 < high {
        let middle = low.midpoint(high);
        match entries(page(section, middle)).next()?.0 <= key {
            true => low = middle,
            false => high = middle,
        }
    }
    let (_, offset) = entries(page(section, low)).find(|(own, _)| *own == key)?;
    Some((low, offset))
}

/// Visits the island of each attachment and proxy of a soft body.
pub fn for_each_soft(section: &Section, mut visit: impl FnMut(u32)) {
    for page in (1..section.page_count()).rev().map(|at| page(section, at)) {
        let mut is_all_soft = true;
        for (key, offset) in entries(page) {
            match key.is_soft() {
                true => visit(words::<1>(&page[offset..])[0]),
                false => is_all_soft = false,
            }
        }
        if !is_all_soft {
            break;
        }
    }
}

/// The list once some joints have `left` their places and `come` to others. It gives `None` unless
/// those are the same joints.
pub fn moved(
    section: Section,
    mut left: Vec<JointKey>,
    mut came: Vec<(JointKey, JointPlace)>,
) -> Option<Section> {
    left.sort_unstable();
    came.sort_unstable();
    if !came.iter().map(|(key, _)| key).eq(&left) {
        return None;
    }
    let mut pages: Vec<(usize, Vec<u8>)> = Vec::new();
    for (key, place) in came {
        let (at, offset) = find(&section, key)?;
        if pages.last().is_none_or(|(last, _)| *last != at) {
            pages.push((at, page(&section, at).to_vec()));
        }
        let own = &mut pages.last_mut()?.1[offset..offset + 8];
        own.copy_from_slice(place.map(u32::to_le_bytes).as_flattened());
    }
    let pages = pages
        .into_iter()
        .map(|(at, bytes)| (at, Page::of_record(&bytes)));
    Some(section.changed(section.page_count(), pages))
}

//! The long lists of plain numbers, where they lie.

use super::lists::List;
use super::reach::Large;
use crate::adapter::decode::raw::bytes_of;
use crate::adapter::sets::SetRefs;
use crate::rapier::parry::partitioning::{BvhNodeIndex, BvhNodeWide};
use crate::rapier::prelude::*;

/// Those whose memory is their bytes on this machine, each with the size of an item.
pub fn lists(refs: SetRefs<'_>) -> impl Iterator<Item = (List, usize, &[u8])> {
    macro_rules! flat {
        ($set:ident, $list:ident, $item:ty) => {
            (
                List::$list,
                size_of::<$item>(),
                bytes_of(refs.$set.list::<$item>(List::$list)),
            )
        };
    }
    let all = [
        flat!(islands, FreeIslands, u32),
        flat!(broad_phase, TreeNodes, BvhNodeWide),
        flat!(broad_phase, TreeParents, BvhNodeIndex),
        flat!(narrow_phase, Colours, u128),
        flat!(narrow_phase, Hints, u16),
        flat!(narrow_phase, ForcePlaces, u32),
    ];
    all.into_iter().filter(|(list, size, _)| {
        cfg!(target_endian = "little") && (*list != List::TreeParents || *size == 8)
    })
}

/// The items of [`List::TreeLeaves`].
pub fn leaves(broad_phase: &BroadPhaseBvh) -> &[Option<BvhNodeIndex>] {
    broad_phase.list::<Option<BvhNodeIndex>>(List::TreeLeaves)
}

/// Whether `bytes` are those of `leaves`.
pub fn are_leaves(leaves: &[Option<BvhNodeIndex>], mut bytes: &[u8]) -> bool {
    let differs = |own: &Option<BvhNodeIndex>, [_, index @ ..]: &[u8; 9]| {
        own.map_or(1, |BvhNodeIndex(own)| {
            own as u64 ^ u64::from_le_bytes(*index)
        })
    };
    // Most pages have no gap, and then no item's place depends on the one before.
    if bytes.len() == 9 * leaves.len() {
        return (leaves.iter().zip(bytes.as_chunks().0))
            .fold(0, |any, (own, old)| any | differs(own, old))
            == 0;
    }
    let is_next =
        |leaf: &Option<BvhNodeIndex>| match bytes.split_off(..if leaf.is_some() { 9 } else { 1 }) {
            Some([0]) => true,
            Some(old @ [1, ..]) => old.try_into().is_ok_and(|old| differs(leaf, old) == 0),
            _ => false,
        };
    leaves.iter().all(is_next) && bytes.is_empty()
}

//! A page as its difference from the page in the same place of the base.

use super::wire::{In, Out};
use crate::Error;
use crate::store::{Ends, Page};

/// The bytes that one mask covers: 64 words of 8.
const BLOCK: usize = 512;

/// The spans of the records of a page of `len` bytes. What follows the last end is one more.
fn records(ends: &Ends, len: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let ends = ends.iter().take_while(|end| **end != 0);
    let ends = ends.map(move |end| (*end as usize).min(len)).chain([len]);
    ends.scan(0, |start, end| {
        let span = *start..end.max(*start);
        *start = span.end;
        Some(span)
    })
}

/// Appends `len` bytes: each record of `base` where the record of that number starts under
/// `ends`, cut short or padded with zeros. So a record that grew moves none of the others.
pub(super) fn line_up(base: &Page, ends: &Ends, len: usize, out: &mut Vec<u8>) {
    let base_ends = base.ends();
    let mut old = records(&base_ends, base.bytes().len());
    for span in records(ends, len) {
        let old = &base.bytes()[old.next().unwrap_or_default()];
        out.extend_from_slice(&old[..old.len().min(span.len())]);
        out.resize(span.end, 0);
    }
}

fn word(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// Writes, for each block, a mask of the words that differ, and the XOR of those words.
pub(super) fn write(new: &[u8], old: &[u8], masks: &mut Out, data: &mut Out) {
    let mut kept = [[0; 8]; BLOCK / 8];
    for (new, old) in new.chunks(BLOCK).zip(old.chunks(BLOCK)) {
        let ((new, new_tail), (old, old_tail)) = (new.as_chunks::<8>(), old.as_chunks::<8>());
        let words = new
            .iter()
            .zip(old)
            .map(|(new, old)| u64::from_le_bytes(*new) ^ u64::from_le_bytes(*old));
        let (mut mask, mut count) = (0u64, 0);
        // No branch: which words differ is too irregular to predict.
        let mut keep = |index: usize, xor: u64| {
            kept[count % (BLOCK / 8)] = xor.to_le_bytes();
            count += usize::from(xor != 0);
            mask |= u64::from(xor != 0) << index;
        };
        words.enumerate().for_each(|(index, xor)| keep(index, xor));
        if !new_tail.is_empty() {
            keep(new.len(), word(new_tail) ^ word(old_tail));
        }
        masks.raw(&mask.to_le_bytes());
        data.raw(kept[..count].as_flattened());
    }
}

/// The masks of a page of `len` bytes. Reading them first shows that the input backs `len`.
pub(super) fn masks<'a>(input: &mut In<'a>, len: usize) -> Result<&'a [[u8; 8]], Error> {
    Ok(input.raw(8 * len.div_ceil(BLOCK))?.as_chunks().0)
}

/// Turns the lined-up base in `bytes` into the new page.
pub(super) fn apply(bytes: &mut [u8], masks: &[[u8; 8]], data: &mut In<'_>) -> Result<(), Error> {
    for (block, mask) in bytes.chunks_mut(BLOCK).zip(masks) {
        let mut mask = u64::from_le_bytes(*mask);
        for xor in data.raw(8 * mask.count_ones() as usize)?.as_chunks::<8>().0 {
            let at = 8 * mask.trailing_zeros() as usize;
            mask &= mask - 1;
            let rest = block.get_mut(at..).unwrap_or_default();
            match rest.first_chunk_mut() {
                Some(word) => {
                    *word = (u64::from_le_bytes(*word) ^ u64::from_le_bytes(*xor)).to_le_bytes()
                }
                None => rest
                    .iter_mut()
                    .zip(xor)
                    .for_each(|(byte, xor)| *byte ^= xor),
            }
        }
    }
    Ok(())
}

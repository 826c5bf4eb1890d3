//! The XXH3 hash of a page of which a few records have changed, without reading the others.
//!
//! XXH3 adds up a term for each *stripe* of 64 bytes, and mixes its sums only after each *block* of
//! 16 stripes. So with the sums of the old page's blocks at hand, only the stripes that changed need
//! new terms. The same stripes tend to change tick after tick, so the sums leave out those that changed
//! first, whose old bytes are then not read again.
//!
//! No crate lends those sums out. The test compares the result with `xxhash-rust`'s.

use xxhash_rust::const_xxh3::const_custom_default_secret;

const STRIPE: usize = 64;
const STRIPES_A_BLOCK: usize = 16;
/// XXH3 hashes fewer bytes than this in other ways.
pub(super) const SHORTEST: usize = 241;

const SECRET: [u8; 192] = const_custom_default_secret(0);
const PRIMES_32: [u64; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];
const PRIMES_64: [u64; 5] = [
    0x9e37_79b1_85eb_ca87,
    0xc2b2_ae3d_27d4_eb4f,
    0x1656_67b1_9e37_79f9,
    0x85eb_ca77_c2b2_ae63,
    0x27d4_eb2f_1656_67c5,
];

type Sums = [u64; 8];

/// The sums of one block of a page. The last has fewer stripes than the others, and may have none.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    sums: Sums,
    /// A bit for each stripe that is not in them.
    pub without: u32,
}

/// New bytes, and their offset in the page.
pub(super) type Patch<'a> = (usize, &'a [u8]);

#[inline(always)]
fn lanes(bytes: &[u8]) -> Sums {
    let words = bytes[..STRIPE].as_chunks().0;
    std::array::from_fn(|at| u64::from_le_bytes(words[at]))
}

#[inline(always)]
fn both(a: Sums, b: Sums, combine: impl Fn(u64, u64) -> u64) -> Sums {
    std::array::from_fn(|at| combine(a[at], b[at]))
}

/// The term of the stripe that `bytes` begin with, under the key at that offset of the secret.
#[inline(always)]
fn term(bytes: &[u8], key: usize) -> Sums {
    let (own, key) = (lanes(bytes), lanes(&SECRET[key..]));
    let products = both(own, key, |a, b| ((a ^ b) & 0xffff_ffff) * ((a ^ b) >> 32));
    std::array::from_fn(|at| products[at].wrapping_add(own[at ^ 1]))
}

/// The stripes that count in blocks. The last 64 bytes have a term of their own.
fn stripes(bytes: &[u8]) -> usize {
    (bytes.len() - 1) / STRIPE
}

/// A bit for each stripe of block `number` on which one of the `patches` lies.
#[inline]
fn touched(old: &[u8], patches: &[Patch<'_>], number: usize) -> u32 {
    let first = number * STRIPES_A_BLOCK;
    let below = |stripe: usize| {
        let count = stripe.min(stripes(old)).saturating_sub(first);
        (1u32 << count.min(STRIPES_A_BLOCK)) - 1
    };
    patches.iter().fold(0, |mask, &(at, bytes)| {
        mask | below((at + bytes.len()).div_ceil(STRIPE)) & !below(at / STRIPE)
    })
}

/// The blocks of `old`, without the stripes on which the `patches` lie.
pub(super) fn blocks(old: &[u8], patches: &[Patch<'_>]) -> Box<[Block]> {
    let block = |number| Block {
        sums: Sums::default(),
        without: touched(old, patches, number),
    };
    let mut all = Box::from_iter((0..=stripes(old) / STRIPES_A_BLOCK).map(block));
    for stripe in 0..stripes(old) {
        let (block, bit) = (&mut all[stripe / STRIPES_A_BLOCK], stripe % STRIPES_A_BLOCK);
        if block.without >> bit & 1 == 0 {
            let term = term(&old[stripe * STRIPE..], 8 * bit);
            block.sums = both(block.sums, term, u64::wrapping_add);
        }
    }
    all
}

/// The term of the 64 bytes from `start` on, once `old` has the `patches`.
#[inline(always)]
fn new_term(old: &[u8], patches: &[Patch<'_>], start: usize, key: usize) -> Sums {
    for &(at, bytes) in patches {
        let within = start
            .checked_sub(at)
            .and_then(|at| bytes.get(at..at + STRIPE));
        if let Some(new) = within {
            return term(new, key);
        }
    }
    let mut stripe: [u8; STRIPE] = *old[start..].first_chunk().expect("a whole stripe");
    for &(at, bytes) in patches {
        let (from, to) = (at.max(start), (at + bytes.len()).min(start + STRIPE));
        if from < to {
            stripe[from - start..to - start].copy_from_slice(&bytes[from - at..to - at]);
        }
    }
    term(&stripe, key)
}

/// The hash of `old` with the `patches`, which must lie within it and apart. `blocks` are its own.
pub(super) fn rehash(old: &[u8], blocks: &[Block], patches: &[Patch<'_>]) -> u128 {
    let ([a, b, c], [d, e, f, g, h]) = (PRIMES_32, PRIMES_64);
    let mut all = [c, d, e, f, g, b, h, a];
    for (number, block) in blocks.iter().enumerate() {
        all = both(all, block.sums, u64::wrapping_add);
        let mut left = block.without | touched(old, patches, number);
        while left != 0 {
            let bit = left.trailing_zeros() as usize;
            let (start, key) = ((number * STRIPES_A_BLOCK + bit) * STRIPE, 8 * bit);
            all = both(all, new_term(old, patches, start, key), u64::wrapping_add);
            if block.without >> bit & 1 == 0 {
                all = both(all, term(&old[start..], key), u64::wrapping_sub);
            }
            left &= left - 1;
        }
        if number + 1 < blocks.len() {
            let mix = |sum: u64, key: u64| (sum ^ (sum >> 47) ^ key).wrapping_mul(a);
            all = both(all, lanes(&SECRET[128..]), mix);
        }
    }
    let last = new_term(old, patches, old.len() - STRIPE, 121);
    let all = both(all, last, u64::wrapping_add);
    let merge = |key: usize, start: u64| {
        let keyed = both(all, lanes(&SECRET[key..]), |sum, key| sum ^ key);
        let products = keyed
            .as_chunks()
            .0
            .iter()
            .map(|[a, b]| u128::from(*a) * u128::from(*b));
        let sum = products.fold(start, |sum, one| {
            sum.wrapping_add(one as u64 ^ (one >> 64) as u64)
        });
        let sum = (sum ^ (sum >> 37)).wrapping_mul(0x1656_6791_9e37_79f9);
        u128::from(sum ^ (sum >> 32))
    };
    let len = old.len() as u64;
    merge(11, len.wrapping_mul(d)) | merge(117, !len.wrapping_mul(e)) << 64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_xxh3_at_every_length() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for len in SHORTEST..3200 {
            let old = Vec::from_iter((0..len).map(|_| rng.u8(..)));
            let mut cuts = [(); 6].map(|()| rng.usize(..len + 40).min(len));
            cuts.sort_unstable();
            let spans = cuts.as_chunks().0.iter().map(|[from, to]| *from..*to);
            let mut new = old.clone();
            spans.clone().for_each(|span| rng.fill(&mut new[span]));
            let patches = Vec::from_iter(spans.map(|span| (span.start, &new[span])));
            let expected = xxhash_rust::xxh3::xxh3_128(&new);
            // The stripes that changed first may be these, others, or none.
            let others = [(rng.usize(..len - 200), &old[..200])];
            for first in [&patches[..], &others, &[]] {
                let own = rehash(&old, &blocks(&old, first), &patches);
                assert_eq!(own, expected, "{len} {cuts:?}");
            }
        }
    }
}

//! The XXH3 hash of a page of which a few records have changed, without reading the others.
//!
//! XXH3 adds up a term for each *stripe* of 64 bytes, and mixes its sums only after each *block* of
//! 16 stripes. So with the sums of the old page's blocks at hand, only the stripes that changed need
//! new terms. No crate lends those sums out. The test compares the result with `xxhash-rust`'s.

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

pub(super) type Sums = [u64; 8];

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

/// The sums of each block of `bytes`. The last has fewer stripes than the others, and may have none.
pub(super) fn sums(bytes: &[u8]) -> Box<[Sums]> {
    let mut sums = vec![Sums::default(); stripes(bytes) / STRIPES_A_BLOCK + 1];
    for stripe in 0..stripes(bytes) {
        let term = term(&bytes[stripe * STRIPE..], 8 * (stripe % STRIPES_A_BLOCK));
        let sum = &mut sums[stripe / STRIPES_A_BLOCK];
        *sum = both(*sum, term, u64::wrapping_add);
    }
    sums.into()
}

/// The 64 bytes from `start` on, once `old` has the `patches`.
#[inline]
fn patched(old: &[u8], patches: &[Patch<'_>], start: usize) -> [u8; STRIPE] {
    let mut stripe = *old[start..].first_chunk().expect("a whole stripe");
    for &(at, bytes) in patches {
        let (from, to) = (at.max(start), (at + bytes.len()).min(start + STRIPE));
        if from < to {
            stripe[from - start..to - start].copy_from_slice(&bytes[from - at..to - at]);
        }
    }
    stripe
}

/// The hash of `old` with the `patches`, which must ascend and lie within it. `sums` are its own.
pub(super) fn rehash(old: &[u8], sums: &[Sums], patches: &[Patch<'_>]) -> u128 {
    let ([a, b, c], [d, e, f, g, h]) = (PRIMES_32, PRIMES_64);
    let (mut all, mut done) = ([c, d, e, f, g, b, h, a], 0);
    let touched = patches.iter().flat_map(|&(at, bytes)| {
        let end = (at + bytes.len()).div_ceil(STRIPE).min(stripes(old));
        (std::mem::replace(&mut done, end).max(at / STRIPE)..end)
            .map(move |stripe| (stripe, at, bytes))
    });
    let mut touched = touched.peekable();
    for (block, sum) in sums.iter().enumerate() {
        all = both(all, *sum, u64::wrapping_add);
        while let Some((stripe, at, bytes)) =
            touched.next_if(|next| next.0 / STRIPES_A_BLOCK == block)
        {
            let (start, key) = (stripe * STRIPE, 8 * (stripe % STRIPES_A_BLOCK));
            let within = start
                .checked_sub(at)
                .and_then(|at| bytes.get(at..at + STRIPE));
            let new = within.map_or_else(
                || term(&patched(old, patches, start), key),
                |new| term(new, key),
            );
            all = both(
                both(all, new, u64::wrapping_add),
                term(&old[start..], key),
                u64::wrapping_sub,
            );
        }
        if block + 1 < sums.len() {
            let mix = |sum: u64, key: u64| (sum ^ (sum >> 47) ^ key).wrapping_mul(a);
            all = both(all, lanes(&SECRET[128..]), mix);
        }
    }
    let last = term(&patched(old, patches, old.len() - STRIPE), 121);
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
            assert_eq!(
                rehash(&old, &sums(&old), &patches),
                expected,
                "{len} {cuts:?}"
            );
        }
    }
}

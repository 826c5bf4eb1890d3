//! Checks that a value comes back from its bytes.

use serde::{Serialize, de::DeserializeOwned};

use super::blame::blame;
use super::decoder::decode_within;
use super::fingerprint::Fingerprint;
use super::outline::Outline;
use super::output::{Order, Output};
use crate::Error;

/// A set of two has two orders, so this many copies all have the same one once in 2^32 times.
const MAX_COPIES: usize = 32;

pub(crate) fn encode_exact_within<T: Serialize + DeserializeOwned>(
    value: &T,
    max_depth: usize,
) -> Result<Vec<u8>, Error> {
    let comes_back = |bytes: &Vec<u8>| {
        let copies = || decode_within::<T>(bytes, max_depth).ok();
        copies().is_some_and(|copy| is_same(value, &copy) || is_shuffled(value, &copy, copies))
    };
    let bytes = (Output::of(value, Order::ByBytes).ok())
        .map(|output| output.bytes)
        .filter(comes_back);
    bytes.ok_or_else(|| blame(value, max_depth))
}

fn is_same<T: Serialize>(left: &T, right: &T) -> bool {
    Fingerprint::of(left).is_some_and(|print| Fingerprint::of(right) == Some(print))
}

/// Whether `copy` differs from `value` only as a hash map does that is written inside a text, such
/// as JSON: it has the same bytes in another order, in places where `copies` disagree as well.
#[cold]
fn is_shuffled<T: Serialize>(value: &T, copy: &T, copies: impl Fn() -> Option<T>) -> bool {
    let (written, read) = (Outline::of(value), Outline::of(copy));
    let mut unexplained: Vec<_> = written.differences(&read).collect();
    if unexplained.is_empty() || tally(&written.bytes) != tally(&read.bytes) {
        return false;
    }
    let others = std::iter::from_fn(copies).take(MAX_COPIES);
    others.filter(|other| !is_same(copy, other)).any(|other| {
        let other = Outline::of(&other);
        unexplained.retain(|path| other.content_at(path) == read.content_at(path));
        unexplained.is_empty()
    })
}

fn tally(bytes: &[u8]) -> [usize; 256] {
    let mut counts = [0; 256];
    for byte in bytes {
        counts[usize::from(*byte)] += 1;
    }
    counts
}

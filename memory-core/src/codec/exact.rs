//! Checks that a value comes back from its bytes.

use serde::{Serialize, de::DeserializeOwned};

use super::blame::blame;
use super::decoder::decode_within;
use super::fingerprint::Fingerprint;
use super::output::{Order, Output};
use crate::Error;

pub(super) fn encode_within<T: Serialize + DeserializeOwned>(
    value: &T,
    max_nesting: usize,
) -> Result<Vec<u8>, Error> {
    let comes_back = |output: &Output| {
        let copy = || decode_within::<T>(&output.bytes, max_nesting);
        !output.has_hazard && copy().is_ok_and(|copy| is_same(value, &copy))
    };
    let output = Output::of(value, Order::ByBytes).ok().filter(comes_back);
    let bytes = output.map(|output| output.bytes);
    bytes.ok_or_else(|| blame(value, max_nesting))
}

/// Checks a value that was decoded from bytes of another process. If it does not come back from
/// its own bytes, `T` does not read what it writes, and those were written for another type.
///
/// Order and hazards do not count here: what was stored must open, even if it cannot be held again.
pub(crate) fn expect_readable<T: Serialize + DeserializeOwned>(value: &T) -> Result<(), Error> {
    let bytes_of = |value: &T| Some(Output::of(value, Order::AsIterated).ok()?.bytes);
    let comes_back = bytes_of(value).is_some_and(|bytes| {
        let copy = decode_within(&bytes, usize::MAX).ok();
        let again = copy.as_ref().and_then(bytes_of);
        again.is_some_and(|again| again == bytes || tally(&again) == tally(&bytes))
    });
    match comes_back {
        true => Ok(()),
        false => Err(blame(value, usize::MAX)),
    }
}

/// Whether the two serialize alike, names included.
pub(crate) fn is_same<T: Serialize>(left: &T, right: &T) -> bool {
    Fingerprint::of(left).is_some_and(|print| Fingerprint::of(right) == Some(print))
}

fn tally(bytes: &[u8]) -> [usize; 256] {
    let mut counts = [0; 256];
    for byte in bytes {
        counts[usize::from(*byte)] += 1;
    }
    counts
}

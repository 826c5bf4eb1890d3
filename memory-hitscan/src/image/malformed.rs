//! The refusal of an image that recording could not have made.

use memory_core::Error;
pub(super) fn malformed(what: impl std::fmt::Display) -> Error {
    Error::Decode(format!("not a hitscan history: {what}"))
}

pub(super) fn expect(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| malformed(otherwise))
}

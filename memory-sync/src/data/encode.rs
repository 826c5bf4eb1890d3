//! Turns the game's values into bytes and cells.

use memory_core::codec;
use serde::{Serialize, de::DeserializeOwned};

use super::cell::Cell;
use crate::wire::{FramedItems, write_blob};

/// The bytes of a value of the game's, if it comes back from them.
pub(crate) fn encode<T: Serialize + DeserializeOwned>(
    value: &T,
) -> Result<Vec<u8>, memory_core::Error> {
    codec::encode_exact(value).map_err(|error| {
        // A value that nests too deep gets the error that it would get in a packet.
        match codec::encode(value).and_then(|bytes| codec::decode::<T>(&bytes)) {
            Err(limit @ memory_core::Error::Limit { .. }) => limit,
            _ => error,
        }
    })
}

pub(crate) fn value_cell<T: Serialize + DeserializeOwned>(
    value: &T,
) -> Result<Cell, memory_core::Error> {
    Ok(Cell::value(&encode(value)?))
}

pub(crate) fn list_cell<T: Serialize + DeserializeOwned>(
    items: &[T],
) -> Result<Cell, memory_core::Error> {
    let mut framed = Vec::new();
    for item in items {
        write_blob(&mut framed, &encode(item)?);
    }
    Ok(Cell::list(FramedItems(&framed)))
}

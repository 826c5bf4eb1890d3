//! A type that uses all of serde's data model. The fuzz targets include this file too.

use std::collections::BTreeMap;
use std::ffi::CString;

use bincode::Options;
use memory_core::{Error, codec};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Unit;

#[derive(Debug, Serialize, Deserialize)]
pub struct Newtype(pub u16);

#[derive(Debug, Serialize, Deserialize)]
pub struct Pair(pub i8, pub char);

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub unit: Unit,
    pub newtype: Newtype,
    pub pair: Pair,
    pub array: [u16; 3],
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Every {
    Nothing,
    Signed(i8, i16, i32, i64, i128),
    Unsigned((u8, u16, u32, u64, u128)),
    Floats {
        single: f32,
        double: f64,
    },
    Flag(bool, ()),
    Text(String),
    /// It serializes as bytes, where a `Vec<u8>` is a list.
    Bytes(CString),
    Record(Record),
    Numbers(Vec<u32>),
    Maybe(Option<Box<Every>>),
    List(Vec<Every>),
    Map(BTreeMap<String, Every>),
}

/// Asserts that the codec reads `bytes` as bincode does, and says whether they are valid.
pub fn assert_read_as_bincode(bytes: &[u8]) -> bool {
    let ours = match codec::decode::<Every>(bytes) {
        // Bincode would follow it until the stack ends.
        Err(Error::Limit { .. }) => return false,
        ours => ours.ok(),
    };
    let bincode = bincode::options().with_fixint_encoding();
    let theirs = bincode.deserialize::<Every>(bytes).ok();
    // Bytes tell NaNs apart.
    assert_eq!(
        ours.as_ref().map(|value| codec::encode(value).unwrap()),
        theirs.map(|value| bincode.serialize(&value).unwrap()),
    );
    ours.is_some()
}

//! The header, the compression and the check around the two streams of a tick.

use xxhash_rust::xxh3::xxh3_128;

use super::wire::{In, Out, corrupt, decompress};
use super::{Budget, ReadOptions};
use crate::store::Engine;
use crate::{Error, Held};

pub(crate) const MAGIC: &[u8; 8] = b"REWINDMM";
pub(crate) const REPLAY_MAGIC: &[u8; 8] = b"REWINDRP";
const VERSION: u16 = 1;
const DELTA: u16 = 1;
pub(crate) const KEYED: u16 = 2;
/// The offset of the total length.
const LENGTH_AT: usize = 12;

/// What portable bytes say of themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The version of the format.
    pub version: u16,
    /// The length of the whole, in bytes.
    pub length: u64,
    /// Whether the check at the end needs a key.
    pub keyed: bool,
    /// The [digest](Held::digest) of the tick.
    pub digest: u128,
    /// For a delta, the digest of its base.
    pub base: Option<u128>,
    /// The [kind](Held::kind) of the tick.
    pub kind: String,
    /// The build that wrote it. A table has none; its rows have their own.
    pub engine: Option<Engine>,
}

impl Header {
    /// Reads the header at the start of `bytes`, **without** checking their hash.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(&mut In(bytes))
    }

    fn parse(input: &mut In<'_>) -> Result<Self, Error> {
        if input.0.is_empty() {
            return Err(corrupt("they are empty"));
        }
        if input.0.starts_with(REPLAY_MAGIC) {
            return Err(corrupt("they are a replay, which needs `Replay::open`"));
        }
        if !MAGIC.starts_with(&input.0[..input.0.len().min(MAGIC.len())]) {
            return Err(corrupt("they do not start with `REWINDMM`"));
        }
        input.raw(MAGIC.len())?;
        let version = u16::from_le_bytes(input.array()?);
        if version != VERSION {
            return Err(Error::Version { found: version });
        }
        let flags = u16::from_le_bytes(input.array()?);
        if flags & !(DELTA | KEYED) != 0 {
            return Err(corrupt("the header has unknown flags"));
        }
        let length = u64::from_le_bytes(input.array()?);
        let digest = input.hash()?;
        let base = (flags & DELTA != 0).then(|| input.hash()).transpose()?;
        let (kind, engine) = input.identity()?;
        let keyed = flags & KEYED != 0;
        Ok(Self {
            version,
            length,
            keyed,
            digest,
            base,
            kind,
            engine,
        })
    }
}

pub(super) fn seal(
    held: &Held,
    base: Option<&Held>,
    streams: [&[u8]; 2],
    key: Option<&[u8; 32]>,
) -> Vec<u8> {
    let mut out = Out::default();
    out.raw(MAGIC);
    out.raw(&VERSION.to_le_bytes());
    out.raw(&(base.map_or(0, |_| DELTA) | key.map_or(0, |_| KEYED)).to_le_bytes());
    out.raw(&[0; 8]);
    out.hash(held.digest());
    if let Some(base) = base {
        out.hash(base.digest());
    }
    out.identity(held.kind(), held.engine().as_ref());
    for stream in streams {
        out.compressed(stream);
    }
    let length = (out.0.len() + check_len(key.is_some())) as u64;
    out.0[LENGTH_AT..][..8].copy_from_slice(&length.to_le_bytes());
    match key {
        Some(key) => out.raw(blake3::keyed_hash(key, &out.0).as_bytes()),
        None => out.hash(xxh3_128(&out.0)),
    }
    out.0
}

pub(crate) fn check_len(keyed: bool) -> usize {
    if keyed { 32 } else { 16 }
}

/// Checks `bytes`, and only then decompresses their streams.
pub(super) fn open(bytes: &[u8], options: &ReadOptions) -> Result<(Header, [Vec<u8>; 2]), Error> {
    if bytes.len() > options.max_bytes {
        return Err(Error::Limit {
            name: "max_bytes",
            limit: options.max_bytes,
        });
    }
    let mut input = In(bytes);
    let header = Header::parse(&mut input)?;
    if header.length != bytes.len() as u64 {
        let how = if header.length > bytes.len() as u64 {
            "truncated"
        } else {
            "extended"
        };
        let (said, found) = (header.length, bytes.len());
        return Err(corrupt(&format!(
            "they are {how}: the header says {said} bytes, and there are {found}"
        )));
    }
    let body_len = input.0.len().checked_sub(check_len(header.keyed));
    let mut body = In(input.raw(body_len.ok_or_else(|| corrupt("they end early"))?)?);
    let (checked, check) = bytes.split_at(bytes.len() - input.0.len());
    expect_keyed(header.keyed, options)?;
    match &options.key {
        // The comparison of a `blake3::Hash` takes constant time.
        Some(key) if blake3::keyed_hash(key, checked) == *check => {}
        Some(_) => {
            let reason = "the key is wrong, or the bytes were changed";
            return Err(Error::Key(reason.to_owned()));
        }
        None if xxh3_128(checked).to_le_bytes() == check => {}
        None => return Err(corrupt("their hash does not match, so they were damaged")),
    }

    let packed = [
        (body.number()?, body.blob()?),
        (body.number()?, body.blob()?),
    ];
    body.finish()?;
    Budget::of(options).charge(packed[0].0.saturating_add(packed[1].0))?;
    Ok((header, [decompress(packed[0])?, decompress(packed[1])?]))
}

/// Fails unless both sides have a key, or neither has.
pub(crate) fn expect_keyed(keyed: bool, options: &ReadOptions) -> Result<(), Error> {
    let reason = match (keyed, options.key) {
        (true, None) => "the bytes were written with a key; read them with it",
        (false, Some(_)) => "a key was given, but the bytes were written without one",
        _ => return Ok(()),
    };
    Err(Error::Key(reason.to_owned()))
}

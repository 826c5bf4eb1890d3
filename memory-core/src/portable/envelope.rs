//! The header, the compression and the check around the two streams of a tick.

use xxhash_rust::xxh3::xxh3_128;

use super::ReadOptions;
use super::wire::{In, Out, corrupt};
use crate::store::Engine;
use crate::{Error, Held};

const MAGIC: &[u8; 8] = b"REWINDMM";
const VERSION: u16 = 1;
const DELTA: u16 = 1;
const KEYED: u16 = 2;
/// The offset of the total length.
const LENGTH_AT: usize = 12;
/// LZ4 cannot expand its input more than this.
const MAX_RATIO: usize = 255;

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
        out.number(stream.len());
        out.blob(&lz4_flex::block::compress(stream));
    }
    let length = (out.0.len() + check_len(key.is_some())) as u64;
    out.0[LENGTH_AT..][..8].copy_from_slice(&length.to_le_bytes());
    match key {
        Some(key) => out.raw(blake3::keyed_hash(key, &out.0).as_bytes()),
        None => out.hash(xxh3_128(&out.0)),
    }
    out.0
}

fn check_len(keyed: bool) -> usize {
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
    let refuse = |reason: &str| Err(Error::Key(reason.to_owned()));
    match (header.keyed, &options.key) {
        // The comparison of a `blake3::Hash` takes constant time.
        (true, Some(key)) if blake3::keyed_hash(key, checked) == *check => {}
        (true, Some(_)) => return refuse("the key is wrong, or the bytes were changed"),
        (true, None) => return refuse("the bytes were written with a key; read them with it"),
        (false, Some(_)) => {
            return refuse("a key was given, but the bytes were written without one");
        }
        (false, None) if xxh3_128(checked).to_le_bytes() == check => {}
        (false, None) => return Err(corrupt("their hash does not match, so they were damaged")),
    }

    let packed = [
        (body.number()?, body.blob()?),
        (body.number()?, body.blob()?),
    ];
    body.finish()?;
    if packed[0].0.saturating_add(packed[1].0) > options.max_decompressed {
        return Err(options.too_large());
    }
    Ok((header, [decompress(packed[0])?, decompress(packed[1])?]))
}

fn decompress((len, packed): (usize, &[u8])) -> Result<Vec<u8>, Error> {
    if len > packed.len().saturating_mul(MAX_RATIO) {
        return Err(corrupt("a stream claims more bytes than it can hold"));
    }
    let mut stream = vec![0; len];
    match lz4_flex::block::decompress_into(packed, &mut stream) {
        Ok(found) if found == len => Ok(stream),
        _ => Err(corrupt("a stream does not decompress to its length")),
    }
}

impl ReadOptions {
    pub(super) fn too_large(&self) -> Error {
        Error::Limit {
            name: "max_decompressed",
            limit: self.max_decompressed,
        }
    }
}

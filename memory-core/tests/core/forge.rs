//! Opens and seals portable bytes as `docs/tick-format.md` specifies, so that changed streams get past
//! the hash and the digest. The fuzz targets include this file too.

use memory_core::portable::ReadOptions;
use memory_core::{Error, Held, Memory};

use crate::samples;

/// Unkeyed portable bytes, taken apart.
#[derive(Clone)]
pub struct Forged {
    pub header: Vec<u8>,
    /// The structure and the data.
    pub streams: [Vec<u8>; 2],
}

pub fn number(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 128 {
        bytes.push(128 + (number % 128) as u8);
        number /= 128;
    }
    bytes.push(number as u8);
    bytes
}

fn read_number(bytes: &mut &[u8]) -> usize {
    let len = 1 + bytes.iter().take_while(|byte| **byte >= 128).count();
    let digits = bytes.split_off(..len).unwrap().iter().rev();
    digits.fold(0, |number, digit| number * 128 + usize::from(digit % 128))
}

fn read_blob<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let len = read_number(bytes);
    bytes.split_off(..len).unwrap()
}

/// Puts the length into the header, and the hash at the end.
pub fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    let length = bytes.len() as u64 + 16;
    if let Some(field) = bytes.get_mut(12..20) {
        field.copy_from_slice(&length.to_le_bytes());
    }
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    bytes
}

impl Forged {
    pub fn open(bytes: &[u8]) -> Self {
        let mut rest = &bytes[if bytes[10] & 1 == 1 { 52 } else { 36 }..];
        read_blob(&mut rest);
        if read_number(&mut rest) == 1 {
            for _ in 0..4 {
                read_blob(&mut rest);
            }
            rest = &rest[33..];
        }
        let header = bytes[..bytes.len() - rest.len()].to_vec();
        let streams = [(); 2].map(|()| {
            let len = read_number(&mut rest);
            lz4_flex::block::decompress(read_blob(&mut rest), len).unwrap()
        });
        Self { header, streams }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.header.clone();
        for stream in &self.streams {
            let packed = lz4_flex::block::compress(stream);
            bytes.extend(number(stream.len() as u64));
            bytes.extend(number(packed.len() as u64));
            bytes.extend(packed);
        }
        seal(bytes)
    }

    /// Reads it, with whatever digest its streams give put into the header.
    pub fn read(mut self, base: Option<&Held>, options: &ReadOptions) -> Result<Held, Error> {
        let first = read(&self.bytes(), base, options);
        if let Err(Error::Corrupt(message)) = &first
            && let Some((_, digest)) = message.split_once("they give ")
        {
            let digest = u128::from_str_radix(digest, 16).unwrap();
            self.header[20..36].copy_from_slice(&digest.to_le_bytes());
            return read(&self.bytes(), base, options);
        }
        first
    }
}

pub fn read(bytes: &[u8], base: Option<&Held>, options: &ReadOptions) -> Result<Held, Error> {
    match base {
        Some(base) => Held::from_delta_with(base, bytes, options),
        None => Held::from_bytes_with(bytes, options),
    }
}

/// Each sample as whole bytes, and as a delta with its base.
pub fn originals() -> Vec<(Vec<u8>, Option<Held>)> {
    let pairs = samples::all(1).into_iter().zip(samples::all(2));
    let both = |(base, held): (Held, Held)| {
        let delta = held.delta_from(&base).unwrap();
        [(held.to_bytes().unwrap(), None), (delta, Some(base))]
    };
    pairs.flat_map(both).collect()
}

/// Whatever the reader accepts must be safe to use, and must travel on without loss.
pub fn assert_usable(held: &Held) {
    let mut table = samples::table(1);
    let before = table.hold().unwrap();
    let _ = (held.image(), held.note::<u8>("age"));
    if let Ok(diff) = table.diff(&before, held) {
        assert_eq!(diff.is_empty(), before.digest() == held.digest());
    }
    if table.take(held).is_err() {
        assert_eq!(table.hold().unwrap().digest(), before.digest());
    }
    for base in [None, Some(&before), Some(&samples::paged(1))] {
        // It fails if a shared part was left out.
        if let Ok(bytes) = base.map_or_else(|| held.to_bytes(), |base| held.delta_from(base)) {
            let again = read(&bytes, base, &ReadOptions::default()).unwrap();
            assert_eq!(again.digest(), held.digest());
        }
    }
}

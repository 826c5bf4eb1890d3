//! Numbers, texts and engine identities, as the portable format spells them.

use crate::Error;
use crate::codec::{BadNumber, read_number, write_number};
use crate::store::Engine;

/// LZ4 cannot expand its input more than this.
const MAX_RATIO: usize = 255;

pub(crate) fn corrupt(reason: &str) -> Error {
    Error::Corrupt(reason.to_owned())
}

/// The stream of `len` bytes that [`Out::compressed`] packed.
pub(crate) fn decompress((len, packed): (usize, &[u8])) -> Result<Vec<u8>, Error> {
    if len > packed.len().saturating_mul(MAX_RATIO) {
        return Err(corrupt("a stream claims more bytes than it can hold"));
    }
    let mut stream = vec![0; len];
    match lz4_flex::block::decompress_into(packed, &mut stream) {
        Ok(found) if found == len => Ok(stream),
        _ => Err(corrupt("a stream does not decompress to its length")),
    }
}

#[derive(Default)]
pub(crate) struct Out(pub Vec<u8>);

impl Out {
    pub fn number(&mut self, number: usize) {
        write_number(&mut self.0, number as u64);
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.raw(bytes);
    }

    pub fn compressed(&mut self, stream: &[u8]) {
        self.number(stream.len());
        self.blob(&lz4_flex::block::compress(stream));
    }

    pub fn hash(&mut self, hash: u128) {
        self.raw(&hash.to_le_bytes());
    }

    pub fn identity(&mut self, kind: &str, engine: Option<&Engine>) {
        self.blob(kind.as_bytes());
        self.number(engine.is_some().into());
        if let Some(engine) = engine {
            for text in [
                &engine.name,
                &engine.version,
                &engine.scalar,
                &engine.features,
            ] {
                self.blob(text.as_bytes());
            }
            self.raw(&[engine.dimension]);
            self.hash(engine.layout);
            self.hash(engine.behaviour);
        }
    }
}

pub(crate) struct In<'a>(pub &'a [u8]);

impl<'a> In<'a> {
    pub fn number(&mut self) -> Result<usize, Error> {
        match read_number(&mut self.0).map(usize::try_from) {
            Ok(Ok(number)) => Ok(number),
            Err(BadNumber::EndsEarly) => Err(corrupt("they end early")),
            _ => Err(corrupt("a number is too large")),
        }
    }

    pub fn raw(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.0
            .split_off(..len)
            .ok_or_else(|| corrupt("they end early"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.raw(N)?);
        Ok(array)
    }

    pub fn blob(&mut self) -> Result<&'a [u8], Error> {
        let len = self.number()?;
        self.raw(len)
    }

    pub fn text(&mut self) -> Result<&'a str, Error> {
        str::from_utf8(self.blob()?).map_err(|_| corrupt("a name is not UTF-8"))
    }

    pub fn hash(&mut self) -> Result<u128, Error> {
        self.array().map(u128::from_le_bytes)
    }

    pub fn identity(&mut self) -> Result<(String, Option<Engine>), Error> {
        let kind = self.text()?.to_owned();
        let engine = match self.number()? {
            0 => None,
            1 => Some(Engine {
                name: self.text()?.to_owned(),
                version: self.text()?.to_owned(),
                scalar: self.text()?.to_owned(),
                features: self.text()?.to_owned(),
                dimension: u8::from_le_bytes(self.array()?),
                layout: self.hash()?,
                behaviour: self.hash()?,
            }),
            _ => return Err(corrupt("an engine is neither present nor absent")),
        };
        Ok((kind, engine))
    }

    pub fn finish(&self) -> Result<(), Error> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(corrupt("some are left over"))
        }
    }
}

/// What follows in the structure stream, for a page.
pub(super) mod tag {
    /// A run of pages is as in the base.
    pub const SAME: usize = 0;
    /// The page's bytes are in the data stream.
    pub const WHOLE: usize = 1;
    /// The page is a patch on the base's page in the same place.
    pub const PATCH: usize = 2;
    /// Added to either: the page's shared parts are those of the base's page.
    pub const SAME_SHARED: usize = 4;
}

/// Where the content of a shared part is.
pub(super) mod origin {
    pub const INLINE: usize = 0;
    pub const BASE: usize = 1;
    pub const LEFT_OUT: usize = 2;
}

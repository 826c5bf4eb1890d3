//! Numbers, and bytes after their length: what packets, lists and images are spelled with.

use memory_core::codec::{BadNumber, read_number, write_number};

use crate::Error;
use crate::ids::EntityKey;

pub(crate) fn write_blob(out: &mut Vec<u8>, bytes: &[u8]) {
    write_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

pub(crate) struct WireReader<'a>(pub &'a [u8]);

impl<'a> WireReader<'a> {
    /// It refuses a needless zero byte at the end. So each number has one spelling, and equal lists
    /// have equal pages.
    pub fn number(&mut self) -> Result<u64, Error> {
        let start = self.0;
        // Most numbers are ids and lengths of one byte.
        if let [byte @ ..0x80, rest @ ..] = start {
            self.0 = rest;
            return Ok(u64::from(*byte));
        }
        match read_number(&mut self.0) {
            Ok(number) if start[start.len() - self.0.len() - 1] != 0 => Ok(number),
            Ok(_) | Err(BadNumber::TooLong) => Err(Error::Malformed("a number is too long")),
            Err(BadNumber::EndsEarly) => Err(Error::Truncated),
        }
    }

    pub fn size(&mut self) -> Result<usize, Error> {
        Ok(self.number()?.try_into().unwrap_or(usize::MAX))
    }

    pub fn key(&mut self) -> Result<EntityKey, Error> {
        match EntityKey(self.number()?) {
            key if key <= EntityKey::MAX => Ok(key),
            _ => Err(Error::Malformed("an entity id is too large")),
        }
    }

    pub fn raw(&mut self, len: usize) -> Result<&'a [u8], Error> {
        match self.0.split_off(..len) {
            Some(bytes) => Ok(bytes),
            None => Err(Error::Truncated),
        }
    }

    pub fn blob(&mut self) -> Result<&'a [u8], Error> {
        let len = self.size()?;
        self.raw(len)
    }

    pub fn text(&mut self) -> Result<&'a str, Error> {
        str::from_utf8(self.blob()?).map_err(|_| Error::Malformed("a name is not UTF-8"))
    }

    pub fn finish(&self) -> Result<(), Error> {
        match self.0 {
            [] => Ok(()),
            _ => Err(Error::Malformed("bytes are left over")),
        }
    }
}

/// Items of a list, each after its length.
#[derive(Clone, Copy)]
pub(crate) struct FramedItems<'a>(pub &'a [u8]);

impl<'a> FramedItems<'a> {
    pub fn checked(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut input = WireReader(bytes);
        while !input.0.is_empty() {
            input.blob()?;
        }
        Ok(Self(bytes))
    }
}

impl<'a> Iterator for FramedItems<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let mut input = WireReader(self.0);
        let item = input.blob().ok()?;
        self.0 = input.0;
        Some(item)
    }
}

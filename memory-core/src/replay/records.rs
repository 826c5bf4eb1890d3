//! The file as a chain of checked records. What is in them is the business of other files.

use std::io::{self, Read, Write};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::Error;
use crate::portable::ReadOptions;
use crate::portable::envelope::{self, KEYED, check_len, expect_keyed};

/// The bytes with which a replay file starts.
const MAGIC: &[u8; 8] = envelope::REPLAY_MAGIC;
const VERSION: u16 = 2;
/// The magic, the version and the flags.
const START: usize = 12;
/// A record's tag and length, without their guard.
const LABEL: usize = 9;
const HEAD: usize = LABEL + 8;

/// What a record holds.
pub(super) mod tag {
    pub const SHAPES: u8 = 1;
    pub const JUMP: u8 = 2;
    pub const KEYFRAME: u8 = 3;
    pub const TICKS: u8 = 4;
    pub const END: u8 = 5;
    /// Version 1 has none of the rest.
    pub const HEADER: u8 = 6;
    pub const PART: u8 = 7;
    pub const OUTCOME: u8 = 8;
}

pub(super) fn io_error(error: io::Error) -> Error {
    let (kind, message) = (error.kind(), error.to_string());
    Error::Io { kind, message }
}

/// The check of the record before, then as much of this one as there is so far.
struct Link(Vec<u8>);

impl Link {
    /// A damaged length would otherwise pass for a file that was cut off.
    fn guard(&self) -> [u8; 8] {
        xxh3_64(&self.0).to_le_bytes()
    }

    fn check(&self, key: Option<&[u8; 32]>) -> Vec<u8> {
        match key {
            Some(key) => blake3::keyed_hash(key, &self.0).as_bytes().into(),
            None => xxh3_128(&self.0).to_le_bytes().into(),
        }
    }
}

pub(super) struct RecordWriter<W> {
    pub out: W,
    key: Option<[u8; 32]>,
    /// The check of the last record, or why it may be half written.
    last: Result<Vec<u8>, Error>,
}

impl<W: Write> RecordWriter<W> {
    pub fn new(mut out: W, key: Option<[u8; 32]>) -> Result<Self, Error> {
        let flags = key.map_or(0, |_| KEYED);
        let start = [&MAGIC[..], &VERSION.to_le_bytes(), &flags.to_le_bytes()].concat();
        out.write_all(&start).map_err(io_error)?;
        let last = Ok(start);
        Ok(Self { out, key, last })
    }

    pub fn expect_sound(&self) -> Result<(), Error> {
        self.last.as_ref().map(drop).map_err(Error::clone)
    }

    pub fn write(&mut self, tag: u8, body: &[u8]) -> Result<(), Error> {
        let mut link = Link(self.last.clone()?);
        let start = link.0.len();
        link.0.push(tag);
        link.0.extend((body.len() as u64).to_le_bytes());
        link.0.extend(link.guard());
        link.0.extend_from_slice(body);
        let check = link.check(self.key.as_ref());
        link.0.extend_from_slice(&check);
        // If the writer panics, a drop of the recorder must not append to half a record.
        self.last = Err(io_error(io::Error::other("the writer panicked")));
        let written = self.out.write_all(&link.0[start..]);
        let written = written.and_then(|()| self.out.flush());
        self.last = written.map(|()| check).map_err(io_error);
        self.expect_sound()
    }
}

/// Where a record begins or ends: its offset, and the check that lies before that.
#[derive(Clone, PartialEq)]
pub(super) struct Mark {
    pub offset: u64,
    check: Box<[u8]>,
}

impl Mark {
    pub fn is_first(&self) -> bool {
        self.offset == START as u64
    }
}

pub(super) struct RecordReader<R> {
    input: R,
    pub version: u16,
    key: Option<[u8; 32]>,
    /// It bounds each record, and all together if the caller keeps them.
    max_bytes: usize,
    is_kept: bool,
    link: Link,
    /// Where the last record began, and how many bytes have been read.
    record_at: u64,
    read: u64,
}

impl<R: Read> RecordReader<R> {
    /// Goes on in a file of that version. `input` stands at the mark.
    pub fn at(input: R, mark: &Mark, version: u16, options: &ReadOptions) -> Self {
        Self {
            input,
            version,
            key: options.key,
            max_bytes: options.max_bytes,
            is_kept: false,
            link: Link(mark.check.to_vec()),
            record_at: mark.offset,
            read: mark.offset,
        }
    }

    /// Where the next record begins.
    pub fn mark(&self) -> Mark {
        let (offset, check) = (self.read, self.link.0[..].into());
        Mark { offset, check }
    }

    /// `None` if the file ends before its first record begins.
    pub fn open(input: R, is_kept: bool, options: &ReadOptions) -> Result<Option<Self>, Error> {
        let (offset, check) = (0, Box::default());
        let mut reader = Self::at(input, &Mark { offset, check }, VERSION, options);
        reader.is_kept = is_kept;
        let is_whole = reader.fill(START as u64)?;
        let start = &reader.link.0;
        if start.starts_with(envelope::MAGIC) {
            return Err(reader.damage("it is portable bytes, not a replay"));
        } else if !MAGIC.starts_with(&start[..start.len().min(MAGIC.len())]) {
            return Err(reader.damage("it does not start with `REWINDRP`"));
        } else if !is_whole {
            return Ok(None);
        }
        let [version, flags] = [8, 10].map(|at| u16::from_le_bytes([start[at], start[at + 1]]));
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Version { found: version });
        } else if flags & !KEYED != 0 {
            return Err(reader.damage("the header has unknown flags"));
        }
        expect_keyed(flags == KEYED, options)?;
        reader.version = version;
        Ok(Some(reader))
    }

    /// The next record's tag and body, or `None` if the file ends before that does.
    pub fn next(&mut self) -> Result<Option<(u8, Vec<u8>)>, Error> {
        self.record_at = self.read;
        let start = self.link.0.len();
        if !self.fill(HEAD as u64)? {
            return Ok(None);
        }
        let guard = self.link.0.split_off(start + LABEL);
        if guard != self.link.guard() {
            return Err(self.damage("the head of a record was damaged, or is out of its place"));
        }
        let [tag, len @ ..]: [u8; LABEL] = *self.link.0.last_chunk().expect("it was just read");
        self.link.0.extend(guard);
        let check_len = check_len(self.key.is_some());
        if !self.fill(u64::from_le_bytes(len).saturating_add(check_len as u64))? {
            return Ok(None);
        }
        let found = self.link.0.split_off(self.link.0.len() - check_len);
        match &self.key {
            // The comparison of a `blake3::Hash` takes constant time.
            Some(key) if blake3::keyed_hash(key, &self.link.0) == *found => {}
            Some(_) => {
                let at = self.record_at;
                let cause = format!("the key is wrong, or the record at byte {at} was changed");
                return Err(Error::Key(cause));
            }
            None if self.link.check(None) == found => {}
            None => return Err(self.damage("a record's hash does not match, so it was damaged")),
        }
        let mut record = std::mem::replace(&mut self.link.0, found);
        record.drain(..start + HEAD);
        Ok(Some((tag, record)))
    }

    pub fn expect_end(mut self) -> Result<(), Error> {
        self.record_at = self.read;
        let mut rest = Vec::new();
        let more = (&mut self.input).take(1).read_to_end(&mut rest);
        match more.map_err(io_error)? {
            0 => Ok(()),
            _ => Err(self.damage("it goes on after its end")),
        }
    }

    /// Makes an error in the body of the last record one of the file.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::Corrupt(cause) => self.damage(&format!("the bytes of a record: {cause}")),
            error => error,
        }
    }

    /// Blames the last record.
    pub fn damage(&self, cause: &str) -> Error {
        let (offset, cause) = (self.record_at, cause.to_owned());
        Error::CorruptReplay { offset, cause }
    }

    /// Whether there were `len` more bytes. Memory follows those that there are.
    fn fill(&mut self, len: u64) -> Result<bool, Error> {
        if len > self.max_bytes as u64 - if self.is_kept { self.read } else { 0 } {
            let (name, limit) = ("max_bytes", self.max_bytes);
            return Err(Error::Limit { name, limit });
        }
        let found = (&mut self.input).take(len).read_to_end(&mut self.link.0);
        let found = found.map_err(io_error)? as u64;
        self.read += found;
        Ok(found == len)
    }
}

//! The file of an open replay, from which ticks and keyframes are read again on demand.
//!
//! Each record is checked again when it is read.

use std::io::{self, Read, Seek, SeekFrom};

use super::bodies::{self, Batch, Label, State};
use super::records::{Mark, RecordReader, io_error, tag};
use crate::portable::wire::In;
use crate::portable::{Budget, ReadOptions, unpack};
use crate::{Error, Held};

/// How many keyframes are kept for the sake of others, beside the file's second.
const LASTING: usize = 3;

pub(super) trait File: Read + Seek + Send {}

impl<T: Read + Seek + Send> File for T {}

/// Some records in a row. The check at their end vouches for all of them.
pub(super) struct Span(pub Mark, pub Mark);

pub(super) struct Source {
    file: Box<dyn File>,
    /// The offset of the replay in `file`.
    start: u64,
    version: u16,
    /// With the file's shapes.
    pub options: ReadOptions,
    /// The last record of ticks that was read, by its offset.
    batch: Option<(u64, Batch)>,
    /// The last keyframe that was decoded, and those that others start from, by their places.
    last: Option<(usize, Held)>,
    lasting: Vec<(usize, Held)>,
}

impl Source {
    pub fn new(file: Box<dyn File>, start: u64, version: u16, options: ReadOptions) -> Self {
        Self {
            file,
            start,
            version,
            options,
            batch: None,
            last: None,
            lasting: Vec::new(),
        }
    }

    pub fn batch(&mut self, span: &Span) -> Result<&Batch, Error> {
        let offset = span.0.offset;
        let batch = match self.batch.take() {
            Some((at, batch)) if at == offset => batch,
            _ => {
                let body = self.read(span, |_| Ok(()))?;
                Batch::read(In(&body), &mut Budget::of(&self.options))?
            }
        };
        Ok(&self.batch.insert((offset, batch)).1)
    }

    /// The keyframe at that place, if it is still at hand.
    pub fn decoded(&self, place: usize) -> Option<Held> {
        let mut all = self.last.iter().chain(&self.lasting);
        all.find(|(at, _)| *at == place).map(|own| own.1.clone())
    }

    pub fn keyframe(
        &mut self,
        span: &Span,
        base: Option<&Held>,
        (place, is_lasting): (usize, bool),
    ) -> Result<Held, Error> {
        let (mut streams, mut budget) = ([Vec::new(), Vec::new()], Budget::of(&self.options));
        let body = self.read(span, |mut part| {
            for stream in &mut streams {
                stream.extend(bodies::stream(&mut part, &mut budget)?);
            }
            part.finish()
        })?;
        let (label, options) = (Label::read(In(&body), self.version)?, &self.options);
        let held = match label.state {
            State::Whole(bytes) => Held::from_bytes_with(bytes, &options.without_key())?,
            State::InParts(identity) => {
                let said = (label.digest, identity);
                unpack(said, &streams, base, options, &mut Budget::of(options))?
            }
        };
        // A delta is not charged for what it takes over, so a chain could grow without bound.
        Budget::of(options).charge(held.bytes_beside(None))?;
        if is_lasting {
            if self.lasting.len() > LASTING {
                self.lasting.remove(1);
            }
            self.lasting.push((place, held.clone()));
        }
        Ok(self.last.insert((place, held)).1.clone())
    }

    /// Visits the parts in `span`, and returns the body of the record that follows them.
    fn read(
        &mut self,
        Span(start, end): &Span,
        mut visit: impl FnMut(In<'_>) -> Result<(), Error>,
    ) -> Result<Vec<u8>, Error> {
        let offset = SeekFrom::Start(self.start + start.offset);
        self.file.seek(offset).map_err(io_error)?;
        let input = (&mut self.file).take(end.offset - start.offset);
        let mut file = RecordReader::at(input, start, self.version, &self.options);
        loop {
            match file.next() {
                Ok(Some((tag::PART, body))) => visit(In(&body)).map_err(|why| file.blame(why))?,
                Ok(Some((_, body))) if file.mark() == *end => return Ok(body),
                Err(error @ Error::Io { .. }) => return Err(error),
                _ => {
                    let cause = "it has changed since it was opened: open it again";
                    return Err(io_error(io::Error::new(io::ErrorKind::InvalidData, cause)));
                }
            }
        }
    }
}

//! Checks every record of a file, and makes a [`Replay`] of where they lie.

use std::io::{self, BufReader, Cursor, Read, Seek};
use std::sync::{Arc, Mutex, OnceLock};

use serde::de::DeserializeOwned;

use super::bodies::{self, Batch, Label};
use super::index::{Contents, Index, Keyframe, Replay, Stretch, parse_header};
use super::records::{Mark, RecordReader, io_error, tag};
use super::source::{File, Source, Span};
use crate::Error;
use crate::portable::wire::{In, corrupt};
use crate::portable::{Budget, ReadOptions};
use crate::store::Shared;

/// How many deltas may lie between a keyframe and a whole one.
const MOST_DELTAS: usize = 255;

impl Replay {
    /// Checks every record of a file, and keeps only an index. The rest is read again when it is
    /// needed, so the file may be of any length.
    ///
    /// # Crashes and damage
    ///
    /// - A file that was not finished opens up to its last whole record, and is [cut
    ///   off](Self::is_cut_off).
    /// - A changed byte, or a record that is missing, repeated or moved, gives
    ///   [`Error::CorruptReplay`], or [`Error::Key`] if the file is keyed. The bytes before the
    ///   offset that the error names open as a file that was cut off.
    /// - A file past a limit of `options` gives [`Error::Limit`].
    /// - If the file is overwritten while it is open, a later call that needs it fails with
    ///   [`Error::Io`].
    pub fn open(
        file: impl Read + Seek + Send + 'static,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let mut file = BufReader::new(file);
        let start = file.stream_position().map_err(io_error)?;
        Ok(Loader::load(&mut file, false, options)?.finish(Box::new(file), start))
    }

    /// As [`open`](Self::open), for input that cannot be read twice, such as a download. It keeps
    /// the bytes, up to [`max_bytes`](ReadOptions::max_bytes).
    pub fn read(input: impl Read, options: &ReadOptions) -> Result<Self, Error> {
        let mut input = Copying(input, Vec::new());
        let loader = Loader::load(&mut input, true, options)?;
        input.1.shrink_to_fit();
        Ok(loader.finish(Box::new(Cursor::new(input.1)), 0))
    }

    /// The game's own [header](super::RecordOptions::header), for a list of replays or to choose
    /// the level. It reads nothing after that.
    ///
    /// It is `None` if the file has none, or was cut off before it.
    pub fn read_header<T: DeserializeOwned>(
        input: impl Read,
        options: &ReadOptions,
    ) -> Result<Option<T>, Error> {
        let mut loader = Loader::new(options);
        let file = RecordReader::open(input, false, options)?;
        if let Some(mut file) = file.filter(|file| file.version > 1) {
            loader.next(&mut file)?;
        }
        parse_header(loader.contents.header.as_deref())
    }
}

/// A reader, and all that has been read from it.
struct Copying<R>(R, Vec<u8>);

impl<R: Read> Read for Copying<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.extend_from_slice(&buffer[..len]);
        Ok(len)
    }
}

struct Loader {
    contents: Contents,
    version: u16,
    options: ReadOptions,
    /// For what is kept: the index and the shapes.
    budget: Budget,
    /// Where the parts of the next keyframe begin, and their size.
    parts: Option<(Mark, usize)>,
}

impl Loader {
    fn new(options: &ReadOptions) -> Self {
        Self {
            contents: Contents::default(),
            version: 0,
            options: options.clone(),
            budget: Budget::of(options),
            parts: None,
        }
    }

    fn load(input: impl Read, is_kept: bool, options: &ReadOptions) -> Result<Self, Error> {
        let mut loader = Self::new(options);
        if let Some(mut file) = RecordReader::open(input, is_kept, options)? {
            while !loader.contents.is_finished && loader.next(&mut file)? {}
            if loader.contents.is_finished {
                file.expect_end()?;
            }
        }
        Ok(loader)
    }

    fn finish(self, file: Box<dyn File>, start: u64) -> Replay {
        Replay(Arc::new(Index {
            contents: self.contents,
            source: Mutex::new(Source::new(file, start, self.version, self.options)),
            nearby: Mutex::default(),
        }))
    }

    /// Whether the file had another whole record.
    fn next(&mut self, file: &mut RecordReader<impl Read>) -> Result<bool, Error> {
        self.version = file.version;
        let start = file.mark();
        let Some((tag, body)) = file.next()? else {
            return Ok(false);
        };
        let read = self.record(tag, In(&body), Span(start, file.mark()));
        read.map(|()| true).map_err(|error| file.blame(error))
    }

    fn record(&mut self, tag: u8, mut body: In<'_>, span: Span) -> Result<(), Error> {
        if self.version > 1 && span.0.is_first() != (tag == tag::HEADER) {
            return Err(corrupt("the header is not the first record, and the only"));
        } else if self.parts.is_some() && ![tag::PART, tag::JUMP, tag::KEYFRAME].contains(&tag) {
            return Err(corrupt("the parts before it belong to no keyframe"));
        }
        match tag {
            tag::SHAPES => return self.shapes(body),
            tag::JUMP | tag::KEYFRAME => return self.keyframe(body, tag == tag::JUMP, span),
            tag::TICKS => return self.ticks(body, span),
            tag::END => self.contents.is_finished = true,
            tag::HEADER if self.version > 1 => {
                let json = str::from_utf8(body.raw(body.0.len())?);
                let json = json.map_err(|_| corrupt("the header is not UTF-8"))?;
                self.contents.header = (!json.is_empty()).then(|| json.to_owned());
            }
            tag::PART if self.version > 1 => {
                self.parts.get_or_insert((span.0, 0)).1 += body.raw(body.0.len())?.len();
            }
            tag::OUTCOME if self.version > 1 => self.open_stretch()?.outcome = Some(body.hash()?),
            _ => return Err(corrupt("they are of no known form")),
        }
        body.finish()
    }

    fn shapes(&mut self, mut body: In<'_>) -> Result<(), Error> {
        let stream = bodies::stream(&mut body, &mut self.budget)?;
        if let Some(digest) = outcome_in(&stream).filter(|_| self.version == 1) {
            self.open_stretch()?.outcome = Some(digest);
            return body.finish();
        }
        let (mut shapes, options) = (In(&stream), &mut self.options);
        while !shapes.0.is_empty() {
            self.budget.charge(Budget::OVERHEAD)?;
            options.lend(Shared::received(shapes.blob()?, options.max_nesting));
        }
        body.finish()
    }

    fn keyframe(&mut self, body: In<'_>, is_jump: bool, span: Span) -> Result<(), Error> {
        let (start, parts) = self.parts.take().unwrap_or((span.0, 0));
        let (size, label) = (parts + body.0.len(), Label::read(body, self.version)?);
        let (tick, place) = (label.tick, self.contents.stretches.len());
        let next = self.contents.stretches.last().map(|last| last.end);
        let is_in_order = match is_jump {
            true => tick >= next.unwrap_or(0),
            false => Some(tick) == next,
        };
        if !is_in_order || tick >= 1 << 63 {
            return Err(corrupt(&format!("tick {tick} is out of order")));
        } else if !is_jump {
            self.open_stretch()?;
        }
        let base = place.checked_sub(label.distance);
        let base = base.ok_or_else(|| corrupt("its base lies before the first keyframe"))?;
        let deltas = (self.contents.stretches.get(base)).map_or(0, |base| base.deltas + 1);
        if deltas > MOST_DELTAS {
            return Err(corrupt("a chain of deltas is too long"));
        } else if label.distance > 1 {
            self.contents.stretches[base].is_far_base = true;
        }
        (self.budget).charge(label.inputs.len() + 2 * Budget::OVERHEAD)?;
        self.contents.stretches.push(Stretch {
            keyframe: Keyframe {
                tick,
                is_jump,
                size,
            },
            digest: label.digest,
            inputs: label.inputs.into(),
            span: Span(start, span.1),
            base: (base < place).then_some(base),
            deltas,
            is_far_base: false,
            end: tick + 1,
            outcome: None,
            shared: OnceLock::new(),
        });
        Ok(())
    }

    fn ticks(&mut self, body: In<'_>, span: Span) -> Result<(), Error> {
        let first = self.open_stretch()?.end;
        let batch = Batch::read(body, &mut Budget::of(&self.options))?;
        self.budget.charge(Budget::OVERHEAD)?;
        self.open_stretch()?.end += batch.ticks.len() as u64;
        self.contents.batches.push((first, span));
        Ok(())
    }

    /// The last stretch, if its ticks may go on.
    fn open_stretch(&mut self) -> Result<&mut Stretch, Error> {
        match self.contents.stretches.last_mut() {
            None => Err(corrupt("ticks come before any keyframe")),
            Some(last) if last.outcome.is_some() => {
                Err(corrupt("no jump lies between an outcome and what follows"))
            }
            Some(last) => Ok(last),
        }
    }
}

/// Version 1 spells an outcome as a record of one shape.
fn outcome_in(shapes: &[u8]) -> Option<u128> {
    let digest = shapes.strip_prefix(b"\x25rewind-memory/outcome")?;
    digest.try_into().ok().map(u128::from_le_bytes)
}

//! Reads files, with the key, bases and limits of the command line.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use memory_core::portable::{Header, ReadOptions, WriteOptions};
use memory_core::replay::Replay;
use memory_core::{Desync, Error, Held, History};

use crate::report::{Failure, Status, explain, hex};

/// How a replay file begins.
const REPLAY: &[u8] = b"REWINDRP";

/// The default of [`ReadOptions::max_bytes`], which bounds the read of a file too.
const MAX_BYTES: usize = 512 << 20;

pub struct Files {
    options: ReadOptions,
    /// With the same key.
    pub write_options: WriteOptions,
    pub has_key: bool,
    max_bytes: usize,
    /// The ticks that a delta may have been made from.
    bases: Vec<Held>,
    pub level: Option<Held>,
    /// Whether a single tick gets the shapes of the level too. `info` says what it leaves out.
    pub lends_shapes: bool,
}

pub struct Opened {
    /// A replay has none.
    pub header: Option<Header>,
    pub length: u64,
    /// What is in the file, or what the command line lacks to read it.
    pub stored: Result<Stored, String>,
}

pub enum Stored {
    Tick(Held),
    Replay(Replay),
    History(History),
    Desync(Desync),
}

impl Stored {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Tick(_) => "a tick",
            Self::Replay(_) => "a replay",
            Self::History(_) => "a history",
            Self::Desync(_) => "a desync report",
        }
    }

    pub fn is_not(&self, path: &Path, wanted: &str) -> Failure {
        let cause = format!("it is {}, not {wanted}", self.name());
        Failure::new(Status::Trouble, path, cause)
    }
}

impl Files {
    pub fn new(arguments: &ArgMatches) -> Result<Self, Failure> {
        let limit = |name| arguments.get_one::<usize>(name).copied();
        let path = |name| arguments.get_one::<PathBuf>(name);
        let max_bytes = limit("max-bytes").unwrap_or(MAX_BYTES);
        let mut options = ReadOptions::default().max_bytes(max_bytes);
        if let Some(limit) = limit("max-decompressed") {
            options = options.max_decompressed(limit);
        }
        if let Some(limit) = limit("max-nesting") {
            options = options.max_nesting(limit);
        }
        let mut write_options = WriteOptions::default();
        if let Some(path) = path("key-file") {
            let key = key(path)?;
            (options, write_options) = (options.key(key), write_options.key(key));
        }
        if arguments.get_flag("allow-other-build") {
            options = options.allow_other_build();
        }
        let mut files = Self {
            options,
            write_options,
            has_key: path("key-file").is_some(),
            max_bytes,
            bases: Vec::new(),
            level: None,
            lends_shapes: false,
        };
        for path in arguments.get_many::<PathBuf>("base").unwrap_or_default() {
            let base = files.held(path).map_err(Failure::into_trouble)?;
            files.bases.push(base);
        }
        let level = path("level").map(|path| files.held(path)).transpose();
        files.level = level.map_err(Failure::into_trouble)?;
        Ok(files)
    }

    fn held(&self, path: &Path) -> Result<Held, Failure> {
        match self.stored(path)? {
            Stored::Tick(held) => Ok(held),
            other => Err(other.is_not(path, "a tick")),
        }
    }

    pub fn stored(&self, path: &Path) -> Result<Stored, Failure> {
        let stored = self.open(path)?.stored;
        stored.map_err(|lack| Failure::new(Status::Trouble, path, lack))
    }

    /// The first of two files. If it is a tick, the second may be a delta from it.
    pub fn stored_as_base(&mut self, path: &Path) -> Result<Stored, Failure> {
        let stored = self.stored(path)?;
        if let Stored::Tick(held) = &stored {
            self.bases.push(held.clone());
        }
        Ok(stored)
    }

    pub fn open(&self, path: &Path) -> Result<Opened, Failure> {
        let refuse = |error| refusal(path, error);
        let mut file = File::open(path).map_err(trouble(path))?;
        let mut bytes = read(&file, REPLAY.len()).map_err(trouble(path))?;
        let metadata = file.metadata().map_err(trouble(path))?;
        let (header, length, stored) = if bytes == REPLAY && metadata.is_file() {
            file.rewind().map_err(trouble(path))?;
            let replay = Replay::open(file, &self.with_level());
            (None, metadata.len(), replay.map(Stored::Replay))
        } else {
            // One byte more than the limit, so that an endless file ends.
            let rest = self.max_bytes.saturating_add(1).saturating_sub(bytes.len());
            bytes.extend(read(&file, rest).map_err(trouble(path))?);
            if bytes.len() > self.max_bytes {
                let (name, limit) = ("max_bytes", self.max_bytes);
                return Err(refuse(Error::Limit { name, limit }));
            }
            let header = (!bytes.starts_with(REPLAY)).then(|| Header::read(&bytes));
            let header = header.transpose().map_err(refuse)?;
            let stored = self.parse(header.as_ref(), &bytes);
            (header, bytes.len() as u64, stored)
        };
        let base = header.as_ref().and_then(|header| header.base);
        let stored = match (stored, base) {
            (Err(Error::Key(_)), _) if !self.has_key => {
                Err("it is keyed, so nothing was checked: give --key-file".into())
            }
            // The hash is checked before the base.
            (Err(Error::WrongBase(_)), Some(base)) => Err(format!(
                "it is an undamaged delta from tick {}: give that tick with --base",
                hex(base)
            )),
            (stored, _) => Ok(stored.map_err(refuse)?),
        };
        Ok(Opened {
            header,
            length,
            stored,
        })
    }

    fn with_level(&self) -> ReadOptions {
        (self.level.iter()).fold(self.options.clone(), ReadOptions::level)
    }

    fn parse(&self, header: Option<&Header>, bytes: &[u8]) -> Result<Stored, Error> {
        let leveled = &self.with_level();
        let options = if self.lends_shapes {
            leveled
        } else {
            &self.options
        };
        let Some(header) = header else {
            return Replay::read(bytes, leveled).map(Stored::Replay);
        };
        let is_base = |base: &&Held| Some(base.digest()) == header.base;
        match (&*header.kind, self.bases.iter().find(is_base)) {
            ("rewind-memory/history", _) => {
                History::from_bytes_with(bytes, leveled).map(Stored::History)
            }
            ("rewind-memory/desync", _) => {
                Desync::from_bytes_with(bytes, leveled).map(Stored::Desync)
            }
            (_, Some(base)) => Held::from_delta_with(base, bytes, options).map(Stored::Tick),
            (_, None) => Held::from_bytes_with(bytes, options).map(Stored::Tick),
        }
    }
}

/// What an error of the reader means for the command.
pub fn refusal(path: &Path, error: Error) -> Failure {
    match error {
        Error::Limit { name, .. } => {
            let option = name.replace('_', "-");
            Failure::new(Status::Trouble, path, format!("{error} (--{option})"))
        }
        Error::Io { .. } => Failure::new(Status::Trouble, path, error),
        _ => Failure::new(Status::No, path, explain(&error)),
    }
}

/// For a file that cannot be read or written.
pub fn trouble(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(Status::Trouble, path, error)
}

pub fn read(file: &File, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn key(path: &Path) -> Result<[u8; 32], Failure> {
    let bytes = File::open(path).and_then(|file| read(&file, 1024));
    let bytes = bytes.map_err(trouble(path))?;
    let from_hex = || hex::FromHex::from_hex(bytes.trim_ascii()).ok();
    let key = bytes[..].try_into().ok().or_else(from_hex);
    key.ok_or_else(|| Failure::new(Status::Trouble, path, "a key is 32 bytes, or 64 hex digits"))
}

/// `held` and every row under it, each with its path of ids, parents first.
pub fn memories(held: &Held) -> Vec<(Vec<&str>, &Held)> {
    let mut all = vec![(Vec::new(), held)];
    for (id, row) in held.rows() {
        let inner = memories(row).into_iter();
        all.extend(inner.map(|(path, held)| ([vec![id], path].concat(), held)));
    }
    all
}

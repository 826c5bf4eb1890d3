//! Makes the files in `stored/`, and resumes from them. `docs/architecture.md` says how and when.

#![forbid(unsafe_code)]
#![allow(clippy::duplicate_mod)]

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// Contents by file name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Any failure, to be printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

macro_rules! dimension {
    ($name:ident, $adapter:ident) => {
        /// The scenes and stored ticks of one dimension.
        #[path = "any"]
        pub mod $name {
            use $adapter as adapter;

            mod scenes;
            mod ticks;

            pub use ticks::{play, resume, write};
        }
    };
}
dimension!(d2, memory_rapier2d);
dimension!(d3, memory_rapier3d);

/// With ticks, the digests that they lead to. Without, all that belongs in `stored/`.
pub fn run(ticks: Option<&Files>) -> Result<Files> {
    let all = match ticks {
        Some(ticks) => vec![d2::resume(ticks)?, d3::resume(ticks)?],
        None => vec![d2::write()?, d3::write()?, d2::play()?, d3::play()?],
    };
    Ok(all.into_iter().flatten().collect())
}

/// The files in a folder.
pub fn read(folder: &Path) -> io::Result<Files> {
    let file = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        Ok((name, fs::read(entry.path())?))
    };
    fs::read_dir(folder)?.map(file).collect()
}

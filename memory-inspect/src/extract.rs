//! `memory-inspect extract`.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use memory_core::{Error, Tick};
use serde_json::json;

use crate::files::{Files, Stored, refusal, trouble};
use crate::report::{Failure, Report, Status, explain, hex};

pub fn run(files: &Files, path: &Path, tick: Tick, out: &Path) -> Result<Report, Failure> {
    let found = match files.stored(path)? {
        Stored::Replay(replay) => replay.keyframe_for(tick),
        Stored::History(history) => {
            let held = history.get(tick).map(|held| (tick, held.clone()));
            held.ok_or(Error::TickNotKept { tick })
        }
        other => return Err(other.is_not(path, "a replay or a history")),
    };
    let (tick, held) = found.map_err(|error| refusal(path, error))?;
    let bytes = held.to_bytes_with(&files.write_options);
    let bytes = bytes.map_err(|error| Failure::new(Status::Trouble, path, explain(&error)))?;
    let written = File::create_new(out).and_then(|mut file| file.write_all(&bytes));
    written.map_err(trouble(out))?;
    let digest = hex(held.digest());
    let line = format!("{}: tick {tick}, digest {digest}", out.display());
    let json = json!({ "tick": tick, "digest": digest });
    Ok(Report::new(true, vec![line], json))
}

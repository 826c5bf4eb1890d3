//! `memory-inspect verify`.

use std::path::Path;

use memory_core::{Error, Held, Tick};
use serde_json::{Value, json};

use crate::files::{Files, Stored, memories, refusal};
use crate::report::{Failure, Report, explain, hex, title};
use crate::worlds;

pub fn run(files: &Files, path: &Path) -> Result<Report, Failure> {
    let mut takes = Takes {
        level: files.level.as_ref(),
        is_sound: true,
        lines: Vec::new(),
        all: Vec::new(),
    };
    let (summary, mut json) = match files.stored(path)? {
        Stored::Tick(held) => {
            takes.each_in(&held, None, &[]);
            let digest = hex(held.digest());
            (format!("digest {digest}"), json!({ "digest": digest }))
        }
        Stored::Desync(desync) => {
            takes.each_in(&desync.left, None, &["left"]);
            takes.each_in(&desync.right, None, &["right"]);
            let tick = desync.tick;
            (format!("a report on tick {tick}"), json!({ "tick": tick }))
        }
        Stored::History(history) => {
            (history.iter()).for_each(|(tick, held)| takes.each_in(held, Some(tick), &[]));
            let ticks = history.len();
            (format!("{ticks} ticks"), json!({ "ticks": ticks }))
        }
        Stored::Replay(replay) => {
            for keyframe in replay.keyframes() {
                let keyframe = replay.keyframe_for(keyframe.tick);
                let (tick, held) = keyframe.map_err(|error| refusal(path, error))?;
                takes.each_in(&held, Some(tick), &[]);
            }
            let (ticks, cut_off) = (replay.ticks().count(), replay.is_cut_off());
            let end = if cut_off { ", then it is cut off" } else { "" };
            let json = json!({ "ticks": ticks, "cut_off": cut_off });
            (format!("{ticks} ticks{end}"), json)
        }
    };
    let verdict = match takes.is_sound {
        true => "ok",
        false => "undamaged, but a world cannot be taken",
    };
    let line = format!("{}: {verdict}, {summary}", path.display());
    takes.lines.push(line);
    (json["ok"], json["memories"]) = (takes.is_sound.into(), takes.all.into());
    Ok(Report::new(takes.is_sound, takes.lines, json))
}

/// What came of taking each memory.
struct Takes<'a> {
    level: Option<&'a Held>,
    is_sound: bool,
    lines: Vec<String>,
    all: Vec<Value>,
}

impl Takes<'_> {
    fn each_in(&mut self, held: &Held, tick: Option<Tick>, under: &[&str]) {
        // A table has nothing to take but its rows.
        for (row, held) in (memories(held).into_iter()).filter(|(_, held)| held.kind() != "rows") {
            let (row, kind) = ([under, &row].concat(), held.kind());
            let (outcome, reason) = self.take(held);
            let when = tick.map_or(String::new(), |tick| format!("tick {tick}, "));
            let why = reason.as_ref().map(|why| format!(": {why}"));
            let (title, why) = (title(&row, kind), why.unwrap_or_default());
            self.lines.push(format!("{when}{title}: {outcome}{why}"));
            let mut json =
                json!({ "row": row, "kind": kind, "outcome": outcome, "reason": reason });
            if let Some(tick) = tick {
                json["tick"] = tick.into();
            }
            self.all.push(json);
        }
    }

    fn take(&mut self, held: &Held) -> (&'static str, Option<String>) {
        match worlds::engine(held).map(|engine| (engine.take)(held, self.level)) {
            None => (
                "skipped",
                Some("only its own program can take this kind".into()),
            ),
            Some(Ok(_)) => ("taken", None),
            Some(Err(error @ Error::MissingShape { .. })) if self.level.is_none() => {
                ("skipped", Some(explain(&error)))
            }
            Some(Err(error)) => {
                self.is_sound = false;
                ("failed", Some(explain(&error)))
            }
        }
    }
}

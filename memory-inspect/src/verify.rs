//! `memory-inspect verify`.

use std::path::Path;

use memory_core::Error;
use serde_json::json;

use crate::files::{Files, memories};
use crate::report::{Failure, Report, hex, title};
use crate::worlds;

pub fn run(files: &Files, path: &Path) -> Result<Report, Failure> {
    let held = files.held(path)?;
    let (mut sound, mut lines, mut all) = (true, Vec::new(), Vec::new());
    // A table has nothing to take but its rows.
    for (row, held) in (memories(&held).into_iter()).filter(|(_, held)| held.kind() != "rows") {
        let (outcome, reason) = match worlds::take(held, files.level.as_ref()) {
            None => (
                "skipped",
                Some("only its own program can take this kind".into()),
            ),
            Some(Ok(_)) => ("taken", None),
            Some(Err(error @ Error::MissingShape { .. })) if files.level.is_none() => {
                ("skipped", Some(worlds::explain(&error)))
            }
            Some(Err(error)) => {
                sound = false;
                ("failed", Some(worlds::explain(&error)))
            }
        };
        let why = reason
            .as_ref()
            .map_or(String::new(), |why| format!(": {why}"));
        lines.push(format!("{}: {outcome}{why}", title(&row, held.kind())));
        all.push(json!({ "row": row, "kind": held.kind(), "outcome": outcome, "reason": reason }));
    }
    let digest = hex(held.digest());
    let verdict = if sound {
        "ok"
    } else {
        "undamaged, but a world cannot be taken"
    };
    lines.push(format!("{}: {verdict}, digest {digest}", path.display()));
    let json = json!({ "ok": sound, "digest": digest, "memories": all });
    Ok(Report::new(sound, lines, json))
}

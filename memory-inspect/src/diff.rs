//! `memory-inspect diff`.

use std::cell::RefCell;
use std::path::Path;

use memory_core::{Diff, Held};
use serde_json::json;

use crate::files::Files;
use crate::report::{Failure, Report, Status, hex, title};
use crate::worlds;

pub fn run(files: &mut Files, a: &Path, b: &Path) -> Result<Report, Failure> {
    let left = files.held(a)?;
    files.bases.push(left.clone());
    let right = files.held(b)?;

    let complaints = RefCell::new(Vec::new());
    let explain = |row: &[&str], left: &Held, right: &Held| {
        let diff = worlds::diff(left, right).transpose();
        Ok(diff.unwrap_or_else(|error| {
            let (title, why) = (title(row, left.kind()), worlds::explain(&error));
            let complaint = format!("{title} is compared as bytes: {why}");
            complaints.borrow_mut().push(complaint);
            None
        }))
    };
    let diff = Diff::of(&left, &right, &explain);
    let diff = diff.map_err(|error| Failure::new(Status::Trouble, b, error))?;

    let json = json!({
        "equal": diff.is_empty(),
        "digests": [hex(left.digest()), hex(right.digest())],
        "differences": diff,
    });
    let lines = diff.to_string().lines().map(String::from).collect();
    Ok(Report {
        complaints: complaints.into_inner(),
        ..Report::new(diff.is_empty(), lines, json)
    })
}

//! `memory-inspect diff`.

use std::path::Path;

use memory_core::replay::Replay;
use memory_core::{Checksum, Desync, Error, Held, History, Memory, Tick};
use serde_json::json;

use crate::files::{Files, Stored};
use crate::judge::Judge;
use crate::report::{Failure, Report, Status, findings, hex, lines};

pub fn run(files: &mut Files, a: &Path, b: &Path) -> Result<Report, Failure> {
    let (left, judge) = (files.stored_as_base(a)?, Judge::default());
    let report = match (&left, &files.stored(b)?) {
        (Stored::Tick(left), Stored::Tick(right)) => ticks(&judge, left, right),
        (Stored::History(left), Stored::History(right)) => histories(&judge, left, right),
        (Stored::Replay(left), Stored::Replay(right)) => replays(&judge, left, right),
        (Stored::Desync(_), _) => return Err(left.is_not(a, "one side: open it with `info`")),
        (_, right) => return Err(right.is_not(b, left.name())),
    };
    let report = report.map_err(|error| Failure::new(Status::Trouble, b, error))?;
    Ok(Report {
        complaints: judge.complaints.into_inner(),
        ..report
    })
}

fn ticks(judge: &Judge, left: &Held, right: &Held) -> Result<Report, Error> {
    let diff = judge.diff(left, right)?;
    let json = json!({
        "equal": diff.is_empty(),
        "digests": [hex(left.digest()), hex(right.digest())],
        "differences": diff,
    });
    Ok(Report::new(diff.is_empty(), lines(&diff), json))
}

fn histories(judge: &Judge, left: &History, right: &History) -> Result<Report, Error> {
    let Some(desync) = Desync::find(judge, Checksum::Bytes, left.iter(), right.iter())? else {
        let both = left.iter().filter(|(tick, _)| right.get(*tick).is_some());
        return agreement(both.map(|(tick, _)| tick));
    };
    let mut json = findings(&desync);
    json["equal"] = false.into();
    Ok(Report::new(false, lines(&desync), json))
}

/// The first tick of both whose digests or inputs differ.
pub fn first_difference(left: &Replay, right: &Replay) -> Option<Tick> {
    // Where one file ends there are no inputs to compare, but there is a state.
    let mut states = (left.ticks().chain(left.end())).filter(|tick| right.digest(*tick).is_ok());
    let inputs_differ = |tick| match (left.input_bytes(tick), right.input_bytes(tick)) {
        (Ok(left), Ok(right)) => left != right,
        _ => false,
    };
    states.find(|tick| left.digest(*tick) != right.digest(*tick) || inputs_differ(*tick))
}

/// The ticks that both have as keyframes, and the place among them of the first that differs.
pub fn common_keyframes(left: &Replay, right: &Replay) -> (Vec<Tick>, Option<usize>) {
    let theirs = Vec::from_iter(right.keyframes().map(|keyframe| keyframe.tick));
    let own = left.keyframes().map(|keyframe| keyframe.tick);
    let both = Vec::from_iter(own.filter(|tick| theirs.binary_search(tick).is_ok()));
    let parted = (both.iter()).position(|tick| left.digest(*tick) != right.digest(*tick));
    (both, parted)
}

fn replays(judge: &Judge, left: &Replay, right: &Replay) -> Result<Report, Error> {
    let both = || left.ticks().filter(|tick| right.input_bytes(*tick).is_ok());
    let Some(tick) = first_difference(left, right) else {
        return agreement(both());
    };
    // A tick's digest is of its beginning, which comes before its inputs.
    let (what, values) = if left.digest(tick) != right.digest(tick) {
        (
            "digests",
            [left.digest(tick)?, right.digest(tick)?].map(hex),
        )
    } else {
        let inputs = [left.input_bytes(tick)?, right.input_bytes(tick)?];
        ("inputs", inputs.map(hex::encode))
    };
    let mut text = vec![format!(
        "tick {tick} is the first that differs, in its {what}"
    )];
    text.extend(values.iter().map(|value| format!("  {value:.200}")));
    let mut json = json!({ "equal": false, "tick": tick, "in": what, "values": values });

    let (keyframes, parted) = common_keyframes(left, right);
    if let Some(tick) = parted.map(|at| keyframes[at]) {
        let diff = judge.diff(&left.keyframe_for(tick)?.1, &right.keyframe_for(tick)?.1)?;
        text.push(format!("at tick {tick}, which both have as a keyframe:"));
        text.extend(lines(&diff));
        (json["keyframe"], json["differences"]) = (tick.into(), json!(diff));
    }
    Ok(Report::new(false, text, json))
}

fn agreement(both: impl Iterator<Item = Tick>) -> Result<Report, Error> {
    let both: Vec<_> = both.collect();
    let (first, last) = (both.first().zip(both.last())).ok_or(Error::NoCommonTick)?;
    let count = both.len();
    let line = format!("no difference in the {count} ticks that both have, from {first} to {last}");
    let json = json!({ "equal": true, "ticks": count, "first": first, "last": last });
    Ok(Report::new(true, vec![line], json))
}

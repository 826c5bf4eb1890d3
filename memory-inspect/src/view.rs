//! `memory-inspect view`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use memory_core::replay::Replay;
use memory_core::{Error, History, Tick};
use memory_viewer::Page;
use serde_json::json;

use crate::diff::{common_keyframes, first_difference};
use crate::files::{Files, Stored, read, refusal, trouble};
use crate::judge::Judge;
use crate::report::{Failure, Report, Status};

/// How many keyframes of a replay are shown, at most.
const KEYFRAMES: usize = 60;

pub fn run(
    files: &mut Files,
    (a, b): (&Path, Option<&Path>),
    out: Option<&Path>,
) -> Result<Report, Failure> {
    let beside = a.with_added_extension("html");
    let out = out.unwrap_or(&beside);
    expect_free(out)?;
    files.lends_shapes = true;
    let (left, judge) = (files.stored_as_base(a)?, Judge::default());
    let right = b.map(|b| files.stored(b)).transpose()?;
    let page = match (&left, &right) {
        (Stored::Tick(held), None) => Page::tick(held),
        (Stored::History(history), None) => Page::history(history),
        (Stored::Desync(desync), None) => Page::desync(desync),
        (Stored::Replay(replay), None) => {
            let ticks = spread(replay.keyframes().map(|keyframe| keyframe.tick).collect());
            keyframes(replay, &ticks).and_then(|history| Page::history(&history))
        }
        (Stored::Tick(left), Some(Stored::Tick(right))) => Page::ticks(&judge, left, right),
        (Stored::History(left), Some(Stored::History(right))) => {
            Page::histories(&judge, left, right)
        }
        (Stored::Replay(left), Some(Stored::Replay(right))) => replays(&judge, left, right),
        (Stored::Desync(_), Some(_)) => return Err(left.is_not(a, "one side: view it alone")),
        (_, Some(right)) => return Err(right.is_not(b.unwrap_or(a), left.name())),
    };
    let names = [Some(a), b].into_iter().flatten().flat_map(Path::file_name);
    let mut title = Vec::from_iter(names.map(|name| name.to_string_lossy())).join(" and ");
    if let Stored::Replay(_) = left {
        title = format!("Keyframes of {title}");
    }
    let page = page.map_err(|error| refusal(a, error))?.titled(title);

    let mut file = BufWriter::new(File::create(out).map_err(trouble(out))?);
    let written = write!(file, "{page}").and_then(|()| file.flush());
    written.map_err(trouble(out))?;
    let out = out.display().to_string();
    Ok(Report {
        complaints: judge.complaints.into_inner(),
        ..Report::new(true, vec![format!("wrote {out}")], json!({ "page": out }))
    })
}

/// A page replaces only another page.
fn expect_free(out: &Path) -> Result<(), Failure> {
    match std::fs::metadata(out) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Ok(metadata) if metadata.len() == 0 => return Ok(()),
        _ => {}
    }
    let start = File::open(out).and_then(|file| read(&file, Page::START.len()));
    if start.map_err(trouble(out))? != Page::START.as_bytes() {
        let cause = "it exists, and is no page of this command: name another file with --out";
        return Err(Failure::new(Status::Trouble, out, cause));
    }
    Ok(())
}

/// Some of `ticks`, evenly spread from the first to the last.
fn spread(ticks: Vec<Tick>) -> Vec<Tick> {
    if ticks.len() <= KEYFRAMES {
        return ticks;
    }
    let pick = |nth| ticks[nth * (ticks.len() - 1) / (KEYFRAMES - 1)];
    (0..KEYFRAMES).map(pick).collect()
}

fn keyframes(replay: &Replay, ticks: &[Tick]) -> Result<History, Error> {
    let mut history = History::new(ticks.len());
    for tick in ticks {
        history.insert(*tick, replay.keyframe_for(*tick)?.1);
    }
    Ok(history)
}

/// The keyframes that both have, with the first that differs and the one before it among them.
fn replays(judge: &Judge, left: &Replay, right: &Replay) -> Result<Page, Error> {
    let (both, parted) = common_keyframes(left, right);
    if both.is_empty() {
        let cause = "the two have no keyframe in common: `diff` compares their digests";
        return Err(Error::Other(cause.into()));
    }
    let around = parted.map_or(&[][..], |at| &both[at.saturating_sub(1)..=at]);
    let mut ticks = [&spread(both.clone()), around].concat();
    ticks.sort_unstable();
    ticks.dedup();
    let page = Page::histories(judge, &keyframes(left, &ticks)?, &keyframes(right, &ticks)?)?;
    let Some(tick) = first_difference(left, right) else {
        return Ok(page);
    };
    let shown = match parted {
        Some(at) => format!("Here is keyframe {}, the first of both that does", both[at]),
        None => "No keyframe of both shows it".into(),
    };
    Ok(page.with_verdict(format!("Tick {tick} is the first that differs. {shown}")))
}

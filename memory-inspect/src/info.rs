//! `memory-inspect info`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use memory_core::adapter::{Engine, Page, Section};
use memory_core::portable::Header;
use memory_core::replay::{Keyframe, Replay};
use memory_core::{Held, Tick};
use serde_json::{Value, json};

use crate::files::{Files, Stored, memories, refusal};
use crate::report::{Failure, Report, explain, findings, hex, lines, title};
use crate::worlds;

/// How many keyframes, or of the largest parts of a memory, are printed. JSON has them all.
const SHOWN: usize = 8;

pub fn run(files: &Files, path: &Path) -> Result<Report, Failure> {
    let opened = files.open(path)?;
    let mut text = Text(Vec::new());
    let mut json = match &opened.header {
        Some(header) => text.header(header),
        None => text.replay_header(opened.length, files.has_key || opened.stored.is_err()),
    };
    // Of many ticks, the first is described.
    let described = match opened.stored {
        Ok(Stored::Tick(held)) => vec![(None, held)],
        Ok(Stored::Desync(desync)) => {
            text.0.extend(lines(&desync));
            json["desync"] = findings(&desync);
            vec![(Some("left"), desync.left), (Some("right"), desync.right)]
        }
        Ok(Stored::History(history)) => {
            json["ticks"] = text.ticks(history.iter().map(|(tick, _)| tick));
            Vec::from_iter(history.iter().next().map(|(_, held)| (None, held.clone())))
        }
        Ok(Stored::Replay(replay)) => {
            let header = replay.header::<Value>();
            if let Some(header) = header.map_err(|error| refusal(path, error))? {
                text.field("header", &header);
                json["header"] = header;
            }
            json["ticks"] = text.ticks(replay.ticks());
            json["cut_off"] = text.ending(&replay);
            json["keyframes"] = text.keyframes(&replay);
            let first = replay.ticks().next().map(|tick| replay.keyframe_for(tick));
            let first = first.transpose().map_err(|error| refusal(path, error))?;
            Vec::from_iter(first.map(|(_, held)| (None, held)))
        }
        Err(lack) => {
            text.field("not opened", &lack);
            json["not_opened"] = lack.into();
            return Ok(Report::new(true, text.0, json));
        }
    };
    let mut all = Vec::new();
    for (side, held) in &described {
        for (row, held) in memories(held) {
            let row = [side.as_slice(), &row].concat();
            all.push(text.memory(&row, held, files.level.as_ref()));
        }
    }
    json["memories"] = all.into();
    Ok(Report::new(true, text.0, json))
}

/// Each method writes lines for people, and returns the same as JSON.
struct Text(Vec<String>);

impl Text {
    fn field(&mut self, name: &str, value: impl std::fmt::Display) {
        self.0.push(format!("  {name:<11} {value}"));
    }

    fn header(&mut self, header: &Header) -> Value {
        self.0.push("header".into());
        self.field("format", format_args!("version {}", header.version));
        self.field("kind", &header.kind);
        self.field("length", format_args!("{} bytes", header.length));
        self.field("check", if header.keyed { "keyed" } else { "hash" });
        self.field("digest", hex(header.digest));
        if let Some(base) = header.base {
            self.field("delta from", hex(base));
        }
        json!({
            "version": header.version,
            "kind": header.kind,
            "length": header.length,
            "keyed": header.keyed,
            "digest": hex(header.digest),
            "base": header.base.map(hex),
            "engine": header.engine.as_ref().map(|engine| self.engine(engine)),
        })
    }

    fn replay_header(&mut self, length: u64, keyed: bool) -> Value {
        self.0.push("replay".into());
        self.field("length", format_args!("{length} bytes"));
        self.field("check", if keyed { "keyed" } else { "hash" });
        json!({ "kind": "replay", "length": length, "keyed": keyed })
    }

    fn ticks(&mut self, ticks: impl Iterator<Item = Tick>) -> Value {
        let ticks: Vec<_> = ticks.collect();
        let (count, first, last) = (ticks.len(), ticks.first(), ticks.last());
        match first.zip(last) {
            Some((first, last)) => self.field("ticks", format_args!("{count}, {first} to {last}")),
            None => self.field("ticks", count),
        }
        json!({ "count": count, "first": first, "last": last })
    }

    fn ending(&mut self, replay: &Replay) -> Value {
        match replay.is_cut_off() {
            true => self.field("end", "cut off, and read up to its last whole record"),
            false => self.field("end", "finished"),
        }
        replay.is_cut_off().into()
    }

    fn keyframes(&mut self, replay: &Replay) -> Value {
        let all = || replay.keyframes();
        let (count, bytes) = (all().len(), all().map(|one| one.size).sum::<usize>());
        self.field("keyframes", format_args!("{count}, in {bytes} bytes"));
        for (place, keyframe) in all().take(SHOWN).enumerate() {
            let Keyframe { tick, size, .. } = keyframe;
            let is_jump = keyframe.is_jump && place > 0;
            let jump = if is_jump { ", a jump" } else { "" };
            self.0.push(format!("  {size:>11} at tick {tick}{jump}"));
        }
        let one =
            |one: Keyframe| json!({ "tick": one.tick, "jump": one.is_jump, "bytes": one.size });
        all().map(one).collect()
    }

    fn engine(&mut self, engine: &Engine) -> Value {
        self.field("engine", engine);
        json!({
            "name": engine.name,
            "version": engine.version,
            "dimension": engine.dimension,
            "scalar": engine.scalar,
            "features": engine.features,
            "layout": hex(engine.layout),
            "behaviour": hex(engine.behaviour),
        })
    }

    fn memory(&mut self, row: &[&str], held: &Held, level: Option<&Held>) -> Value {
        self.0.push(title(row, held.kind()));
        let mut json = json!({ "row": row, "kind": held.kind(), "digest": hex(held.digest()) });
        if !row.is_empty() {
            self.field("digest", hex(held.digest()));
            json["engine"] = held.engine().map(|engine| self.engine(&engine)).into();
        }
        if held.kind() == "rows" {
            self.field("rows", held.rows().count());
        }
        match worlds::engine(held).map(|engine| (engine.take)(held, level)) {
            Some(Ok(counts)) => {
                let (bodies, sleeping) = (counts.bodies, counts.sleeping);
                let (impulse, multibody) = (counts.impulse_joints, counts.multibody_joints);
                self.field("motion", &counts.motion_digest);
                self.field("bodies", format_args!("{bodies}, {sleeping} asleep"));
                self.field("colliders", counts.colliders);
                self.field(
                    "joints",
                    format_args!("{impulse} impulse, {multibody} multibody"),
                );
                self.field("contacts", format_args!("{} pairs", counts.contact_pairs));
                json["counts"] = json!(counts);
            }
            Some(Err(error)) => {
                self.field("not counted", explain(&error));
                json["not_counted"] = explain(&error).into();
            }
            None => {}
        }
        json["notes"] = json!({});
        for (name, note) in held.notes() {
            self.field("note", format_args!("{name} = {note:.100}"));
            json["notes"][name] = serde_json::from_str(note).unwrap_or_else(|_| note.into());
        }
        let (shapes, shape_bytes) = self.shapes(held);
        json["shapes"] = shapes;
        json["space"] = self.space(held, shape_bytes);
        json
    }

    /// Also returns the bytes of the shapes that are there. The others' sizes are only claimed.
    fn shapes(&mut self, held: &Held) -> (Value, usize) {
        let (mut seen, mut left_out, mut bytes) = (HashSet::new(), 0, 0);
        let pages = held.sections().iter().flat_map(Section::pages);
        for shape in pages.flat_map(Page::shared) {
            match (seen.insert(shape.id()), shape.is_left_out()) {
                (true, true) => left_out += 1,
                (true, false) => bytes += shape.size(),
                (false, _) => {}
            }
        }
        let distinct = seen.len();
        if distinct > 0 {
            self.field(
                "shapes",
                format_args!("{distinct} distinct, {left_out} left out"),
            );
        }
        (json!({ "distinct": distinct, "left_out": left_out }), bytes)
    }

    fn space(&mut self, held: &Held, shape_bytes: usize) -> Value {
        let size = |section: &Section| section.pages().iter().map(|page| page.bytes().len()).sum();
        let sections = held.sections().iter();
        let mut parts: Vec<(&str, usize)> = sections.map(|one| (one.name(), size(one))).collect();
        parts.push(("(shapes)", shape_bytes));
        parts.push(("(notes)", held.notes().map(|(_, note)| note.len()).sum()));
        parts.retain(|(_, bytes)| *bytes > 0);
        parts.sort_by_key(|(_, bytes)| Reverse(*bytes));
        let total: usize = parts.iter().map(|(_, bytes)| bytes).sum();
        if total > 0 {
            self.field("space", format_args!("{total} bytes before compression"));
        }
        for (name, bytes) in parts.iter().take(SHOWN) {
            let share = 100.0 * *bytes as f64 / total as f64;
            self.0.push(format!("  {bytes:>11} {share:5.1}%  {name}"));
        }
        let part = |(name, bytes)| json!({ "name": name, "bytes": bytes });
        parts.into_iter().map(part).collect()
    }
}

//! What a page can be made of, and its HTML.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Bound, RangeBounds};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use memory_core::replay::Replay;
use memory_core::{Checksum, Desync, Error, Held, History, Memory, Tick};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::film::Film;

/// How many of a report's differences a page lists.
const DIFFERENCES: usize = 2000;

const SCRIPTS: [&str; 6] = [
    include_str!("page/film.js"),
    include_str!("page/camera.js"),
    include_str!("page/raster.js"),
    include_str!("page/picture.js"),
    include_str!("page/panel.js"),
    include_str!("page/main.js"),
];

/// One HTML file that shows ticks, and needs no network. `to_string` gives its text.
///
/// Turn on the feature `rapier2d` or `rapier3d` for the worlds that you want to draw. A tick that
/// has a world of another dimension is refused.
///
/// The lines are those of Rapier's debug renderer, and a custom shape is drawn as its bounding box.
/// If the game has several worlds, a menu chooses among them. Its other rows are listed with their
/// digests.
///
/// A page stores only what changes from tick to tick. If that would pass about 64 MB, it leaves
/// some ticks out and says so. To see every tick, choose a shorter stretch.
///
/// # In the browser
///
/// - Drag to pan in 2D, or to orbit in 3D. To pan in 3D, drag with Shift, the right button or two
///   fingers.
/// - Scroll or pinch to zoom.
/// - Click a body to see its fields and those of its colliders, on each side. A double click also
///   turns the camera on it.
/// - Click a colour in the legend to hide or show sleeping bodies, contacts, joints, or one side.
/// - Click a body in the list of differences to go to it.
pub struct Page {
    title: String,
    /// The first line of the panel, if any.
    verdict: String,
    /// All else but the words, as JSON.
    contents: String,
    words: String,
}

impl Page {
    /// The text with which every page begins.
    #[doc(hidden)]
    pub const START: &str = "<!doctype html>\n<!-- Written by memory-viewer. -->\n";

    /// A page of one tick.
    pub fn tick(held: &Held) -> Result<Self, Error> {
        let mut film = Film::new(1);
        film.add(None, &[Some(held)])?;
        Ok(Self::new("A tick", film, None))
    }

    /// Two ticks over each other, as the sides of a [report](Self::desync) are. `memory` is used
    /// only to compare them, so any memory of their kind will do.
    pub fn ticks<M: Memory + ?Sized>(memory: &M, left: &Held, right: &Held) -> Result<Self, Error> {
        let desync = Desync::find(memory, Checksum::Bytes, [(0, left)], [(0, right)])?;
        let mut film = Film::new(1);
        film.add(None, &[Some(left), Some(right)])?;
        let verdict = if desync.is_some() {
            "differ"
        } else {
            "are equal"
        };
        let page = Self::new("Two ticks", film, desync.as_ref());
        Ok(page.with_verdict(format!("The two ticks {verdict}")))
    }

    /// A page with a slider through the ticks of `history`.
    pub fn history(history: &History) -> Result<Self, Error> {
        let mut film = Film::new(history.len() as u64);
        for (tick, held) in history.iter() {
            if film.has_room() {
                film.add(Some(tick), &[Some(held)])?;
            }
        }
        Ok(Self::new("A history", film, None))
    }

    /// Two histories over each other. The page opens at the first tick that differs, as the page of
    /// a [report](Self::desync) does, and the slider marks each tick whose digests differ.
    ///
    /// `memory` is used only to compare the ticks, so any memory of their kind will do.
    pub fn histories<M: Memory + ?Sized>(
        memory: &M,
        left: &History,
        right: &History,
    ) -> Result<Self, Error> {
        let desync = Desync::find(memory, Checksum::Bytes, left.iter(), right.iter())?;
        let ticks = BTreeSet::from_iter(left.iter().chain(right.iter()).map(|(tick, _)| tick));
        let mut film = Film::new(ticks.len() as u64);
        for tick in ticks {
            if film.has_room() || desync.as_ref().is_some_and(|desync| desync.tick == tick) {
                film.add(Some(tick), &[left.get(tick), right.get(tick)])?;
            }
        }
        let page = Self::new("Two histories", film, desync.as_ref());
        Ok(match desync {
            None => page.with_verdict("The two sides agree in every tick that both have"),
            Some(_) => page,
        })
    }

    /// Both sides of a report over each other, with the camera on the first body that differs. Up
    /// to 2,000 of the differences are listed beside the picture.
    pub fn desync(desync: &Desync) -> Result<Self, Error> {
        let mut film = Film::new(1);
        film.add(
            Some(desync.tick),
            &[Some(&desync.left), Some(&desync.right)],
        )?;
        Ok(Self::new("A desync", film, Some(desync)))
    }

    /// Plays those `ticks` of a replay, and gives a page with a slider through them. `memory` and
    /// `step` are as for [`Replay::seek`].
    ///
    /// If the game plays otherwise than was recorded, the page ends with the state that it reached,
    /// and says so. It fails with [`Error::NotRecorded`] if the replay has none of the ticks.
    pub fn replay<M: Memory + ?Sized, I: DeserializeOwned, T>(
        replay: &Replay,
        ticks: impl RangeBounds<Tick>,
        memory: &mut M,
        mut step: impl FnMut(&mut M, Tick, I) -> T,
    ) -> Result<Self, Error> {
        let wanted = || (replay.ticks().chain(replay.end())).filter(|tick| ticks.contains(tick));
        let mut film = Film::new(wanted().count() as u64);
        if film.ticks == 0 {
            let tick = match ticks.start_bound() {
                Bound::Included(tick) | Bound::Excluded(tick) => *tick,
                Bound::Unbounded => 0,
            };
            return Err(Error::NotRecorded { tick });
        }
        for tick in wanted() {
            if !film.has_room() {
                continue;
            }
            let differs = match replay.seek(tick, memory, &mut step) {
                Err(Error::ReplayDiffers { .. }) => true,
                sought => sought.map(|()| false)?,
            };
            film.add(Some(tick), &[Some(&memory.hold()?)])?;
            if differs {
                film.end_early();
                let verdict = format!(
                    "This build differs from the recording at tick {tick}, where the page ends"
                );
                return Ok(Self::new("A replay", film, None).with_verdict(verdict));
            }
        }
        Ok(Self::new("A replay", film, None))
    }

    /// The same page under another heading.
    #[must_use]
    pub fn titled(self, title: impl Into<String>) -> Self {
        let title = title.into();
        Self { title, ..self }
    }

    /// The same page with this sentence above its panel, in place of its own.
    #[must_use]
    pub fn with_verdict(self, verdict: impl Into<String>) -> Self {
        let verdict = verdict.into();
        Self { verdict, ..self }
    }

    fn new(title: &str, film: Film, desync: Option<&Desync>) -> Self {
        let summary = desync.map_or(String::new(), Desync::to_string);
        let mut summary = summary.lines().map(str::to_owned);
        let (verdict, motion) = (summary.next(), summary.next());
        let findings = desync.map(|desync| {
            let differences = desync.diff.differences();
            json!({
                "tick": desync.tick.to_string(),
                "motion": motion,
                "count": differences.len(),
                "differences": differences[..differences.len().min(DIFFERENCES)],
            })
        });
        let contents = json!({
            "scenes": film.scenes,
            "things": film.things.all,
            "fields": film.things.fields,
            "frames": film.frames,
            "ticks": film.ticks,
            "findings": findings,
        });
        let words = film.things.words.iter().flat_map(|word| word.to_le_bytes());
        Self {
            title: title.to_owned(),
            verdict: verdict.unwrap_or_default(),
            contents: as_text(&contents),
            words: STANDARD.encode(Vec::from_iter(words)),
        }
    }
}

/// JSON in which no name can end the element that it stands in.
fn as_text(json: &Value) -> String {
    json.to_string().replace('<', "\\u003c")
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::START, include_str!("page/page.html"))?;
        writeln!(f, "<style>\n{}</style>", include_str!("page/page.css"))?;
        let headings = as_text(&json!([self.title, self.verdict]));
        for (id, text) in [
            ("headings", &headings),
            ("contents", &self.contents),
            ("words", &self.words),
        ] {
            writeln!(f, "<script type=\"text/plain\" id=\"{id}\">{text}</script>")?;
        }
        writeln!(
            f,
            "<script>\n\"use strict\";\n{}</script>",
            SCRIPTS.concat()
        )
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("title", &self.title)
            .finish_non_exhaustive()
    }
}

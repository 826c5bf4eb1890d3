//! The ticks of a page, of one side or two.

use std::collections::HashMap;

use memory_core::{Error, Held, Tick};
use serde::Serialize;

use crate::things::{Class, Fields, Head, Kind, Things};

/// What the ticks after the first may take, about. A browser opens that in a few seconds.
const BUDGET: usize = 64 << 20;

/// One Rapier world of the game, or one of its other rows.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Scene {
    /// The ids of the rows that lead to it.
    row: Vec<String>,
    /// 0 for what is no world.
    dimension: u8,
}

#[derive(Serialize)]
pub struct Frame {
    /// As text, since a number of JavaScript's has 53 bits. A lone tick has no number.
    tick: Option<String>,
    /// For each side its digest, unless it lacks the tick, and its changes.
    sides: Vec<(Option<String>, [usize; 2])>,
}

/// A world that has taken the last tick of one scene and side.
type Stage = Box<dyn FnMut(&Held, usize, &mut Things) -> Result<(), Error>>;

pub struct Film {
    pub things: Things,
    pub scenes: Vec<Scene>,
    pub frames: Vec<Frame>,
    /// How many ticks it is to be offered, and how many it has been.
    pub ticks: u64,
    offered: u64,
    budget: usize,
    first_size: usize,
    places: HashMap<Scene, usize>,
    stages: HashMap<(usize, usize), Stage>,
}

impl Film {
    pub fn new(ticks: u64) -> Self {
        Self {
            things: Things::new(),
            scenes: Vec::new(),
            frames: Vec::new(),
            ticks,
            offered: 0,
            budget: BUDGET,
            first_size: 0,
            places: HashMap::new(),
            stages: HashMap::new(),
        }
    }

    /// Whether there is room for the next tick. Half of the budget is there from the start, and
    /// the rest comes evenly, so that a long film is thinned and not cut short.
    pub fn has_room(&mut self) -> bool {
        self.offered += 1;
        let share = self.offered as f64 / self.ticks as f64;
        let used = self.things.size() + 100 * self.frames.len() - self.first_size;
        self.offered == self.ticks || used as f64 <= self.budget as f64 * (1.0 + share) / 2.0
    }

    pub fn end_early(&mut self) {
        self.ticks = self.offered;
    }

    pub fn add(&mut self, tick: Option<Tick>, sides: &[Option<&Held>]) -> Result<(), Error> {
        let mut frame = Frame {
            tick: tick.map(|tick| tick.to_string()),
            sides: Vec::new(),
        };
        for (side, held) in sides.iter().enumerate() {
            self.things.begin(side);
            held.map_or(Ok(()), |held| self.draw(side, &mut Vec::new(), held))?;
            frame.sides.push((held.map(digest), self.things.end()));
        }
        if self.frames.is_empty() {
            self.first_size = self.things.size();
        }
        self.frames.push(frame);
        Ok(())
    }

    fn draw(&mut self, side: usize, row: &mut Vec<String>, held: &Held) -> Result<(), Error> {
        let dimension = match held.kind() {
            "rapier2d" => 2,
            "rapier3d" => 3,
            _ => 0,
        };
        if dimension > 0 {
            let scene = self.scene(row, dimension);
            let stage = self.stages.remove(&(side, scene));
            let mut stage = stage.map_or_else(|| new_stage(dimension), Ok)?;
            stage(held, scene, &mut self.things)?;
            self.stages.insert((side, scene), stage);
        }
        if held.notes().next().is_some() || (dimension == 0 && held.rows().next().is_none()) {
            self.list(row, held)?;
        }
        for (id, inner) in held.rows() {
            row.push(id.to_owned());
            self.draw(side, row, inner).map_err(|cause| Error::Row {
                id: id.to_owned(),
                cause: Box::new(cause),
            })?;
            row.pop();
        }
        Ok(())
    }

    /// Adds what only the game could say more of.
    fn list(&mut self, row: &[String], held: &Held) -> Result<(), Error> {
        let scene = self.scene(row, 0);
        let own = (self.things).id(scene, Kind::Row, ("row", [(0, 0); 2]), || row.join("/"));
        let spell = || {
            let own = [("kind", held.kind().to_owned()), ("digest", digest(held))];
            let notes = held.notes().map(|(name, json)| (name, json.to_owned()));
            Fields::from_iter(
                (own.into_iter().chain(notes)).map(|(name, text)| (name.into(), text)),
            )
        };
        let head = Head {
            class: Class::Fixed,
            owner: 0,
            fields: self.things.fields(&held.digest(), spell)?,
            outline: 0,
        };
        self.things.put(own, head, &[]);
        Ok(())
    }

    fn scene(&mut self, row: &[String], dimension: u8) -> usize {
        let row = row.to_vec();
        let place = self.places.entry(Scene { row, dimension });
        *place.or_insert_with_key(|scene| {
            self.scenes.push(scene.clone());
            self.scenes.len() - 1
        })
    }
}

fn digest(held: &Held) -> String {
    format!("{:032x}", held.digest())
}

fn new_stage(dimension: u8) -> Result<Stage, Error> {
    #[cfg(feature = "rapier2d")]
    if dimension == 2 {
        let mut stage = crate::dim2::Stage::default();
        return Ok(Box::new(move |held, at, things| {
            stage.draw(held, at, things)
        }));
    }
    #[cfg(feature = "rapier3d")]
    if dimension == 3 {
        let mut stage = crate::dim3::Stage::default();
        return Ok(Box::new(move |held, at, things| {
            stage.draw(held, at, things)
        }));
    }
    Err(Error::Other(format!(
        "cannot draw a {dimension}D world: turn on the feature `rapier{dimension}d` of memory-viewer"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_film_is_thinned_evenly_and_keeps_both_ends() {
        let mut film = Film::new(1000);
        film.budget = 40_000;
        for tick in 0..1000 {
            if film.has_room() {
                let held = Held::encode("toy", &tick).unwrap();
                film.add(Some(tick), &[Some(&held)]).unwrap();
            }
        }
        let ticks = film.frames.iter().flat_map(|frame| &frame.tick);
        let ticks = Vec::from_iter(ticks.map(|tick| tick.parse::<Tick>().unwrap()));
        assert!((150..250).contains(&ticks.len()), "{}", ticks.len());
        assert_eq!([ticks[0], ticks[ticks.len() - 1]], [0, 999]);
        assert!(ticks.windows(2).all(|pair| pair[1] - pair[0] < 15));
    }
}

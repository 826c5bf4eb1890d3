//! The host's journal as bytes, and the final ticks from which a guest can start to read them.
//!
//! Each frame is encoded once for all guests, and the host stores only each guest's read offset. So
//! its cost for each guest stays level as guests are added. All who join from the same tick share
//! one encoded world.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use super::parcels::Parcels;
use crate::connection::identity::expect_shared;
use crate::connection::stream::{Log, framed, record};
use crate::connection::wire::{self, Complaint, Greeting};
use crate::session::frame::{Context, Frame, Line};
use crate::{Error, Event, Held, Input, Participant, Tick, Timeline, TimelineRules};

/// Where a frame begins, and all that it takes to read on from there.
#[derive(Clone)]
struct Place {
    at: u64,
    context: Context,
    /// The number of the next parcel, and its place in their log.
    parcel: (u64, u64),
}

struct Final {
    tick: Tick,
    game: u64,
    held: Held,
    inputs: Vec<(Participant, Arc<[u8]>)>,
    /// No line of this tick or a later one is before this place in the log.
    from: Place,
}

/// The start of a guest's stream.
#[derive(Clone, Debug)]
pub struct Opening {
    /// The record of a greeting.
    pub greeting: Arc<[u8]>,
    /// The place in the log from which the stream goes on.
    pub from: u64,
    pub parcels_from: u64,
    pub tick: Tick,
}

pub struct Feed {
    pub log: Log,
    pub parcels: Parcels,
    level: Held,
    /// The next tick to become final.
    next_final: Tick,
    context: Context,
    /// Where the frame is that first had a line of each tick or a later one, in ascending order.
    starts: VecDeque<(Tick, Place)>,
    finals: VecDeque<Final>,
    keep: usize,
    /// For joiners without the level, and with it. Each serves for as long as its tick is kept, so
    /// no number of hellos makes the host write its world more often than that.
    openings: [Option<Result<Opening, (Tick, memory_core::Error)>>; 2],
}

impl Feed {
    pub fn new(level: Held, first_tick: Tick, keep: usize) -> Self {
        Self {
            log: Log::default(),
            level,
            next_final: first_tick,
            parcels: Parcels::default(),
            context: Context::default(),
            starts: VecDeque::new(),
            finals: VecDeque::new(),
            keep,
            openings: [None, None],
        }
    }

    /// Notes that the log does not lead to the world's state at any tick after `tick`.
    pub fn break_at(&mut self, tick: Tick) {
        self.next_final = self.next_final.max(tick + 1);
        while self.starts.pop_front_if(|(of, _)| *of <= tick).is_some() {}
        self.finals.clear();
        self.openings = [None, None];
    }

    /// Whether a tick has become final since the last break.
    pub fn can_open(&self) -> bool {
        !self.finals.is_empty()
    }

    /// Appends a frame, and says whether the world was edited in it. If that fails, its lines are
    /// lost, and the caller must make a break.
    pub fn write<R, I: Input>(&mut self, timeline: &mut Timeline<R, I>) -> Result<bool, Error>
    where
        R: TimelineRules<I, Message: Serialize + DeserializeOwned>,
        R::Change: Serialize + DeserializeOwned,
    {
        let clock = timeline.clock().max(timeline.furthest());
        let place = Place {
            at: self.log.end(),
            context: self.context.clone(),
            parcel: self.parcels.next(),
        };
        let mut entries = Vec::new();
        for (tick, event) in timeline.take_journal() {
            let (id, content) = match &event {
                Event::Message(id, message) => (Some(*id), Some(wire::write_content(message)?)),
                Event::Change(change) => (None, Some(wire::write_content(change)?)),
                Event::Edited | Event::Input(..) => (None, None),
            };
            entries.push((tick, id, content));
        }
        let mut inputs = timeline.tell_inputs();
        inputs.sort_by_key(|(tick, ..)| *tick);

        // The inputs come first, since a guest reads no further than an edit.
        let inputs = inputs.iter();
        let inputs =
            inputs.map(|(tick, player, input)| (*tick, Line::Input(*player, input.as_deref())));
        let entries = entries.iter().map(|(tick, id, content)| {
            let line = match (id, content) {
                (Some(id), Some(content)) => Line::Message(*id, content),
                (None, Some(content)) => {
                    (self.parcels.name(content)).map_or(Line::Change(content), Line::Parcel)
                }
                (_, None) => Line::Edited,
            };
            (*tick, line)
        });
        let (mut lines, mut is_edited) = (Vec::from_iter(inputs.chain(entries)), false);
        self.parcels.expire(timeline.tick());
        for (tick, line) in &lines {
            if self.starts.back().is_none_or(|(last, _)| last < tick) {
                self.starts.push_back((*tick, place.clone()));
            }
            if *line == Line::Edited {
                self.break_at(*tick);
                is_edited = true;
            }
        }

        for tick in self.next_final..=timeline.oldest() {
            // The current tick is not held yet, and one that the cap ran through no longer is.
            let Some(held) = timeline.held(tick).cloned() else {
                continue;
            };
            lines.push((tick, Line::Final(wire::checksum(held.digest()))));
            while self.starts.pop_front_if(|(of, _)| *of < tick).is_some() {}
            self.finals.push_back(Final {
                tick,
                game: timeline.loads(),
                held,
                inputs: timeline.inputs_before(tick),
                from: self.starts.front().map_or(&place, |(_, from)| from).clone(),
            });
            self.next_final = tick + 1;
        }
        // By their ticks, since an edit of local rows leaves a gap among them.
        let newest = self.finals.back().map_or(0, |last| last.tick);
        let is_old = |kept: &mut Final| newest - kept.tick >= self.keep as u64;
        while self.finals.pop_front_if(is_old).is_some() {}

        // While the world waits for its clock no tick is let go of, so frames would pile up.
        if self.context.clock != clock || !lines.is_empty() {
            let frame = self.context.write(&Frame { clock, lines });
            self.log.append(&framed(&frame));
        }
        Ok(is_edited)
    }

    /// Drops the frames and parcels that neither a future guest needs, nor one that has got to
    /// these places in their logs.
    pub fn trim(&mut self, needed: impl Iterator<Item = (u64, u64)>) {
        let kept = self.finals.front().map(|first| &first.from);
        let starts = self.starts.front().map(|(_, from)| from);
        let own = kept
            .into_iter()
            .chain(starts)
            .map(|place| (place.at, place.parcel.1));
        let ends = (self.log.end(), self.parcels.next().1);
        let least = |a: (u64, u64), b: (u64, u64)| (a.0.min(b.0), a.1.min(b.1));
        let (frames, parcels) = needed.chain(own).fold(ends, least);
        self.log.forget_before(frames);
        self.parcels.log.forget_before(parcels);
    }

    /// The opening for a guest that has no tick of this game. There is none until a tick is final.
    pub fn opening(&mut self, has_level: bool) -> Option<Result<Opening, memory_core::Error>> {
        let (first, last) = (self.finals.front()?, self.finals.back()?);
        let made = &mut self.openings[usize::from(has_level)];
        made.take_if(|made| match made {
            Ok(Opening { tick, .. }) | Err((tick, _)) => *tick < first.tick,
        });
        let base = has_level.then_some(&self.level);
        let made = made.get_or_insert_with(|| last.open(base).map_err(|error| (last.tick, error)));
        Some(made.clone().map_err(|(_, error)| error))
    }

    /// The opening at the very tick that differs, so that one delta both explains and repairs it.
    /// There is none if the host has neither that tick nor the base.
    pub fn repair(&self, complaint: Complaint, has_level: bool) -> Option<Opening> {
        let finals = || self.finals.iter().rev();
        let differs = finals().find(|kept| Some(kept.tick) == complaint.tick);
        let base = finals().map(|kept| &kept.held);
        let base = { base }.find(|held| Some(held.digest()) == complaint.base);
        let from = differs.or(base.and(self.finals.back()))?;
        from.open(base.or(has_level.then_some(&self.level))).ok()
    }
}

impl Final {
    fn open(&self, base: Option<&Held>) -> Result<Opening, memory_core::Error> {
        expect_shared(&self.held)?;
        let world = &match base {
            Some(base) => self.held.delta_from(base)?,
            None => self.held.to_bytes()?,
        };
        let greeting = record(&Greeting {
            tick: self.tick,
            game: self.game,
            context: &self.from.context,
            parcel: self.from.parcel.0,
            inputs: Vec::from_iter(
                self.inputs
                    .iter()
                    .map(|(player, input)| (*player, &**input)),
            ),
            world,
        });
        Ok(Opening {
            greeting: greeting.into(),
            from: self.from.at,
            parcels_from: self.from.parcel.1,
            tick: self.tick,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::Role;
    use crate::{Memory, Participant, Step, TimelineOptions, Value};

    struct Idle;

    impl TimelineRules for Idle {
        type World = Value<u8>;
        type Message = ();
        type Change = ();
        type Effect = ();

        fn change(&mut self, _: &mut Value<u8>, _: &(), _: &mut Step<()>) {}
        fn answer(&mut self, _: &mut Value<u8>, _: Participant, _: &(), _: &mut Step<()>) {}
        fn step(&mut self, _: &mut Value<u8>, _: &mut Step<()>) {}
    }

    #[test]
    fn no_guest_is_started_from_further_back_than_it_accepts() {
        let (world, options) = (Value::new(0), TimelineOptions::of(Role::Host, Some(12)));
        let mut feed = Feed::new(world.hold().unwrap(), 0, 64);
        let mut timeline = Timeline::new(world, Idle, options).unwrap();
        for frame in 0..400 {
            timeline.move_clock().unwrap();
            // The ticks in between are gone before they are written.
            if frame % 5 == 0 {
                feed.write(&mut timeline).unwrap();
            }
            if let (Some(opening), Some(last)) = (feed.opening(false), feed.finals.back()) {
                assert!(opening.unwrap().tick + 64 >= last.tick);
            }
        }
        assert!(feed.can_open());
    }

    #[test]
    fn the_log_stays_short_while_no_tick_becomes_final() {
        for edits in [true, false] {
            let (world, options) = (Value::new(0), TimelineOptions::of(Role::Host, Some(12)));
            let mut feed = Feed::new(world.hold().unwrap(), 0, 64);
            let mut timeline = Timeline::new(world, Idle, options).unwrap();
            for _ in 0..2000 {
                match edits {
                    true => **timeline.world_mut().unwrap() ^= 1,
                    false => timeline.set_clock(timeline.clock().min(20)),
                }
                timeline.move_clock().unwrap();
                feed.write(&mut timeline).unwrap();
                feed.trim(std::iter::empty());
            }
            assert!(feed.log.len() < 200, "{}", feed.log.len());
        }
    }
}

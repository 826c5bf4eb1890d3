//! The host's journal as bytes, which are written once for all guests, and the final ticks from
//! which a guest can start to read them.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use super::stream::{Log, record};
use super::wire::{self, Complaint, Frame, Greeting, Line};
use crate::{Error, Event, Held, MemoryError, Tick, Timeline, TimelineRules};

struct Final {
    tick: Tick,
    held: Held,
    /// No line of this tick or a later one is before this place in the log.
    from: u64,
}

/// The start of a guest's stream.
#[derive(Clone, Debug)]
pub struct Opening {
    /// The record of a greeting.
    pub greeting: Arc<[u8]>,
    /// The place in the log from which the stream goes on.
    pub from: u64,
    tick: Tick,
}

pub struct Feed {
    pub log: Log,
    level: Held,
    /// The next entry of the journal, and the next tick to become final.
    index: u64,
    next_final: Tick,
    /// Where the frame is that first had a line of each tick or a later one, in ascending order.
    starts: VecDeque<(Tick, u64)>,
    finals: VecDeque<Final>,
    keep: usize,
    /// For joiners without the level, and with it. Each serves for as long as its tick is kept, so
    /// no number of hellos makes the host write its world more often than that.
    openings: [Option<Result<Opening, (Tick, MemoryError)>>; 2],
}

impl Feed {
    pub fn new(level: Held, first_tick: Tick, keep: usize) -> Self {
        Self {
            log: Log::default(),
            level,
            index: 0,
            next_final: first_tick,
            starts: VecDeque::new(),
            finals: VecDeque::new(),
            keep,
            openings: [None, None],
        }
    }

    /// Notes that the log does not lead to the world's state at any tick after `tick`.
    pub fn break_at(&mut self, tick: Tick) {
        self.next_final = self.next_final.max(tick + 1);
        self.finals.clear();
        self.openings = [None, None];
    }

    /// Appends a frame. If that fails, its lines are lost, and the caller must make a break.
    pub fn write<R>(&mut self, timeline: &Timeline<R>) -> Result<(), Error>
    where
        R: TimelineRules<Message: Serialize + DeserializeOwned>,
        R::Change: Serialize + DeserializeOwned,
    {
        let (clock, at) = (timeline.clock().max(timeline.furthest()), self.log.end());
        let index = std::mem::replace(&mut self.index, timeline.next_index());
        let mut contents = Vec::new();
        for entry in timeline.journal(index)? {
            if self
                .starts
                .back()
                .is_none_or(|(tick, _)| *tick < entry.tick)
            {
                self.starts.push_back((entry.tick, at));
            }
            let (id, content) = match &entry.event {
                Event::Message(id, message) => (Some(*id), wire::write_content(message)?),
                Event::Change(change) => (None, wire::write_content(change)?),
            };
            contents.push((clock - entry.tick, id, content));
        }
        let lines = contents
            .iter()
            .map(|&(back, id, ref content)| Line { back, id, content });

        let mut finals = Vec::new();
        for tick in self.next_final..=timeline.oldest() {
            // The current tick is not held yet, and one that the cap ran through no longer is.
            let Some(held) = timeline.held(tick).cloned() else {
                continue;
            };
            finals.push((clock - tick, wire::checksum(held.digest())));
            while self.starts.pop_front_if(|(of, _)| *of < tick).is_some() {}
            let from = self.starts.front().map_or(at, |(_, from)| *from);
            self.finals.push_back(Final { tick, held, from });
            self.next_final = tick + 1;
        }
        self.finals
            .drain(..self.finals.len().saturating_sub(self.keep));

        let lines = lines.collect();
        self.log.append(&record(&Frame {
            clock,
            lines,
            finals,
        }));
        Ok(())
    }

    /// Drops the frames that neither a future guest needs, nor one whose stream is at `needed`.
    pub fn trim(&mut self, needed: impl Iterator<Item = u64>) {
        let kept = self.finals.front().map(|first| first.from);
        let starts = self.starts.front().map(|(_, from)| *from);
        let needed = needed.chain(kept).chain(starts).min();
        self.log.forget_before(needed.unwrap_or(self.log.end()));
    }

    /// The opening for a guest that has no tick of this game. There is none until a tick is final.
    pub fn opening(&mut self, has_level: bool) -> Option<Result<Opening, MemoryError>> {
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
        let differs = finals().find(|kept| kept.tick == complaint.tick);
        let base = finals().map(|kept| &kept.held);
        let base = { base }.find(|held| Some(held.digest()) == complaint.base);
        let from = differs.or(base.and(self.finals.back()))?;
        from.open(base.or(has_level.then_some(&self.level))).ok()
    }
}

impl Final {
    fn open(&self, base: Option<&Held>) -> Result<Opening, MemoryError> {
        let world = &match base {
            Some(base) => self.held.delta_from(base)?,
            None => self.held.to_bytes()?,
        };
        let (tick, from) = (self.tick, self.from);
        let greeting = record(&Greeting { tick, world }).into();
        Ok(Opening {
            greeting,
            from,
            tick,
        })
    }
}

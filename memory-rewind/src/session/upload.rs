//! One guest's stream to the host, whose messages are posted in order and at a bounded rate.

use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use super::options::SessionOptions;
use super::report::Figures;
use super::stream::Inbox;
use super::wire::{self, Message, Receipt};
use crate::parting::Parting;
use crate::{Landing, MessageId, Stamped, Tick, Timeline, TimelineRules};

/// What a message costs beyond its bytes. It is more than a record adds to them.
const OVERHEAD: usize = 16;
/// How many ticks' worth of its rate a guest can save up.
const BURST: usize = 32;
/// How many runs of dropped messages are remembered. They must fit a packet.
const RUNS: usize = 32;

#[derive(Debug)]
pub struct Upload {
    pub inbox: Inbox,
    /// The id of the next message. No packet has a say in it.
    pub next: MessageId,
    /// No message lands before this tick, so none is answered before one that was sent earlier.
    pub landed: Tick,
    credit: usize,
    /// The latest runs of dropped numbers. They are complete from `known` on.
    dropped: Vec<Range<u64>>,
    known: u64,
    pub is_receipt_due: bool,
}

impl Upload {
    pub fn new(next: MessageId) -> Self {
        Self {
            inbox: Inbox::default(),
            next,
            landed: 0,
            credit: usize::MAX,
            dropped: Vec::new(),
            known: 0,
            is_receipt_due: false,
        }
    }

    /// How much of the stream has been posted.
    pub fn ack(&self) -> u64 {
        self.inbox.end - self.inbox.unread() as u64
    }

    /// Notes that the message of this number will never be answered.
    pub fn note_dropped(&mut self, number: u64) {
        match self.dropped.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => self.dropped.push(number..number + 1),
        }
        if self.dropped.len() > RUNS {
            self.known = self.known.max(self.dropped.remove(0).end);
        }
        self.is_receipt_due = true;
    }

    /// All that the timeline has dropped must have been noted.
    pub fn receipt<R: TimelineRules>(&self, timeline: &Timeline<R>, is_last: bool) -> Receipt {
        let waiting = timeline.lowest_waiting(self.next.sender);
        Receipt {
            done: self.known..waiting.unwrap_or(self.next.number),
            dropped: self.dropped.clone(),
            is_last,
        }
    }

    /// Posts what is due in this frame, and says whether a whole message is left.
    pub fn post<R: TimelineRules<Message: Serialize + DeserializeOwned>>(
        &mut self,
        timeline: &mut Timeline<R>,
        options: &SessionOptions,
        figures: &mut Figures,
    ) -> Result<bool, Parting> {
        let (rate, limit) = (options.message_rate, ("max_message", options.max_message));
        let most = rate.saturating_mul(BURST).max(limit.1 + OVERHEAD);
        self.credit = self.credit.saturating_add(rate).min(most);
        let ahead = |ticks: u32| timeline.clock().saturating_add(ticks.into());
        let latest = ahead(options.settings.cutoff).max(timeline.tick());
        let (absurd, present) = (ahead(options.depth), timeline.furthest());

        while let Some(record) = self.inbox.peek(limit.1 + OVERHEAD, limit)? {
            let Message {
                tick,
                game,
                content,
            } = wire::read("a message", record)?;
            if content.len() > limit.1 {
                return Err(Parting::limit(limit.0, limit.1));
            }
            let cost = content.len() + OVERHEAD;
            let stamp = self.landed.max(if tick < absurd { tick } else { present });
            if game != timeline.loads() {
                self.note_dropped(self.next.number);
                self.next.number += 1;
                self.inbox.pop();
                continue;
            }
            // Under heavy jitter a message can come before the timeline has a place for it.
            if cost > self.credit || stamp > latest {
                return Ok(true);
            }
            let message = wire::read_content(content)?;
            // The feed must be able to write it, or one guest would hold up all the others.
            if wire::write_content(&message)
                .map_err(Parting::bad_packet)?
                .len()
                > limit.1
            {
                return Err(Parting::limit(limit.0, limit.1));
            }
            let Ok(landing) = timeline.take_in(Stamped {
                id: self.next,
                tick: stamp,
                message,
            }) else {
                return Ok(true);
            };
            self.landed = self.landed.max(landing.moved_to().unwrap_or(stamp));
            figures.messages += 1;
            figures.late += u64::from(landing != Landing::OnTime(tick));
            self.credit -= cost;
            self.next.number += 1;
            self.inbox.pop();
        }
        Ok(false)
    }
}

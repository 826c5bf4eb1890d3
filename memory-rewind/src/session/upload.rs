//! One guest's stream to the host, whose messages are posted in order and at a bounded rate.

use serde::{Serialize, de::DeserializeOwned};

use super::options::SessionOptions;
use super::report::Figures;
use super::stream::Inbox;
use super::wire::{self, Message};
use crate::parting::Parting;
use crate::{Landing, MessageId, Stamped, Tick, Timeline, TimelineRules};

/// What a message costs beyond its bytes. It is more than a record adds to them.
const OVERHEAD: usize = 16;
/// How many ticks' worth of its rate a guest can save up.
const BURST: usize = 32;

#[derive(Debug)]
pub struct Upload {
    pub inbox: Inbox,
    /// The id of the next message. No packet has a say in it.
    pub next: MessageId,
    /// No message lands before this tick, so none is answered before one that was sent earlier.
    pub landed: Tick,
    credit: usize,
}

impl Upload {
    pub fn new(next: MessageId) -> Self {
        Self {
            inbox: Inbox::default(),
            next,
            landed: 0,
            credit: usize::MAX,
        }
    }

    /// How much of the stream has been posted.
    pub fn ack(&self) -> u64 {
        self.inbox.end - self.inbox.unread() as u64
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
        // Under heavy jitter a message can come before the timeline has a place for it.
        let early = ahead(options.settings.cutoff).saturating_add(1)..ahead(options.depth);

        while let Some(record) = self.inbox.peek(limit.1 + OVERHEAD, limit)? {
            let Message { tick, content } = wire::read("a message", record)?;
            if content.len() > limit.1 {
                return Err(Parting::limit(limit.0, limit.1));
            }
            let cost = content.len() + OVERHEAD;
            if cost > self.credit || early.contains(&tick) {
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
            let (id, stamp) = (self.next, tick.max(self.landed));
            let Ok(landing) = timeline.post(Stamped {
                id,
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

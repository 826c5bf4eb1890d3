//! One guest's stream to the host, whose messages and inputs are posted in order and at a bounded
//! rate. The host makes their ids, so that a guest cannot forge one.

use std::ops::Range;

use memory_core::codec;
use serde::{Serialize, de::DeserializeOwned};

use crate::connection::stream::Inbox;
use crate::connection::wire::{self, Act, OVERHEAD, Receipt};
use crate::parting::Limit;
use crate::parting::Parting;
use crate::session::options::SessionOptions;
use crate::session::report::Figures;
use crate::timeline::{Encoded, has_inputs};
use crate::{Input, Landing, MessageId, Stamped, Tick, Timeline, TimelineRules};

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
    /// No input lands before this tick, so none takes the place of a press.
    free: Tick,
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
            free: 0,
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
    pub fn receipt<R: TimelineRules<I>, I: Input>(
        &self,
        timeline: &Timeline<R, I>,
        is_last: bool,
    ) -> Receipt {
        let waiting = timeline.lowest_waiting(self.next.sender);
        Receipt {
            done: self.known..waiting.unwrap_or(self.next.number),
            dropped: self.dropped.clone(),
            is_last,
        }
    }

    /// Lets the guest play from the present on.
    pub fn begin<R: TimelineRules<I>, I: Input>(
        &mut self,
        timeline: &mut Timeline<R, I>,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        self.landed = timeline.furthest();
        if has_inputs::<I>() {
            let input = options.encode_input(I::default());
            let input = input.map_err(|error| {
                Parting::bad_welcome(format_args!("the default input: {error}"))
            })?;
            timeline.give(self.next.sender, self.landed, Some(input));
        }
        Ok(())
    }

    /// Posts what is due in this frame, and says whether a whole message is left.
    pub fn post<R: TimelineRules<I, Message: Serialize + DeserializeOwned>, I: Input>(
        &mut self,
        timeline: &mut Timeline<R, I>,
        options: &SessionOptions,
        figures: &mut Figures,
    ) -> Result<bool, Parting> {
        let (rate, limit) = (options.message_rate, (Limit::Message, options.max_message));
        let most = rate.saturating_mul(BURST).max(limit.1 + OVERHEAD);
        self.credit = self.credit.saturating_add(rate).min(most);
        let ahead = |ticks: u32| timeline.clock().saturating_add(ticks.into());
        let latest = ahead(options.settings.cutoff).max(timeline.tick());
        let (absurd, present) = (ahead(options.depth), timeline.furthest());

        while let Some(record) = self.inbox.peek(limit.1 + OVERHEAD, limit)? {
            let act = wire::read("a message", record)?;
            let (Act::Message { tick, content, .. } | Act::Input { tick, content }) = act;
            if content.len() > limit.1 {
                return Err(Parting::limit(limit.0, limit.1));
            }
            let cost = content.len() + OVERHEAD;
            let stamp = self.landed.max(if tick < absurd { tick } else { present });
            let is_on_time = match act {
                Act::Message { game, .. } if game != timeline.loads() => {
                    self.note_dropped(self.next.number);
                    self.next.number += 1;
                    self.inbox.pop();
                    continue;
                }
                // Under heavy jitter a message can come before the timeline has a place for it.
                _ if cost > self.credit || stamp > latest => return Ok(true),
                Act::Message { .. } => {
                    let (id, (message, _)) = (self.next, read_own(content, options)?);
                    let Ok(landing) = timeline.take_in(Stamped {
                        id,
                        tick: stamp,
                        message,
                    }) else {
                        return Ok(true);
                    };
                    self.landed = self.landed.max(landing.moved_to().unwrap_or(stamp));
                    self.next.number += 1;
                    landing == Landing::OnTime(tick)
                }
                Act::Input { .. } if !has_inputs::<I>() => {
                    return Err(Parting::bad_packet("this game has no inputs"));
                }
                Act::Input { .. } => {
                    let (input, bytes): (I, _) = read_own(content, options)?;
                    let has_press =
                        codec::encode(&input.without_presses()).ok().as_ref() != Some(&bytes);
                    let (at, bytes) = (timeline.input_tick(stamp.max(self.free)), bytes.into());
                    timeline.give(self.next.sender, at, Some(Encoded { input, bytes }));
                    (self.landed, self.free) = (at, at + u64::from(has_press));
                    at == tick && at >= timeline.tick()
                }
            };
            figures.messages += 1;
            figures.late += u64::from(!is_on_time);
            self.credit -= cost;
            self.inbox.pop();
        }
        Ok(false)
    }
}

/// A guest's message or input, and its bytes as the feed writes them. The feed must be able to, or
/// one guest would hold up all the others.
fn read_own<T: Serialize + DeserializeOwned>(
    content: &[u8],
    options: &SessionOptions,
) -> Result<(T, Vec<u8>), Parting> {
    let value = wire::read_content(content)?;
    let bytes = wire::write_content(&value).map_err(Parting::bad_packet)?;
    match bytes.len() > options.max_message {
        true => Err(Parting::limit(Limit::Message, options.max_message)),
        false => Ok((value, bytes)),
    }
}

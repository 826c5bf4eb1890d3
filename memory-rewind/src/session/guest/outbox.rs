//! A guest's messages, from when `send` accepts them until a frame or a receipt says that they were
//! answered, or they are handed back.

use std::collections::BTreeMap;

use crate::MessageId;
use crate::connection::unread::Unread;
use crate::connection::wire::Receipt;
use crate::session::report::Unanswered;

/// A message that waits for the next tick to run.
pub struct Unstamped<M> {
    pub id: MessageId,
    pub game: u64,
    pub content: Vec<u8>,
    pub message: M,
}

pub struct Outbox<M> {
    /// By number.
    open: BTreeMap<u64, M>,
    /// The host has said that it will answer none of them.
    pub is_closed: bool,
    pub returned: Unread<Unanswered<M>>,
}

impl<M> Outbox<M> {
    pub fn new(timeout: u32) -> Self {
        Self {
            open: BTreeMap::new(),
            is_closed: false,
            returned: Unread::new(1024, timeout),
        }
    }

    pub fn add(&mut self, number: u64, message: M) {
        self.open.insert(number, message);
    }

    /// The number of the message that has waited longest.
    pub fn first(&self) -> Option<u64> {
        self.open.keys().next().copied()
    }

    pub fn note_answered(&mut self, number: u64) {
        self.open.remove(&number);
    }

    pub fn read(&mut self, receipt: &Receipt) {
        let is_dropped = |number| receipt.dropped.iter().any(|run| run.contains(&number));
        let known = receipt.done.start.max(receipt.done.end);
        let is_over = |number: &u64, _: &mut M| *number < known || is_dropped(*number);
        for (number, message) in self.open.extract_if(.., is_over) {
            if is_dropped(number) {
                self.returned.push(Unanswered::Dropped(message));
            } else if number < receipt.done.start {
                self.returned.push(Unanswered::InDoubt(message));
            }
        }
        self.is_closed |= receipt.is_last;
    }

    /// Hands back all that are open.
    pub fn hand_back(&mut self) {
        let fate = match self.is_closed {
            true => Unanswered::Dropped,
            false => Unanswered::InDoubt,
        };
        let open = std::mem::take(&mut self.open);
        self.returned.extend(open.into_values().map(fate));
    }

    /// For a new seat.
    pub fn start_over(&mut self) {
        self.hand_back();
        self.is_closed = false;
    }
}

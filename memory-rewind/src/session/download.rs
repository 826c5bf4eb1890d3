//! One guest's stream from the host: a greeting, and then the feed.
//!
//! A transport such as renet sends all that it is given at once, and repeats what a slow link
//! drops or delays. So the stream is handed over no faster than the guest is seen to get it.

use std::ops::Range;
use std::sync::Arc;

use super::feed::Opening;
use super::pulse::Pulse;
use super::stream::{Cursor, Log};
use super::wire::MAX_PIECE;
use crate::parting::Parting;

/// The least, the first and the most bytes that may be on their way.
const WINDOWS: [u64; 3] = [2 * MAX_PIECE, 8 * MAX_PIECE, 1000 * MAX_PIECE];
/// The most bytes of one frame.
const BURST: u64 = 64 * MAX_PIECE;

#[derive(Debug)]
pub struct Download {
    /// Dropped once the guest has it.
    greeting: Arc<[u8]>,
    greeting_len: u64,
    /// The place in the feed's log that follows the greeting.
    from: u64,
    cursor: Cursor,
    window: u64,
    /// How many bytes have got through since the window was last above its least.
    crawled: u64,
    pub is_starved: bool,
}

impl Download {
    pub fn new(Opening { greeting, from, .. }: Opening, log: &Log) -> Self {
        let greeting_len = greeting.len() as u64;
        Self {
            greeting,
            greeting_len,
            from,
            cursor: Cursor::new(greeting_len + log.end() - from),
            window: WINDOWS[1],
            crawled: 0,
            is_starved: false,
        }
    }

    /// For a new connection, of which nothing is known yet.
    pub fn resume(&mut self) {
        self.cursor.resume();
        self.window = WINDOWS[1];
    }

    /// The first place in the feed's log that the guest may not have.
    pub fn needed(&self) -> u64 {
        self.in_log(self.cursor.acked)
    }

    /// The window doubles each round trip in which it holds bytes back, and halves in each that a
    /// queue has lengthened.
    pub fn ack(&mut self, ack: u64, pulse: &mut Pulse) -> Result<(), Parting> {
        let news = self.cursor.ack(ack)?;
        if self.is_starved && pulse.is_queued() {
            self.window = self.window.saturating_sub(news / 2).max(WINDOWS[0]);
        } else if self.is_starved {
            self.window = (self.window + news).min(WINDOWS[2]);
        }
        // With so little on its way, what is left of the round trip is no queue of this stream's.
        self.crawled = (self.crawled + news) * u64::from(self.window == WINDOWS[0]);
        if !self.is_starved || self.crawled > 2 * WINDOWS[0] {
            self.crawled = 0;
            pulse.rebase();
        }
        if self.cursor.acked >= self.greeting_len {
            self.greeting = Arc::default();
        }
        Ok(())
    }

    /// As [`Cursor::frame`].
    pub fn frame(&mut self, log: &Log, pulse: &Pulse) -> (Vec<Range<u64>>, Range<u64>) {
        let end = self.greeting_len + log.end() - self.from;
        let free = self
            .window
            .saturating_sub(self.cursor.sent - self.cursor.acked);
        let spread = 2 * self.window / (pulse.round_trip as u64).max(2);
        let pieces = self
            .cursor
            .frame(end, free.min(spread.clamp(MAX_PIECE, BURST)));
        self.is_starved = self.cursor.is_starved(end);
        pieces
    }

    pub fn bytes(&self, range: &Range<u64>, log: &Log) -> Vec<u8> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        if range.start < self.greeting_len {
            let end = range.end.min(self.greeting_len);
            bytes.extend(&self.greeting[range.start as usize..end as usize]);
        }
        log.copy(self.in_log(range.start)..self.in_log(range.end), &mut bytes);
        bytes
    }

    fn in_log(&self, at: u64) -> u64 {
        self.from + at.saturating_sub(self.greeting_len)
    }
}

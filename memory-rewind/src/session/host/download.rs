//! One guest's stream from the host: a greeting, and then the feed, with the parcels beside it.
//!
//! A transport such as renet sends all that it is given at once, and repeats what a slow link
//! drops or delays. So the stream is handed over no faster than the guest is seen to get it.

use std::ops::Range;
use std::sync::Arc;

use super::feed::{Feed, Opening};
use crate::connection::pulse::Pulse;
use crate::connection::stream::{Carriage, Cursor, Log};
use crate::connection::trickle::Trickle;
use crate::connection::wire::MAX_PIECE;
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
    /// The same two for the log of parcels.
    parcels_from: u64,
    parcels: Cursor,
    trickle: Trickle,
    window: u64,
    /// How many bytes have got through since the window was last above its least.
    crawled: u64,
    /// The window has held bytes back, of the stream or of the parcels.
    is_full: bool,
}

/// What to send in one frame, each with its place in its stream.
#[derive(Default)]
pub struct Pieces {
    pub reliable: Vec<(u64, Vec<u8>)>,
    pub beat: (u64, Vec<u8>),
    pub parcels: Vec<(u64, Vec<u8>)>,
}

impl Download {
    pub fn new(
        Opening {
            greeting,
            from,
            parcels_from,
            ..
        }: Opening,
        log: &Log,
    ) -> Self {
        let greeting_len = greeting.len() as u64;
        Self {
            greeting,
            greeting_len,
            from,
            cursor: Cursor::new(greeting_len + log.end() - from),
            window: WINDOWS[1],
            crawled: 0,
            parcels_from,
            parcels: Cursor::new(0),
            trickle: Trickle::new(),
            is_full: false,
        }
    }

    /// For a new connection, of which nothing is known yet.
    pub fn resume(&mut self) {
        self.cursor.resume();
        self.parcels.resume();
        (self.window, self.trickle) = (WINDOWS[1], Trickle::new());
    }

    /// The first place in the feed's log that the guest may not have.
    pub fn needed(&self) -> u64 {
        self.in_log(self.cursor.acked)
    }

    /// The same in the log of parcels.
    pub fn parcels_needed(&self) -> u64 {
        self.parcels_from + self.parcels.acked
    }

    pub fn is_starved(&self) -> bool {
        self.cursor.is_starved()
    }

    /// The window doubles each round trip in which it holds bytes back, and halves in each that a
    /// queue has lengthened.
    pub fn ack(&mut self, (ack, parcels): (u64, u64), pulse: &mut Pulse) -> Result<(), Parting> {
        let news = self.cursor.ack(ack)? + self.parcels.ack(parcels)?;
        if self.is_full && pulse.is_queued() {
            self.window = self.window.saturating_sub(news / 2).max(WINDOWS[0]);
        } else if self.is_full {
            self.window = (self.window + news).min(WINDOWS[2]);
        }
        // With so little on its way, what is left of the round trip is no queue of this stream's.
        self.crawled = (self.crawled + news) * u64::from(self.window == WINDOWS[0]);
        if !self.is_full || self.crawled > 2 * WINDOWS[0] {
            self.crawled = 0;
            pulse.rebase();
        }
        if self.cursor.acked >= self.greeting_len {
            self.greeting = Arc::default();
        }
        Ok(())
    }

    /// For a frame of so many `ticks`. The parcels get the room that the stream leaves.
    pub fn frame(
        &mut self,
        feed: &Feed,
        pulse: &mut Pulse,
        ticks: u64,
        carriage: Carriage,
    ) -> Pieces {
        let end = self.greeting_len + feed.log.end() - self.from;
        let spread = 2 * self.window / (pulse.round_trip as u64).max(2);
        let most = (ticks * spread.max(MAX_PIECE)).min(BURST);
        let free = self.window.saturating_sub(self.cursor.in_flight());
        let (reliable, beat) = self
            .cursor
            .frame((pulse.now, end), free.min(most), carriage);

        let used: u64 = reliable.iter().map(|piece| piece.end - piece.start).sum();
        let free = free.saturating_sub(self.parcels.in_flight()).min(most);
        let room = free.saturating_sub(used) * u64::from(!self.is_starved());
        let (log, from) = (&feed.parcels.log, self.parcels_from);
        let (end, sent) = (log.end() - from, self.parcels.sent);
        let room = self.trickle.room(room.min(end - sent), ticks, pulse);
        let parcels = self.parcels.pieces(end, room).into_iter();
        self.trickle.spend(self.parcels.sent - sent);
        self.is_full = self.is_starved() || from + self.parcels.sent < log.end();

        let of_stream = |piece: Range<u64>| (piece.start, self.bytes(&piece, &feed.log));
        let of_parcels = |piece: Range<u64>| {
            let mut bytes = Vec::new();
            log.copy(from + piece.start..from + piece.end, &mut bytes);
            (piece.start, bytes)
        };
        Pieces {
            reliable: reliable.into_iter().map(of_stream).collect(),
            beat: of_stream(beat),
            parcels: parcels.map(of_parcels).collect(),
        }
    }

    fn bytes(&self, range: &Range<u64>, log: &Log) -> Vec<u8> {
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

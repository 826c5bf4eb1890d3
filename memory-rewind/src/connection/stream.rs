//! The two ends of a stream of records. Each record is its length and its bytes.

use std::collections::VecDeque;
use std::ops::Range;

use memory_core::codec::{BadNumber, read_number, write_number};
use serde::Serialize;

use super::packet::Channel;
use super::wire::{self, MAX_PIECE, Piece};
use crate::parting::Limit;
use crate::parting::Parting;

/// How many ticks the reliable channel is given at once.
pub const BATCH: u64 = 4;
/// In how many beats a byte may be repeated, and in how many if the reliable channel has it too.
const MOST_BEATS: usize = 5;
const BEATS: usize = 4;
/// How many bytes such a beat spends on more than the last two frames.
const TAIL: u64 = 320;
/// How far past a gap bytes are kept.
const EARLY: u64 = 16 << 10;

pub fn record(value: &impl Serialize) -> Vec<u8> {
    framed(&wire::write(value))
}

pub fn framed(body: &[u8]) -> Vec<u8> {
    let mut record = Vec::new();
    write_number(&mut record, body.len() as u64);
    record.extend(body);
    record
}

/// Which packets carry a byte of a stream.
#[derive(Clone, Copy, Debug)]
pub enum Carriage {
    /// Some beats, and the reliable channel.
    Both,
    /// So many `beats`, and the reliable channel only if it is not acknowledged after so many
    /// `ticks`.
    Thrifty { beats: usize, ticks: u64 },
    /// One packet, since the beats are reliable too.
    Once,
}

impl Carriage {
    pub fn channel_of_beats(self) -> Channel {
        match self {
            Self::Once => Channel::Reliable,
            _ => Channel::Unreliable,
        }
    }
}

/// The part of a stream that may still have to be sent.
#[derive(Debug, Default)]
pub struct Log {
    start: u64,
    bytes: VecDeque<u8>,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn append(&mut self, record: &[u8]) {
        self.bytes.extend(record);
    }

    pub fn copy(&self, range: Range<u64>, out: &mut Vec<u8>) {
        let [start, end] = [range.start, range.end].map(|at| (at - self.start) as usize);
        out.extend(self.bytes.range(start..end));
    }

    pub fn forget_before(&mut self, at: u64) {
        self.bytes.drain(..(at - self.start) as usize);
        self.start = at;
    }
}

/// How far one receiver has got with a stream.
#[derive(Debug)]
pub struct Cursor {
    pub acked: u64,
    /// How much has been given to the reliable channel.
    pub sent: u64,
    /// How much should have been.
    due: u64,
    /// Where the stream ended in each of the last frames, newest first.
    ends: [u64; MOST_BEATS],
    /// Where it ended at each time since then that only beats have carried.
    beaten: VecDeque<(u64, u64)>,
    /// When the reliable channel next gets a piece that is not full.
    batch: u64,
}

impl Cursor {
    /// For a stream that has `end` bytes already.
    pub fn new(end: u64) -> Self {
        Self {
            acked: 0,
            sent: 0,
            ends: [end; _],
            due: end,
            beaten: VecDeque::new(),
            batch: 0,
        }
    }

    /// Returns how many bytes are newly acknowledged.
    pub fn ack(&mut self, ack: u64) -> Result<u64, Parting> {
        if ack > self.ends[0].max(self.sent) {
            return Err(Parting::bad_packet("it acknowledges what was never sent"));
        }
        let news = ack.saturating_sub(self.acked);
        self.acked += news;
        self.sent = self.sent.max(self.acked);
        Ok(news)
    }

    /// For a new connection, whose reliable channel has none of what the old one was given.
    pub fn resume(&mut self) {
        self.sent = self.acked;
    }

    /// What to send at the time `now`: pieces of up to `room` bytes for the reliable channel, and
    /// one for the beat.
    pub fn frame(
        &mut self,
        (now, end): (u64, u64),
        room: u64,
        carriage: Carriage,
    ) -> (Vec<Range<u64>>, Range<u64>) {
        let (ends, fresh) = (self.ends, end - self.ends[0]);
        self.ends.rotate_right(1);
        self.ends[0] = end;

        let fits = |beats: usize| end - ends[beats - 1] <= MAX_PIECE;
        let (oldest, most) = match carriage {
            Carriage::Once => return self.once(end, room),
            Carriage::Thrifty { beats, ticks } if fits(beats) && !self.is_starved() => {
                self.beaten.push_back((now, end));
                while let Some((_, end)) = self.beaten.pop_front_if(|(at, _)| *at + ticks <= now) {
                    self.due = end;
                }
                (ends[beats - 1], MAX_PIECE)
            }
            _ => {
                self.beaten.clear();
                self.due = end;
                (ends[BEATS - 1], (2 * fresh).clamp(TAIL, MAX_PIECE))
            }
        };
        let is_batch = now >= self.batch;
        if is_batch {
            self.batch = now + BATCH;
        }
        let pieces = self.pieces(self.due, room * u64::from(is_batch || self.is_starved()));
        // A receiver can use a piece only once it has all that comes before.
        let is_of_use = !self.is_starved() && fresh <= MAX_PIECE;
        let start = end.saturating_sub(most * u64::from(is_of_use));
        (pieces, start.max(oldest).max(self.acked)..end)
    }

    /// The beat has the last piece, for which it needs no room, as any other beat does not.
    fn once(&mut self, end: u64, room: u64) -> (Vec<Range<u64>>, Range<u64>) {
        let before_last = (end - self.sent).saturating_sub(1) / MAX_PIECE * MAX_PIECE;
        let pieces = self.pieces(self.sent + before_last, room);
        let start = self.sent;
        if end - start <= MAX_PIECE {
            self.sent = end;
        }
        self.due = end;
        (pieces, start..self.sent)
    }

    /// As many pieces for the reliable channel as fit in `room`.
    pub fn pieces(&mut self, end: u64, room: u64) -> Vec<Range<u64>> {
        let (mut pieces, stop) = (Vec::new(), self.sent.saturating_add(room));
        loop {
            let piece = self.sent..end.min(self.sent + MAX_PIECE);
            if piece.is_empty() || piece.end > stop {
                return pieces;
            }
            // An acknowledgement may come after `resume` has taken `sent` back.
            (self.sent, self.ends[0]) = (piece.end, self.ends[0].max(piece.end));
            pieces.push(piece);
        }
    }

    /// Whether the last frame had too little room.
    pub fn is_starved(&self) -> bool {
        self.due >= self.sent + MAX_PIECE
    }

    /// How many bytes the reliable channel has, and the receiver may not.
    pub fn in_flight(&self) -> u64 {
        self.sent - self.acked
    }
}

/// The receiving end.
#[derive(Debug, Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    /// How many of them have been read.
    read: usize,
    /// How much of the stream has arrived.
    pub end: u64,
    /// The bytes from there on, of which some have overtaken the first.
    early: VecDeque<Option<u8>>,
}

impl Inbox {
    pub fn unread(&self) -> usize {
        self.bytes.len() - self.read
    }

    /// Keeps what is new in `piece`. One that is too far ahead comes again on the reliable channel.
    pub fn accept(&mut self, Piece { at, bytes }: Piece<'_>) {
        if let Some(known) = self.end.checked_sub(at) {
            let news = &bytes[known.min(bytes.len() as u64) as usize..];
            let before = self.bytes.len();
            self.bytes.extend(news);
            self.early.drain(..news.len().min(self.early.len()));
            let next = || self.early.pop_front_if(|byte| byte.is_some()).flatten();
            self.bytes.extend(std::iter::from_fn(next));
            self.end += (self.bytes.len() - before) as u64;
        } else if at - self.end <= EARLY {
            let gap = (at - self.end) as usize;
            self.early
                .resize(self.early.len().max(gap + bytes.len()), None);
            let places = self.early.range_mut(gap..);
            places
                .zip(bytes)
                .for_each(|(place, byte)| *place = Some(*byte));
        }
    }

    /// Where the next record starts and ends among the unread bytes, once its length has come.
    pub fn span(&self) -> Result<Option<Range<u64>>, Parting> {
        let mut rest = &self.bytes[self.read..];
        match read_number(&mut rest) {
            Ok(len) => {
                let start = (self.unread() - rest.len()) as u64;
                Ok(Some(start..start + len))
            }
            Err(BadNumber::EndsEarly) => Ok(None),
            Err(BadNumber::TooLong) => Err(Parting::bad_packet("a record has no length")),
        }
    }

    /// The next record, if it is whole. One past the limit is refused as soon as it begins.
    pub fn peek(&self, most: usize, limit: (Limit, usize)) -> Result<Option<&[u8]>, Parting> {
        match self.span()? {
            Some(span) if span.end - span.start > most as u64 => {
                Err(Parting::limit(limit.0, limit.1))
            }
            Some(span) if span.end <= self.unread() as u64 => Ok(Some(
                &self.bytes[self.read..][span.start as usize..span.end as usize],
            )),
            _ => Ok(None),
        }
    }

    /// Passes the record that [`peek`](Self::peek) gave.
    pub fn pop(&mut self) {
        if let Ok(Some(span)) = self.span() {
            self.read += span.end as usize;
        }
        if self.read > self.unread() {
            self.bytes = self.bytes.split_off(self.read);
            self.read = 0;
        }
    }

    pub fn discard(&mut self) {
        (self.bytes, self.read) = (Vec::new(), 0);
    }
}

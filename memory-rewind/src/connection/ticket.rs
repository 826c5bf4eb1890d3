//! A guest's end of its seat: the two streams, for as long as the host keeps the seat.

use super::packet::{Channel, Packet};
use super::pulse::Pulse;
use super::stream::{Carriage, Cursor, Inbox, Log};
use super::wire::{self, Beat, Complaint, Piece, Progress, Up};
use crate::parting::Parting;
use crate::{MessageId, Tick};

#[derive(Debug)]
pub struct Ticket {
    pub seat: u64,
    /// The id of the next message.
    pub next: MessageId,
    /// How many final ticks the host keeps.
    pub keep: u64,
    pub log: Log,
    /// The most bytes that the messages that are not stamped yet will add to it.
    pub promised: usize,
    pub cursor: Cursor,
    /// Which of the host's streams the inbox has, and whether its greeting has been read.
    pub stream: u64,
    pub is_greeted: bool,
    pub inbox: Inbox,
    pub parcels: Inbox,
    /// Whether any greeting has been.
    pub has_joined: bool,
    /// What the host's latest beat said.
    pub clock: Tick,
    pub late: u64,
}

impl Ticket {
    pub fn new(seat: u64, next: MessageId, keep: u64) -> Self {
        Self {
            seat,
            next,
            keep,
            log: Log::default(),
            promised: 0,
            parcels: Inbox::default(),
            cursor: Cursor::new(0),
            stream: 0,
            is_greeted: false,
            inbox: Inbox::default(),
            has_joined: false,
            clock: 0,
            late: 0,
        }
    }

    /// Says whether `stream` is the host's latest, and starts over if it is a new one.
    pub fn is_of(&mut self, stream: u64) -> bool {
        if stream > self.stream {
            (self.stream, self.is_greeted) = (stream, false);
            (self.inbox, self.parcels) = Default::default();
        }
        stream == self.stream
    }

    pub fn ack(&mut self, beat: &Beat) -> Result<(), Parting> {
        self.cursor.ack(beat.ack)?;
        self.log.forget_before(self.cursor.acked);
        Ok(())
    }

    /// Makes this frame's packets.
    pub fn send(
        &mut self,
        (pulse, carriage): (&Pulse, Carriage),
        is_playing: bool,
        complaint: Option<Complaint>,
    ) -> Vec<Packet> {
        let (pieces, tail) = self
            .cursor
            .frame((pulse.now, self.log.end()), u64::MAX, carriage);
        // A complaint about an earlier stream is answered by the one that is arriving.
        let (stream, complaint) = (self.stream, complaint.filter(|_| self.is_greeted));
        let progress = Progress {
            stream,
            parcels: self.parcels.end,
            beats: pulse.beats,
            is_playing,
            complaint,
        };
        let beat = Some((pulse.beat(self.inbox.end), progress));
        let pieces = pieces.into_iter().map(|piece| self.packet(piece, None));
        let beat = Packet {
            channel: carriage.channel_of_beats(),
            ..self.packet(tail, beat)
        };
        pieces.chain([beat]).collect()
    }

    /// Gives the reliable channel all that it does not have yet.
    pub fn flush(&mut self) -> Vec<Packet> {
        let pieces = self.cursor.pieces(self.log.end(), u64::MAX).into_iter();
        pieces.map(|piece| self.packet(piece, None)).collect()
    }

    fn packet(&self, range: std::ops::Range<u64>, beat: Option<(Beat, Progress)>) -> Packet {
        let (seat, at, mut bytes) = (self.seat, range.start, Vec::new());
        self.log.copy(range, &mut bytes);
        let piece = Piece { at, bytes: &bytes };
        wire::packet(Channel::Reliable, &Up::Data { seat, piece, beat })
    }
}

//! All that the host keeps about one guest.

use serde::{Serialize, de::DeserializeOwned};

use super::download::Download;
use super::feed::Feed;
use super::options::SessionOptions;
use super::pulse::Pulse;
use super::report::{Channel, Figures, HostEvent, Packet};
use super::stream::{Log, REPEATS};
use super::unread::Unread;
use super::upload::Upload;
use super::wire::{self, Beat, Complaint, Down, Piece, Progress, Standing};
use crate::parting::Parting;
use crate::{MessageId, Tick, Timeline, TimelineRules};

/// The fewest frames from one opening to a repair, since each repair writes the world anew.
const REST: u64 = 30;
/// The most repairs in a row, and for how many ticks a guest must agree to end such a row.
const REPAIRS: u32 = 10;
const AGREEMENT: u64 = 300;
/// The most edits of the world, without the guest playing in between, once `timeout` has passed.
const EDITS: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Loading,
    /// The guest plays, and the game has not been told.
    Ready,
    Joined,
}

#[derive(Debug)]
pub struct Seat {
    pub id: u64,
    first_number: u64,
    has_level: bool,
    stage: Stage,
    pub pulse: Pulse,
    pub upload: Upload,
    /// None while an opening is due.
    pub download: Option<Download>,
    /// How many downloads have begun, and in which frame the last.
    stream: u64,
    opened: u64,
    /// The tick of its greeting.
    opened_at: Tick,
    complaint: Option<Complaint>,
    repairs_in_a_row: u32,
    /// The world has been edited. The download goes on until there is a new opening, so that the
    /// guest can finish the ticks before the edit.
    is_outdated: bool,
    /// How many edits there have been since the guest last played, and in which frame the first.
    edits: Option<(u64, u64)>,
    /// For how many frames the world could not be written.
    failures: u32,
    /// The guest is gone, and the seat stays until its last messages are answered.
    pub leaving: Option<Parting>,
    has_unposted: bool,
    pub figures: Figures,
}

impl Seat {
    pub fn new(id: u64, first: MessageId, has_level: bool) -> Self {
        Self {
            id,
            first_number: first.number,
            has_level,
            stage: Stage::Loading,
            pulse: Pulse::default(),
            upload: Upload::new(first),
            download: None,
            stream: 0,
            opened: 0,
            opened_at: 0,
            complaint: None,
            repairs_in_a_row: 0,
            is_outdated: false,
            edits: None,
            failures: 0,
            leaving: None,
            has_unposted: false,
            figures: Figures::default(),
        }
    }

    pub fn has_joined(&self) -> bool {
        self.stage == Stage::Joined
    }

    /// The answer to a hello.
    pub fn accept(&mut self, attempt: u64, options: &SessionOptions) -> Packet {
        self.pulse.hear();
        self.upload.is_receipt_due |= self.has_joined();
        if let Some(download) = &mut self.download {
            download.resume();
        }
        let accept = Down::Accept {
            attempt,
            seat: self.id,
            participant: self.upload.next.sender,
            first_number: self.first_number,
            keep: options.keep as u64,
        };
        self.packet(Channel::Reliable, &accept)
    }

    pub fn receive(
        &mut self,
        piece: Piece<'_>,
        beat: Option<(Beat, Progress)>,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        if self.leaving.is_some() {
            return Ok(());
        }
        self.pulse.hear();
        self.upload.inbox.accept(piece);
        if self.upload.inbox.unread() > options.max_unread() {
            return Err(Parting::limit("max_unread", options.max_unread()));
        }
        // A guest sends no message until it plays, and its beats may all have been lost.
        let mut is_playing = self.upload.inbox.end > 0;
        if let Some((beat, progress)) = beat
            && self.pulse.hear_beat(&beat)
            && let Some(download) = self.download.as_mut()
            && progress.stream == self.stream
        {
            download.ack(beat.ack, &mut self.pulse)?;
            if !self.is_outdated {
                self.complaint = progress.complaint;
                self.edits.take_if(|_| progress.is_playing);
            }
            is_playing |= progress.is_playing;
        }
        if is_playing && self.stream > 0 {
            self.stage = self.stage.max(Stage::Ready);
        }
        Ok(())
    }

    /// What comes before the timeline's advance.
    pub fn post<R: TimelineRules<Message: Serialize + DeserializeOwned>>(
        &mut self,
        timeline: &mut Timeline<R>,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        if self.has_joined() {
            self.has_unposted = self.upload.post(timeline, options, &mut self.figures)?;
        }
        Ok(())
    }

    /// What comes after it: the guest joins, is given the world, or must go.
    pub fn tend<R: TimelineRules>(
        &mut self,
        timeline: &Timeline<R>,
        feed: &mut Feed,
        options: &SessionOptions,
        events: &mut Unread<HostEvent>,
    ) -> Result<(), Parting> {
        let guest = self.upload.next.sender;
        // Not during a replay, so that the game meets its guest in the present.
        if self.stage == Stage::Ready && !timeline.is_replaying() {
            (self.stage, self.upload.landed) = (Stage::Joined, timeline.furthest());
            self.has_unposted = true;
            events.push(HostEvent::Joined(guest));
        }
        let is_silent = self.pulse.silence() >= options.timeout.into();
        let is_answered = !self.has_unposted && timeline.tick() > self.upload.landed;
        if let Some(parting) = self.leaving.take_if(|_| is_answered || is_silent) {
            return Err(parting);
        } else if is_silent {
            let ticks = options.timeout;
            return Err(Parting::TimedOut { ticks });
        }

        if self.is_outdated && feed.can_open() {
            self.start_over();
        }
        let mut opening = None;
        if let Some(complaint) = self
            .complaint
            .take_if(|_| self.pulse.now >= self.opened + REST)
        {
            self.count_repair(complaint.tick)?;
            events.push(HostEvent::Desynced(guest, complaint.tick));
            opening = feed.repair(complaint, self.has_level).map(Ok);
            self.download = None;
        }
        match &self.download {
            Some(download) if feed.log.end() - download.needed() > options.max_backlog as u64 => {
                return Err(Parting::limit("max_backlog", options.max_backlog));
            }
            Some(_) => return Ok(()),
            None => {}
        }
        match opening.or_else(|| feed.opening(self.has_level)) {
            Some(Ok(opening)) => {
                self.opened_at = opening.tick;
                self.upload.is_receipt_due |= self.has_joined();
                self.download = Some(Download::new(opening, &feed.log));
                (self.stream, self.opened, self.failures) = (self.stream + 1, self.pulse.now, 0);
                (self.figures.joins, self.figures.repairs) = (1, self.stream - 1);
            }
            // Some states cannot travel, and pass.
            Some(Err(_)) if self.failures < options.timeout => self.failures += 1,
            Some(Err(error)) => return Err(Parting::bad_welcome(error)),
            None => {}
        }
        Ok(())
    }

    fn count_repair(&mut self, tick: Tick) -> Result<(), Parting> {
        if tick >= self.opened_at.saturating_add(AGREEMENT) {
            self.repairs_in_a_row = 0;
        }
        let repairs = self.repairs_in_a_row;
        if repairs == REPAIRS {
            return Err(Parting::KeepsDiffering { tick, repairs });
        }
        self.repairs_in_a_row += 1;
        Ok(())
    }

    /// Notes that the world has been edited, so the guest needs a new opening.
    pub fn outdate(&mut self, options: &SessionOptions) -> Result<(), Parting> {
        (self.is_outdated, self.complaint) = (true, None);
        let (edits, first) = self.edits.get_or_insert((0, self.pulse.now));
        *edits += 1;
        if *edits > EDITS && self.pulse.now - *first >= options.timeout.into() {
            return Err(Parting::KeepsEditing);
        }
        Ok(())
    }

    /// Ends the download, whose frames lead nowhere.
    pub fn start_over(&mut self) {
        (self.download, self.complaint, self.is_outdated) = (None, None, false);
    }

    /// Makes this frame's packets.
    pub fn send<R: TimelineRules>(
        &mut self,
        timeline: &Timeline<R>,
        log: &Log,
        mut out: impl FnMut(Packet),
    ) {
        if std::mem::take(&mut self.upload.is_receipt_due) {
            let (seat, receipt) = (self.id, self.upload.receipt(timeline, false));
            out(self.packet(Channel::Reliable, &Down::Receipt { seat, receipt }));
        }
        let clock = timeline.clock();
        let (seat, stream, late) = (self.id, self.stream, self.figures.late);
        let (mut pieces, mut tail, mut is_starved) = (Vec::new(), (0, Vec::new()), false);
        if let Some(download) = &mut self.download {
            let (ranges, last) = download.frame(log, &self.pulse);
            pieces.extend(
                ranges
                    .iter()
                    .map(|range| (range.start, download.bytes(range, log))),
            );
            (tail, is_starved) = (
                (last.start, download.bytes(&last, log)),
                download.is_starved,
            );
        }
        let beat = (self.pulse.beat(self.upload.ack()), Standing { clock, late });
        // On a slow link, the headers of the beats would crowd out the download.
        let is_beat_due = !is_starved || self.pulse.now.is_multiple_of(REPEATS);
        let mut send = |channel, (at, bytes): (u64, Vec<u8>), beat| {
            let piece = Piece { at, bytes: &bytes };
            let data = Down::Data {
                seat,
                stream,
                piece,
                beat,
            };
            out(self.packet(channel, &data));
        };
        for piece in pieces {
            send(Channel::Reliable, piece, None);
        }
        if is_beat_due {
            send(Channel::Unreliable, tail, Some(beat));
        }
        self.pulse.end_frame();
    }

    fn packet(&mut self, channel: Channel, down: &Down<'_>) -> Packet {
        let packet = wire::packet(channel, down);
        self.figures.bytes_sent += packet.bytes.len() as u64;
        packet
    }
}

//! All that the host keeps about one guest.

use serde::{Serialize, de::DeserializeOwned};

use super::download::{Download, Pieces};
use super::feed::Feed;
use super::upload::Upload;
use crate::clock::NEAR;
use crate::connection::packet::{Channel, Packet};
use crate::connection::pulse::Pulse;
use crate::connection::repeats::Repeats;
use crate::connection::stream::{BATCH, Carriage};
use crate::connection::unread::Unread;
use crate::connection::wire::{self, Beat, Complaint, Down, Hello, Piece, Progress, Standing};
use crate::parting::Limit;
use crate::parting::Parting;
use crate::session::options::SessionOptions;
use crate::session::report::{Figures, HostEvent};
use crate::{Input, MessageId, Tick, Timeline, TimelineRules};

/// The fewest frames from one opening to a repair, since each repair writes the world anew.
const REST: u64 = 30;
/// The most repairs in a row, and for how many ticks a guest must agree to end such a row.
const REPAIRS: u32 = 10;
const AGREEMENT: u64 = 300;
/// The most edits of the world, without the guest playing in between, once `timeout` has passed.
const EDITS: u64 = 8;
/// By how many ticks an acknowledgement may be later than usual, and the longest wait for one.
const JITTER: u64 = 4;
const PATIENCE: u64 = 120;
/// What a guest's lead and its drawing add to the age of a shot, beyond its round trip.
const REACH: u64 = 7;
/// By how many ticks a reach may be too long before it is reported again.
const LEEWAY: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// The game has not been told of the guest.
    Arriving,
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
    pub is_spectator: bool,
    is_reliable_only: bool,
    pub profile: Vec<u8>,
    stage: Stage,
    /// The deferred changes before this number come before its first message.
    awaited: Option<u64>,
    /// Whether its messages and inputs are posted.
    pub has_begun: bool,
    reach: Option<u64>,
    repeats: Repeats,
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
    pub fn new(id: u64, first: MessageId, hello: &Hello, has_level: bool) -> Self {
        Self {
            id,
            first_number: first.number,
            has_level,
            is_spectator: hello.is_spectator,
            is_reliable_only: hello.is_reliable_only,
            profile: hello.profile.clone(),
            stage: Stage::Arriving,
            awaited: None,
            has_begun: false,
            reach: None,
            repeats: Repeats::new(),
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

    /// How much of the log of parcels the guest has, if a change should wait for it.
    pub fn parcels_needed(&self) -> Option<u64> {
        let is_heard = self.pulse.silence() <= 4 * NEAR && self.leaving.is_none();
        let plays = self.has_joined() && !self.is_spectator && !self.is_outdated;
        Some(
            self.download
                .as_ref()
                .filter(|_| is_heard && plays)?
                .parcels_needed(),
        )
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
            return Err(Parting::limit(Limit::Unread, options.max_unread()));
        }
        if self.is_spectator && self.upload.inbox.end > 0 {
            return Err(Parting::bad_packet("a spectator sends no messages"));
        }
        // A guest sends no message until it plays, and its beats may all have been lost.
        let mut is_playing = self.upload.inbox.end > 0;
        if let Some((beat, progress)) = beat
            && self.pulse.hear_beat(&beat)
            && let Some(download) = self.download.as_mut()
            && progress.stream == self.stream
        {
            download.ack((beat.ack, progress.parcels), &mut self.pulse)?;
            self.repeats.note(progress.beats);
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

    /// What comes before each tick.
    pub fn post<R: TimelineRules<I, Message: Serialize + DeserializeOwned>, I: Input>(
        &mut self,
        timeline: &mut Timeline<R, I>,
        options: &SessionOptions,
    ) -> Result<(), Parting> {
        if !self.has_joined() || self.is_spectator {
            return Ok(());
        }
        let deferred = timeline.deferred();
        if !self.has_begun && deferred.start >= *self.awaited.get_or_insert(deferred.end) {
            self.upload.begin(timeline, options)?;
            self.has_begun = true;
        }
        if self.has_begun {
            self.has_unposted = self.upload.post(timeline, options, &mut self.figures)?;
        }
        Ok(())
    }

    /// What comes after a frame's ticks: the guest joins, is given the world, or must go.
    pub fn tend<R: TimelineRules<I>, I: Input>(
        &mut self,
        timeline: &Timeline<R, I>,
        feed: &mut Feed,
        options: &SessionOptions,
        events: &mut Unread<HostEvent>,
    ) -> Result<(), Parting> {
        let guest = self.upload.next.sender;
        if self.stage == Stage::Arriving && self.leaving.is_none() {
            self.stage = Stage::Loading;
            events.push(HostEvent::Arrived(guest));
            return Ok(());
        }
        // Not during a replay, so that the game meets its guest in the present.
        if self.stage == Stage::Ready && !timeline.is_replaying() {
            (self.stage, self.has_unposted) = (Stage::Joined, !self.is_spectator);
            events.push(match self.is_spectator {
                true => HostEvent::Watching(guest),
                false => HostEvent::Joined(guest),
            });
        }
        events.extend(
            self.new_reach(options)
                .map(|reach| HostEvent::Reach(guest, reach)),
        );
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
            if let Some(tick) = complaint.tick {
                self.count_repair(tick)?;
                events.push(HostEvent::Desynced(guest, tick));
                opening = feed.repair(complaint, self.has_level).map(Ok);
            }
            self.download = None;
        }
        // The parcels that wait may have that many bytes by themselves.
        let backlog = |download: &Download| {
            let parcels = feed.parcels.log.end() - download.parcels_needed();
            (feed.log.end() - download.needed()).max(parcels / 2)
        };
        match &self.download {
            Some(download) if backlog(download) > options.max_backlog as u64 => {
                return Err(Parting::limit(Limit::Backlog, options.max_backlog));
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

    fn new_reach(&mut self, options: &SessionOptions) -> Option<u64> {
        let most = u64::from(options.max_reach);
        let needed = (self.pulse.longest() + REACH).min(most);
        let is_right = |reach: u64| (needed..=needed + LEEWAY).contains(&reach);
        if most == 0 || !self.has_joined() || self.is_spectator || self.reach.is_some_and(is_right)
        {
            return None;
        }
        self.reach = Some((needed + 1).min(most));
        self.reach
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
        // A loaded game may lack the reach that the game has put in its world.
        (self.is_outdated, self.complaint, self.reach) = (true, None, None);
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

    /// Makes the packets of a frame of so many `ticks`.
    pub fn send<R: TimelineRules<I>, I: Input>(
        &mut self,
        (timeline, feed): (&Timeline<R, I>, &Feed),
        ticks: u64,
        mut out: impl FnMut(Packet),
    ) {
        if std::mem::take(&mut self.upload.is_receipt_due) {
            let (seat, receipt) = (self.id, self.upload.receipt(timeline, false));
            out(self.packet(Channel::Reliable, &Down::Receipt { seat, receipt }));
        }
        let clock = timeline.clock();
        let (seat, stream, late) = (self.id, self.stream, self.figures.late);
        let now = self.pulse.now;
        let is_every = |period: u64| now % period < ticks;
        let is_withheld = self.awaited.is_some() && !self.has_begun && is_every(NEAR);

        let beats = self.repeats.count();
        let wait = (self.pulse.round_trip as u64 + beats as u64 + JITTER).min(PATIENCE);
        let carriage = match (self.is_reliable_only, self.is_outdated) {
            (true, _) => Carriage::Once,
            // A stream that is about to end is not there to be sent again.
            (false, true) => Carriage::Both,
            (false, false) => Carriage::Thrifty { beats, ticks: wait },
        };
        let (pieces, is_starved) = match &mut self.download {
            Some(download) => (
                download.frame(feed, &mut self.pulse, ticks, carriage),
                download.is_starved(),
            ),
            None => (Pieces::default(), false),
        };
        let beat = (self.pulse.beat(self.upload.ack()), Standing { clock, late });
        // On a slow link, the headers of the beats would crowd out the download.
        let is_beat_due = !is_starved || is_every(BATCH);
        self.repeats.sent += u64::from(is_beat_due);

        let mut send = |channel, down: Down<'_>| out(self.packet(channel, &down));
        let data = |piece, beat| Down::Data {
            seat,
            stream,
            piece,
            beat,
        };
        for (at, bytes) in &pieces.reliable {
            send(Channel::Reliable, data(Piece { at: *at, bytes }, None));
        }
        for (at, bytes) in &pieces.parcels {
            let piece = Piece { at: *at, bytes };
            send(
                Channel::Reliable,
                Down::Parcels {
                    seat,
                    stream,
                    piece,
                },
            );
        }
        if is_withheld {
            send(Channel::Reliable, Down::Withheld { seat });
        }
        if is_beat_due {
            let (at, bytes) = &pieces.beat;
            send(
                carriage.channel_of_beats(),
                data(Piece { at: *at, bytes }, Some(beat)),
            );
        }
        self.pulse.end_frame();
    }

    fn packet(&mut self, channel: Channel, down: &Down<'_>) -> Packet {
        let packet = wire::packet(channel, down);
        self.figures.bytes_sent += packet.bytes.len() as u64;
        packet
    }
}

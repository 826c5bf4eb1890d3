mod reading;

use std::fmt;
use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use super::delay::Delay;
use super::follower::Follower;
use super::identity::{Identity, level_of};
use super::options::SessionOptions;
use super::outbox::Outbox;
use super::pace::{NEAR, Pace};
use super::pulse::Pulse;
use super::report::{Channel, Figures, Packet, Repair, Status, Unanswered};
use super::stream::record;
use super::ticket::Ticket;
use super::unread::Unread;
use super::watch::{Wait, Watch};
use super::wire::{self, Hello, Message, Up, VERSION};
use crate::parting::Parting;
use crate::{Error, Focus, Participant, Stamped, Tick, Timeline, TimelineRules};

/// By how many ticks the journal may trail the host's beats, and still count as current.
const STALE: u64 = 60;

/// The side of a [session](super) that follows the host's world, and predicts its own messages.
///
/// Each tick, give it what has arrived with [`receive`](Self::receive), [`send`](Self::send) the
/// player's messages, call [`advance`](Self::advance), and send its [`packets`](Self::packets).
pub struct Guest<R: TimelineRules> {
    follower: Follower<R>,
    options: SessionOptions,
    identity: Identity,
    status: Status,
    /// None until the host has first answered.
    ticket: Option<Ticket>,
    attempts: u64,
    pulse: Pulse,
    pace: Pace,
    delay: Delay,
    figures: Figures,
    watch: Watch,
    outbox: Outbox<R::Message>,
    packets: Unread<Packet>,
    repairs: Unread<Repair>,
    missed: Unread<Range<Tick>>,
}

impl<R> Guest<R>
where
    R: TimelineRules<Message: Serialize + DeserializeOwned, Change: Serialize + DeserializeOwned>,
{
    /// A guest whose first packet asks to join. If `world` is the one that the host started with,
    /// only what has changed since is sent. Otherwise it can be empty.
    pub fn new(world: R::World, rules: R, options: SessionOptions) -> Result<Self, Error> {
        options.check()?;
        let level = level_of(&world)?;
        let timeline = Timeline::new(world, rules, options.of_guest())?;
        let mut guest = Self {
            identity: Identity::new(&options.game, &level),
            follower: Follower::new(timeline, level),
            status: Status::Connecting,
            ticket: None,
            attempts: 0,
            pulse: Pulse::default(),
            pace: Pace::default(),
            delay: Delay::default(),
            figures: Figures::default(),
            watch: Watch::default(),
            outbox: Outbox::new(options.timeout),
            packets: Unread::new(0, options.timeout),
            repairs: Unread::new(16, options.timeout),
            missed: Unread::new(1024, options.timeout),
            options,
        };
        guest.reconnect();
        Ok(guest)
    }

    /// Reads a packet, from either channel. A bad one ends the session, and the next advance says
    /// why.
    pub fn receive(&mut self, packet: &[u8]) {
        self.figures.bytes_received += packet.len() as u64;
        if let Err(parting) = self.read(packet) {
            self.end(parting);
        }
    }

    /// Sends a message, and predicts it on the next tick to run, or after the
    /// [input delay](SessionOptions::input_delay). The host answers each message once, and in the order in which they were sent, or the message is
    /// [handed back](Self::unanswered).
    ///
    /// It fails with [`Error::NotPlaying`] unless the guest [is playing](Self::is_playing).
    pub fn send(&mut self, message: R::Message) -> Result<(), Error> {
        let (tick, game) = (self.stamp(), self.follower.game);
        let (Status::Playing, Some(ticket)) = (&self.status, &mut self.ticket) else {
            return Err(self.ended().unwrap_or(Error::NotPlaying));
        };
        let content = &self.options.write_message(&message)?;
        let record = record(&Message {
            tick,
            game,
            content,
        });
        let (name, limit) = ("max_unread", self.options.max_unread());
        if ticket.log.len() + record.len() > limit {
            return Err(Error::Unsent { name, limit });
        }
        let (id, kept) = (ticket.next, message.clone());
        self.follower
            .timeline
            .take_in(Stamped { id, tick, message })?;
        self.outbox.add(id.number, kept);
        ticket.log.append(&record);
        ticket.next.number += 1;
        self.figures.messages += 1;
        Ok(())
    }

    /// Says what the player is near, so that the guest predicts only that from the next advance
    /// or [`settle`](Timeline::settle) on. With `None`, the default, it predicts everything. See
    /// [Prediction](crate::manual::prediction).
    pub fn set_focus(&mut self, focus: impl Into<Option<Focus>>) {
        self.follower.timeline.set_focus(focus.into());
    }

    /// Follows what has arrived, runs the world on, and makes the packets.
    ///
    /// In play it runs one new tick, and now and then two or none to stay just ahead of the host.
    /// Once the session is over it fails with [`Error::Ended`]. After any other error it can be
    /// called again.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.packets.age();
        self.repairs.age();
        self.missed.age();
        self.outbox.returned.age();
        if self.ended().is_none()
            && let Err(parting) = self.follow().and_then(|()| self.expect_progress())
        {
            self.end(parting);
        }
        if let Some(error) = self.ended() {
            return Err(error);
        }
        if self.status != Status::Connecting {
            self.run()?;
            if let Some(ticket) = &mut self.ticket {
                let (is_playing, complaint) =
                    (self.status == Status::Playing, self.follower.complaint());
                let packets = ticket.send(&self.pulse, is_playing, complaint);
                self.push(packets);
            }
        }
        self.pulse.end_frame();
        Ok(())
    }

    /// Hands out the packets that have been made since the last call.
    pub fn packets(&mut self) -> impl Iterator<Item = Packet> + use<R> {
        self.packets.take()
    }

    /// Hands out the desyncs that have been repaired since the last call.
    pub fn repairs(&mut self) -> impl Iterator<Item = Repair> + use<R> {
        self.repairs.take()
    }

    /// Hands out the ticks that the guest has skipped since the last call, as it does when it is
    /// sent the world anew. No effect of these ticks becomes final here, and the local rows have
    /// not had them. Every other tick since its first join runs here.
    pub fn missed(&mut self) -> impl Iterator<Item = Range<Tick>> + use<R> {
        self.missed.take()
    }

    /// Hands back the messages that [`send`](Self::send) accepted and the host will not answer, as
    /// after a loaded game or a lost place.
    ///
    /// Once the session has ended, that includes those [in doubt](Unanswered::InDoubt). To have
    /// the host settle the doubt, [`reconnect`](Self::reconnect) before this call.
    pub fn unanswered(&mut self) -> impl Iterator<Item = Unanswered<R::Message>> + use<R> {
        if self.ended().is_some() || self.outbox.is_closed {
            self.outbox.hand_back();
        }
        self.outbox.returned.take()
    }

    /// Ends the session. Send the [packets](Self::packets) once more, so that the host learns of
    /// it and gets the last messages.
    pub fn leave(&mut self) {
        self.end(Parting::Left);
    }

    /// Asks to join again, over a new connection or after the session has ended. If the host still
    /// has this guest's place, the session goes on with no welcome, and no message is lost.
    /// Otherwise the guest joins anew, and what was not answered is [handed back](Self::unanswered).
    pub fn reconnect(&mut self) {
        self.attempts += 1;
        let (identity, seat, attempt) = (self.identity.clone(), self.seat(), self.attempts);
        let (version, hello) = (
            VERSION,
            &wire::write(&Hello {
                identity,
                seat,
                participant: self.participant(),
                attempt,
            }),
        );
        self.push([wire::packet(
            Channel::Reliable,
            &Up::Hello { version, hello },
        )]);
        (self.status, self.pace) = (Status::Connecting, Pace::default());
        self.pulse.hear();
    }

    /// Where the guest stands, as of its last advance or packet.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether the guest has joined and caught up, and so may [`send`](Self::send).
    pub fn is_playing(&self) -> bool {
        self.status == Status::Playing
    }

    /// The number by which the host and the rules know this guest, once the host has answered.
    pub fn participant(&self) -> Option<Participant> {
        self.ticket.as_ref().map(|ticket| ticket.next.sender)
    }

    /// The last tick that is known to have begun here as it did on the host.
    pub fn agreed(&self) -> Option<Tick> {
        self.follower.agreed.as_ref().map(|(tick, _)| *tick)
    }

    /// What has been measured so far.
    pub fn figures(&self) -> Figures {
        let late = self.ticket.as_ref().map_or(0, |ticket| ticket.late);
        Figures {
            round_trip: self.pulse.round_trip,
            input_delay: self.delay.ticks,
            late: self.figures.late.saturating_add(late),
            unread: self.repairs.lost + self.missed.lost + self.outbox.returned.lost,
            counts: self.timeline().counts(),
            ..self.figures
        }
    }

    /// The guest's copy of the timeline, which has the world to draw.
    pub fn timeline(&self) -> &Timeline<R> {
        &self.follower.timeline
    }

    /// The timeline, to read its effects or record it. It refuses the calls that are the guest's
    /// to make, such as `advance` and `post`.
    pub fn timeline_mut(&mut self) -> &mut Timeline<R> {
        &mut self.follower.timeline
    }

    /// The tick that a message is for.
    fn stamp(&self) -> Tick {
        self.follower.timeline.furthest() + self.delay.ticks
    }

    /// Fails for a guest that hears its host and still gets nowhere.
    fn expect_progress(&mut self) -> Result<(), Parting> {
        let is_heard = self.pulse.silence() <= NEAR as u64;
        let Some(ticket) = self.ticket.as_ref().filter(|_| is_heard) else {
            return Ok(());
        };
        let wait = match self.status {
            Status::Loading { received, .. } => Some((Wait::World, u64::MAX - received)),
            Status::CatchingUp { behind } => Some((Wait::Present, behind)),
            Status::Playing => (self.outbox.first()).map(|first| (Wait::Answer, u64::MAX - first)),
            Status::Connecting | Status::Ended(_) => None,
        };
        let figures = self.figures();
        self.watch.expect_depth(&figures, &self.options)?;
        self.watch.expect_nearer(ticket.stream, wait, &self.options)
    }

    fn run(&mut self) -> Result<(), Error> {
        let Some(ticket) = self.ticket.as_ref().filter(|ticket| ticket.is_greeted) else {
            return Ok(());
        };
        let (stamp, options) = (self.stamp(), &self.options);
        let (follower, delay) = (&mut self.follower, &mut self.delay);
        let (depth, budget) = (options.depth.into(), options.budget.into());
        let target = self.pace.target(self.pulse.now + 1);
        let is_live = self.pulse.silence() <= NEAR as u64 && follower.heard + STALE >= ticket.clock;
        // Where the round trip is too long for `depth`, as far as that allows is far enough.
        let live_goal = target
            .filter(|_| is_live)
            .map(|target| target.min(follower.settled + depth));
        if let Some(target) = target.filter(|_| is_live && self.status == Status::Playing) {
            let needed = target.saturating_sub(follower.settled);
            self.watch.note_depth(needed, depth);
        }
        let goal = live_goal.or(target).unwrap_or(ticket.clock);
        let behind = goal as i64 - (stamp as i64 + 1);

        let was_playing = self.status == Status::Playing && behind <= NEAR;
        let needed = |stamp: Tick| Delay::needed(stamp.saturating_sub(follower.heard), options);
        if follower.complaint().is_some() {
            // It waits for the repair.
        } else if follower.is_outdated {
            follower.run(budget, follower.settled, depth)?;
        } else if was_playing {
            let stamp = stamp + self.pace.steps(behind);
            // In an outage the stamps wait with the world.
            let stamp = stamp.min(follower.settled + depth);
            delay.follow(needed(stamp), budget);
            follower.run(budget, stamp.saturating_sub(delay.ticks), depth)?;
        } else {
            let end = live_goal.unwrap_or(follower.heard);
            delay.ticks = needed(end);
            follower.run(budget, end.saturating_sub(delay.ticks), depth)?;
        }
        let behind = goal.saturating_sub(follower.timeline.furthest() + delay.ticks);
        self.status = if follower.awaits_greeting() {
            Status::Loading {
                received: 0,
                total: 0,
            }
        } else if was_playing || (behind == 0 && live_goal.is_some()) {
            Status::Playing
        } else {
            Status::CatchingUp { behind }
        };
        Ok(())
    }

    fn end(&mut self, parting: Parting) {
        if self.ended().is_none() {
            let seat = self.confirmed_seat();
            let last = self.ticket.as_mut().map(Ticket::flush);
            self.push(last.unwrap_or_default());
            self.status = Status::Ended(parting.clone());
            self.push([wire::packet(Channel::Reliable, &Up::Bye { seat, parting })]);
        }
    }

    fn ended(&self) -> Option<Error> {
        match &self.status {
            Status::Ended(parting) => Some(Error::Ended(parting.clone())),
            _ => None,
        }
    }

    fn seat(&self) -> Option<u64> {
        self.ticket.as_ref().map(|ticket| ticket.seat)
    }

    /// While it connects, the seat may be one that the host no longer has.
    fn confirmed_seat(&self) -> Option<u64> {
        self.seat().filter(|_| self.status != Status::Connecting)
    }

    fn push(&mut self, packets: impl IntoIterator<Item = Packet>) {
        for packet in packets {
            self.figures.bytes_sent += packet.bytes.len() as u64;
            self.packets.push(packet);
        }
    }
}

impl<R: TimelineRules> fmt::Debug for Guest<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest")
            .field("status", &self.status)
            .field("timeline", &self.follower.timeline)
            .finish_non_exhaustive()
    }
}

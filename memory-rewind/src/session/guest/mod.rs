// What a guest is made of.
mod delay;
mod follower;
mod mistakes;
mod outbox;
mod watch;

// Its methods, by topic.
mod acting;
mod reading;
mod running;

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};

use crate::clock::{NEAR, Pace, Screen};
use crate::connection::identity::{Identity, level_of};
use crate::connection::packet::{Channel, Packet};
use crate::connection::pulse::Pulse;
use crate::connection::stream::Carriage;
use crate::connection::ticket::Ticket;
use crate::connection::unread::Unread;
use crate::connection::wire::{self, Hello, MAX_PROFILE, Up, VERSION};
use crate::parting::Awaited;
use crate::parting::Limit;
use crate::parting::Parting;
use crate::session::hand::Hand;
use crate::session::options::SessionOptions;
use crate::session::report::{Figures, Repair, Status, Unanswered};
use crate::{Error, Focus, Input, Moment, Participant, Tick, Timeline, TimelineRules};
use delay::Delay;
use follower::Follower;
use outbox::{Outbox, Unstamped};
use watch::Watch;

/// The side of a [session](super) that follows the host's world, and predicts its own player.
///
/// Each frame, give it what has arrived with [`receive`](Self::receive) and what the player does
/// with [`set_input`](Self::set_input) and [`send`](Self::send). Then call
/// [`update`](Self::update), and send its [`packets`](Self::packets).
pub struct Guest<R: TimelineRules<I>, I: Input = ()> {
    follower: Follower<R, I>,
    options: SessionOptions,
    identity: Identity,
    profile: Vec<u8>,
    status: Status,
    /// None until the host has first answered.
    ticket: Option<Ticket>,
    attempts: u64,
    pulse: Pulse,
    pace: Pace,
    screen: Screen,
    hand: Hand<I>,
    unstamped: Vec<Unstamped<R::Message>>,
    delay: Delay,
    figures: Figures,
    watch: Watch,
    outbox: Outbox<R::Message>,
    packets: Unread<Packet>,
    repairs: Unread<Repair>,
    missed: Unread<Range<Tick>>,
}

impl<R, I: Input> Guest<R, I>
where
    R: TimelineRules<
            I,
            Message: Serialize + DeserializeOwned,
            Change: Serialize + DeserializeOwned,
        >,
{
    /// A guest whose first packet asks to join. If `world` is the one that the host started with,
    /// only what has changed since is sent. Otherwise it can be empty.
    pub fn new(world: R::World, rules: R, options: SessionOptions) -> Result<Self, Error> {
        Self::with_profile(world, rules, options, &())
    }

    /// As [`new`](Self::new), for a guest that brings a value of the game's own, such as a name or
    /// a team. The host [reads](super::Host::profile) it before it sends the world. It may have 256
    /// bytes, the limit `max_profile`.
    pub fn with_profile(
        world: R::World,
        rules: R,
        options: SessionOptions,
        profile: &(impl Serialize + DeserializeOwned),
    ) -> Result<Self, Error> {
        options.check()?;
        let profile = wire::write_content(profile)?;
        if profile.len() > MAX_PROFILE {
            let (name, limit) = (Limit::Profile, MAX_PROFILE);
            return Err(Error::Unsent { name, limit });
        }
        let level = level_of(&world)?;
        let timeline = Timeline::new(world, rules, options.of_guest())?;
        let mut guest = Self {
            identity: Identity::new(&options.game, options.tick_rate, &level),
            follower: Follower::new(timeline, level),
            status: Status::Connecting,
            ticket: None,
            attempts: 0,
            pulse: Pulse::default(),
            pace: Pace::default(),
            screen: Screen::default(),
            hand: Hand::default(),
            unstamped: Vec::new(),
            profile,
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

    /// Reads a packet, from either channel. A bad one ends the session, and the next update says
    /// why.
    pub fn receive(&mut self, packet: &[u8]) {
        self.figures.bytes_received += packet.len() as u64;
        if let Err(parting) = self.read(packet) {
            self.end(parting);
        }
    }

    /// Says what the player is near, so that the guest predicts only that, from the next tick or
    /// [`settle`](Timeline::settle) on. The focus stays until you set another, which you may do in
    /// every frame. No focus can cause a desync: at worst the player sees a guess that is corrected
    /// later.
    ///
    /// With a focus, the guest runs each tick once as an *exact* tick, whole, when the host has
    /// said what happened in it. Digests, repairs, recordings and final effects come from those
    /// ticks alone. From there it *predicts* up to the player's own tick, and [leaves
    /// out](crate::Memory::narrow) what cannot reach the focus in that time. A prediction is thrown
    /// away when news arrives, so it is never held. A frame then costs a few steps of the world,
    /// however long the lag.
    ///
    /// A world that leaves things out refuses `hold`. For an exact tick, call the timeline's
    /// [`held`](Timeline::held) or [`digest`](Timeline::digest). For a whole world, as after the
    /// session has ended, set the focus to `None` and call the timeline's `settle`.
    ///
    /// # Without a focus
    ///
    /// With `None`, the default, the guest predicts the whole world. Whenever it hears that another
    /// player has acted, it predicts about one round trip of ticks anew. While the others act in
    /// most frames, that costs one step for each tick ahead, and no holds. While they seldom do, it
    /// holds the ticks that it guesses, so that a guess which proves right never runs again. For a
    /// world in which little happens, that can be cheaper than a focus, with which each tick runs
    /// at least twice.
    pub fn set_focus(&mut self, focus: impl Into<Option<Focus>>) {
        self.follower.timeline.set_focus(focus.into());
    }

    /// Lets real time pass. If a tick is due, it follows what has arrived, runs the world on, and
    /// makes the packets. Its ticks pass a little faster or slower, to stay just ahead of the host.
    ///
    /// Once the session is over it fails with [`Error::Ended`]. After any other error it can be
    /// called again.
    ///
    /// One update a second keeps a guest in the game. A hidden browser tab gets no animation
    /// frames, and after some minutes hardly any timers. So if a packet arrives there and no frame
    /// has run for a while, call this from the socket's handler.
    pub fn update(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.pass(elapsed, self.options.ticks_in(elapsed))
    }

    /// As [`update`](Self::update), for the time of exactly one tick. In play it runs one new tick,
    /// and now and then two or none.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.pass(self.options.tick_time(), 1.0)
    }

    /// The times to draw in this frame.
    pub fn moment(&self) -> Moment {
        Moment::new(&self.screen, self.follower.timeline.whole_until())
    }

    fn pass(&mut self, elapsed: Duration, ticks: f64) -> Result<(), Error> {
        let (was_there, speed) = (self.is_there(), self.pace.steer.speed());
        let due = self.pace.pass(ticks);
        let ran = match due {
            0 => self.ended().map_or(Ok(()), Err),
            _ => self.run_frame(due),
        };
        self.screen.time = self.screen.time.saturating_add(elapsed);
        self.move_screen((ticks, speed), due, was_there);
        ran
    }

    fn run_frame(&mut self, due: u64) -> Result<(), Error> {
        self.pulse.begin_frame(due);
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
            self.run(due)?;
            // The messages of a guest that has just stopped playing.
            self.act(self.stamp()..self.stamp());
            let (is_there, complaint) = (self.is_there(), self.follower.complaint());
            if let Some(ticket) = &mut self.ticket {
                let carriage = match self.options.reliable_only {
                    true => Carriage::Once,
                    false => Carriage::Both,
                };
                let packets = ticket.send((&self.pulse, carriage), is_there, complaint);
                self.pace.note_sent(self.pulse.now);
                self.push(packets);
            }
        }
        self.pulse.end_frame();
        Ok(())
    }

    /// Hands out the packets that have been made since the last call. Packets that nobody takes for
    /// `timeout` ticks are dropped.
    pub fn packets(&mut self) -> impl Iterator<Item = Packet> + use<R, I> {
        self.packets.take()
    }

    /// Hands out the desyncs that have been repaired since the last call.
    ///
    /// The host sends 32 bits of the digest of each final tick. A guest that differs stops, and is
    /// [loading](Status::Loading) until the host has sent the right tick, as a delta from the last
    /// one on which they [agreed](Self::agreed). That happens at most once in 30 ticks.
    ///
    /// The [report](Repair::report) names the row, the body and the field that differed. Log it, or
    /// write its bytes to a file.
    pub fn repairs(&mut self) -> impl Iterator<Item = Repair> + use<R, I> {
        self.repairs.take()
    }

    /// Hands out the ranges of ticks that the guest has skipped since the last call. It may skip
    /// ticks when it is sent the world anew. It runs every other tick since its first join, and has
    /// their final effects.
    ///
    /// The effects that it had predicted for a skipped tick are cancelled, and its local rows are
    /// as if the tick had not run. The world has all that happened, so read an award or a score
    /// from there.
    pub fn missed(&mut self) -> impl Iterator<Item = Range<Tick>> + use<R, I> {
        self.missed.take()
    }

    /// Hands back the messages that [`send`](Self::send) accepted and the host will not answer, as
    /// after a loaded game, or after the guest has lost its place.
    ///
    /// Once the session has ended, that includes those [in doubt](Unanswered::InDoubt). To have the
    /// host resolve the doubt, [`reconnect`](Self::reconnect) before this call. Under a new number,
    /// that works only if the old one is among the last 1,024 guests that the host has reported as
    /// gone.
    pub fn unanswered(&mut self) -> impl Iterator<Item = Unanswered<R::Message>> + use<R, I> {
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

    /// Asks to join again, over a new connection or after the session has ended.
    ///
    /// If the transport gives the guest the same number and the host still has its place, the
    /// session goes on as after an outage: the world is not sent again, and no message is lost.
    /// Otherwise the guest joins anew, and what was not answered is [handed
    /// back](Self::unanswered).
    ///
    /// If the host has started a new game, make a new `Guest` instead. One that has played past the
    /// new game's ticks ends with [`Parting::BadWelcome`].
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
                is_spectator: self.options.spectator,
                is_reliable_only: self.options.reliable_only,
                profile: self.profile.clone(),
            }),
        );
        self.push([wire::packet(
            Channel::Reliable,
            &Up::Hello { version, hello },
        )]);
        self.status = Status::Connecting;
        self.pace.start_over();
        self.pulse.hear();
    }

    /// Where the guest stands, as of its last update or packet.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether the guest has joined and caught up, and so may act. A spectator never does.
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
            ..self.figures
        }
    }

    /// The guest's copy of the timeline, which has the world to draw.
    pub fn timeline(&self) -> &Timeline<R, I> {
        &self.follower.timeline
    }

    /// The timeline, to read its effects or record it. It refuses the calls that are the guest's
    /// to make, such as `advance` and `post`.
    pub fn timeline_mut(&mut self) -> &mut Timeline<R, I> {
        &mut self.follower.timeline
    }

    fn is_there(&self) -> bool {
        matches!(self.status, Status::Playing | Status::Watching)
    }

    /// Fails for a guest that hears its host and still gets nowhere.
    fn expect_progress(&mut self) -> Result<(), Parting> {
        let is_heard = self.pulse.silence() <= NEAR;
        let Some(ticket) = self.ticket.as_ref().filter(|_| is_heard) else {
            return Ok(());
        };
        let wait = match self.status {
            Status::Loading { received, .. } => Some((Awaited::World, u64::MAX - received)),
            Status::CatchingUp { behind } => Some((Awaited::Present, behind)),
            Status::Playing => {
                (self.outbox.first()).map(|first| (Awaited::Answer, u64::MAX - first))
            }
            Status::Connecting | Status::Watching | Status::Ended(_) => None,
        };
        let figures = self.figures();
        self.watch.expect_depth(&figures, &self.options)?;
        self.watch.expect_nearer(ticket.stream, wait, &self.options)
    }

    fn end(&mut self, parting: Parting) {
        if self.ended().is_none() {
            self.act(self.stamp()..self.stamp());
            let ticks = self.hand.presses().max(self.is_playing().into());
            for tick in (self.stamp()..).take(ticks) {
                self.act(tick..tick + 1);
            }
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

impl<R: TimelineRules<I>, I: Input> fmt::Debug for Guest<R, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest")
            .field("status", &self.status)
            .field("timeline", &self.follower.timeline)
            .finish_non_exhaustive()
    }
}

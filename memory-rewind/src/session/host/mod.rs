// Each imports only from those above it.
mod parcels;
mod upload;

mod feed;

mod download;

mod seat;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};

use crate::clock::Screen;
use crate::connection::identity::{Identity, level_of};
use crate::connection::packet::{Channel, Packet};
use crate::connection::unread::Unread;
use crate::connection::wire::{self, Down, Hello, MAX_PROFILE, Receipt, Up, VERSION};
use crate::parting::Limit;
use crate::parting::{Parting, clipped};
use crate::session::hand::Hand;
use crate::session::options::SessionOptions;
use crate::session::report::{Figures, HostEvent};
use crate::timeline::has_inputs;
use crate::{Error, Input, MessageId, Moment, Participant, Stamped, Timeline, TimelineRules};
use feed::Feed;
use seat::Seat;

/// For how many guests that are gone the host remembers which messages it answered.
const DEPARTED: usize = 1024;

/// The side of a [session](super) that has the true world.
///
/// Each frame, give it what has arrived with [`receive`](Self::receive), call
/// [`update`](Self::update), send its [`packets`](Self::packets), and read its
/// [`events`](Self::events).
pub struct Host<R: TimelineRules<I>, I: Input = ()> {
    timeline: Timeline<R, I>,
    options: SessionOptions,
    identity: Identity,
    feed: Feed,
    seats: BTreeMap<Participant, Seat>,
    seats_made: u64,
    /// The participants for which the host itself has sent.
    own: BTreeSet<Participant>,
    /// Those of them that have inputs.
    hands: BTreeMap<Participant, Hand<I>>,
    /// How much of the next tick has passed.
    fraction: f64,
    screen: Screen,
    /// Above the number of every message so far, so that a guest who comes back repeats no id.
    next_number: u64,
    /// Who has been refused since the last advance, and gets no second answer.
    refused: BTreeSet<Participant>,
    /// The last receipts of seats that are gone, for guests that come back without having had them.
    departed: VecDeque<((Participant, u64), Receipt)>,
    packets: Unread<(Participant, Packet)>,
    events: Unread<HostEvent>,
}

impl<R, I: Input> Host<R, I>
where
    R: TimelineRules<
            I,
            Message: Serialize + DeserializeOwned,
            Change: Serialize + DeserializeOwned,
        >,
{
    /// A host with no guests.
    ///
    /// `world` is also the *level*. A guest that starts with a world of the same digest is sent
    /// only what has changed since, and any other guest is sent all of it. So step a physics level
    /// until it rests before you start, on every side: its contacts are then a part of it.
    ///
    /// A world that [is local](crate::Held::is_local) as a whole is refused.
    pub fn new(world: R::World, rules: R, options: SessionOptions) -> Result<Self, Error> {
        options.check()?;
        let level = level_of(&world)?;
        Ok(Self {
            timeline: Timeline::new(world, rules, options.of_host())?,
            identity: Identity::new(&options.game, options.tick_rate, &level),
            feed: Feed::new(level, options.first_tick, options.keep),
            packets: Unread::new(0, options.timeout),
            events: Unread::new(1024, options.timeout),
            options,
            seats: BTreeMap::new(),
            seats_made: 0,
            own: BTreeSet::new(),
            hands: BTreeMap::new(),
            fraction: 0.0,
            screen: Screen::default(),
            next_number: 0,
            refused: BTreeSet::new(),
            departed: VecDeque::new(),
        })
    }

    /// Reads a packet, from either channel. `from` is the transport's number for the connection. It
    /// becomes the guest's [`Participant`], and no packet can change that.
    ///
    /// It cannot fail. A bad packet ends its sender's session, and the event says why.
    pub fn receive(&mut self, from: Participant, packet: &[u8]) {
        if let Err(parting) = self.read(from, packet) {
            if self.seats.contains_key(&from) {
                self.part(from, parting);
            } else {
                self.refuse(from, parting);
            }
        }
        if let Some(seat) = self.seats.get_mut(&from) {
            seat.figures.bytes_received += packet.len() as u64;
        }
    }

    /// Lets real time pass. For each tick that is due, it answers what has arrived and moves the
    /// clock. Then it makes the packets. If `elapsed` is over a second, the rest counts as a pause.
    ///
    /// It fails only because of the host's own world or changes, and can be called again. After a
    /// change that cannot be serialized, each guest is sent the world anew.
    pub fn update(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.pass(elapsed, self.options.ticks_in(elapsed))
    }

    /// As [`update`](Self::update), for the time of exactly one tick. It suits a game with a fixed
    /// loop.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.pass(self.options.tick_time(), 1.0)
    }

    /// The time to draw in this frame.
    pub fn moment(&self) -> Moment {
        Moment::new(&self.screen, self.timeline.furthest())
    }

    fn pass(&mut self, elapsed: Duration, ticks: f64) -> Result<(), Error> {
        self.fraction += ticks;
        let due = (self.fraction as u64).min(u64::from(self.options.tick_rate) + 1);
        self.fraction = self.fraction.fract();
        let ran = if due > 0 { self.run(due) } else { Ok(()) };
        let screen = &mut self.screen;
        screen.follow(ticks, (self.timeline.clock(), self.fraction), false);
        (screen.time, screen.past) = (screen.time.saturating_add(elapsed), screen.now);
        ran
    }

    /// The game hears of its guests only after the last tick, so that it can answer before the
    /// next.
    fn run(&mut self, ticks: u64) -> Result<(), Error> {
        self.refused.clear();
        self.packets.age();
        self.events.age();
        self.note_dropped();
        (self.seats.values_mut()).for_each(|seat| seat.pulse.begin_frame(ticks));
        let mut written = Ok(());
        for _ in 0..ticks {
            self.run_tick()?;
            written = written.and(self.write_frame());
        }
        let mut partings = Vec::new();
        for (&guest, seat) in &mut self.seats {
            let (timeline, feed) = (&self.timeline, &mut self.feed);
            let out = |packet| self.packets.push((guest, packet));
            match seat.tend(timeline, feed, &self.options, &mut self.events) {
                Ok(()) => seat.send((timeline, feed), ticks, out),
                Err(parting) => partings.push((guest, parting)),
            }
        }
        self.part_from(partings);
        let downloads = self.seats.values().flat_map(|seat| &seat.download);
        (self.feed).trim(downloads.map(|download| (download.needed(), download.parcels_needed())));
        written
    }

    fn run_tick(&mut self) -> Result<(), Error> {
        let arrived = self.seats.values().filter_map(Seat::parcels_needed).min();
        (self.feed.parcels).release(&mut self.timeline, arrived, &self.options);
        let present = self.timeline.furthest();
        for (player, hand) in &mut self.hands {
            for (tick, input) in hand.play(present..present + 1) {
                self.timeline.give(*player, tick, Some(input));
            }
        }
        let partings = Vec::from_iter(self.seats.iter_mut().filter_map(|(guest, seat)| {
            let posted = seat.post(&mut self.timeline, &self.options);
            self.next_number = self.next_number.max(seat.upload.next.number);
            Some((*guest, posted.err()?))
        }));
        self.part_from(partings);
        self.timeline.move_clock()
    }

    fn write_frame(&mut self) -> Result<(), Error> {
        let written = self.feed.write(&mut self.timeline);
        match written {
            Ok(false) => {}
            Ok(true) => {
                let seats = self.seats.iter_mut();
                let partings = seats
                    .filter_map(|(guest, seat)| Some((*guest, seat.outdate(&self.options).err()?)));
                let partings = partings.collect();
                self.part_from(partings);
            }
            Err(_) => {
                self.feed.break_at(self.timeline.furthest());
                self.seats.values_mut().for_each(Seat::start_over);
            }
        }
        written.map(drop)
    }

    /// Hands out the packets that have been made since the last call, each with its receiver.
    /// Packets that nobody takes for `timeout` ticks are dropped.
    pub fn packets(&mut self) -> impl Iterator<Item = (Participant, Packet)> + use<R, I> {
        self.packets.take()
    }

    /// Hands out what has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = HostEvent> + use<R, I> {
        let unread = Some(std::mem::take(&mut self.events.lost)).filter(|lost| *lost > 0);
        let unread = unread.map(HostEvent::Unread);
        unread.into_iter().chain(self.events.take())
    }

    /// Has a change made on every side. Changes keep the order of the calls, and all those that are
    /// given between two ticks are made in the same tick. That is normally the next one.
    ///
    /// # Large changes
    ///
    /// If the changes that are given between two ticks have over 4,000 bytes, such as a piece of
    /// level, the host sends them ahead while the game goes on, with the bandwidth that the link
    /// has to spare. They are made once every player has them, and later changes wait behind them.
    /// If a player joins meanwhile, their actions wait for their spawn too. [`Timeline::change`]
    /// and [`Timeline::world_mut`] cannot wait, so they make all such changes at once.
    ///
    /// The host does not wait for a spectator, for a player who has been silent for 120 ticks, or
    /// for longer than three times `timeout`. A guest that lacks the bytes stands still at that
    /// tick until they have come.
    ///
    /// A change is refused with [`Error::Unsent`] if more than
    /// [`max_backlog`](SessionOptions::max_backlog) bytes would wait.
    pub fn change(&mut self, change: R::Change) -> Result<(), Error> {
        (self.feed.parcels).change(&mut self.timeline, change, &self.options)
    }

    /// As [`Guest::set_input`](super::Guest::set_input), for a player who is at the host, or a bot.
    /// Every tick from the next one on has an input of that player, until you
    /// [`dismiss`](Self::dismiss) them. No guest may have their number.
    pub fn set_input(&mut self, participant: Participant, input: I) -> Result<(), Error> {
        if self.seats.contains_key(&participant) {
            return Err(Error::AlreadyJoined { participant });
        }
        let hand = self.hands.entry(participant).or_default();
        hand.set(input, &self.options)?;
        self.own.insert(participant);
        Ok(())
    }

    /// Posts a message of a player who is at the host, or of a bot. No guest may have its number,
    /// and from then on one that has it is refused.
    pub fn send(&mut self, participant: Participant, message: R::Message) -> Result<(), Error> {
        if self.seats.contains_key(&participant) {
            return Err(Error::AlreadyJoined { participant });
        }
        self.options.write_message(&message)?;
        let (id, tick) = (self.next_id(participant), self.timeline.furthest());
        self.timeline.take_in(Stamped { id, tick, message })?;
        self.next_number += 1;
        self.own.insert(participant);
        Ok(())
    }

    /// Says that a guest's connection is gone for good. The messages that have arrived are
    /// answered, and then it has [left](HostEvent::Left). Without this it would time out.
    pub fn disconnected(&mut self, guest: Participant) {
        if let Some(seat) = self.seats.get_mut(&guest) {
            seat.leaving.get_or_insert(Parting::Disconnected);
        }
    }

    /// Ends a guest's session at once, if it has one, and hands back its messages that wait. To
    /// keep it from joining again, turn it away when it [arrives](HostEvent::Arrived).
    ///
    /// For a player at the host, it ends their inputs and frees their number.
    pub fn dismiss(&mut self, guest: Participant) {
        self.send_away(guest, Parting::Dismissed);
    }

    /// As [`dismiss`](Self::dismiss), with a reason that the guest gets in
    /// [`Parting::TurnedAway`]. Its first 500 bytes are sent.
    pub fn turn_away(&mut self, guest: Participant, reason: impl fmt::Display) {
        self.send_away(guest, Parting::TurnedAway(clipped(reason)));
    }

    /// The profile that the guest [brought](super::Guest::with_profile). It fails if the bytes are
    /// not a `T`, which a dishonest guest can cause.
    ///
    /// Only the host has the profile. To show a name on every side, put it in the change that
    /// spawns the player.
    pub fn profile<T: DeserializeOwned>(&self, guest: Participant) -> Result<T, Error> {
        let seat = self.seats.get(&guest).ok_or(Error::NoGuest(guest))?;
        Ok(memory_core::codec::decode(&seat.profile)?)
    }

    /// Whether the host has such a guest, and it only watches.
    pub fn is_spectator(&self, guest: Participant) -> bool {
        self.seats.get(&guest).is_some_and(|seat| seat.is_spectator)
    }

    /// The guests, those that are still loading among them, and what has been measured of each.
    pub fn guests(&self) -> impl Iterator<Item = (Participant, Figures)> {
        self.seats.iter().map(|(guest, seat)| {
            let round_trip = seat.pulse.round_trip;
            (
                *guest,
                Figures {
                    round_trip,
                    ..seat.figures
                },
            )
        })
    }

    /// The timeline, which has the world.
    pub fn timeline(&self) -> &Timeline<R, I> {
        &self.timeline
    }

    /// The timeline, to read its effects, record it, schedule changes, or
    /// [save](Timeline::save) and [load](Timeline::load) the game. It refuses the calls that are
    /// the host's to make, such as `advance` and `post`.
    ///
    /// After a load, or an edit through [`world_mut`](Timeline::world_mut), each guest is sent the
    /// world anew. The guests stay, with no new `Joined`: [`guests`](Self::guests) lists them.
    /// Inputs go on, so a press that was on its way happens in the loaded game.
    pub fn timeline_mut(&mut self) -> &mut Timeline<R, I> {
        &mut self.timeline
    }

    fn read(&mut self, from: Participant, packet: &[u8]) -> Result<(), Parting> {
        let seat = self.seats.get_mut(&from);
        match (wire::read_packet(packet)?, seat) {
            (Up::Hello { version, hello }, _) => {
                if let Err(parting) = self.admit(from, version, hello) {
                    self.refuse(from, parting);
                }
            }
            (
                Up::Data {
                    seat: id,
                    piece,
                    beat,
                },
                Some(seat),
            ) if id == seat.id => {
                seat.receive(piece, beat, &self.options)?;
            }
            (Up::Bye { seat: id, parting }, Some(seat)) if id.is_none_or(|id| id == seat.id) => {
                seat.leaving = Some(parting.as_a_guests());
            }
            // It was on its way when an earlier stay ended.
            (Up::Data { .. } | Up::Bye { .. }, _) => {}
        }
        Ok(())
    }

    fn admit(&mut self, from: Participant, version: u16, hello: &[u8]) -> Result<(), Parting> {
        if version != VERSION {
            let (host, guest) = (VERSION, version);
            return Err(Parting::OtherProtocol { host, guest });
        }
        let hello: Hello = wire::read("a hello", hello)?;
        self.identity.admit(&hello.identity)?;
        if hello.profile.len() > MAX_PROFILE {
            return Err(Parting::limit(Limit::Profile, MAX_PROFILE));
        }
        if self.own.contains(&from) {
            return Err(Parting::Taken);
        }
        let stays = |seat: &Seat| Some(seat.id) == hello.seat && seat.leaving.is_none();
        if !self.seats.get(&from).is_some_and(stays) {
            self.part(from, Parting::Replaced);
            let old = hello.participant.zip(hello.seat);
            if let Some(((_, seat), receipt)) = self.departed.iter().find(|it| Some(it.0) == old) {
                self.send_receipt(from, *seat, receipt.clone());
            }
            if self.seats.len() >= self.options.max_guests {
                return Err(Parting::limit(Limit::Guests, self.options.max_guests));
            }
            let has_level = hello.identity.level == self.identity.level;
            // The guest's old seat may be another host's, and must not pass for this one.
            self.seats_made += 1 + u64::from(hello.seat == Some(self.seats_made + 1));
            let seat = Seat::new(self.seats_made, self.next_id(from), &hello, has_level);
            self.seats.insert(from, seat);
        }
        if let Some(seat) = self.seats.get_mut(&from) {
            let accept = seat.accept(hello.attempt, &self.options);
            self.packets.push((from, accept));
        }
        Ok(())
    }

    fn next_id(&self, sender: Participant) -> MessageId {
        let number = self.next_number;
        MessageId { sender, number }
    }

    fn send_away(&mut self, player: Participant, parting: Parting) {
        self.own.remove(&player);
        if self.hands.remove(&player).is_some() {
            self.end_inputs(player);
        }
        self.part(player, parting);
    }

    fn refuse(&mut self, guest: Participant, parting: Parting) {
        self.part(guest, Parting::Replaced);
        if self.refused.insert(guest) {
            self.say_bye(guest, None, &parting);
            self.events.push(HostEvent::Refused(guest, parting));
        }
    }

    fn part_from(&mut self, partings: Vec<(Participant, Parting)>) {
        for (guest, parting) in partings {
            self.part(guest, parting);
        }
    }

    fn part(&mut self, guest: Participant, parting: Parting) {
        if self.seats.contains_key(&guest) {
            self.timeline.forget(guest);
            self.note_dropped();
        }
        let Some(seat) = self.seats.remove(&guest) else {
            return;
        };
        if seat.has_begun {
            self.end_inputs(guest);
        }
        let receipt = seat.upload.receipt(&self.timeline, true);
        self.send_receipt(guest, seat.id, receipt.clone());
        self.departed.truncate(DEPARTED - 1);
        self.departed.push_front(((guest, seat.id), receipt));
        self.say_bye(guest, Some(seat.id), &parting);
        self.events
            .push(match (seat.has_joined(), seat.is_spectator) {
                (true, false) => HostEvent::Left(guest, parting),
                (true, true) => HostEvent::StoppedWatching(guest, parting),
                (false, _) => HostEvent::Refused(guest, parting),
            });
    }

    fn end_inputs(&mut self, player: Participant) {
        if has_inputs::<I>() {
            self.timeline.give(player, self.timeline.furthest(), None);
        }
    }

    fn say_bye(&mut self, guest: Participant, seat: Option<u64>, parting: &Parting) {
        let parting = parting.clone();
        let packet = wire::packet(Channel::Reliable, &Down::Bye { seat, parting });
        self.packets.push((guest, packet));
    }

    fn send_receipt(&mut self, guest: Participant, seat: u64, receipt: Receipt) {
        let packet = wire::packet(Channel::Reliable, &Down::Receipt { seat, receipt });
        self.packets.push((guest, packet));
    }

    /// Tells the seats which of their messages the timeline has dropped.
    fn note_dropped(&mut self) {
        for id in self.timeline.take_dropped() {
            if let Some(seat) = self.seats.get_mut(&id.sender) {
                seat.upload.note_dropped(id.number);
            }
        }
    }
}

impl<R: TimelineRules<I>, I: Input> fmt::Debug for Host<R, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("timeline", &self.timeline)
            .field("guests", &self.seats.keys())
            .finish_non_exhaustive()
    }
}

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use serde::{Serialize, de::DeserializeOwned};

use super::feed::Feed;
use super::identity::{Identity, level_of};
use super::options::SessionOptions;
use super::report::{Channel, Figures, HostEvent, Packet};
use super::seat::Seat;
use super::unread::Unread;
use super::wire::{self, Down, Hello, Receipt, Up, VERSION};
use crate::parting::Parting;
use crate::{Error, MessageId, Participant, Stamped, Timeline, TimelineRules};

/// For how many guests that are gone the host remembers which messages it answered.
const DEPARTED: usize = 1024;

/// The side of a [session](super) that has the true world.
///
/// Each tick, give it what has arrived with [`receive`](Self::receive), call
/// [`advance`](Self::advance), send its [`packets`](Self::packets), and read its
/// [`events`](Self::events).
pub struct Host<R: TimelineRules> {
    timeline: Timeline<R>,
    options: SessionOptions,
    identity: Identity,
    feed: Feed,
    seats: BTreeMap<Participant, Seat>,
    seats_made: u64,
    /// The participants for which the host itself has sent.
    own: BTreeSet<Participant>,
    /// Above the number of every message so far, so that a guest who comes back repeats no id.
    next_number: u64,
    /// Who has been refused since the last advance, and gets no second answer.
    refused: BTreeSet<Participant>,
    /// The last receipts of seats that are gone, for guests that come back without having had them.
    departed: VecDeque<((Participant, u64), Receipt)>,
    packets: Unread<(Participant, Packet)>,
    events: Unread<HostEvent>,
}

impl<R> Host<R>
where
    R: TimelineRules<Message: Serialize + DeserializeOwned, Change: Serialize + DeserializeOwned>,
{
    /// A host with no guests. `world` is also the *level*: a guest that starts with the same is
    /// sent only what has changed since. A world that [is local](crate::Held::is_local) as a whole
    /// is refused.
    pub fn new(world: R::World, rules: R, options: SessionOptions) -> Result<Self, Error> {
        options.check()?;
        let level = level_of(&world)?;
        Ok(Self {
            timeline: Timeline::new(world, rules, options.of_host())?,
            identity: Identity::new(&options.game, &level),
            feed: Feed::new(level, options.first_tick, options.keep),
            packets: Unread::new(0, options.timeout),
            events: Unread::new(1024, options.timeout),
            options,
            seats: BTreeMap::new(),
            seats_made: 0,
            own: BTreeSet::new(),
            next_number: 0,
            refused: BTreeSet::new(),
            departed: VecDeque::new(),
        })
    }

    /// Reads a packet, from either channel. `from` must come from the transport, which knows whose
    /// connection it is.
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

    /// Answers the messages that have arrived, moves the clock by one, and makes the packets.
    ///
    /// It fails only for the host's own world or changes, and can be called again. After a change
    /// that cannot be serialized, each guest is sent the world anew.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.refused.clear();
        self.packets.age();
        self.events.age();
        self.note_dropped();
        self.for_each_seat(|seat, host| {
            let posted = seat.post(&mut host.timeline, &host.options);
            host.next_number = host.next_number.max(seat.upload.next.number);
            posted
        });
        self.timeline.move_clock()?;

        let written = self.feed.write(&self.timeline);
        match written {
            Ok(false) => {}
            Ok(true) => self.for_each_seat(|seat, host| seat.outdate(&host.options)),
            Err(_) => {
                self.feed.break_at(self.timeline.furthest());
                self.seats.values_mut().for_each(Seat::start_over);
            }
        }
        self.for_each_seat(|seat, host| {
            seat.tend(
                &host.timeline,
                &mut host.feed,
                &host.options,
                &mut host.events,
            )?;
            let to = seat.upload.next.sender;
            let out = |packet| host.packets.push((to, packet));
            seat.send(&host.timeline, &host.feed.log, out);
            Ok(())
        });
        let downloads = self.seats.values().flat_map(|seat| &seat.download);
        self.feed.trim(downloads.map(|download| download.needed()));
        written.map(drop)
    }

    /// Hands out the packets that have been made since the last call, each with its receiver.
    pub fn packets(&mut self) -> impl Iterator<Item = (Participant, Packet)> + use<R> {
        self.packets.take()
    }

    /// Hands out what has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = HostEvent> + use<R> {
        let unread = Some(std::mem::take(&mut self.events.lost)).filter(|lost| *lost > 0);
        let unread = unread.map(HostEvent::Unread);
        unread.into_iter().chain(self.events.take())
    }

    /// Has a change made on every side, after all the changes so far.
    pub fn change(&mut self, change: R::Change) -> Result<(), Error> {
        wire::write_content(&change)?;
        self.timeline.schedule(self.timeline.furthest(), change)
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
    /// keep it from joining again, close its connection.
    pub fn dismiss(&mut self, guest: Participant) {
        self.part(guest, Parting::Dismissed);
    }

    /// The guests, those that are still loading among them, and what has been measured of each.
    pub fn guests(&self) -> impl Iterator<Item = (Participant, Figures)> {
        self.seats.iter().map(|(guest, seat)| {
            let (round_trip, counts) = (seat.pulse.round_trip, self.timeline.counts());
            (
                *guest,
                Figures {
                    round_trip,
                    counts,
                    ..seat.figures
                },
            )
        })
    }

    /// The timeline, which has the world.
    pub fn timeline(&self) -> &Timeline<R> {
        &self.timeline
    }

    /// The timeline, to read its effects, record it, schedule changes, or
    /// [save](Timeline::save) and [load](Timeline::load) the game. It refuses the calls that are
    /// the host's to make, such as `advance` and `post`.
    pub fn timeline_mut(&mut self) -> &mut Timeline<R> {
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
                return Err(Parting::limit("max_guests", self.options.max_guests));
            }
            let has_level = hello.identity.level == self.identity.level;
            // The guest's old seat may be another host's, and must not pass for this one.
            self.seats_made += 1 + u64::from(hello.seat == Some(self.seats_made + 1));
            let seat = Seat::new(self.seats_made, self.next_id(from), has_level);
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

    fn refuse(&mut self, guest: Participant, parting: Parting) {
        self.part(guest, Parting::Replaced);
        if self.refused.insert(guest) {
            self.say_bye(guest, None, &parting);
            self.events.push(HostEvent::Refused(guest, parting));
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
        let receipt = seat.upload.receipt(&self.timeline, true);
        self.send_receipt(guest, seat.id, receipt.clone());
        self.departed.truncate(DEPARTED - 1);
        self.departed.push_front(((guest, seat.id), receipt));
        self.say_bye(guest, Some(seat.id), &parting);
        self.events.push(match seat.has_joined() {
            true => HostEvent::Left(guest, parting),
            false => HostEvent::Refused(guest, parting),
        });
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

    /// Parts from each guest for which `visit` fails.
    fn for_each_seat(
        &mut self,
        mut visit: impl FnMut(&mut Seat, &mut Self) -> Result<(), Parting>,
    ) {
        for guest in Vec::from_iter(self.seats.keys().copied()) {
            let Some(mut seat) = self.seats.remove(&guest) else {
                continue;
            };
            let visited = visit(&mut seat, self);
            self.seats.insert(guest, seat);
            if let Err(parting) = visited {
                self.part(guest, parting);
            }
        }
    }
}

impl<R: TimelineRules> fmt::Debug for Host<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("timeline", &self.timeline)
            .field("guests", &self.seats.keys())
            .finish_non_exhaustive()
    }
}

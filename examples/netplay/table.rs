//! A host and its guests in one process, each guest behind a link of its own.

use memory_rewind::Error;
use memory_rewind::session::{Channel, Guest, Host, HostEvent, Packet, SessionOptions};

use super::arena::{self, Arena, Change};
use super::link::{Link, Weather};

/// A guest, and its links to the host and back.
#[derive(Debug)]
pub struct Seat {
    /// The guest.
    pub guest: Guest<Arena>,
    /// To the host.
    pub up: Link<Vec<u8>>,
    /// To the guest.
    pub down: Link<Vec<u8>>,
}

/// All the sides of a game.
#[derive(Debug)]
pub struct Table {
    /// The host.
    pub host: Host<Arena>,
    /// A guest's place here is its participant.
    pub seats: Vec<Seat>,
    options: SessionOptions,
}

fn send(link: &mut Link<Vec<u8>>, packet: Packet) {
    match packet.channel {
        Channel::Reliable => link.send_reliably(packet.bytes),
        Channel::Unreliable => link.send(packet.bytes),
    }
}

impl Table {
    /// An arena with no players.
    pub fn new(options: SessionOptions) -> Result<Self, Error> {
        let (host, seats) = (
            Host::new(arena::new([]), Arena, options.clone())?,
            Vec::new(),
        );
        Ok(Self {
            host,
            seats,
            options,
        })
    }

    /// Adds a guest, who has the level.
    pub fn add(&mut self, weather: Weather, seed: u64) -> Result<(), Error> {
        let guest = Guest::new(arena::new([]), Arena, self.options.clone())?;
        let (up, down) = (Link::new(weather, seed), Link::new(weather, !seed));
        self.seats.push(Seat { guest, up, down });
        Ok(())
    }

    /// Plays one frame on each side.
    pub fn frame(&mut self) -> Result<(), Error> {
        for (from, seat) in (0..).zip(&mut self.seats) {
            for packet in seat.up.frame() {
                self.host.receive(from, &packet);
            }
        }
        self.host.advance()?;
        for event in self.host.events() {
            if let HostEvent::Joined(player) = event {
                self.host.change(Change::Join(player))?;
            }
        }
        for (to, packet) in self.host.packets() {
            send(&mut self.seats[to as usize].down, packet);
        }

        for Seat { guest, up, down } in &mut self.seats {
            for packet in down.frame() {
                guest.receive(&packet);
            }
            guest.advance()?;
            guest.packets().for_each(|packet| send(up, packet));
        }
        Ok(())
    }
}

//! A host and its guests in one process, each guest behind a simulated link.

use std::time::Duration;

use memory_rewind::Error;
use memory_rewind::link::Network;
use memory_rewind::session::{Guest, Host, HostEvent, SessionOptions};

use super::arena::{self, Arena, Change};

/// The time of a tick, and here also of a frame.
pub const TICK: Duration = Duration::from_nanos(16_666_667);

/// All the sides of a game.
#[derive(Debug)]
pub struct Table {
    /// The host.
    pub host: Host<Arena>,
    /// A guest's place here is its participant.
    pub guests: Vec<Guest<Arena>>,
    /// What lies between them.
    pub network: Network,
    options: SessionOptions,
}

impl Table {
    /// An arena with no players.
    pub fn new(options: SessionOptions, network: Network) -> Result<Self, Error> {
        Ok(Self {
            host: Host::new(arena::new([]), Arena, options.clone())?,
            guests: Vec::new(),
            network,
            options,
        })
    }

    /// Adds a guest, who has the level.
    pub fn add(&mut self) -> Result<(), Error> {
        let guest = Guest::new(arena::new([]), Arena, self.options.clone())?;
        self.guests.push(guest);
        Ok(())
    }

    /// Plays one frame on each side.
    pub fn frame(&mut self) -> Result<(), Error> {
        self.host.update(TICK)?;
        for event in self.host.events() {
            if let HostEvent::Joined(player) = event {
                self.host.change(Change::Join(player))?;
            }
        }
        for guest in &mut self.guests {
            guest.update(TICK)?;
        }
        self.network.carry(&mut self.host, &mut self.guests, TICK);
        Ok(())
    }
}

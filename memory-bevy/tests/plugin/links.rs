//! A host and its guests, on simulated links.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::prelude::*;
use memory_bevy::memory_rewind::Error;
use memory_bevy::memory_rewind::link::{Link, Weather};
use memory_bevy::memory_rewind::session::{Channel, Packet, SessionOptions};
use memory_bevy::{Guest, Host, Match, Transport};

use crate::sessions::{Pad, pass};

/// For each guest, the way up and the way down. The first has the number 1.
#[derive(Clone, Default)]
struct Wires(Arc<Mutex<Vec<[Link<Vec<u8>>; 2]>>>);

fn send(link: &mut Link<Vec<u8>>, packet: Packet) {
    let size = packet.bytes.len();
    match packet.channel {
        Channel::Reliable => link.send_reliably(packet.bytes, size),
        Channel::Unreliable => link.send(packet.bytes, size),
    }
}

impl Transport<Host<Pad>> for Wires {
    fn update(&mut self, host: &mut Host<Pad>, elapsed: Duration) -> Result<(), Error> {
        let wires = &mut *self.0.lock().unwrap();
        for (guest, [up, _]) in (1..).zip(&mut *wires) {
            (up.pass(elapsed).iter()).for_each(|packet| host.receive(guest, packet));
        }
        let updated = host.update(elapsed);
        (host.packets()).for_each(|(to, packet)| send(&mut wires[to as usize - 1][1], packet));
        updated
    }
}

impl Transport<Guest<Pad>> for Plug {
    fn update(&mut self, guest: &mut Guest<Pad>, elapsed: Duration) -> Result<(), Error> {
        let [up, down] = &mut self.0.0.lock().unwrap()[self.1];
        (down.pass(elapsed).iter()).for_each(|packet| guest.receive(packet));
        let updated = guest.update(elapsed);
        guest.packets().for_each(|packet| send(up, packet));
        updated
    }
}

struct Plug(Wires, usize);

pub struct Table {
    pub host: App,
    pub guests: Vec<App>,
    wires: Wires,
}

impl Table {
    pub fn new(mut host: App) -> Self {
        let (guests, wires) = (Vec::new(), Wires::default());
        host.insert_resource(Match::<Pad>::host(
            SessionOptions::new("test"),
            wires.clone(),
        ));
        Self {
            host,
            guests,
            wires,
        }
    }

    /// Its packets take `lag` milliseconds each way, and a few are lost.
    pub fn join(&mut self, mut guest: App, lag: u64) -> &mut Self {
        let weather = Weather {
            lag: Duration::from_millis(lag),
            loss: 0.03,
            ..Weather::CLEAR
        };
        let links = [1, 2].map(|seed| Link::new(weather, seed));
        self.wires.0.lock().unwrap().push(links);
        let plug = Plug(self.wires.clone(), self.guests.len());
        guest.insert_resource(Match::<Pad>::guest(SessionOptions::new("test"), plug));
        self.guests.push(guest);
        self
    }

    /// Lets so many sixtieths of a second pass.
    pub fn play(&mut self, rounds: usize) -> &mut Self {
        for _ in 0..rounds {
            [&mut self.host]
                .into_iter()
                .chain(&mut self.guests)
                .for_each(pass);
        }
        self
    }

    pub fn guest(&mut self, index: usize) -> &mut Guest<Pad> {
        the_match(&mut self.guests[index]).as_guest().unwrap()
    }
}

pub fn the_match(app: &mut App) -> &mut Match<Pad> {
    app.world_mut().resource_mut::<Match<Pad>>().into_inner()
}

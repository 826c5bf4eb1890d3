use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use serde::{Serialize, de::DeserializeOwned};

use super::lane::{Link, Weather};
use crate::session::{Channel, Guest, Host, Packet};
use crate::{Input, Participant, TimelineRules};

/// About what IP, UDP and a transport add to a packet.
const HEADERS: usize = 56;

/// The links between a host and its guests, all in one process.
#[derive(Clone, Debug)]
pub struct Network {
    weather: Weather,
    rng: Rng,
    /// To the host, and to the guest.
    links: BTreeMap<Participant, [Link<Vec<u8>>; 2]>,
}

impl Network {
    /// A network in which each guest starts with this `weather`.
    pub fn new(weather: Weather, seed: u64) -> Self {
        Self {
            weather,
            rng: Rng::with_seed(seed),
            links: BTreeMap::new(),
        }
    }

    /// Changes one guest's link in both directions, at any time. A `loss` of 1 cuts it.
    pub fn set_weather(&mut self, guest: Participant, weather: Weather) {
        for link in self.links_of(guest) {
            link.weather = weather;
        }
    }

    /// Takes the packets that each side has made, lets time pass, and delivers those that arrive.
    /// The guests are numbered from 0 in the order of `guests`, so keep that order the same.
    pub fn carry<'a, R, I: Input + 'a>(
        &mut self,
        host: &mut Host<R, I>,
        guests: impl IntoIterator<Item = &'a mut Guest<R, I>>,
        elapsed: Duration,
    ) where
        R: TimelineRules<
                I,
                Message: Serialize + DeserializeOwned,
                Change: Serialize + DeserializeOwned,
            > + 'a,
    {
        for (to, packet) in host.packets() {
            send(&mut self.links_of(to)[1], packet);
        }
        for (participant, guest) in (0..).zip(guests) {
            let [up, down] = self.links_of(participant);
            guest.packets().for_each(|packet| send(up, packet));
            for packet in up.pass(elapsed) {
                host.receive(participant, &packet);
            }
            for packet in down.pass(elapsed) {
                guest.receive(&packet);
            }
        }
    }

    fn links_of(&mut self, guest: Participant) -> &mut [Link<Vec<u8>>; 2] {
        let new = || [(); 2].map(|()| Link::new(self.weather, self.rng.u64(..)));
        self.links.entry(guest).or_insert_with(new)
    }
}

fn send(link: &mut Link<Vec<u8>>, packet: Packet) {
    let bytes = packet.bytes.len() + HEADERS;
    match packet.channel {
        Channel::Reliable => link.send_reliably(packet.bytes, bytes),
        Channel::Unreliable => link.send(packet.bytes, bytes),
    }
}

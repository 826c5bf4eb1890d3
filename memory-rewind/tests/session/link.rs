//! A connection of renet's, whose datagrams cross a seeded bad link.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use memory_rewind::session::{Channel, Packet};
use renet::{ConnectionConfig, DefaultChannel, RenetClient};

/// Times are in frames.
#[derive(Clone, Copy, Debug)]
pub struct Weather {
    pub lag: u64,
    /// The most that is added to the lag, which reorders datagrams.
    pub jitter: u64,
    pub loss: f64,
    pub duplicates: f64,
    /// Bytes a frame.
    pub width: usize,
}

pub const CALM: Weather = Weather {
    lag: 3,
    jitter: 0,
    loss: 0.0,
    duplicates: 0.0,
    width: 1 << 20,
};
/// 150 ms each way, and 256 kbit/s.
pub const FAR: Weather = Weather {
    lag: 9,
    loss: 0.1,
    width: 533,
    ..CALM
};
pub const ROUGH: Weather = Weather {
    lag: 4,
    jitter: 5,
    loss: 0.15,
    duplicates: 0.1,
    ..CALM
};
pub const DOWN: Weather = Weather { loss: 1.0, ..CALM };

/// What IP, UDP and renet's netcode add to a datagram.
const HEADERS: usize = 48;

/// One direction.
#[derive(Default)]
struct Lane {
    queue: VecDeque<Vec<u8>>,
    credit: usize,
    flying: Vec<(u64, Vec<u8>)>,
    bytes: usize,
}

impl Lane {
    fn carry(
        &mut self,
        from: &mut RenetClient,
        to: &mut RenetClient,
        weather: Weather,
        rng: &mut Rng,
    ) {
        let size = |datagram: &Vec<u8>| datagram.len() + HEADERS;
        from.update(Duration::from_secs(1) / 60);
        for datagram in from.get_packets_to_send() {
            self.bytes += size(&datagram);
            // A router has room for half a second.
            if self.queue.iter().map(size).sum::<usize>() < 30 * weather.width {
                self.queue.push_back(datagram);
            }
        }
        self.credit += weather.width;
        while let Some(datagram) = self.queue.pop_front_if(|first| size(first) <= self.credit) {
            self.credit -= size(&datagram);
            for _ in 0..=u8::from(rng.f64() < weather.duplicates) {
                if rng.f64() >= weather.loss {
                    self.flying
                        .push((weather.lag + rng.u64(..=weather.jitter), datagram.clone()));
                }
            }
        }
        if self.queue.is_empty() {
            self.credit = 0;
        }
        self.flying.retain_mut(|(left, datagram)| {
            *left -= 1;
            if *left == 0 {
                to.process_packet(datagram);
            }
            *left > 0
        });
    }
}

pub struct End(RenetClient);

impl End {
    pub fn send(&mut self, packet: Packet) {
        assert!(packet.bytes.len() <= 1150);
        let channel = match packet.channel {
            Channel::Reliable => DefaultChannel::ReliableOrdered,
            Channel::Unreliable => DefaultChannel::Unreliable,
        };
        self.0.send_message(channel, packet.bytes);
    }

    pub fn receive(&mut self) -> Option<Vec<u8>> {
        let reliable = self.0.receive_message(DefaultChannel::ReliableOrdered);
        let packet = reliable.or_else(|| self.0.receive_message(DefaultChannel::Unreliable));
        packet.map(Vec::from)
    }
}

pub struct Link {
    pub weather: Weather,
    pub host: End,
    pub guest: End,
    rng: Rng,
    up: Lane,
    down: Lane,
}

impl Link {
    pub fn new(weather: Weather, seed: u64) -> Self {
        let [host, guest] = [(); 2].map(|()| {
            let mut end = RenetClient::new(ConnectionConfig::default());
            end.set_connected();
            End(end)
        });
        let (rng, up, down) = (Rng::with_seed(seed), Lane::default(), Lane::default());
        Self {
            weather,
            host,
            guest,
            rng,
            up,
            down,
        }
    }

    pub fn frame(&mut self) {
        let (End(host), End(guest)) = (&mut self.host, &mut self.guest);
        self.up.carry(guest, host, self.weather, &mut self.rng);
        self.down.carry(host, guest, self.weather, &mut self.rng);
        assert!(host.is_connected() && guest.is_connected());
    }

    /// All that the host's end has put on the link, with headers and repeats.
    pub fn bytes_down(&self) -> usize {
        self.down.bytes
    }
}

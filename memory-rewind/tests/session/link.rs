//! A connection of renet's, whose datagrams cross a seeded bad link.

use std::time::Duration;

use memory_rewind::link;
use memory_rewind::session::{Channel, Packet};
use renet::{ConnectionConfig, DefaultChannel, RenetClient};

const FRAME: Duration = Duration::from_nanos(16_666_666);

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

impl From<Weather> for link::Weather {
    fn from(weather: Weather) -> Self {
        Self {
            // A datagram arrives in the frame after it has left the queue.
            lag: FRAME * (weather.lag as u32 - 1),
            jitter: FRAME * weather.jitter as u32 + FRAME * u32::from(weather.jitter > 0),
            loss: weather.loss,
            duplicates: weather.duplicates,
            kbps: Some((weather.width * 480).div_ceil(1000) as u32),
        }
    }
}

type Lane = link::Link<Vec<u8>>;

fn carry(lane: &mut Lane, from: &mut RenetClient, to: &mut RenetClient, weather: Weather) {
    lane.weather = weather.into();
    from.update(FRAME);
    for datagram in from.get_packets_to_send() {
        let bytes = datagram.len() + HEADERS;
        lane.send(datagram, bytes);
    }
    for datagram in lane.pass(FRAME) {
        to.process_packet(&datagram);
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
        let [up, down] = [seed, !seed].map(|seed| Lane::new(weather.into(), seed));
        Self {
            weather,
            host,
            guest,
            up,
            down,
        }
    }

    pub fn frame(&mut self) {
        let (End(host), End(guest)) = (&mut self.host, &mut self.guest);
        carry(&mut self.up, guest, host, self.weather);
        carry(&mut self.down, host, guest, self.weather);
        assert!(host.is_connected() && guest.is_connected());
    }

    /// All that the host's end has put on the link, with headers and repeats.
    pub fn bytes_down(&self) -> usize {
        self.down.bytes() as usize
    }
}

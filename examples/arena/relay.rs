//! The bad link: a socket between one guest and the host, which delays, drops and throttles.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use fastrand::Rng;

/// What IP and UDP add to a datagram.
const HEADERS: u64 = 28;
/// For how many ticks a narrow link queues datagrams, before it drops them.
const QUEUE: f64 = 30.0;

/// How bad a link is, each way.
#[derive(Clone, Copy)]
pub struct Weather {
    /// In ticks.
    pub lag: f64,
    /// The share of datagrams that are lost.
    pub loss: f64,
    /// In bytes a tick.
    pub width: f64,
}

struct Lane {
    to: SocketAddr,
    /// The time at which the link is free again.
    busy: f64,
    /// Each with the time at which it arrives.
    flying: VecDeque<(f64, Vec<u8>)>,
    bytes: u64,
}

pub struct Relay {
    socket: UdpSocket,
    /// To the host, and to the guest.
    lanes: [Lane; 2],
    weather: Weather,
    rng: Rng,
}

/// A socket on a free loopback port.
pub fn socket() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

impl Relay {
    pub fn new(
        host: SocketAddr,
        guest: SocketAddr,
        weather: Weather,
        seed: u64,
    ) -> io::Result<Self> {
        let lanes = [host, guest].map(|to| Lane {
            to,
            busy: 0.0,
            flying: VecDeque::new(),
            bytes: 0,
        });
        let (socket, rng) = (socket()?, Rng::with_seed(seed));
        Ok(Self {
            socket,
            lanes,
            weather,
            rng,
        })
    }

    /// Where the guest finds the host.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// All that has been sent to the guest, with headers, repeats and what was lost.
    pub fn bytes_down(&self) -> u64 {
        self.lanes[1].bytes
    }

    /// Takes in what was sent in this frame, and hands on what has arrived by the next.
    pub fn carry(&mut self, frame: u64) -> io::Result<()> {
        let (now, mut buffer) = (frame as f64, [0; 1500]);
        loop {
            let (size, from) = match self.socket.recv_from(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                received => received?,
            };
            let Some(sender) = self.lanes.iter().position(|lane| lane.to == from) else {
                continue;
            };
            let (lane, bytes) = (&mut self.lanes[1 - sender], size as u64 + HEADERS);
            lane.bytes += bytes;
            if lane.busy < now + QUEUE {
                lane.busy = lane.busy.max(now) + bytes as f64 / self.weather.width;
                if self.rng.f64() >= self.weather.loss {
                    let arrival = lane.busy + self.weather.lag;
                    lane.flying.push_back((arrival, buffer[..size].to_vec()));
                }
            }
        }
        for lane in &mut self.lanes {
            while let Some((_, datagram)) = lane.flying.pop_front_if(|(at, _)| *at <= now + 1.0) {
                self.socket.send_to(&datagram, lane.to)?;
            }
        }
        Ok(())
    }
}

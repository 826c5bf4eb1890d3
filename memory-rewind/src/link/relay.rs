use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use super::lane::{Link, Weather};

/// What IP and UDP add to a datagram.
const HEADERS: usize = 28;

/// A bad link for real datagrams, between one guest and a host on this machine.
#[derive(Debug)]
pub struct Relay {
    /// It can be changed at any time.
    pub weather: Weather,
    /// The socket that the guest talks to, and the one that the host sees.
    front: UdpSocket,
    back: UdpSocket,
    address: SocketAddr,
    host: SocketAddr,
    guest: Option<SocketAddr>,
    up: Link<Vec<u8>>,
    down: Link<Vec<u8>>,
}

impl Relay {
    /// Opens a free loopback port, which leads to the host that listens at `port` of 127.0.0.1.
    pub fn new(port: u16, weather: Weather, seed: u64) -> io::Result<Self> {
        let front = socket()?;
        Ok(Self {
            weather,
            address: front.local_addr()?,
            front,
            back: socket()?,
            host: (Ipv4Addr::LOCALHOST, port).into(),
            guest: None,
            up: Link::new(weather, seed),
            down: Link::new(weather, !seed),
        })
    }

    /// Where the guest must connect to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The bytes of all that was sent to the guest, with the headers of IP and UDP.
    pub fn bytes_down(&self) -> u64 {
        self.down.bytes()
    }

    /// Takes the datagrams that have been sent, lets time pass, and hands on those that arrive.
    pub fn carry(&mut self, elapsed: Duration) -> io::Result<()> {
        (self.up.weather, self.down.weather) = (self.weather, self.weather);
        let mut buffer = [0; 2048];
        while let Some((size, from)) = receive(&self.back, &mut buffer)? {
            if from == self.host {
                self.down.send(buffer[..size].to_vec(), size + HEADERS);
            }
        }
        while let Some((size, from)) = receive(&self.front, &mut buffer)? {
            // As behind a router, the host sees another port once the guest has one.
            if self.guest.replace(from).is_some_and(|old| old != from) {
                self.back = socket()?;
            }
            self.up.send(buffer[..size].to_vec(), size + HEADERS);
        }
        for datagram in self.up.pass(elapsed) {
            self.back.send_to(&datagram, self.host)?;
        }
        for datagram in self.down.pass(elapsed) {
            if let Some(guest) = self.guest {
                self.front.send_to(&datagram, guest)?;
            }
        }
        Ok(())
    }
}

fn socket() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

fn receive(socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<Option<(usize, SocketAddr)>> {
    match socket.recv_from(buffer) {
        // Windows reports a reset after a datagram to a port that was closed.
        Err(error)
            if [ErrorKind::WouldBlock, ErrorKind::ConnectionReset].contains(&error.kind()) =>
        {
            Ok(None)
        }
        received => received.map(Some),
    }
}

use std::collections::{BTreeMap, BTreeSet};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Duration;
use std::{fmt, io};

use renet::{RenetServer, ServerEvent};
use renet_netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};
use serde::{Serialize, de::DeserializeOwned};

use super::channels::{self, Delivery, Flush, GAME, RELIABLE, SILENCE, UNRELIABLE, wall_clock};
use crate::session::Host;
use crate::{Error, Input, Participant, TimelineRules};

/// The most that netcode allows. The session's `max_guests` refuses by name.
const CONNECTIONS: usize = 1024;
/// For how long a connection stays without a place at the host, as to be told why it has none.
const LINGER: Duration = Duration::from_secs(5);
/// How far the game's time may stray from the wall clock, where guests make their own tokens.
const STRAY: Duration = Duration::from_secs(24 * 3600);

/// What a [secured](Server::secured) server shares with the service that makes its tokens.
#[derive(Clone)]
pub struct Secret {
    /// The key that the tokens are made with.
    pub private_key: [u8; 32],
    /// Any number, the same in each token.
    pub protocol_id: u64,
    /// The addresses under which guests reach the server. A token must name one.
    pub public_addresses: Vec<SocketAddr>,
}

/// Carries a [`Host`]'s packets over UDP.
pub struct Server {
    renet: RenetServer,
    transport: NetcodeServerTransport,
    address: SocketAddr,
    /// Netcode's clock, and how far it may be from the wall clock.
    clock: Duration,
    stray: Duration,
    connections: BTreeMap<Participant, Connection>,
    flush: Flush,
}

#[derive(Default)]
struct Connection {
    /// The game has been told of it.
    is_open: bool,
    seatless: Duration,
}

impl Server {
    /// Listens at `address`, and lets anyone join under any number that is not connected. A
    /// stranger can thus take the place of a guest whose connection has just broken. Use it on a
    /// local network and in tests, and [`secured`](Self::secured) on the internet.
    pub fn unsecured(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::bind(address, None)
    }

    /// Listens at `address`, and lets in only those with a [`ConnectToken`](super::ConnectToken).
    ///
    /// The server shares the `secret` with a service of yours, where players log in. That service
    /// makes a token for each attempt to connect, and so decides the guest's number. The packets
    /// are encrypted with keys that only the service, the server and that guest know. Tokens expire
    /// by the wall clock, so the service and the server need the right time.
    ///
    /// ```no_run
    /// use memory_rewind::renet::{Client, ConnectToken, Secret, Server, generate_random_bytes};
    /// use std::time::SystemTime;
    ///
    /// let public_addresses = vec!["203.0.113.7:5000".parse()?]; // As the guests reach it.
    /// let private_key = generate_random_bytes();
    /// let secret = Secret { private_key, protocol_id: 1, public_addresses };
    /// let server = Server::secured("0.0.0.0:5000", secret.clone())?;
    ///
    /// // In your service: player 7 may connect within 300 seconds, and each attempt waits for 5.
    /// let now = SystemTime::UNIX_EPOCH.elapsed()?;
    /// let Secret { private_key: key, protocol_id, public_addresses: addresses } = secret;
    /// let token = ConnectToken::generate(now, protocol_id, 300, 7, 5, addresses, None, &key)?;
    /// let mut reply = Vec::new(); // Send it to the player over HTTPS.
    /// token.write(&mut reply)?;
    ///
    /// // In the game. When the closure has no token left, ask your service for another.
    /// let mut fetched = Some(ConnectToken::read(&mut &reply[..])?);
    /// let client = Client::secured(move || fetched.take());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn secured(address: impl ToSocketAddrs, secret: Secret) -> io::Result<Self> {
        Self::bind(address, Some(secret))
    }

    fn bind(address: impl ToSocketAddrs, secret: Option<Secret>) -> io::Result<Self> {
        let (socket, clock) = (UdpSocket::bind(address)?, wall_clock());
        let mut config = ServerConfig {
            current_time: clock,
            max_clients: CONNECTIONS,
            protocol_id: 0,
            public_addresses: Vec::new(),
            authentication: ServerAuthentication::Unsecure,
        };
        let mut stray = STRAY;
        if let Some(secret) = secret {
            let private_key = secret.private_key;
            config.authentication = ServerAuthentication::Secure { private_key };
            config.protocol_id = secret.protocol_id;
            config.public_addresses = secret.public_addresses;
            stray = Duration::ZERO;
        }
        Ok(Self {
            renet: RenetServer::new(channels::config()),
            address: socket.local_addr()?,
            transport: NetcodeServerTransport::new(config, socket)?,
            clock,
            stray,
            connections: BTreeMap::new(),
            flush: Flush::default(),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Gives the host what has arrived, [updates](Host::update) it, and sends its packets. It
    /// returns what has come for the game from the host's guests, and fails only if the host does.
    pub fn update<R, I: Input>(
        &mut self,
        host: &mut Host<R, I>,
        elapsed: Duration,
    ) -> Result<Vec<(Participant, Delivery)>, Error>
    where
        R: TimelineRules<
                I,
                Message: Serialize + DeserializeOwned,
                Change: Serialize + DeserializeOwned,
            >,
    {
        self.listen(elapsed);
        for from in self.connections.keys().copied() {
            for channel in [RELIABLE, UNRELIABLE] {
                while let Some(packet) = self.renet.receive_message(from, channel) {
                    host.receive(from, &packet);
                }
            }
        }
        let updated = host.update(elapsed);
        let mut has_news = false;
        for (to, packet) in host.packets() {
            if self.renet.is_connected(to) {
                (self.renet).send_message(to, channels::id(packet.channel), packet.bytes);
                has_news = true;
            }
        }
        if self.flush.is_due(elapsed, has_news) {
            self.transport.send_packets(&mut self.renet);
        }
        updated?;
        Ok(self.deliver(&host.guests().map(|(guest, _)| guest).collect(), elapsed))
    }

    /// Sends a packet of the game's own, reliably and in order. It returns false, and sends
    /// nothing, unless the guest [is connected](Delivery::Connected). If more than 5 MiB wait, the
    /// connection breaks.
    pub fn send(&mut self, to: Participant, packet: Vec<u8>) -> bool {
        let is_open = self.connections.get(&to).is_some_and(|it| it.is_open);
        if is_open {
            self.renet.send_message(to, GAME, packet);
        }
        is_open && self.renet.is_connected(to)
    }

    fn listen(&mut self, elapsed: Duration) {
        let wall = wall_clock();
        let clock = self.clock.saturating_add(elapsed);
        let clock = clock.clamp(wall.saturating_sub(self.stray), wall + self.stray);
        let step = clock.saturating_sub(self.clock);
        self.clock += step;
        self.renet.update(elapsed.min(STRAY));
        // A socket that fails is an outage, which the session reports if it lasts.
        _ = self.transport.update(step, &mut self.renet);
        while let Some(event) = self.renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    self.connections.insert(client_id, Connection::default())
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    self.connections.remove(&client_id)
                }
            };
        }
    }

    fn deliver(
        &mut self,
        guests: &BTreeSet<Participant>,
        elapsed: Duration,
    ) -> Vec<(Participant, Delivery)> {
        let mut deliveries = Vec::new();
        for (&from, connection) in &mut self.connections {
            let has_seat = guests.contains(&from);
            if has_seat && !connection.is_open {
                deliveries.push((from, Delivery::Connected));
            }
            connection.is_open = has_seat;
            connection.seatless = match has_seat {
                true => Duration::ZERO,
                false => connection.seatless.saturating_add(elapsed),
            };
            while let Some(packet) = self.renet.receive_message(from, GAME) {
                deliveries.extend(has_seat.then(|| (from, Delivery::Packet(packet.into()))));
            }
            let silence = self.transport.time_since_last_received_packet(from);
            if connection.seatless > LINGER || silence > Some(SILENCE) {
                self.renet.disconnect(from);
            }
        }
        deliveries
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("address", &self.address)
            .field("connections", &self.connections.keys())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret")
            .field("public_addresses", &self.public_addresses)
            .finish_non_exhaustive()
    }
}

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};
use std::{fmt, io};

use renet::RenetClient;
use renet_netcode::{ClientAuthentication, ConnectToken, NetcodeClientTransport};
use serde::{Serialize, de::DeserializeOwned};

use super::channels::{
    self, Delivery, Flush, GAME, RELIABLE, ROOM, SILENCE, UNRELIABLE, wall_clock,
};
use crate::session::{Guest, Packet, Status};
use crate::{Error, Input, Participant, TimelineRules};

/// For how many seconds a token of the guest's own making holds. The clocks of two machines differ.
const EXPIRY: u64 = 7 * 24 * 3600;
/// For how many seconds one attempt to connect waits for an answer.
const ATTEMPT: i32 = 5;
/// For how long a guest that leaves waits for the host to have its last packets.
const FAREWELL: Duration = Duration::from_millis(1200);

/// Carries a [`Guest`]'s packets over UDP, and connects again after a break.
pub struct Client {
    tokens: Box<dyn FnMut() -> Option<ConnectToken> + Send + Sync>,
    connection: Option<Connection>,
    flush: Flush,
}

struct Connection {
    renet: RenetClient,
    transport: NetcodeClientTransport,
    /// The guest has asked to join over it.
    has_asked: bool,
    /// The game has been told of it.
    is_open: bool,
}

impl Client {
    /// Connects to an [unsecured](super::Server::unsecured) server, as this `participant`. Pick a
    /// number that no other guest has, such as a random one.
    pub fn unsecured(server: impl ToSocketAddrs, participant: Participant) -> io::Result<Self> {
        // A name may have addresses of both kinds, of which the server listens at one.
        let mut addresses = Vec::from_iter(server.to_socket_addrs()?);
        addresses.sort_by_key(SocketAddr::is_ipv6);
        let mut turns = addresses.into_iter().cycle();
        let mut token = move || {
            let (now, key, server) = (wall_clock(), &[0; 32], Vec::from_iter(turns.next()));
            ConnectToken::generate(now, 0, EXPIRY, participant, ATTEMPT, server, None, key)
        };
        let first = Connection::new(token().map_err(io::Error::other)?)?;
        let mut client = Self::secured(move || token().ok());
        client.connection = Some(first);
        Ok(client)
    }

    /// Connects to a [secured](super::Server::secured) server. Each attempt needs a new token, so
    /// `tokens` is called in each update that has no connection. It must not block: return `None`
    /// until you have fetched a token.
    pub fn secured(tokens: impl FnMut() -> Option<ConnectToken> + Send + Sync + 'static) -> Self {
        Self {
            tokens: Box::new(tokens),
            connection: None,
            flush: Flush::default(),
        }
    }

    /// Gives the guest what has arrived, [updates](Guest::update) it, and sends its packets. It
    /// returns what has come for the game, and fails only if the guest does.
    pub fn update<R, I: Input>(
        &mut self,
        guest: &mut Guest<R, I>,
        elapsed: Duration,
    ) -> Result<Vec<Delivery>, Error>
    where
        R: TimelineRules<
                I,
                Message: Serialize + DeserializeOwned,
                Change: Serialize + DeserializeOwned,
            >,
    {
        let is_ended = |guest: &Guest<R, I>| matches!(guest.status(), Status::Ended(_));
        if self.connection.is_none() && !is_ended(guest) {
            // Having no socket is an outage, which the session reports if it lasts.
            self.connection = (self.tokens)().and_then(|token| Connection::new(token).ok());
        }
        let is_alive = (self.connection.as_mut()).is_some_and(|it| it.listen(elapsed));
        let mut connection = self
            .connection
            .as_mut()
            .filter(|it| it.renet.is_connected());
        if let Some(Connection {
            renet, has_asked, ..
        }) = &mut connection
        {
            if !is_ended(guest) && !std::mem::replace(has_asked, true) {
                guest.packets().for_each(drop);
                guest.reconnect();
            }
            for channel in [RELIABLE, UNRELIABLE] {
                while let Some(packet) = renet.receive_message(channel) {
                    guest.receive(&packet);
                }
            }
        }
        let updated = guest.update(elapsed);
        let packets = Vec::from_iter(guest.packets());
        let mut deliveries = Vec::new();
        if let Some(connection) = connection {
            let is_due = self.flush.is_due(elapsed, !packets.is_empty());
            connection.post(packets, is_due);
            // What the guest's error would lose stays for the next update.
            if updated.is_ok() || is_ended(guest) {
                let has_seat = !is_ended(guest) && *guest.status() != Status::Connecting;
                deliveries = connection.deliver(has_seat, is_ended(guest));
            }
        }
        if let Some(mut broken) = self.connection.take_if(|_| !is_alive) {
            broken.transport.disconnect();
        }
        updated.map(|()| deliveries)
    }

    /// Sends a packet of the game's own, reliably and in order. It returns false, and sends
    /// nothing, unless the guest [is connected](Delivery::Connected). If more than 5 MiB wait, the
    /// connection breaks.
    pub fn send(&mut self, packet: Vec<u8>) -> bool {
        let open = self.connection.as_mut().filter(|it| it.is_open);
        open.is_some_and(|Connection { renet, .. }| {
            renet.send_message(GAME, packet);
            renet.is_connected()
        })
    }

    /// [Leaves](Guest::leave), and blocks until the host has the last packets, for at most 1.2
    /// seconds. Call it before the program exits.
    ///
    /// A game that runs on can call `Guest::leave` and keep updating instead. Each update then
    /// returns [`Error::Ended`].
    pub fn leave<R, I: Input>(mut self, guest: &mut Guest<R, I>)
    where
        R: TimelineRules<
                I,
                Message: Serialize + DeserializeOwned,
                Change: Serialize + DeserializeOwned,
            >,
    {
        guest.leave();
        let (start, nap) = (Instant::now(), Duration::from_millis(10));
        while start.elapsed() < FAREWELL {
            _ = self.update(guest, nap);
            let Some(Connection {
                renet, transport, ..
            }) = &mut self.connection
            else {
                return;
            };
            // Any earlier, the server would drop the packets with the connection.
            if renet.channel_available_memory(RELIABLE) == ROOM {
                return transport.disconnect();
            }
            std::thread::sleep(nap);
        }
    }
}

impl Connection {
    /// On a new port, since netcode mixes up two attempts from one.
    fn new(token: ConnectToken) -> io::Result<Self> {
        let any = match token.server_addresses[0] {
            Some(SocketAddr::V6(_)) => IpAddr::from(Ipv6Addr::UNSPECIFIED),
            _ => Ipv4Addr::UNSPECIFIED.into(),
        };
        let (socket, connect_token) = (UdpSocket::bind((any, 0))?, token);
        let token = ClientAuthentication::Secure { connect_token };
        let transport = NetcodeClientTransport::new(Duration::ZERO, token, socket);
        Ok(Self {
            renet: RenetClient::new(channels::config()),
            transport: transport.map_err(io::Error::other)?,
            has_asked: false,
            is_open: false,
        })
    }

    /// Says whether it is still of use.
    fn listen(&mut self, elapsed: Duration) -> bool {
        let elapsed = elapsed.min(30 * SILENCE);
        self.renet.update(elapsed);
        // A socket that fails is an outage.
        _ = self.transport.update(elapsed, &mut self.renet);
        // Netcode counts what it has just read as heard before `elapsed`.
        let silence = self.transport.time_since_last_received_packet();
        let is_silent = self.has_asked && silence.saturating_sub(elapsed) > SILENCE;
        !is_silent && self.transport.disconnect_reason().is_none()
    }

    fn post(&mut self, packets: Vec<Packet>, flushes: bool) {
        for packet in packets {
            (self.renet).send_message(channels::id(packet.channel), packet.bytes);
        }
        if flushes {
            _ = self.transport.send_packets(&mut self.renet);
        }
    }

    fn deliver(&mut self, has_seat: bool, is_ended: bool) -> Vec<Delivery> {
        let begins = has_seat && !self.is_open;
        self.is_open = (self.is_open || has_seat) && !is_ended;
        let mut deliveries = Vec::from_iter(begins.then_some(Delivery::Connected));
        // Until the host has answered, its game's packets wait.
        if self.is_open || is_ended {
            let packets = std::iter::from_fn(|| self.renet.receive_message(GAME));
            deliveries.extend(packets.map(|packet| Delivery::Packet(packet.into())));
        }
        deliveries
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_connected = self.connection.as_ref().is_some_and(|it| it.is_open);
        f.debug_struct("Client")
            .field("is_connected", &is_connected)
            .finish_non_exhaustive()
    }
}

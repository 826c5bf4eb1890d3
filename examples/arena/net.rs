//! All of the game's networking: renet carries the packets of the session, and those of sync.

use std::{net::SocketAddr, net::UdpSocket, time::Duration};

use memory_rewind::session::{Channel, Guest, Host};
use renet::{ConnectionConfig, RenetClient, RenetServer};
use renet_netcode::*;

use crate::{Result, hud, rules::Rules};

const TICK: Duration = Duration::from_micros(16_667);
pub type Server = (RenetServer, NetcodeServerTransport);
pub type Client = (RenetClient, NetcodeClientTransport);

/// The session has renet's channel 0, which is unreliable, and 2, which is reliable and ordered.
fn id(channel: Channel) -> u8 {
    if channel == Channel::Reliable { 2 } else { 0 }
}

/// Sync has channel 1, which is made like 2. A resend within a round trip would be wasted.
fn config() -> ConnectionConfig {
    let (mut config, resend_time) = (ConnectionConfig::default(), 30 * TICK);
    for channel in &mut config.server_channels_config[1..] {
        channel.send_type = renet::SendType::ReliableOrdered { resend_time };
    }
    config.client_channels_config = config.server_channels_config.clone();
    config
}

pub fn listen(socket: UdpSocket) -> Result<Server> {
    let settings = ServerConfig {
        current_time: Duration::ZERO,
        max_clients: 8,
        protocol_id: 0,
        public_addresses: vec![socket.local_addr()?],
        authentication: ServerAuthentication::Unsecure,
    };
    let transport = NetcodeServerTransport::new(settings, socket)?;
    Ok((RenetServer::new(config()), transport))
}

pub fn connect(socket: UdpSocket, server_addr: SocketAddr, client_id: u64) -> Result<Client> {
    let token = ClientAuthentication::Unsecure {
        protocol_id: 0,
        client_id,
        server_addr,
        user_data: None,
    };
    let transport = NetcodeClientTransport::new(Duration::ZERO, token, socket)?;
    Ok((RenetClient::new(config()), transport))
}

pub fn serve((renet, transport): &mut Server, host: &mut Host<Rules>) -> Result<()> {
    renet.update(TICK);
    transport.update(TICK, renet)?;
    for from in renet.clients_id() {
        while let Some(packet) = renet.receive_message(from, 1) {
            hud::server(host).receive(memory_sync::ClientId(from), &packet)?;
        }
        for id in [2, 0] {
            while let Some(packet) = renet.receive_message(from, id) {
                host.receive(from, &packet);
            }
        }
    }
    host.advance()?;
    for (to, packet) in host.packets() {
        renet.send_message(to, id(packet.channel), packet.bytes);
    }
    hud::flush(host).for_each(|(to, packet)| renet.send_message(to.0, 1, packet));
    transport.send_packets(renet);
    Ok(())
}

pub fn follow((renet, transport): &mut Client, guest: &mut Guest<Rules>) -> Result<()> {
    renet.update(TICK);
    transport.update(TICK, renet)?;
    while let Some(packet) = renet.receive_message(1) {
        hud::client(guest).receive(&packet)?;
    }
    while let Some(packet) = [2, 0].iter().find_map(|id| renet.receive_message(*id)) {
        guest.receive(&packet);
    }
    guest.advance()?;
    (guest.packets()).for_each(|packet| renet.send_message(id(packet.channel), packet.bytes));
    (hud::client(guest).flush().into_iter()).for_each(|packet| renet.send_message(1, packet));
    if renet.is_connected() {
        transport.send_packets(renet)?;
    }
    Ok(())
}

//! All of the game's networking. Beside the session's packets, it carries those of sync.

use std::time::Duration;

use memory_rewind::renet::{Client, Delivery, Server};

use crate::rules::{Guest, Host};
use crate::{Result, hud};

pub fn serve(server: &mut Server, host: &mut Host, elapsed: Duration) -> Result<()> {
    for (from, delivery) in server.update(host, elapsed)? {
        hud::receive(host, from, delivery);
    }
    hud::flush(host).for_each(|(to, packet)| _ = server.send(to, packet));
    Ok(())
}

pub fn follow(client: &mut Client, guest: &mut Guest, elapsed: Duration) -> Result<()> {
    for delivery in client.update(guest, elapsed)? {
        if let Delivery::Packet(packet) = delivery {
            hud::client(guest).receive(&packet)?;
        }
    }
    (hud::client(guest).flush().into_iter()).for_each(|packet| _ = client.send(packet));
    Ok(())
}

//! Health and chat, which `memory-sync` brings to the guests.

use memory_rewind::Participant;
use memory_rewind::renet::Delivery;
use memory_sync::{Client, Entity, Sender, Server, Side, Synced};

use crate::rules::{Guest, Host};

pub type Hud = Side<(Health, say), (HealthBar, say)>;

#[derive(Default, Synced)]
#[sync(server, counterpart = HealthBar)]
pub struct Health {
    #[sync]
    points: u8,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct HealthBar {
    #[sync]
    points: u8,
}

#[memory_sync::function(requestable)]
pub fn say(chat: &mut Vec<String>, #[sync(sender)] from: Sender, text: String) {
    chat.push(format!("{from}: {text}"));
}

fn entity(player: Participant) -> Entity {
    Entity(player as u32)
}

/// Takes a player's health away, and gives them a full one if they live.
pub fn renew(hud: &mut Hud, player: Participant, lives: bool) {
    if let Some(server) = hud.server() {
        server.despawn(entity(player));
        if lives {
            let attached = Health { points: 100 }.attach(server, entity(player));
            attached.expect("it has none");
        }
    }
}

/// Says whether that has killed the player, which only the host knows.
pub fn hurt(hud: &mut Hud, player: Participant, damage: u8) -> bool {
    let Some(Ok(mut health)) = hud
        .server()
        .map(|server| server.edit::<Health>(entity(player)))
    else {
        return false;
    };
    let points = health.points();
    health
        .set_points(points.saturating_sub(damage))
        .expect("a byte fits");
    (1..=damage).contains(&points)
}

/// A player's health, as this side shows it.
pub fn points(hud: &Hud, player: Participant) -> Option<u8> {
    let own = hud.get::<Health>(entity(player)).map(Health::points);
    own.or(hud.get::<HealthBar>(entity(player)).map(HealthBar::points))
}

pub fn server(host: &mut Host) -> &mut Server<(Health, say)> {
    let hud = &mut host.timeline_mut().world_untracked().hud;
    hud.server().expect("the host's side")
}

pub fn client(guest: &mut Guest) -> &mut Client<(HealthBar, say)> {
    let hud = &mut guest.timeline_mut().world_untracked().hud;
    hud.client().expect("a guest's side")
}

/// A bad packet costs its sender their place, and nobody else anything.
pub fn receive(host: &mut Host, from: Participant, delivery: Delivery) {
    let (sync, client) = (server(host), from);
    match delivery {
        // What was on its way is lost, so `flush` sends the whole scene again.
        Delivery::Connected => _ = sync.leave(client),
        Delivery::Packet(_) if sync.clients().all(|joined| joined != client) => {}
        Delivery::Packet(packet) => {
            if let Err(error) = sync.receive(client, &packet) {
                host.turn_away(from, error);
            }
        }
    }
}

/// What has changed, and the whole scene for each player who has none. In the middle of a replay
/// that would be the past, so it waits.
pub fn flush(host: &mut Host) -> impl Iterator<Item = (Participant, Vec<u8>)> {
    let mut packets = Vec::new();
    if !host.timeline().is_replaying() {
        let players = host.timeline().world().players.keys();
        let (players, server) = (Vec::from_iter(players.copied()), server(host));
        packets = server.flush();
        for player in players {
            if !server.clients().any(|client| client == player) {
                let scene = server.join(player).expect("it has not joined");
                packets.extend(scene.into_iter().map(|packet| (player, packet)));
            }
        }
    }
    packets.into_iter()
}

//! A game with secrets. Each value is a token that can be spotted in the bytes of a packet.

use std::collections::BTreeSet;

use memory_sync::{Client, Entity, Participant, Sender, Server, Synced};

pub type Secrets = (Cloak, Hand, ping);
pub type Views = (CloakView, HandView, ping);
pub type Dealer = Server<Secrets>;
pub type Player = Client<Views>;

/// A set of clients, with a bit for each.
pub type Mask = u8;
pub const ALL: Mask = Mask::MAX;

#[derive(Default, Synced)]
#[sync(server, counterpart = CloakView, entity_visible = |cloak, to| cloak.seen_by >> to & 1 == 1)]
pub struct Cloak {
    #[sync]
    pub color: u64,
    pub seen_by: Mask,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct CloakView {
    #[sync]
    pub color: u64,
}

#[derive(Default, Synced)]
#[sync(server, counterpart = HandView)]
pub struct Hand {
    #[sync(writable)]
    pub name: u64,
    #[sync(visible = is_open, writable)]
    pub card: u64,
    #[sync(visible = is_open, throttle = 6)]
    pub gold: u64,
    #[sync(visible = is_lent, lazy, writable)]
    pub diary: u64,
    #[sync(visible = is_lent, list, writable)]
    pub notes: Vec<u64>,
    pub open_to: Mask,
    pub lent_to: Mask,
}

fn is_open(hand: &Hand, to: Participant) -> bool {
    hand.open_to >> to & 1 == 1
}

fn is_lent(hand: &Hand, to: Participant) -> bool {
    hand.lent_to >> to & 1 == 1
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct HandView {
    #[sync]
    pub name: u64,
    #[sync]
    pub card: u64,
    #[sync]
    pub gold: u64,
    #[sync(lazy)]
    pub diary: Option<u64>,
    #[sync(list)]
    pub notes: Vec<u64>,
}

pub type Pings = Vec<(Sender, Vec<Entity>, u64)>;

#[memory_sync::function(requestable)]
pub fn ping(heard: &mut Pings, #[sync(sender)] from: Sender, at: Vec<Entity>, token: u64) {
    heard.push((from, at, token));
}

const STAMP: u64 = 0x5ec2_e7ed;

pub const fn token(number: u64) -> u64 {
    STAMP << 32 | number
}

/// Found without any knowledge of the packets' format.
pub fn tokens_in(packet: &[u8]) -> BTreeSet<u64> {
    let words = packet
        .windows(8)
        .map(|word| u64::from_le_bytes(word.try_into().unwrap()));
    words.filter(|word| word >> 32 == STAMP).collect()
}

//! What a game may leave undone without its heap growing.

use memory_sync::{Entity, Error, Memory, SyncOptions};

use crate::game::*;
use crate::visibility::table::{Cloak, Dealer};

/// After `count` rounds, twice as many more must leave little on the heap.
#[track_caller]
fn assert_levels_off(count: u32, mut round: impl FnMut(u32)) {
    let mut grown = |rounds: std::ops::Range<u32>| {
        allocation_counter::measure(|| rounds.for_each(&mut round)).bytes_current
    };
    let (early, late) = (grown(0..count), grown(count..3 * count));
    assert!(late < early / 2 + 50_000, "{early} bytes, then {late} more");
}

#[test]
fn a_server_that_is_never_flushed_forgets_the_entities_that_came_and_went() {
    let mut server = Dealer::new(SyncOptions::default()).unwrap();
    server.join(1).unwrap();
    assert_levels_off(1 << 16, |round| {
        server.begin_frame(round.into()).into_result().unwrap();
        Cloak::default().attach(&mut server, Entity(round)).unwrap();
        server.despawn(Entity(round));
    });
}

#[test]
fn a_game_whose_tick_stands_still_does_not_keep_every_call_or_write() {
    let mut net = Net::new(1);
    assert_levels_off(250_000, |_| {
        note::call(&mut net.server, 60).unwrap();
        net.server.run_calls(&mut Vec::<u8>::new());
        net.server.leave(FIRST);
    });
    assert_levels_off(1 << 17, |round| {
        let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
        book.set_page(round).unwrap();
    });
}

#[test]
fn a_client_that_is_held_and_never_flushed_forgets_its_writes_to_what_is_gone() {
    let mut net = Net::new(1);
    let Net { server, peers, .. } = &mut net;
    let client = &mut peers[0].client;
    assert_levels_off(2048, |round| {
        let entity = Entity(10 + round % 4000);
        Book::default().attach(server, entity).unwrap();
        for (_, packet) in server.flush() {
            client.receive(&packet).unwrap();
        }
        client.hold().unwrap();
        client
            .begin_frame(10 + u64::from(round))
            .into_result()
            .unwrap();
        let mut book = client.edit::<BookView>(entity).unwrap();
        book.fetch_text();
        book.set_title("x".repeat(1000)).unwrap();
        server.despawn(entity);
    });
}

#[test]
fn writes_to_a_list_that_cannot_go_out_are_refused_in_the_end() {
    let mut net = Net::new(1);
    let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
    (0..1 << 16).for_each(|_| book.push_notes(1).unwrap());
    assert!(matches!(book.push_notes(1), Err(Error::Limit { .. })));
}

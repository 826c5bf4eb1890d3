//! An entity that takes the id of a despawned one is another entity.

use fastrand::Rng;
use memory_sync::{Change, Entity, Error, Held, Memory};

use crate::game::*;

const BOTH: [Change; 2] = [Change::Despawned(BOOK), Change::Spawned(BOOK)];

fn respawn(server: &mut GameServer) {
    server.despawn(BOOK);
    Book::default().attach(server, BOOK).unwrap();
}

/// The spawns and despawns that the first client's last frame reported.
fn comings_and_goings(net: &Net) -> Vec<Change> {
    let wanted = |change: &&Change| matches!(change, Change::Spawned(_) | Change::Despawned(_));
    let changes = net.peers[0].changes.iter();
    changes.filter(wanted).cloned().collect()
}

/// Ends the replay that a take has begun.
fn catch_up(net: &mut Net) {
    net.server.begin_frame(net.tick).into_result().unwrap();
}

fn scribble(net: &mut Net) {
    let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
    book.set_title("Scribbles".into()).unwrap();
}

fn title(net: &Net) -> &str {
    net.server.get::<Book>(BOOK).unwrap().title()
}

#[test]
fn a_despawn_and_a_spawn_arrive_as_both_and_leave_nothing_of_the_old_entity() {
    for flush_between in [false, true] {
        let mut net = Net::new(1);
        Bookmark { page: 4 }.attach(net.client(0), BOOK).unwrap();
        net.assert_converges();
        net.server.despawn(BOOK);
        if flush_between {
            net.flush();
        }
        Book::default().attach(&mut net.server, BOOK).unwrap();
        net.frames(1);
        assert_eq!(comings_and_goings(&net), BOTH);
        assert!(net.client(0).get::<Bookmark>(BOOK).is_none());
        assert_eq!(net.client(0).get::<BookView>(BOOK).unwrap().text(), None);
        net.assert_converges();
    }
}

#[test]
fn a_repeated_scene_tells_which_entities_were_replaced() {
    for rejoin in [false, true] {
        let mut net = Net::new(1);
        respawn(&mut net.server);
        net.flush();
        if rejoin {
            net.server.leave(0);
            net.peers[0].down = net.server.join(0).unwrap().into();
        } else {
            net.peers[0].down[0].truncate(2);
            net.frames(2);
        }
        net.frames(1);
        assert_eq!(comings_and_goings(&net), BOTH);
    }
}

#[test]
fn a_replay_that_respawns_again_sends_nothing_and_one_that_does_not_brings_the_old_one_back() {
    let mut net = Net::new(1);
    Book::default().attach(&mut net.server, BOOK).unwrap();
    net.server.detach::<Plot>(BOOK);
    net.frames(1);
    let held = net.server.hold().unwrap();
    respawn(&mut net.server);
    // The two entities are alike to the bit, so no digest depends on which it is.
    assert_eq!(net.server.hold().unwrap().digest(), held.digest());
    net.frames(1);
    net.server.take(&held).unwrap();
    respawn(&mut net.server);
    catch_up(&mut net);
    assert_eq!(net.frames(1), 0);
    net.server.take(&held).unwrap();
    catch_up(&mut net);
    net.frames(1);
    assert_eq!(comings_and_goings(&net), BOTH);
}

#[test]
fn a_client_that_goes_back_to_the_old_entity_sees_it_replaced_again() {
    let mut net = Net::new(1);
    Bookmark { page: 4 }.attach(net.client(0), BOOK).unwrap();
    let held = net.client(0).hold().unwrap();
    respawn(&mut net.server);
    net.frames(1);
    net.client(0).take(&held).unwrap();
    net.frames(1);
    assert_eq!(comings_and_goings(&net), BOTH);
    assert!(net.client(0).get::<Bookmark>(BOOK).is_none());
}

#[test]
fn a_late_write_or_fetch_does_not_reach_the_new_entity() {
    for server_has_flushed in [false, true] {
        let mut net = Net::new(1);
        scribble(&mut net);
        net.client(0).edit::<BookView>(BOOK).unwrap().fetch_notes();
        net.flush();
        respawn(&mut net.server);
        if server_has_flushed {
            net.flush();
        }
        for _ in 0..3 {
            net.begin(|all| all);
            net.flush();
            let shown = net.client(0).get::<BookView>(BOOK).unwrap();
            assert_eq!(shown.notes(), None);
            assert!(shown.title().is_empty() || !server_has_flushed);
        }
        let causes: Vec<_> = net.errors.iter().map(Error::cause).collect();
        assert_eq!(causes, [&Error::UnknownEntity(BOOK); 2]);
        assert_eq!(title(&net), "");
        scribble(&mut net);
        net.assert_converges();
        assert_eq!(title(&net), "Scribbles");
    }
}

#[test]
fn a_write_that_the_client_held_back_does_not_reach_the_new_entity() {
    let mut net = Net::new(1);
    for page in [1, 2] {
        let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
        book.set_page(page).unwrap();
        if page == 2 {
            respawn(&mut net.server);
        }
        net.frames(1);
    }
    assert_eq!(net.client(0).get::<BookView>(BOOK).unwrap().page(), 0);
    net.assert_converges();
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 0);
}

#[test]
fn a_write_that_a_client_replays_is_still_for_the_old_entity() {
    let mut net = Net::new(1);
    let (held, tick) = (net.client(0).hold().unwrap(), net.tick);
    respawn(&mut net.server);
    net.flush();
    scribble(&mut net);
    net.begin(|all| all);
    net.client(0).take(&held).unwrap();
    net.client(0).begin_frame(tick).into_result().unwrap();
    scribble(&mut net);
    assert_eq!(net.client(0).get::<BookView>(BOOK).unwrap().title(), "");
    net.assert_converges();
    assert_eq!(title(&net), "");
}

#[test]
fn a_replay_on_the_server_gives_a_write_only_to_the_entity_that_it_was_for() {
    for [first, replay] in [[false, true], [true, false], [true, true]] {
        let mut net = Net::new(1);
        let (held, from) = (net.server.hold().unwrap(), net.tick + 1);
        if first {
            respawn(&mut net.server);
        }
        net.frames(1);
        scribble(&mut net);
        net.frames(1);
        net.server.take(&held).unwrap();
        if replay {
            respawn(&mut net.server);
        }
        (from..=net.tick).for_each(|tick| drop(net.server.begin_frame(tick)));
        assert_eq!(title(&net) == "Scribbles", first == replay);
        net.assert_converges();
    }
}

#[test]
fn a_replay_from_portable_bytes_keeps_the_writes_of_clients() {
    let mut net = Net::new(1);
    let (held, from) = (net.server.hold().unwrap(), net.tick + 1);
    let held = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    respawn(&mut net.server);
    net.frames(1);
    scribble(&mut net);
    net.frames(1);
    let digest = net.server.hold().unwrap().digest();
    net.server.take(&held).unwrap();
    respawn(&mut net.server);
    (from..=net.tick).for_each(|tick| drop(net.server.begin_frame(tick)));
    assert_eq!(net.server.hold().unwrap().digest(), digest);
    net.assert_converges();
}

#[test]
fn a_write_that_is_taken_back_takes_nothing_from_the_new_entity() {
    let mut net = Net::new(1);
    let held = net.client(0).hold().unwrap();
    let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
    book.push_notes(7).unwrap();
    net.frames(2);
    respawn(&mut net.server);
    let mut book = net.server.edit::<Book>(BOOK).unwrap();
    book.push_notes(7).unwrap();
    net.client(0).take(&held).unwrap();
    net.assert_converges();
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().notes(), &[7]);
}

#[test]
fn what_was_written_before_joining_reaches_an_entity_whose_id_was_used_before() {
    let mut net = Net::new(0);
    net.join();
    respawn(&mut net.server);
    net.flush();
    BookView::default().attach(net.client(0), BOOK).unwrap();
    Bookmark { page: 4 }.attach(net.client(0), BOOK).unwrap();
    scribble(&mut net);
    net.assert_converges();
    assert_eq!(title(&net), "Scribbles");
    assert!(net.client(0).get::<Bookmark>(BOOK).is_some());
}

#[test]
fn a_respawn_is_not_forgotten_among_many_other_despawns() {
    let mut net = Net::new(1);
    net.server.despawn(BOOK);
    for entity in (100..40_000).map(Entity) {
        net.server.spawn(entity);
        net.server.despawn(entity);
    }
    net.server.spawn(BOOK);
    net.frames(1);
    assert_eq!(comings_and_goings(&net), BOTH);
}

/// The oracle counts the despawns of the present timeline, and rolls back by being copied.
#[test]
fn through_random_rollbacks_a_client_sees_both_just_when_the_entity_is_another() {
    for seed in 0..100 {
        let (mut net, mut random) = (Net::new(1), Rng::with_seed(seed));
        let (mut despawns, mut past) = (0, Vec::<(Held, u32)>::new());
        for _ in 0..30 {
            let before = despawns;
            for _ in 0..random.u8(..4) {
                match (random.u8(..3), random.choice(&past)) {
                    (0, Some((held, then))) => {
                        net.server.take(held).unwrap();
                        despawns = *then;
                    }
                    (1, _) => {
                        respawn(&mut net.server);
                        despawns += 1;
                    }
                    _ => past.push((net.server.hold().unwrap(), despawns)),
                }
            }
            catch_up(&mut net);
            net.frames(1);
            let expected = if despawns == before { &[][..] } else { &BOTH };
            assert_eq!(comings_and_goings(&net), expected, "seed {seed}");
        }
    }
}

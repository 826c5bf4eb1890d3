//! What a client may not see.

mod random;
pub mod table;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use memory_sync::{
    Attribute, Change, Entity, Error, Held, Memory, Server, SyncOptions, Synced, load_game,
};
use serde::{Deserialize, Serialize};

use crate::pair::{ME, Pair};
use table::*;

const SPY: Entity = Entity(4);

/// An entity whose masks let everyone see all of it.
fn open_table() -> Pair<Secrets, Views> {
    Pair::new("{}", |server| {
        let (color, seen_by) = (token(1), ALL);
        Cloak { color, seen_by }.attach(server, SPY).unwrap();
        let (card, diary, open_to, lent_to) = (token(2), token(3), ALL, ALL);
        let hand = Hand {
            card,
            diary,
            open_to,
            lent_to,
            ..Hand::default()
        };
        hand.attach(server, SPY).unwrap();
    })
}

fn messages<S, C>(pair: &mut Pair<S, C>) -> Vec<String> {
    pair.errors
        .drain(..)
        .map(|error| error.cause().to_string())
        .collect()
}

#[test]
fn a_hidden_entity_despawns_and_costs_no_packets_until_it_is_shown() {
    let mut pair = open_table();
    let show = |pair: &mut Pair<Secrets, Views>, mask| {
        pair.server
            .edit::<Cloak>(SPY)
            .unwrap()
            .set_seen_by(mask)
            .unwrap();
        pair.client.receive(&pair.server.flush()[0].1).unwrap();
        pair.client.begin_frame(pair.tick).into_result().unwrap()
    };
    assert_eq!(show(&mut pair, 0), [Change::Despawned(SPY)]);

    pair.server.edit::<Hand>(SPY).unwrap().set_card(7).unwrap();
    pair.server.set_attribute(SPY, "mark", 1).unwrap();
    ping::call(&mut pair.server, vec![SPY], 0).unwrap();
    Cloak::default()
        .attach(&mut pair.server, Entity(9))
        .unwrap();
    assert_eq!(pair.server.flush(), []);
    pair.server.despawn(Entity(9));
    assert_eq!(pair.server.flush(), []);

    assert_eq!(show(&mut pair, ALL)[0], Change::Spawned(SPY));
    assert_eq!(pair.client.get::<HandView>(SPY).unwrap().card(), 7);
}

#[test]
fn a_refusal_names_what_is_hidden() {
    let mut pair = open_table();
    let mut hand = pair.client.edit::<HandView>(SPY).unwrap();
    hand.fetch_diary();
    hand.set_card(7).unwrap();
    let mut hand = pair.server.edit::<Hand>(SPY).unwrap();
    hand.set_open_to(0).and(hand.set_lent_to(0)).unwrap();
    pair.frames(3);
    assert_eq!(
        messages(&mut pair),
        [
            "`Hand.diary` of entity 4 is hidden from that client",
            "`Hand.card` of entity 4 is hidden from that client"
        ]
    );
    let hand = pair.client.get::<HandView>(SPY).unwrap();
    assert_eq!((hand.card(), hand.diary()), (0, None));

    pair.client
        .edit::<HandView>(SPY)
        .unwrap()
        .set_name(7)
        .unwrap();
    ping::request(&mut pair.client, vec![SPY], 0).unwrap();
    ping::request(&mut pair.client, vec![Entity(5)], 0).unwrap();
    pair.server
        .edit::<Cloak>(SPY)
        .unwrap()
        .set_seen_by(0)
        .unwrap();
    pair.frames(3);
    let hidden = "entity 4 is hidden from that client";
    assert_eq!(messages(&mut pair), [hidden, hidden, "entity 5 is unknown"]);
    assert_eq!(pair.server.run_calls(&mut Pings::new()), 0);
}

#[test]
fn a_write_to_what_is_now_hidden_cannot_be_taken_back() {
    let mut pair = open_table();
    let before = pair.client.hold().unwrap();
    pair.client
        .edit::<HandView>(SPY)
        .unwrap()
        .set_card(7)
        .unwrap();
    pair.frames(2);
    pair.server
        .edit::<Hand>(SPY)
        .unwrap()
        .set_open_to(0)
        .unwrap();
    pair.client.take(&before).unwrap();
    pair.frames(3);
    assert_eq!(pair.server.get::<Hand>(SPY).unwrap().card(), 7);
}

#[test]
fn a_fetched_field_comes_back_when_it_is_shown_again() {
    let mut pair = open_table();
    pair.client.edit::<HandView>(SPY).unwrap().fetch_diary();
    pair.frames(2);
    for (mask, diary, shown) in [(0, 5, None), (ALL, 6, Some(&6))] {
        let mut hand = pair.server.edit::<Hand>(SPY).unwrap();
        hand.set_lent_to(mask).and(hand.set_diary(diary)).unwrap();
        pair.frames(1);
        assert_eq!(pair.client.get::<HandView>(SPY).unwrap().diary(), shown);
    }
}

#[test]
fn an_entity_that_is_shown_again_must_be_fetched_anew() {
    let mut pair = open_table();
    pair.client.edit::<HandView>(SPY).unwrap().fetch_diary();
    for mask in [ALL, 0, ALL] {
        pair.server
            .edit::<Cloak>(SPY)
            .unwrap()
            .set_seen_by(mask)
            .unwrap();
        pair.frames(2);
    }
    assert_eq!(pair.client.get::<HandView>(SPY).unwrap().diary(), None);
}

#[test]
fn a_fetch_that_waits_for_the_flush_is_not_for_the_next_entity_of_that_id() {
    let mut pair = open_table();
    pair.client.edit::<HandView>(SPY).unwrap().fetch_diary();
    pair.frames(1);
    pair.server.despawn(SPY);
    let hand = Hand {
        lent_to: ALL,
        ..Hand::default()
    };
    hand.attach(&mut pair.server, SPY).unwrap();
    pair.frames(2);
    assert_eq!(pair.client.get::<HandView>(SPY).unwrap().diary(), None);
}

#[test]
fn a_replay_shows_nobody_the_past() {
    let mut pair = open_table();
    let (open, first) = (pair.server.hold().unwrap(), pair.tick);
    let hide = |server: &mut Dealer| server.edit::<Cloak>(SPY).unwrap().set_seen_by(0).unwrap();
    pair.frames(2);
    hide(&mut pair.server);
    assert_eq!(pair.server.flush().len(), 1);

    pair.server.take(&open).unwrap();
    for tick in first + 1..=pair.tick {
        assert_eq!(pair.server.flush(), []);
        assert_eq!(pair.server.join(2), Err(Error::Replaying));
        pair.server.begin_frame(tick).into_result().unwrap();
    }
    hide(&mut pair.server);
    assert!(tokens_in(&pair.server.join(2).unwrap()[0]).is_empty());

    // A loaded game is no replay.
    load_game(&mut pair.server, &open).unwrap();
    assert_eq!(pair.server.flush().len(), 2);
}

#[test]
fn a_replay_from_past_the_history_shows_nobody_the_past_either() {
    let mut pair = open_table();
    let (open, first) = (pair.server.hold().unwrap(), pair.tick);
    let mut cloak = pair.server.edit::<Cloak>(SPY).unwrap();
    cloak.set_seen_by(0).unwrap();
    pair.frames(400);
    pair.server.take(&open).unwrap();
    assert_eq!(pair.server.begin_frame(first + 1).errors.len(), 1);
    assert_eq!(pair.server.flush(), []);
}

#[test]
fn a_rule_cannot_read_a_skipped_field() {
    #[derive(Default, Synced)]
    #[sync(server, entity_visible = |ghost, _| !ghost.is_hiding)]
    struct Ghost {
        #[sync(skip)]
        is_hiding: bool,
    }
    #[derive(Default, Synced)]
    #[sync(server)]
    struct Safe {
        #[sync(visible = |safe, _| !safe.is_locked)]
        gold: u8,
        #[sync(skip)]
        is_locked: bool,
    }
    #[derive(Default, Synced)]
    #[sync(server)]
    struct Sound {
        #[sync(skip)]
        handle: u8,
    }
    for (error, field) in [
        (
            Server::<Ghost>::new(SyncOptions::default()).err(),
            "Ghost.is_hiding",
        ),
        (
            Server::<Safe>::new(SyncOptions::default()).err(),
            "Safe.is_locked",
        ),
    ] {
        let error = error.unwrap().to_string();
        assert!(
            error.starts_with(&format!("`{field}` is marked `skip`")),
            "{error}"
        );
    }
    Server::<(Cloak, Sound)>::new(SyncOptions::default()).unwrap();
}

#[test]
fn a_call_about_a_hidden_entity_that_has_just_gone_is_withheld() {
    for is_taken in [false, true] {
        let mut pair = Pair::<Secrets, Views>::new("{}", |_| {});
        let empty = pair.server.hold().unwrap();
        Cloak::default().attach(&mut pair.server, SPY).unwrap();
        assert_eq!(pair.server.flush(), []);
        if is_taken {
            pair.server.take(&empty).unwrap();
        } else {
            pair.server.despawn(SPY);
            pair.server.join(2).unwrap();
        }
        ping::call(&mut pair.server, vec![SPY], token(1)).unwrap();
        assert_eq!(pair.server.flush(), []);

        ping::call(&mut pair.server, vec![SPY], token(2)).unwrap();
        assert_eq!(tokens_in(&pair.server.flush()[0].1), [token(2)].into());
    }
}

#[test]
fn a_saved_game_keeps_its_secrets() {
    let mut pair = open_table();
    pair.server
        .edit::<Hand>(SPY)
        .unwrap()
        .set_open_to(0)
        .unwrap();
    let saved = pair.server.hold().unwrap().to_bytes().unwrap();
    let mut loaded = Dealer::new(SyncOptions::default()).unwrap();
    loaded.take(&Held::from_bytes(&saved).unwrap()).unwrap();
    assert_eq!(tokens_in(&loaded.join(ME).unwrap()[0]), [token(1)].into());
}

#[test]
fn a_field_that_is_shown_later_has_its_own_first_synchronization() {
    #[derive(Default, Synced)]
    #[sync(server, counterpart = LogView)]
    struct Log {
        #[sync(list, visible = |log, _| log.open, send_first = |lines| vec![lines[lines.len() - 1]])]
        lines: Vec<u8>,
        open: bool,
    }
    #[derive(Default, Synced)]
    #[sync(client)]
    struct LogView {
        #[sync(list)]
        lines: Vec<u8>,
    }
    let mut pair = Pair::<Log, LogView>::new("{}", |server| {
        Log {
            lines: vec![1, 2, 3],
            open: false,
        }
        .attach(server, None)
        .unwrap();
    });
    assert!(pair.client.get::<LogView>(None).is_none());
    pair.server
        .edit::<Log>(None)
        .unwrap()
        .set_open(true)
        .unwrap();
    pair.frames(1);
    pair.server
        .edit::<Log>(None)
        .unwrap()
        .push_lines(4)
        .unwrap();
    pair.frames(1);
    assert_eq!(pair.client.get::<LogView>(None).unwrap().lines(), &[3, 4]);
}

mod other_engine {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Entity(pub u32);
}

#[derive(Serialize, Deserialize)]
enum Target {
    Maybe(Option<Entity>),
    Two(u32, Entity),
    Named { at: Entity },
    Keys(BTreeMap<Entity, u8>),
    Values(BTreeMap<u8, Attribute>),
    Numbers(u32, other_engine::Entity),
}

#[memory_sync::function]
fn aim(_: &mut (), _target: Target) {}

#[test]
fn an_entity_is_found_anywhere_in_the_arguments_and_a_number_is_not_one() {
    let mut pair = Pair::<(Secrets, aim), (Views, aim)>::new("{}", |server| {
        Cloak::default().attach(server, SPY).unwrap();
    });
    for (target, runs) in [
        (Target::Maybe(Some(SPY)), 0),
        (Target::Two(0, SPY), 0),
        (Target::Named { at: SPY }, 0),
        (Target::Keys([(SPY, 0)].into()), 0),
        (Target::Values([(0, SPY.into())].into()), 0),
        (Target::Two(SPY.0, Entity(0)), 1),
        (Target::Numbers(SPY.0, other_engine::Entity(SPY.0)), 1),
    ] {
        aim::call(&mut pair.server, target).unwrap();
        pair.frames(1);
        assert_eq!(pair.client.run_calls(&mut ()), runs);
    }
    assert_eq!(serde_json::to_string(&SPY).unwrap(), "4");
}

#[test]
fn a_flush_asks_the_rules_only_of_the_entities_that_changed() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    #[derive(Default, Synced)]
    #[sync(server, entity_visible = |_, _| ASKED.fetch_add(1, Ordering::Relaxed) == usize::MAX)]
    struct Counted {
        age: u8,
    }
    let mut server = Server::<Counted>::new(SyncOptions::default()).unwrap();
    (0..1000).for_each(|id| Counted::default().attach(&mut server, Entity(id)).unwrap());
    (0..8).for_each(|id| drop(server.join(id).unwrap()));
    assert_eq!(ASKED.swap(0, Ordering::Relaxed), 8000);
    server.edit::<Counted>(SPY).unwrap().set_age(1).unwrap();
    assert_eq!([server.flush(), server.flush()].concat(), []);
    assert_eq!(ASKED.load(Ordering::Relaxed), 8);
}

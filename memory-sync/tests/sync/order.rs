//! The server applies a client's writes in the order of its calls.

use fastrand::Rng;
use memory_sync::{Change, Entity, Memory, Participant, Synced};

use crate::pair::{ME, Pair};

#[derive(Clone, Debug, Default, PartialEq, Synced)]
#[sync(server, counterpart = PropView)]
struct Prop {
    #[sync(writable, check = held)]
    decal: u8,
    #[sync(writable)]
    holder: u64,
    #[sync(list, writable, check = held)]
    marks: Vec<u8>,
    #[sync(list, writable)]
    notes: Vec<u8>,
    #[sync(writable, check = held)]
    tint: u8,
}

fn held(prop: &Prop, writer: Participant, _: &u8) -> Result<(), String> {
    match prop.holder == writer {
        true => Ok(()),
        false => Err("only the holder may write".into()),
    }
}

#[derive(Default, Synced)]
#[sync(client)]
struct PropView {
    #[sync]
    decal: u8,
    #[sync]
    holder: u64,
    #[sync(list)]
    marks: Vec<u8>,
    #[sync(list)]
    notes: Vec<u8>,
    #[sync]
    tint: u8,
}

type Game = Pair<Prop, PropView>;

const PROPS: [Entity; 2] = [Entity(0), Entity(1)];

#[derive(Clone, Copy, Debug)]
enum Call {
    Decal(u8),
    Holder(u64),
    Mark(u8),
    Note(u8),
    Tint(u8),
}
use Call::*;

fn game(settings: &str) -> Game {
    Pair::new(settings, |server| {
        for entity in PROPS {
            Prop::default().attach(server, entity).unwrap();
        }
    })
}

fn call(game: &mut Game, prop: usize, calls: &[Call]) {
    let mut view = game.client.edit::<PropView>(PROPS[prop]).unwrap();
    for call in calls {
        let done = match *call {
            Decal(decal) => view.set_decal(decal),
            Holder(holder) => view.set_holder(holder),
            Mark(mark) => view.push_marks(mark),
            Note(note) => view.push_notes(note),
            Tint(tint) => view.set_tint(tint),
        };
        done.unwrap();
    }
}

fn prop(game: &Game) -> &Prop {
    game.server.get(PROPS[0]).unwrap()
}

#[test]
fn a_holder_paints_and_then_lets_go() {
    let mut game = game("{}");
    call(&mut game, 0, &[Holder(ME)]);
    game.frames(2);
    call(&mut game, 0, &[Decal(3), Tint(4), Holder(0)]);
    game.frames(2);
    let prop = prop(&game);
    assert_eq!((prop.decal, prop.tint, prop.holder), (3, 4, 0));
    assert_eq!(game.errors, []);
}

#[test]
fn a_field_written_twice_has_its_first_value_for_the_writes_between() {
    let mut game = game("{}");
    call(&mut game, 0, &[Holder(ME), Mark(7), Tint(4), Holder(0)]);
    game.frames(2);
    let prop = prop(&game);
    assert_eq!((&*prop.marks, prop.tint, prop.holder), (&[7][..], 4, 0));
}

#[test]
fn a_field_set_many_times_in_a_row_goes_once() {
    let mut game = game("{}");
    call(&mut game, 0, &[Holder(5), Holder(6), Holder(7)]);
    assert_eq!(game.frames(3), 1);
    call(&mut game, 0, &[Holder(8), Holder(7)]);
    assert_eq!(game.frames(3), 0);
}

#[test]
fn a_refused_value_goes_again_after_a_write_that_may_allow_it() {
    let mut game = game("{}");
    call(&mut game, 0, &[Tint(4), Holder(ME), Tint(4)]);
    game.frames(2);
    assert_eq!((prop(&game).tint, game.errors.len()), (4, 1));
}

#[test]
fn two_fields_set_to_the_same_values_every_tick_fall_silent() {
    let mut game = game("{}");
    let sent = [(); 6].map(|()| {
        call(&mut game, 0, &[Holder(ME), Tint(4)]);
        game.frames(1)
    });
    assert_eq!(sent, [2, 2, 0, 0, 0, 0]);
}

#[test]
fn the_order_holds_across_entities() {
    let mut game = game("{}");
    for prop in [1, 0, 1] {
        call(&mut game, prop, &[Note(1)]);
    }
    for packet in game.client.flush() {
        game.server.receive(ME, &packet).unwrap();
    }
    let changes = game.server.begin_frame(game.tick + 1).changes;
    let entities = changes.iter().map(|change| match change {
        Change::Field { entity, .. } => entity.unwrap().0,
        other => panic!("{other:?}"),
    });
    assert_eq!(entities.collect::<Vec<_>>(), [1, 0, 1]);
}

#[test]
fn later_writes_wait_for_one_that_a_throttle_holds_back() {
    let mut game = game(r#"{"client_throttles": {"PropView.tint": 10}}"#);
    call(&mut game, 0, &[Holder(ME), Tint(1)]);
    game.frames(1);
    call(&mut game, 0, &[Tint(2), Holder(0)]);
    assert_eq!(game.frames(9), 0);
    assert_eq!(game.frames(1), 2);
    assert_eq!((prop(&game).tint, prop(&game).holder), (2, 0));
}

#[test]
fn throttled_fields_that_are_written_every_tick_build_no_backlog() {
    let throttles = r#""PropView.marks": 5, "PropView.notes": 7, "PropView.tint": 3"#;
    let mut game = game(&format!(r#"{{"client_throttles": {{{throttles}}}}}"#));
    call(&mut game, 0, &[Holder(ME)]);
    for n in 1..200 {
        call(&mut game, 0, &[Tint(n), Mark(n), Note(n), Decal(n)]);
        game.frames(1);
        let prop = prop(&game);
        let newest = [prop.tint, prop.notes.len() as u8, prop.decal];
        assert!(newest.iter().all(|newest| n - newest <= 15), "{prop:?}");
    }
}

#[test]
fn a_replay_that_swaps_two_values_of_a_field_ends_on_its_own_last() {
    let mut game = game("{}");
    let (held, tick) = (game.client.hold().unwrap(), game.tick);
    call(&mut game, 0, &[Holder(5), Note(1), Holder(6)]);
    game.frames(3);
    game.client.take(&held).unwrap();
    game.client.begin_frame(tick).into_result().unwrap();
    call(&mut game, 0, &[Holder(6), Note(1), Holder(5)]);
    game.frames(3);
    assert_eq!((prop(&game).holder, &*prop(&game).notes), (5, &[1][..]));
}

/// The oracle makes each call at once, on plain structs.
#[test]
fn random_calls_end_as_if_each_were_made_on_the_server() {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let room = [2, 5, 4096][random.usize(..3)];
        let mut game = game(&format!(r#"{{"max_queued_packets": {room}}}"#));
        let mut oracle = [Prop::default(), Prop::default()];
        for _ in 0..40 {
            let (at, value) = (random.usize(..2), random.u8(..2));
            let calls = [Decal(value), Holder(value.into()), Mark(value), Tint(value)];
            let (made, plain) = (calls[random.usize(..4)], &mut oracle[at]);
            match made {
                Holder(holder) => plain.holder = holder,
                _ if plain.holder != ME => {}
                Decal(decal) => plain.decal = decal,
                Mark(mark) => plain.marks.push(mark),
                Tint(tint) => plain.tint = tint,
                Note(_) => unreachable!(),
            }
            let held = game.client.hold().unwrap();
            if random.u8(..4) == 0 {
                // A timeline that is abandoned before it is flushed.
                call(&mut game, at, &[calls[random.usize(..4)], made, Holder(9)]);
                game.client.take(&held).unwrap();
            }
            call(&mut game, at, &[made]);
            game.frames(random.usize(..8).saturating_sub(5));
        }
        game.frames(100);
        let props = PROPS.map(|entity| game.server.get::<Prop>(entity).unwrap().clone());
        assert_eq!(props, oracle, "seed {seed}");
    }
}

/// The oracle is the list of the calls that stand, which a take cuts short.
#[test]
fn through_takes_amid_ticks_the_server_ends_with_the_last_value_that_stands() {
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let (room, throttle) = ([2, 4096][random.usize(..2)], random.u8(..2) * 4);
        let throttles = format!(r#"{{"PropView.holder": {throttle}}}"#);
        let settings = format!(r#""max_queued_packets": {room}, "client_throttles": {throttles}"#);
        let mut game = game(&format!("{{{settings}}}"));
        let mut standing = Vec::new();
        for _ in 0..40 {
            match random.u8(..8) {
                0 | 1 => drop(game.frames(1)),
                2 | 3 if !standing.is_empty() => {
                    let from = standing.len().saturating_sub(random.usize(1..5));
                    let (_, _, held) = standing.drain(from..).next().unwrap();
                    game.client.take(&held).unwrap();
                }
                _ => {
                    let made = [Holder(random.u64(..3)), Note(random.u8(..2))];
                    let (at, made) = (random.usize(..2), made[random.usize(..4) / 3]);
                    standing.push((at, made, game.client.hold().unwrap()));
                    call(&mut game, at, &[made]);
                }
            }
        }
        game.frames(120);
        let mut oracle = [Prop::default(), Prop::default()];
        for (at, made, _) in standing {
            match made {
                Holder(holder) => oracle[at].holder = holder,
                Note(note) => oracle[at].notes.push(note),
                _ => unreachable!(),
            }
        }
        for (entity, mut expected) in PROPS.into_iter().zip(oracle) {
            let mut got = game.server.get::<Prop>(entity).unwrap().clone();
            let shown = game.client.get::<PropView>(entity).unwrap();
            assert_eq!((shown.holder, &shown.notes), (got.holder, &got.notes));
            // An item that a replay adds arrives after those already sent.
            got.notes.sort();
            expected.notes.sort();
            assert_eq!(got, expected, "seed {seed}");
        }
    }
}

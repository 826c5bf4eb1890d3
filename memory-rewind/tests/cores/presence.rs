//! Participants who come and go in an input loop.

use std::collections::BTreeMap;

use memory_rewind::*;

use crate::toy::*;

/// Writes down who was in each tick and with which input, so that a default input shows too.
struct Roll;

type Calls = Vec<(Tick, Participant, u32)>;

impl InputRules for Roll {
    type World = Value<Calls>;
    type Input = u32;
    type Effect = ();

    fn step(
        &mut self,
        world: &mut Self::World,
        _: f32,
        inputs: &[(u64, u32)],
        step: &mut Step<()>,
    ) {
        world.extend(inputs.iter().map(|&(who, input)| (step.tick(), who, input)));
    }
}

fn empty_game() -> Loop {
    let options = InputOptions::default();
    Loop::new(Diary::default(), Writer::default(), [], options).unwrap()
}

#[test]
fn an_id_that_left_while_it_owed_an_input_can_join_again() {
    let mut game = empty_game();
    game.join(5, 3).unwrap();
    game.supply(5, 3, 7).unwrap();
    game.leave(5, 5).unwrap();
    play(&mut game, 30);
    game.join(5, 30).unwrap();
    game.supply(5, 31, 9).unwrap();
    play(&mut game, 2);
    assert_eq!(*game.world().lines, [(3, 7), (4, 7), (31, 9)]);
}

#[test]
fn confirmation_stops_at_the_guess_of_one_who_left_until_it_is_finalized() {
    let mut game = empty_game();
    game.join(5, 3).unwrap();
    game.supply(5, 3, 7).unwrap();
    game.leave(5, 6).unwrap();
    play(&mut game, 30);
    for (before, confirmed) in [(0, 3), (5, 4), (6, 29)] {
        game.finalize_before(before).unwrap();
        assert_eq!(game.confirmed(), Some(confirmed));
    }
}

#[test]
fn one_who_left_at_20_comes_back_at_24_and_is_not_guessed_from_before() {
    for now in [0, 19, 22, 24, 27] {
        let mut game = input_loop(InputOptions::default(), 0);
        game.supply(1, 19, 7).unwrap();
        play(&mut game, now);
        game.leave(1, 20).unwrap();
        game.join(1, 24).unwrap();
        let (participant, tick) = (1, 22);
        let absent = Err(Error::Absent { participant, tick });
        assert_eq!(game.supply(1, 22, 8), absent);
        assert_eq!(game.join(1, 25), Err(Error::AlreadyJoined { participant }));
        game.supply(1, 26, 9).unwrap();
        play(&mut game, 28 - now);
        assert_eq!(*game.world().lines, [(19, 7), (26, 9), (27, 9)]);
    }
}

#[test]
fn the_last_tick_of_all_overflows_nothing() {
    let mut game = input_loop(InputOptions::default().ahead(u64::MAX), 0);
    game.join(2, Tick::MAX).unwrap();
    game.supply(2, Tick::MAX, 1).unwrap();
    game.leave(1, Tick::MAX).unwrap();
    play(&mut game, 20);
    assert_eq!((game.confirmed(), game.world().lines.len()), (None, 0));
}

const END: Tick = 60;
const DEPTH: Tick = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
enum News {
    Join,
    Leave,
    Input(u32),
}

/// What three participants do, and what the steps must see. It is played straight through, with
/// no loop.
struct Script {
    news: Vec<(Tick, Participant, News)>,
    calls: Calls,
    first_guess: Option<Tick>,
}

fn script(rng: &mut fastrand::Rng, loses_inputs: bool) -> Script {
    let (mut news, mut calls, mut first_guess) = (Vec::new(), Vec::new(), None);
    let mut playing = BTreeMap::new();
    for (tick, who) in (0..END).flat_map(|tick| (0..3).map(move |who| (tick, who))) {
        let before = playing.get(&who).copied();
        // Twice, so that some join and leave on one tick.
        for _ in 0..2 {
            if rng.u8(..7) > 0 {
            } else if playing.remove(&who).is_some() {
                news.push((tick, who, News::Leave));
            } else {
                playing.insert(who, before.unwrap_or(0));
                news.push((tick, who, News::Join));
            }
        }
        if let Some(input) = playing.get_mut(&who) {
            if loses_inputs && rng.u8(..4) == 0 {
                first_guess.get_or_insert(tick);
            } else {
                *input = rng.u32(1..4);
                news.push((tick, who, News::Input(*input)));
            }
            calls.push((tick, who, *input));
        }
    }
    Script {
        news,
        calls,
        first_guess,
    }
}

/// Says whether the loop took it. It refuses news that overtook the news it depends on.
fn tell(game: &mut InputLoop<Roll>, (tick, who, news): (Tick, Participant, News)) -> bool {
    let result = match news {
        News::Join => game.join(who, tick),
        News::Leave => game.leave(who, tick),
        News::Input(input) => game.supply(who, tick, input),
    };
    match result {
        Err(Error::Absent { .. } | Error::AlreadyJoined { .. }) => false,
        result => result.map(|()| true).unwrap(),
    }
}

#[test]
fn comings_and_goings_in_any_order_end_as_if_all_had_been_on_time() {
    let (mut rewinds, mut refusals) = (0, 0);
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut script = script(&mut rng, seed % 2 == 0);
        rng.shuffle(&mut script.news);
        let mut arrivals = BTreeMap::<Tick, Vec<_>>::new();
        for news in script.news {
            let frame = (news.0 + DEPTH).saturating_sub(rng.u64(..2 * DEPTH));
            arrivals.entry(frame.min(END)).or_default().push(news);
        }
        let options = InputOptions::default().depth(DEPTH as usize);
        let mut game = InputLoop::new(Value::default(), Roll, [], options).unwrap();
        let mut inbox = Vec::new();
        for frame in 0..=END {
            inbox.extend(arrivals.remove(&frame).unwrap_or_default());
            while let Some(taken) = inbox.iter().position(|news| tell(&mut game, *news)) {
                inbox.remove(taken);
            }
            refusals += inbox.len();
            if frame < END {
                assert!(script.first_guess.is_some() || !game.should_wait());
                game.advance(frame).unwrap();
            }
        }
        game.settle().unwrap();
        assert_eq!(inbox, [], "seed {seed}");
        assert_eq!(**game.world(), script.calls, "seed {seed}");
        let confirmed = script.first_guess.unwrap_or(END).checked_sub(1);
        assert_eq!(game.confirmed(), confirmed, "seed {seed}");
        rewinds += game.counts().rewinds;
    }
    assert!(rewinds > 1000 && refusals > 1000);
}

use memory_rewind::EffectStatus::{Cancelled, Final, Predicted};
use memory_rewind::*;

use crate::toy::*;

fn seen(effects: impl Iterator<Item = Effect<u32>>) -> Vec<(EffectStatus, Tick, u32)> {
    let brief = |effect: Effect<u32>| (effect.status, effect.tick, effect.value);
    effects.map(brief).collect()
}

#[test]
fn equal_effects_are_counted_and_keep_their_ids() {
    let mut effects = Effects::new();
    effects.record(1, [5, 5]);
    effects.record(1, [5]);
    effects.finalize_before(2);
    effects.record(1, [6]);
    let all: Vec<_> = effects.drain().map(|e| (e.status, e.id)).collect();
    let (a, b) = (all[0].1, all[1].1);
    assert_ne!(a, b);
    let expected = [(Predicted, a), (Predicted, b), (Cancelled, b), (Final, a)];
    assert_eq!(all, expected);
}

#[test]
fn the_input_loop_predicts_once_then_cancels_or_finalizes() {
    let mut game = input_loop(InputOptions::default(), 0);
    game.supply(0, 1, 7).unwrap();
    play(&mut game, 3);
    assert_eq!(seen(game.effects()), [(Predicted, 1, 7), (Predicted, 2, 7)]);
    game.rewind_to(0).unwrap();
    game.supply(0, 2, 0).unwrap();
    play(&mut game, 6);
    assert_eq!(seen(game.effects()), [(Cancelled, 2, 7)]);
    play(&mut game, 1);
    assert_eq!(seen(game.effects()), [(Final, 1, 7)]);
}

#[test]
fn a_slow_replay_fires_nothing_twice_and_is_final_only_behind_the_oldest_tick() {
    let mut line = server(5);
    line.change(50).unwrap();
    run(&mut line, 2);
    assert_eq!(seen(line.effects()), [(Predicted, 5, 50)]);
    post(&mut line, 2, 0);
    run(&mut line, 10);
    assert_eq!((line.oldest(), seen(line.effects())), (5, vec![]));
    run(&mut line, 1);
    assert_eq!(seen(line.effects()), [(Final, 5, 50)]);
}

#[test]
fn a_replay_reports_just_the_surplus_of_each_value_with_any_key() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let keys: [fn(&u32) -> u64; 3] =
            [|_| 0, |value| (value % 2).into(), |value| (*value).into()];
        let (mut effects, mut before) =
            (Effects::new().effect_key(keys[rng.usize(..3)]), Vec::new());
        let mut live = std::collections::BTreeMap::new();
        for _ in 0..10 {
            let run: Vec<_> = (0..rng.u8(..12)).map(|_| rng.u32(..6)).collect();
            effects.record(0, run.clone());
            // Until these have run, what is gone may only have moved.
            (1..3).for_each(|tick| effects.record(tick, []));
            let mut reported = [0; 6];
            for effect in effects.drain() {
                reported[effect.value as usize] += 1;
                match effect.status {
                    Predicted => assert_eq!(live.insert(effect.id, effect.value), None),
                    _ => assert_eq!(live.remove(&effect.id), Some(effect.value)),
                }
            }
            for (value, reported) in (0..).zip(reported) {
                let count = |all: &[u32]| all.iter().filter(|own| **own == value).count();
                assert_eq!(reported, count(&run).abs_diff(count(&before)));
                assert_eq!(count(&Vec::from_iter(live.values().copied())), count(&run));
            }
            before = run;
        }
    }
}

#[test]
fn unread_reports_are_bounded_and_counted_and_the_newest_stay() {
    let mut game = input_loop(InputOptions::default(), 0);
    game.supply(0, 0, 7).unwrap();
    // Only the effects are to grow.
    for tick in 0..20_000 {
        game.advance(tick).unwrap();
        let clear = |world: &mut Diary| {
            world.lines.clear();
            Ok(())
        };
        game.reconcile(tick + 1, clear).unwrap();
    }
    let kept = seen(game.effects());
    assert_eq!(
        (kept.len(), kept.last()),
        (16_384, Some(&(Final, 19_991, 7)))
    );
    assert_eq!(game.counts().unread, 20_000 + 19_992 - 16_384);
}

#[test]
fn a_game_that_reads_its_effects_loses_none_however_many_come_at_once() {
    let (mut effects, mut read) = (Effects::new(), 0);
    for tick in 0..2000 {
        let count = if tick == 1500 { 30_000 } else { 1 };
        effects.record(tick, 0..count);
        effects.finalize_before(tick);
        if tick % 500 == 499 {
            read += effects.drain().count();
        }
    }
    assert_eq!((read, effects.unread()), (2 * 31_999 - 1, 0));
}

#[test]
fn a_core_that_never_finalizes_keeps_a_bounded_number_of_ticks() {
    let (mut effects, mut finals) = (Effects::new(), Vec::new());
    for tick in 0..65_540 {
        effects.record(tick, [7]);
        finals.extend(effects.drain().filter(|effect| effect.status == Final));
    }
    assert!(finals.iter().map(|effect| effect.tick).eq(0..4));
}

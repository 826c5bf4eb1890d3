//! An input loop with a focus, beside one with none.

use memory_rewind::replay::{Recorder, Replay};
use memory_rewind::*;

use crate::toy::*;

fn focused(ticks: u64) -> Loop {
    let mut game = input_loop(InputOptions::default(), 0);
    game.set_focus(Focus::new());
    play(&mut game, ticks);
    game
}

fn statuses(game: &mut Loop) -> Vec<(EffectStatus, Tick, u32)> {
    game.effects()
        .map(|it| (it.status, it.tick, it.value))
        .collect()
}

#[test]
fn only_ticks_with_all_their_inputs_are_held() {
    let mut game = focused(6);
    for (player, tick) in [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)] {
        game.supply(player, tick, 0).unwrap();
    }
    game.rules_mut().calls.clear();
    play(&mut game, 2);
    assert!((0..8).all(|tick| game.held(tick).is_some() == (tick <= 2)));
    let calls = "replay 1,replay 2,replay 3,replay 4,replay 5,step 6,\
                 replay 2,replay 3,replay 4,replay 5,replay 6,step 7";
    assert_eq!(game.rules().calls.join(","), calls);
}

#[test]
fn a_prediction_cancels_no_effect_and_the_whole_tick_does() {
    let mut game = focused(3);
    game.supply(0, 2, 7).unwrap();
    game.settle().unwrap();
    for input in [0, 7, 0] {
        game.supply(0, 2, input).unwrap();
        game.settle().unwrap();
    }
    assert_eq!(statuses(&mut game), [(EffectStatus::Predicted, 2, 7)]);
    game.finalize_before(3).unwrap();
    assert_eq!(statuses(&mut game), [(EffectStatus::Cancelled, 2, 7)]);
}

#[test]
fn the_check_mode_ignores_the_focus() {
    let mut game = input_loop(InputOptions::default().check(true), 0);
    game.set_focus(Focus::new());
    game.rules_mut().impure_from = Some(3);
    play(&mut game, 3);
    assert!(matches!(
        game.advance(3),
        Err(Error::Mismatch { tick: 3, .. })
    ));
}

/// Makes a call until the world's fuse lets it through.
fn insist(game: &mut Loop, call: impl Fn(&mut Loop) -> Result<(), Error>) -> bool {
    match call(game) {
        Err(Error::Memory(_)) => call(game).is_ok(),
        result => result.is_ok(),
    }
}

#[test]
fn any_calls_give_what_they_give_without_a_focus() {
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let options = InputOptions::default().depth(rng.usize(1..9));
        let mut both = [(); 2].map(|()| input_loop(options, 0));
        let mut recorders =
            [(); 2].map(|()| Recorder::new(Vec::new(), Default::default()).unwrap());
        let mut finals = [Vec::new(), Vec::new()];
        for _ in 0..200 {
            let next = both[0].next_tick();
            let (tick, player) = (next.saturating_sub(rng.u64(..9)), rng.u64(..2));
            let (call, value) = (rng.u32(..40), rng.u32(..4));
            match rng.u32(..12) {
                0..3 => both[1].set_focus((value > 0).then(Focus::new)),
                3 if call < 10 && seed % 2 == 0 => both[1].world().fuse.blow_after(rng.u32(..3)),
                _ => {}
            }
            let correct = move |world: &mut Diary| {
                world.lines.extend((value > 1).then_some((tick, 99)));
                Ok(())
            };
            let accepted = [0, 1].map(|side| {
                let game = &mut both[side];
                game.record(&mut recorders[side]).unwrap();
                let is_accepted = insist(game, |game| match call {
                    0..10 => game.advance(next),
                    10..31 => game.supply(player, tick, value),
                    31 => game.leave(1, tick),
                    32 => game.join(1, tick),
                    33 => game.finalize_before(tick),
                    34 => game.rewind_to(tick),
                    35 | 36 => game.reconcile(tick, correct),
                    37 if value == 0 => game.jump_to(next + player, correct),
                    _ => game.settle(),
                });
                while game.world().fuse.is_lit() {
                    _ = game.world().hold();
                }
                let reports = statuses(game).into_iter();
                finals[side].extend(reports.filter(|it| it.0 == EffectStatus::Final));
                is_accepted
            });
            let [plain, focused] = &both;
            assert_eq!(accepted[0], accepted[1], "seed {seed}");
            let standing = |game: &Loop| (game.earliest(), game.confirmed(), game.should_wait());
            assert_eq!(standing(plain), standing(focused), "seed {seed}");
            if plain.pending().is_none() && focused.pending().is_none() {
                assert_eq!(plain.world().lines, focused.world().lines, "seed {seed}");
                for tick in plain.earliest().unwrap_or(0)..plain.next_tick() {
                    let digest = focused.digest(tick);
                    assert!(
                        digest.is_none() || digest == plain.digest(tick),
                        "seed {seed}"
                    );
                }
            }
        }
        assert_eq!(finals[0], finals[1], "seed {seed}");
        let ends = both.iter_mut().zip(recorders).map(|(game, recorder)| {
            let file = game.finish_recording(recorder).unwrap();
            let replay = Replay::read(&file[..], &Default::default()).unwrap();
            let (mut world, mut rules) = (Diary::default(), Writer::default());
            replay
                .verify(&mut world, playback::of_inputs(&mut rules, 0.1))
                .unwrap();
            world.lines
        });
        assert!(
            Vec::from_iter(ends).windows(2).all(|it| it[0] == it[1]),
            "seed {seed}"
        );
        let [plain, focused] = both.map(|game| game.into_parts().0.lines);
        assert_eq!(plain, focused, "seed {seed}");
    }
}

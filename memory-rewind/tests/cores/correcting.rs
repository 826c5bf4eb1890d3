//! Corrections that change nothing, and jumps ahead, in an input loop.

use std::collections::BTreeMap;

use fastrand::Rng;
use memory_rewind::*;

use crate::recording::{jumps, lines_of_inputs, recorder, replay_of};
use crate::toy::*;

type Lines = Vec<(Tick, u32)>;

fn set(lines: &[(Tick, u32)]) -> impl Fn(&mut Diary) -> Result<(), memory_core::Error> + use<> {
    let lines = lines.to_vec();
    move |world| {
        *world.lines = lines.clone();
        Ok(())
    }
}

/// Six ticks, of which the third and the fifth wrote a line.
fn game() -> Loop {
    let mut game = input_loop(InputOptions::default(), 0);
    for (tick, input) in (0..).zip([0, 0, 20, 0, 40, 0]) {
        game.supply(0, tick, input).unwrap();
    }
    play(&mut game, 6);
    game
}

#[test]
fn a_correction_that_changes_nothing_replays_nothing_and_is_still_kept() {
    let mut game = game();
    let digests = |game: &Loop| Vec::from_iter((0..6).map(|tick| game.digest(tick).unwrap()));
    let before = digests(&game);
    game.reconcile(3, set(&[(2, 20)])).unwrap();
    assert_eq!(*game.world().lines, [(2, 20), (4, 40)]);
    assert_eq!((game.counts(), digests(&game)), (Counts::default(), before));
    assert!(!game.is_replaying() && game.pending().is_none());

    game.supply(0, 1, 10).and(game.settle()).unwrap();
    assert_eq!(*game.world().lines, [(2, 20), (4, 40)]);
}

#[test]
fn it_leaves_a_pending_rewind_as_long_as_it_was() {
    for (late, lines) in [
        (1, &[(2, 20), (4, 40)][..]),
        (3, &[(2, 20), (3, 7), (4, 40)]),
        (5, &[(2, 20), (4, 40), (5, 7)]),
    ] {
        let mut game = game();
        game.supply(0, late, 7).unwrap();
        game.reconcile(3, set(&[(2, 20)])).unwrap();
        assert_eq!((&game.world().lines[..], game.pending()), (lines, None));
        let counts = game.counts();
        assert_eq!((counts.rewinds, counts.replayed), (1, 6 - late));
    }
}

#[test]
fn a_present_that_cannot_be_held_or_taken_back_is_still_reached() {
    for (calls, fails) in [(0, false), (1, true), (2, true), (3, true)] {
        let mut game = game();
        game.world().fuse.blow_after(calls);
        assert_eq!(game.reconcile(3, set(&[(2, 20)])).is_err(), fails);
        game.reconcile(1, set(&[])).unwrap();
        assert_eq!(*game.world().lines, [(2, 20), (4, 40)]);
    }
}

/// Counts its steps in the local row of a nested table.
struct Count;

fn count(world: &mut Rows) -> &mut u32 {
    let room = world.get_mut::<Rows>("room").unwrap();
    room.value_mut("count").unwrap()
}

impl InputRules for Count {
    type World = Rows;
    type Input = ();
    type Effect = ();

    fn step(&mut self, world: &mut Rows, _: f32, _: &[(u64, ())], _: &mut Step<()>) {
        *count(world) += 1;
    }
}

#[test]
fn a_correction_of_a_local_row_alone_is_a_change() {
    for (corrected, replayed) in [(2, 0), (10, 3)] {
        let (mut world, mut room) = (Rows::new(), Rows::new());
        room.insert_local("count", Value::new(0u32));
        world.insert("room", room);
        let mut game = InputLoop::new(world, Count, [], InputOptions::default()).unwrap();
        (0..5).for_each(|tick| game.advance(tick).unwrap());
        let correct = move |world: &mut Rows| {
            *count(world) = corrected;
            Ok(())
        };
        game.reconcile(2, correct).unwrap();
        assert_eq!(*count(game.world_untracked()), corrected + 3);
        assert_eq!(game.counts().replayed, replayed);
    }
}

#[test]
fn it_is_recorded_as_a_jump_only_once_a_replay_has_made_it_again() {
    for (late, wanted) in [(false, &[0][..]), (true, &[0, 3, 6])] {
        let (mut game, mut recorder) = (input_loop(InputOptions::default(), 0), recorder());
        game.record(&mut recorder).unwrap();
        play(&mut game, 6);
        game.reconcile(3, set(&[])).unwrap();
        game.reconcile(6, set(&[])).unwrap();
        if late {
            game.supply(0, 1, 10).unwrap();
        }
        play(&mut game, 2);
        game.finalize_before(8).unwrap();
        game.record(&mut recorder).unwrap();
        let replay = replay_of(recorder);
        assert!(replay.ticks().eq(0..8));
        assert_eq!(jumps(&replay), wanted);
        assert_eq!(lines_of_inputs(&replay), *game.world().lines);
    }
}

#[test]
fn a_correction_that_undoes_a_pending_rewind_is_recorded_as_a_jump() {
    let (mut game, mut recorder) = (input_loop(InputOptions::default(), 0), recorder());
    game.record(&mut recorder).unwrap();
    play(&mut game, 4);
    game.supply(0, 1, 10).unwrap();
    game.reconcile(3, set(&[])).unwrap();
    game.finalize_before(4).unwrap();
    game.record(&mut recorder).unwrap();
    assert_eq!(lines_of_inputs(&replay_of(recorder)), [(3, 10)]);
}

#[test]
fn a_jump_of_any_distance_steps_nothing_and_closes_the_window() {
    for tick in [6, 7, 100, (1 << 63) - 1] {
        let mut game = game();
        game.jump_to(tick, set(&[(99, 1)])).unwrap();
        let last = Some(tick - 1);
        assert_eq!((game.last_tick(), game.confirmed()), (last, last));
        assert_eq!((game.earliest(), game.digest(5)), (None, None));
        assert!(!game.should_wait() && game.rules().calls.len() == 6);
        let refused = game.supply(0, tick - 1, 1);
        assert!(matches!(refused, Err(Error::TickGone { oldest, .. }) if oldest == tick));
        play(&mut game, 1);
        game.supply(1, tick, 5).and(game.settle()).unwrap();
        assert_eq!(*game.world().lines, [(99, 1), (tick, 5)]);
    }
}

#[test]
fn a_jump_that_fails_or_is_refused_changes_nothing() {
    let mut game = game();
    let (tick, next) = (5, 6);
    let stepped = Err(Error::AlreadyStepped { tick, next });
    assert_eq!(game.jump_to(5, set(&[])), stepped);
    let too_far = game.jump_to(1 << 63, set(&[]));
    assert!(matches!(too_far, Err(Error::TickAhead { .. })));
    let halfway = |world: &mut Diary| set(&[])(world).and(Err(broken()));
    assert_eq!(game.jump_to(50, halfway), Err(broken().into()));
    assert_eq!(*game.world().lines, [(2, 20), (4, 40)]);
    let place = (game.next_tick(), game.earliest(), game.confirmed());
    assert_eq!(place, (6, Some(0), None));
    assert!(game.effects().all(|e| e.status == EffectStatus::Predicted));
}

/// An input loop with no window and no memory of states: it plays all from the start.
#[derive(Default)]
struct Oracle {
    inputs: BTreeMap<(Participant, Tick), u32>,
    /// The last correction or jump of each tick.
    states: BTreeMap<Tick, Lines>,
    stepped: Vec<Tick>,
}

/// Participant 1 is away for these ticks.
const AWAY: std::ops::Range<Tick> = 40..70;

impl Oracle {
    fn inputs(&self, tick: Tick) -> Vec<(Participant, u32)> {
        let present = (0..2).filter(|who| *who == 0 || !AWAY.contains(&tick));
        let input = |who| {
            let since = if who == 1 && tick >= AWAY.end {
                AWAY.end
            } else {
                0
            };
            let last = self.inputs.range((who, since)..=(who, tick)).next_back();
            (who, last.map_or(0, |(_, input)| *input))
        };
        present.map(input).collect()
    }

    fn written(&self, from: Tick, to: Tick) -> Lines {
        let ticks = self.stepped.iter().filter(|tick| (from..to).contains(tick));
        let each = |&tick| self.inputs(tick).into_iter().map(move |(_, n)| (tick, n));
        ticks.flat_map(each).filter(|line| line.1 != 0).collect()
    }

    fn lines(&self, tick: Tick) -> Lines {
        let start = self.states.range(..=tick).next_back();
        let (from, lines) = start.map_or((0, vec![]), |(from, lines)| (*from, lines.clone()));
        [lines, self.written(from, tick)].concat()
    }
}

#[test]
fn late_inputs_corrections_and_jumps_in_any_order_end_as_a_straight_run_does() {
    let (mut spared, mut skipped) = (0, 0);
    for seed in 0..200 {
        let (mut rng, mut oracle) = (Rng::with_seed(seed), Oracle::default());
        let options = InputOptions::default().check(seed % 8 == 0);
        let (mut game, mut recorder) = (input_loop(options, 0), recorder());
        game.leave(1, AWAY.start)
            .and(game.join(1, AWAY.end))
            .unwrap();
        for turn in 0..150 {
            game.record(&mut recorder).unwrap();
            let next = game.next_tick();
            let oldest = game.earliest().unwrap_or(next);
            match rng.u8(..20) {
                0..7 => {
                    let (who, input) = (rng.u64(..2), rng.u32(..3));
                    let tick = rng.u64(oldest..next + 10);
                    if game.supply(who, tick, input).is_ok() {
                        oracle.inputs.insert((who, tick), input);
                    }
                }
                7..11 => {
                    let (tick, is_right) = (rng.u64(oldest..=next), rng.bool());
                    let lines = if is_right {
                        oracle.lines(tick)
                    } else {
                        vec![(turn, 99)]
                    };
                    let due = game.pending().map_or(0, |pending| next - pending);
                    let replayed = game.counts().replayed;
                    game.reconcile(tick, set(&lines)).unwrap();
                    oracle.states.insert(tick, lines);
                    assert_eq!(*game.world().lines, oracle.lines(next), "seed {seed}");
                    if is_right {
                        assert_eq!(game.counts().replayed - replayed, due, "seed {seed}");
                        spared += (next - tick).saturating_sub(due);
                    }
                }
                11 => {
                    let tick = next + rng.u64(..15);
                    game.jump_to(tick, set(&[(turn, 98)])).unwrap();
                    oracle.states.insert(tick, vec![(turn, 98)]);
                    let has = |tick, who| oracle.inputs.contains_key(&(who, tick));
                    let lacks = |at: &Tick| !oracle.inputs(*at).iter().all(|own| has(*at, own.0));
                    let confirmed = (tick..).find(lacks).unwrap().checked_sub(1);
                    assert_eq!(game.confirmed(), confirmed, "seed {seed}");
                    skipped += tick - next;
                }
                _ => {
                    game.advance(next).unwrap();
                    oracle.stepped.push(next);
                    assert_eq!(*game.world().lines, oracle.lines(next + 1), "seed {seed}");
                }
            }
            let (who, tick) = (rng.u64(..2), rng.u64(oldest.saturating_sub(2)..next + 12));
            let is_kept = tick >= game.earliest().unwrap_or(game.next_tick());
            assert_eq!(game.inputs(tick), is_kept.then(|| oracle.inputs(tick)));
            let supplied = oracle.inputs.get(&(who, tick)).filter(|_| is_kept);
            assert_eq!(game.supplied(who, tick), supplied);
        }
        oracle.stepped.push(game.next_tick());
        play(&mut game, 1);
        game.finalize_before(Tick::MAX).unwrap();
        game.record(&mut recorder).unwrap();

        let replay = replay_of(recorder);
        assert!(replay.ticks().eq(oracle.stepped.iter().copied()));
        assert_eq!(lines_of_inputs(&replay), oracle.lines(game.next_tick()));
        let finals = game.effects().filter(|e| e.status == EffectStatus::Final);
        let finals: Lines = finals.map(|effect| (effect.tick, effect.value)).collect();
        assert_eq!(finals, oracle.written(0, Tick::MAX), "seed {seed}");
    }
    assert!(spared > 1000 && skipped > 1000);
}

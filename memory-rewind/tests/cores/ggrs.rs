use memory_rewind::ggrs::{Config, GameStateCell, GgrsRequest, PredictRepeatLast};
use memory_rewind::{Held, MemoryError, answer_ggrs};

use crate::toy::*;

#[derive(Debug)]
pub struct Session;

impl Config for Session {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    type State = Held;
    type Address = u8;
}

#[test]
fn a_frame_whose_hold_failed_in_a_replay_never_loads_as_it_was_mispredicted() {
    let (shared, frame, mut world) = (GameStateCell::default(), 3, Diary::default());
    let save = || {
        let cell = shared.clone();
        GgrsRequest::<Session>::SaveGameState { cell, frame }
    };
    answer_ggrs(save(), &mut world).unwrap();
    world.lines.push((2, 1));
    world.fuse.blow_after(0);
    assert_eq!(answer_ggrs(save(), &mut world), Err(broken()));
    let cell = shared.clone();
    let load = GgrsRequest::<Session>::LoadGameState { cell, frame };
    let gone = Err(MemoryError::TickNotKept { tick: 3 });
    assert_eq!(answer_ggrs(load, &mut world), gone);
}

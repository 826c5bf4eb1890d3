/// The number of a step of the game.
pub type Tick = u64;

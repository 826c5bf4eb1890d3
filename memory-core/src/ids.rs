/// The number of a step of the game.
pub type Tick = u64;

/// A player, a client or another sender of inputs or messages. The game or its transport chooses
/// the numbers.
pub type Participant = u64;

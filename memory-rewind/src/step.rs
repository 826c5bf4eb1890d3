use crate::Tick;

/// One run of one tick, as the game's rules see it.
#[derive(Debug)]
pub struct Step<E> {
    pub(crate) tick: Tick,
    pub(crate) replay: bool,
    pub(crate) emitted: Vec<E>,
}

impl<E> Step<E> {
    pub(crate) fn new(tick: Tick, replay: bool) -> Self {
        Self {
            tick,
            replay,
            emitted: Vec::new(),
        }
    }

    /// The tick that is being run.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Whether this tick has run before. The world must not depend on the answer.
    pub fn is_replay(&self) -> bool {
        self.replay
    }

    /// Emits a sound, a burst of particles or the like. Call it on every run of the tick: the
    /// core reports an equal effect of the same tick only once. See [`Effects`](crate::Effects).
    pub fn emit(&mut self, effect: E) {
        self.emitted.push(effect);
    }
}

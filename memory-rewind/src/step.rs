use crate::Tick;

/// One run of one tick, as the game's rules see it.
#[derive(Debug)]
pub struct Step<E> {
    pub(crate) tick: Tick,
    pub(crate) replay: bool,
    pub(crate) is_prediction: bool,
    /// It is a prediction with a focus, and may lack effects that the whole tick has.
    pub(crate) is_narrow: bool,
    pub(crate) emitted: Vec<E>,
}

impl<E> Step<E> {
    pub(crate) fn new(tick: Tick, replay: bool) -> Self {
        Self {
            tick,
            replay,
            is_prediction: false,
            is_narrow: false,
            emitted: Vec::new(),
        }
    }

    pub(crate) fn predicted(tick: Tick, replay: bool, is_narrow: bool) -> Self {
        Self {
            is_prediction: true,
            is_narrow,
            ..Self::new(tick, replay)
        }
    }

    /// The tick that is being run.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Whether this tick has run before, if only as a prediction. The world must not depend on the
    /// answer.
    pub fn is_replay(&self) -> bool {
        self.replay
    }

    /// Whether this run is a [prediction](crate::session::Guest::set_focus), which is thrown away.
    /// The rules may then skip work that is far from the player: the tick will run again, whole.
    pub fn is_prediction(&self) -> bool {
        self.is_prediction
    }

    /// Emits a sound, a burst of particles or the like. Call it on every run of the tick: the
    /// core reports it only once. See [`Effects`](crate::Effects).
    pub fn emit(&mut self, effect: E) {
        self.emitted.push(effect);
    }
}

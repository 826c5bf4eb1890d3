// What an input loop is made of.
mod log;
mod rules;
mod time_step;
mod track;

// Its methods, by topic.
mod correcting;
mod lending;
mod predicting;
mod recording;
mod running;

use std::collections::BTreeMap;
use std::fmt;

pub use rules::{InputOptions, InputRules};

use crate::past::Past;
use crate::{Counts, Effect, Error, Focus, Held, Participant, Tick};
use log::InputLog;
use time_step::TimeStepCheck;

type Inputs<R> = Vec<(Participant, <R as InputRules>::Input)>;
type Correction<W> = Box<dyn Fn(&mut W) -> Result<(), memory_core::Error> + Send + Sync>;

/// The rewind core for peers, or for a client that predicts: one input a participant a tick,
/// guessed while it is missing.
///
/// What is held for a tick is the world as that tick *began*. The **window** is the last
/// [`depth`](InputOptions::depth) ticks that were stepped.
///
/// If a hold or a take fails in a replay, the world is left at an earlier tick, and the next
/// [`settle`](Self::settle) or [`advance`](Self::advance) finishes the replay. The same holds
/// after a panic in the rules, the world or a correction, if the game catches it: that call first
/// takes back what was half done.
///
/// | The call that panicked | What became of it |
/// |---|---|
/// | `advance` | The tick was not stepped, except perhaps in the check mode: ask `next_tick`. |
/// | `supply`, `join`, `leave` | It has taken effect. |
/// | `reconcile` | The correction is kept only if the panic came in the replay after it. |
/// | `jump_to` | The loop has not jumped. Call it again. |
///
/// The world may be half changed after a panic, so call `settle` before you read it.
pub struct InputLoop<R: InputRules> {
    world: R::World,
    rules: R,
    options: InputOptions,
    past: Past<R::Effect, Inputs<R>>,
    log: InputLog<R::Input>,
    /// What each tick of the window last ran with.
    used: BTreeMap<Tick, Inputs<R>>,
    /// Made again whenever a replay arrives at their tick, in order.
    corrections: BTreeMap<Tick, Vec<Correction<R::World>>>,
    /// The world at `next`, while a first step or a correction works on it. If that does not
    /// finish, this is still here, and is taken back. In a replay the pending rewind does that.
    undo: Option<Held>,
    /// The world as [`Self::world_untracked`] lent it out, until it next runs.
    lent: Option<Held>,
    time_step: TimeStepCheck,
    /// The first tick that has never been stepped.
    next: Tick,
    /// The tick at which the world stands: `next`, except in a replay.
    at: Tick,
    focus: Option<Focus>,
    /// The first of the last ticks, if those have run as a prediction. Only that one is held.
    prediction: Option<Tick>,
}

impl<R: InputRules> InputLoop<R> {
    /// A loop whose `world` stands at the first tick.
    pub fn new(
        world: R::World,
        rules: R,
        participants: impl IntoIterator<Item = Participant>,
        options: InputOptions,
    ) -> Result<Self, Error> {
        options.validate()?;
        let first = options.first_tick;
        let mut log = InputLog::new();
        for participant in participants {
            log.join(participant, first)?;
        }
        Ok(Self {
            world,
            rules,
            options,
            past: Past::new(options.depth, first),
            log,
            used: BTreeMap::new(),
            corrections: BTreeMap::new(),
            undo: None,
            lent: None,
            time_step: TimeStepCheck::default(),
            next: first,
            at: first,
            focus: None,
            prediction: None,
        })
    }

    /// Gives the input of `participant` for `tick`, in place of a guess or of an earlier one.
    ///
    /// If a tick has run with something else, a rewind to it becomes pending. Several late inputs
    /// cause only one replay.
    ///
    /// A tick before the window is refused with [`Error::TickGone`], which is harmless for a
    /// repeated packet. One too far [`ahead`](InputOptions::ahead) is refused with
    /// [`Error::TickAhead`], and a participant who is not in the game then with [`Error::Absent`].
    /// A refusal changes nothing.
    ///
    /// The loop has no clock, so input delay is up to you: supply each local input for
    /// [`next_tick`](Self::next_tick) plus the delay, and the default input for the ticks before
    /// the first.
    pub fn supply(
        &mut self,
        participant: Participant,
        tick: Tick,
        input: R::Input,
    ) -> Result<(), Error> {
        self.expect_within(tick, self.next.saturating_add(self.options.ahead))?;
        self.log.supply(participant, tick, input)?;
        self.review(participant, tick);
        Ok(())
    }

    /// Adds a participant from `tick` on, which may be in the window or any distance ahead.
    ///
    /// A participant is in the game at a tick if their last join or [leave](Self::leave), at or
    /// before that tick, is a join. One who comes back starts again from the default input. Two
    /// machines that accepted the same calls agree, in whatever order the calls came.
    ///
    /// It fails with [`Error::AlreadyJoined`] if the participant is in the game at `tick`. That can
    /// happen when the network delivers a join before the leave that precedes it: call it again
    /// once that has arrived.
    pub fn join(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        self.expect_within(tick, Tick::MAX)?;
        self.log.join(participant, tick)?;
        self.review(participant, tick);
        Ok(())
    }

    /// Removes a participant from `tick` on, so that nobody waits for their inputs. All sides
    /// must agree on the tick.
    ///
    /// It erases nothing: the participant's later joins, leaves and inputs count again if they
    /// come back. A join and a leave on one tick cancel out.
    ///
    /// It fails with [`Error::Absent`] if the participant is not in the game at `tick`. If their
    /// join is still on its way, call it again once that has arrived.
    pub fn leave(&mut self, participant: Participant, tick: Tick) -> Result<(), Error> {
        self.expect_within(tick, Tick::MAX)?;
        self.log.leave(participant, tick)?;
        self.review(participant, tick);
        Ok(())
    }

    /// Whether advancing would push a tick with a guessed input out of the window, after which
    /// the real one would be refused. Peers wait while this is true.
    pub fn should_wait(&self) -> bool {
        let leaving = self.next.checked_sub(self.options.depth as u64);
        leaving.is_some_and(|tick| tick >= self.past.floor && self.log.lacks(tick))
    }

    /// Hands out what has become of the effects since the last call. See [`Effects::drain`].
    ///
    /// [`Effects::drain`]: crate::Effects::drain
    pub fn effects(&mut self) -> impl Iterator<Item = Effect<R::Effect>> {
        self.past.effects.drain()
    }

    /// The last tick up to which every input has been supplied.
    ///
    /// If a tick leaves the window while one of its inputs is still a guess, this stops before that
    /// tick. To give up on the input, call [`finalize_before`](Self::finalize_before) with any
    /// later tick.
    pub fn confirmed(&self) -> Option<Tick> {
        self.before(self.log.first_missing().unwrap_or(self.next))
    }

    /// The world as `tick` began. It is absent once the tick is gone, and while a pending rewind is
    /// about to replace it. With a [focus](Self::set_focus), a tick that follows a guess is absent
    /// too, until the first `advance` or `settle` after the guess is confirmed.
    #[doc(alias("snapshot", "save"))]
    pub fn held(&self, tick: Tick) -> Option<&Held> {
        self.past.held(tick)
    }

    /// The digest of what is [held](Self::held) for `tick`. To notice a desync, peers compare the
    /// digests of [confirmed](Self::confirmed) ticks.
    pub fn digest(&self, tick: Tick) -> Option<u128> {
        self.held(tick).map(Held::digest)
    }

    /// What `tick` would be stepped with now: the input or the guess of each participant who is in
    /// the game then, in ascending order. It is absent for a tick before the window.
    pub fn inputs(&self, tick: Tick) -> Option<Vec<(Participant, R::Input)>> {
        self.expect_within(tick, Tick::MAX).ok()?;
        Some(self.inputs_of(tick))
    }

    /// The input that was [supplied](Self::supply) for `tick`. It is absent where the loop
    /// guesses, for one who is not in the game then, and for a tick before the window.
    pub fn supplied(&self, participant: Participant, tick: Tick) -> Option<&R::Input> {
        self.expect_within(tick, Tick::MAX).ok()?;
        self.log.supplied(participant, tick)
    }

    /// How many of the last ticks can run again: the option [`depth`](InputOptions::depth).
    pub fn depth(&self) -> usize {
        self.options.depth
    }

    /// The length of a tick in seconds: the option [`dt`](InputOptions::dt).
    pub fn dt(&self) -> f32 {
        self.options.dt
    }

    /// The tick to [`advance`](Self::advance) through next.
    pub fn next_tick(&self) -> Tick {
        self.next
    }

    /// The last tick that was stepped, or [skipped](Self::jump_to).
    pub fn last_tick(&self) -> Option<Tick> {
        self.before(self.next)
    }

    /// The earliest tick of the window.
    pub fn earliest(&self) -> Option<Tick> {
        Some(self.past.earliest(self.next)).filter(|earliest| *earliest < self.next)
    }

    /// The tick of the pending rewind.
    pub fn pending(&self) -> Option<Tick> {
        self.past.pending
    }

    /// Whether the world stands in the past, which between calls it does only after a failed
    /// replay. Within a step, ask [`Step::is_replay`](crate::Step::is_replay).
    pub fn is_replaying(&self) -> bool {
        self.at < self.next
    }

    /// The replays and replayed ticks so far.
    pub fn counts(&self) -> Counts {
        self.past.counts
    }

    /// The world.
    pub fn world(&self) -> &R::World {
        &self.world
    }

    /// The rules.
    pub fn rules(&self) -> &R {
        &self.rules
    }

    /// The rules, which do not roll back.
    pub fn rules_mut(&mut self) -> &mut R {
        &mut self.rules
    }

    /// Both at once, so that what watches in the rules, such as a [`Smoother`](crate::Smoother),
    /// can look at the world between steps.
    pub fn world_and_rules(&mut self) -> (&R::World, &mut R) {
        (&self.world, &mut self.rules)
    }

    /// Ends the loop. Ticks that were only predicted run whole first.
    pub fn into_parts(mut self) -> (R::World, R) {
        if self.focus.take().is_some() || self.prediction.is_some() {
            // A world that fails here fails the same way at its owner's next hold or take.
            _ = self.settle();
        }
        (self.world, self.rules)
    }

    fn before(&self, tick: Tick) -> Option<Tick> {
        (tick > self.options.first_tick).then(|| tick - 1)
    }

    fn expect_within(&self, tick: Tick, furthest: Tick) -> Result<(), Error> {
        let oldest = self.past.earliest(self.next);
        if tick < oldest {
            Err(Error::TickGone { tick, oldest })
        } else if tick > furthest {
            Err(Error::TickAhead { tick, furthest })
        } else {
            Ok(())
        }
    }

    fn expect_unstepped(&self, tick: Tick, furthest: Tick) -> Result<(), Error> {
        let next = self.next;
        if tick < next {
            return Err(Error::AlreadyStepped { tick, next });
        }
        self.expect_within(tick, furthest)
    }

    fn inputs_of(&self, tick: Tick) -> Inputs<R> {
        let all = self.log.participants();
        all.filter_map(|who| Some((who, self.input(who, tick)?)))
            .collect()
    }

    fn input(&self, participant: Participant, tick: Tick) -> Option<R::Input> {
        let guess = |participant, last: &_, age| self.rules.guess(participant, last, age);
        self.log.input(participant, tick, guess)
    }

    /// Finds the first tick from `from` on that ran with another input of `participant` than it
    /// would now. It need not be `from`, since later guesses start from that input.
    fn review(&mut self, participant: Participant, from: Tick) {
        if from >= self.next {
            return;
        }
        // Until the search has ended, assume the worst: a guess or an `==` may panic.
        let pending = self.past.pending;
        self.past.invalidate(from);
        let wrong = self.used.range(from..).find(|(tick, used)| {
            let place = used.binary_search_by_key(&participant, |(own, _)| *own);
            place.ok().map(|at| &used[at].1) != self.input(participant, **tick).as_ref()
        });
        self.past.pending = pending;
        if let Some((tick, _)) = wrong {
            self.past.invalidate(*tick);
        }
    }
}

impl<R: InputRules> fmt::Debug for InputLoop<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InputLoop")
            .field("next_tick", &self.next)
            .field("confirmed", &self.confirmed())
            .field("pending", &self.past.pending)
            .field("counts", &self.past.counts)
            .finish_non_exhaustive()
    }
}

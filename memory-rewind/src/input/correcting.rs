//! Overwriting the world with a server's state.

use super::{Correction, InputLoop, InputRules};
use crate::{Error, Held, Memory, Tick};

/// The furthest that a loop may jump. Like a first tick, it is under 2^63.
const FURTHEST: Tick = (1 << 63) - 1;

impl<R: InputRules> InputLoop<R> {
    /// Corrects a past tick with the server's state. It rolls back to the beginning of `tick`, lets
    /// `correct` overwrite any part of the world, holds that tick again, and replays to the
    /// present.
    ///
    /// The server must send the world as the tick *began*. `tick` is in the window or is the next
    /// tick, so keep [`depth`](super::InputOptions::depth) large enough for the state to arrive in
    /// time. For a later tick, use [`jump_to`](Self::jump_to).
    ///
    /// ```
    /// use memory_rewind::*;
    /// # struct Sum;
    /// # impl InputRules for Sum {
    /// #     type World = Value<u32>;
    /// #     type Input = u32;
    /// #     type Effect = ();
    /// #     fn step(&mut self, n: &mut Value<u32>, _: f32, all: &[(u64, u32)], _: &mut Step<()>) {
    /// #         **n += all[0].1;
    /// #     }
    /// # }
    ///
    /// // `Sum` adds each input to the world. The client does not know of the server's 100.
    /// let start = |sum: u32| InputLoop::new(Value::new(sum), Sum, [0], InputOptions::default());
    /// let (mut server, mut client) = (start(100)?, start(0)?);
    /// for tick in 0..10 {
    ///     for side in [&mut server, &mut client] {
    ///         side.supply(0, tick, 1)?;
    ///         side.advance(tick)?;
    ///     }
    /// }
    /// assert_ne!(client.digest(9), server.digest(9));
    ///
    /// // The server's tick 6 reaches the client.
    /// let packet = server.held(6).unwrap().to_bytes()?;
    /// let truth = Held::from_bytes(&packet)?;
    /// client.reconcile(6, move |world| world.take(&truth))?;
    /// assert_eq!(client.digest(9), server.digest(9));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// A physics world is too large to send every tick. Send it when digests differ, or let
    /// `correct` set only a few poses and velocities. The second way is not exact, since contacts
    /// and sleep stay as the client predicted them.
    ///
    /// A correction that changes nothing causes no replay, and costs two holds and two takes. Any
    /// change to the held state counts, local rows included. In a Rapier world a `body_mut` alone
    /// is a change, so compare before you set. A world that cannot be written as bytes, such as one
    /// with custom shapes, always replays. A pending rewind is carried out either way.
    ///
    /// `correct` is kept while its tick is, and runs again if a replay comes from further back, so
    /// a late input cannot undo it. If it fails it is dropped, and leaves no trace.
    pub fn reconcile(
        &mut self,
        tick: Tick,
        correct: impl Fn(&mut R::World) -> Result<(), memory_core::Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.expect_within(tick, self.next)?;
        if tick == self.next {
            let before = self.overwrite_present(&correct)?;
            // Only a recording cares whether that changed anything.
            let after = self.past.tape.is_on().then(|| self.world.hold());
            if !matches!(after, Some(Ok(after)) if Held::is_same_state(&before, &after)) {
                self.past.tape.jump(tick);
            }
            self.undo = None;
            self.corrections_at(tick).push(Box::new(correct));
            return Ok(());
        }

        self.end_loan()?;
        self.drop_prediction();
        let (before, pending) = (self.past.held(tick).cloned(), self.past.pending);
        // A present that cannot be held is reached by a replay. The correction may be its cure.
        let present = pending.is_none().then(|| self.present().ok()).flatten();
        self.past.invalidate(tick);
        self.go_back()?;
        self.replay_to(tick)?;
        let ended = || before.clone().or_else(|| self.world.hold().ok());
        self.past.tape.ended(tick, ended);
        let after = match correct(&mut self.world).and_then(|()| self.world.hold()) {
            Ok(after) => after,
            Err(error) => return self.settle().and(Err(error.into())),
        };
        self.corrections_at(tick).push(Box::new(correct));

        if !before.is_some_and(|before| Held::is_same_state(&before, &after)) {
            self.past.history.insert(tick, after);
            self.past.tape.jump(tick);
            self.past.pending = Some(tick);
        } else if present.is_some() || pending > Some(tick) {
            // That was only a look at the past, and starts no replay.
            self.past.counts.rewinds -= 1;
            (self.past.pending, self.undo) = (pending, present);
            return self.settle();
        }
        self.go_on(self.exact_end(self.next), self.next)
    }

    /// Skips ahead to `tick`, for a client that has fallen behind its server. It settles, and lets
    /// `correct` overwrite the world with the server's state as `tick` began. That is then the
    /// [next](Self::next_tick) tick. No skipped tick is stepped, so the distance costs nothing.
    ///
    /// ```
    /// use memory_rewind::*;
    /// # struct Sum;
    /// # impl InputRules for Sum {
    /// #     type World = Value<u32>;
    /// #     type Input = u32;
    /// #     type Effect = ();
    /// #     fn step(&mut self, n: &mut Value<u32>, _: f32, all: &[(u64, u32)], _: &mut Step<()>) {
    /// #         **n += all[0].1;
    /// #     }
    /// # }
    ///
    /// // `Sum` adds each input to the world.
    /// let mut client = InputLoop::new(Value::new(0), Sum, [0], InputOptions::default())?;
    /// client.supply(0, 0, 1)?;
    /// client.advance(0)?;
    ///
    /// let truth = Value::new(700u32).hold()?; // The server's world as tick 600 began.
    /// client.jump_to(600, |world| world.take(&truth))?;
    /// client.advance(600)?;
    /// assert_eq!((**client.world(), client.confirmed()), (701, Some(599)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// Afterwards the window is empty, and all effects are final. The skipped ticks emit none, and
    /// count as stepped and confirmed. The participants stay, and guesses go on from each one's
    /// last input. Joins, leaves and inputs that were given ahead still count.
    ///
    /// `tick` must be under 2^63. One that was already stepped is refused with
    /// [`Error::AlreadyStepped`]: [`reconcile`](Self::reconcile) that. If `correct` fails, it
    /// leaves no trace and the loop stays at its tick.
    pub fn jump_to(
        &mut self,
        tick: Tick,
        correct: impl FnOnce(&mut R::World) -> Result<(), memory_core::Error>,
    ) -> Result<(), Error> {
        self.expect_unstepped(tick, FURTHEST)?;
        self.overwrite_present(correct)?;
        self.undo = None;
        (self.next, self.at) = (tick, tick);
        self.past.history.clear();
        self.past.tape.jump(tick);
        self.finalize_before(tick)
    }

    /// Returns the world as it was. The next call takes that back, unless `undo` is cleared.
    fn overwrite_present(
        &mut self,
        correct: impl FnOnce(&mut R::World) -> Result<(), memory_core::Error>,
    ) -> Result<Held, Error> {
        self.settle_through(self.next)?;
        let before = self.world.hold()?;
        self.past.tape.ended(self.next, || Some(before.clone()));
        self.undo = Some(before.clone());
        match correct(&mut self.world) {
            Ok(()) => Ok(before),
            Err(error) => self.settle().and(Err(error.into())),
        }
    }

    /// The world at the next tick, if no rewind is pending.
    pub(super) fn present(&self) -> Result<Held, memory_core::Error> {
        self.undo.clone().map_or_else(|| self.world.hold(), Ok)
    }

    fn corrections_at(&mut self, tick: Tick) -> &mut Vec<Correction<R::World>> {
        self.corrections.entry(tick).or_default()
    }
}

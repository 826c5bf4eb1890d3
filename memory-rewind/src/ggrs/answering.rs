//! Meeting a session's requests.

use ggrs::{Config, DesyncDetection, GgrsRequest, InputStatus, P2PSession};

use super::bridge::GgrsBridge;
use super::options::checksum_of;
use super::session::{GgrsSession, tick};
use crate::{Error, Held, History, Memory, Step};

impl<C: Config<State = Held>, E: Clone + PartialEq> GgrsBridge<C, E> {
    /// Meets all the `requests` that the last `advance_frame` of `session` returned. For a
    /// `P2PSession`, [`advance`](Self::advance) does both, and survives a disconnect.
    ///
    /// `advance` runs one frame. It is given one input a player, which is `None` for one who has
    /// disconnected, and a [`Step`] whose tick is the frame.
    ///
    /// After an error or a caught panic the match is over, and every later call fails.
    #[doc(alias("snapshot", "save", "restore", "load"))]
    pub fn answer<M: Memory + ?Sized>(
        &mut self,
        session: &impl GgrsSession<C>,
        requests: Vec<GgrsRequest<C>>,
        world: &mut M,
        advance: impl FnMut(&mut M, &[Option<C::Input>], &mut Step<E>),
    ) -> Result<(), Error> {
        self.or_end(|this| {
            if let Some(session) = session.as_p2p() {
                expect_no_unchecked_leave(session, &requests)?;
            }
            this.meet(session, requests, world, advance)
        })
    }

    pub(super) fn meet<M: Memory + ?Sized>(
        &mut self,
        session: &impl GgrsSession<C>,
        requests: Vec<GgrsRequest<C>>,
        world: &mut M,
        mut advance: impl FnMut(&mut M, &[Option<C::Input>], &mut Step<E>),
    ) -> Result<(), Error> {
        self.expect_next(session, &requests)?;
        if let Some(session) = session.as_p2p() {
            expect_comparable(session, &requests)?;
            if self.stood == 0 {
                self.past.history = History::new(self.options.frames_for(session)?);
            }
        }
        if requests.is_empty() {
            // `advance_frame` may not have run, so its rollback may be still to come.
            return Ok(());
        }
        // The world as it stands, if GGRS has just saved or loaded it.
        let mut current = None;
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let held = world.hold()?;
                    let checksum = checksum_of(self.options.checksum, world, &held)?;
                    cell.save(frame, Some(held.clone()), Some(checksum));
                    (current, self.saved) = (Some(held), Some(self.at));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    let tick = tick(frame);
                    let held = cell
                        .load()
                        .ok_or(memory_core::Error::TickNotKept { tick })?;
                    world.take(&held)?;
                    (current, self.at) = (Some(held), tick);
                    self.past.counts.rewinds += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let held = current.take().map_or_else(|| world.hold(), Ok)?;
                    self.run(held, inputs, |inputs, step| advance(world, inputs, step));
                }
            }
        }
        let certain = std::mem::replace(&mut self.certain_before, session.certain_before());
        self.confirmed_before = self.confirmed_before.max(certain.min(self.at));
        if self.confirmed_before == self.at {
            // A recording may end here, and no later frame says how this one ended.
            self.past.tape.ended(self.at, || world.hold().ok());
        }
        let reachable = self.saved.unwrap_or(self.at);
        self.past.finalize_before(certain.min(reachable));
        Ok(())
    }

    fn run(
        &mut self,
        held: Held,
        inputs: Vec<(C::Input, InputStatus)>,
        advance: impl FnOnce(&[Option<C::Input>], &mut Step<E>),
    ) {
        let is_guess = (inputs.iter()).any(|(_, status)| *status == InputStatus::Predicted);
        let inputs = inputs.into_iter();
        let inputs = inputs.map(|(input, is)| (is != InputStatus::Disconnected).then_some(input));
        let inputs: Vec<_> = inputs.collect();
        let mut step = Step::new(self.at, self.at < self.stood);
        advance(&inputs, &mut step);
        self.past.record(&mut step, self.effect_key);
        self.past.tape.ran(self.at, Some(&held), || inputs);
        self.past.history.insert(self.at, held);
        self.at += 1;
        self.stood = self.stood.max(self.at);
        if !is_guess {
            self.confirmed_before = self.confirmed_before.max(self.at);
        }
    }

    /// Refuses, before any is met, requests that do not lead from here to where `session` stands.
    fn expect_next(
        &self,
        session: &impl GgrsSession<C>,
        requests: &[GgrsRequest<C>],
    ) -> Result<(), Error> {
        let (next, mut at, mut fits) = (session.next_frame(), self.at, true);
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { frame, .. } => fits &= tick(*frame) == at,
                GgrsRequest::AdvanceFrame { .. } => at += 1,
                GgrsRequest::LoadGameState { frame, .. } => {
                    // A session that goes back runs at most one new frame.
                    fits &= (self.at..=self.at + 1).contains(&next);
                    at = tick(*frame);
                    if fits && at < self.past.floor {
                        return Err(Error::Ggrs(format!(
                            "GGRS goes back to frame {at}, which is final: a player has \
                             disconnected whose last inputs did not reach every peer"
                        )));
                    }
                }
            }
        }
        if fits && at == next {
            return Ok(());
        }
        Err(Error::Ggrs(format!(
            "these requests do not lead from the bridge's frame {} to the session's frame {next}: \
             give each session its own bridge, and answer each `advance_frame` before the next",
            self.at
        )))
    }
}

/// Refuses desync detection in the modes in which GGRS would compare nothing, or only by chance.
fn expect_comparable<C: Config>(
    session: &P2PSession<C>,
    requests: &[GgrsRequest<C>],
) -> Result<(), Error> {
    use GgrsRequest::{AdvanceFrame, LoadGameState, SaveGameState};
    // The session does not say whether it saves sparsely. If it does not, each new frame is saved.
    let is_sparse = match requests {
        [
            ..,
            SaveGameState { .. } | LoadGameState { .. },
            AdvanceFrame { .. },
        ] => false,
        [.., last] => matches!(last, AdvanceFrame { .. }),
        [] => false,
    };
    let why = if session.desync_detection() == DesyncDetection::Off {
        return Ok(());
    } else if session.in_lockstep_mode() {
        "in lockstep, where GGRS saves no frame to compare: give the session a prediction window"
    } else if is_sparse {
        "with sparse saving, where GGRS compares only the frames that both peers happen to save: \
         turn sparse saving off"
    } else {
        return Ok(());
    };
    Err(Error::Ggrs(format!(
        "desync detection does not work {why}, or turn the detection off"
    )))
}

/// In lockstep nothing goes back. So peers that got different last inputs from a player go on in
/// different worlds, and only the packets tell.
fn expect_no_unchecked_leave<C: Config>(
    session: &P2PSession<C>,
    requests: &[GgrsRequest<C>],
) -> Result<(), Error> {
    if session.in_lockstep_mode()
        && let [GgrsRequest::AdvanceFrame { inputs }] = requests
    {
        let remotes = session.remote_player_handles();
        let is_gone = |player: &&usize| inputs[**player].1 == InputStatus::Disconnected;
        if (1..remotes.len()).contains(&remotes.iter().filter(is_gone).count()) {
            return Err(Error::Ggrs(
                "a player has left a lockstep match, and `answer` cannot see whether the other \
                 peers agree on the frame: use the bridge's `socket` and `advance`"
                    .into(),
            ));
        }
    }
    Ok(())
}

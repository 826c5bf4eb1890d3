//! Running a P2P session so that a disconnect does not make GGRS panic.
//!
//! GGRS 0.13 goes back to the frame after a disconnected player's last input, and asserts that this
//! frame is in the past. If another peer names an earlier one, it goes back there at every advance
//! but keeps the later inputs, until that frame leaves its window.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ggrs::{Config, Frame, GgrsError, NonBlockingSocket, P2PSession, PlayerHandle, SessionState};

use super::bridge::GgrsBridge;
use super::socket::{Peer, Socket, Traffic};
use crate::{Error, Held, Memory, Step};

impl<C: Config<State = Held>, E: Clone + PartialEq> GgrsBridge<C, E> {
    /// Wraps the socket with which to start a `P2PSession`, for [`advance`](Self::advance) and
    /// [`disconnect`](Self::disconnect). It sends the same packets, and reads in them how far each
    /// player's inputs have come.
    pub fn socket<S>(&self, socket: S) -> impl NonBlockingSocket<C::Address> + use<C, E, S>
    where
        S: NonBlockingSocket<C::Address>,
    {
        Socket::<C, S> {
            inner: socket,
            traffic: self.traffic.share(),
        }
    }

    /// Calls the session's `advance_frame`, and meets the requests as [`answer`](Self::answer)
    /// does. While the session synchronizes, it only polls.
    ///
    /// Where GGRS cannot go on after a disconnect, this ends the match with [`Error::Ggrs`]. A
    /// local input that is missing gives that error too, but the match goes on. Two kinds of
    /// disconnect end it:
    ///
    /// - One of three or more players drops out, and their last inputs reached only some peers.
    ///   Those peers end, since GGRS cannot make the worlds agree. Their last final frames may have
    ///   inputs that the others never got.
    /// - A timeout or another peer disconnects a player whose inputs end exactly at this peer's
    ///   frame. GGRS panics, and this catches the panic. A build with `panic = "abort"` cannot.
    pub fn advance<M: Memory + ?Sized>(
        &mut self,
        session: &mut P2PSession<C>,
        world: &mut M,
        advance: impl FnMut(&mut M, &[Option<C::Input>], &mut Step<E>),
    ) -> Result<(), Error> {
        self.poll(session)?;
        if session.current_state() != SessionState::Running {
            return Ok(());
        }
        let asked = self.or_end(|this| {
            expect_agreed_leaves(session, &mut this.traffic.lock())?;
            this.disconnect_one(session);
            this.traffic.lock().is_paused = true;
            // The session is not used after a panic, so nothing sees what that left half done.
            let requests = catch_unwind(AssertUnwindSafe(|| session.advance_frame()));
            this.traffic.lock().is_paused = false;
            match requests.map_err(|panic| gave_up(&*panic))? {
                Ok(requests) => this.meet(session, requests, world, advance).map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            }
        });
        asked?.map_err(refused)
    }

    /// Drops a remote player or a spectator, and the others at that address. Call it in place of
    /// the session's `disconnect_player`, after which GGRS panics if the player is caught up.
    ///
    /// Nothing more is received from the player, and [`advance`](Self::advance) disconnects them
    /// at the first frame at which GGRS can bear it: the next, or the one after.
    ///
    /// The match goes on without them. It is refused before the session runs, and for a player who
    /// is caught up if the prediction window is 1.
    pub fn disconnect(
        &mut self,
        session: &mut P2PSession<C>,
        player: PlayerHandle,
    ) -> Result<(), Error> {
        self.poll(session)?;
        if !session.remote_player_handles().contains(&player) {
            return session.disconnect_player(player).map_err(refused);
        }
        let traffic = &mut *self.traffic.lock();
        let Some(peer) = peer_of(session, traffic, player) else {
            return Ok(());
        };
        let why = if session.current_state() != SessionState::Running {
            "before the session runs: start another without them"
        } else if session.max_prediction() == 1 && is_caught_up(session, peer) {
            "who is caught up if its prediction window is 1: end the match"
        } else {
            if !std::mem::replace(&mut peer.is_muted, true) {
                self.leaving.push_back(player);
            }
            return Ok(());
        };
        Err(Error::Ggrs(format!(
            "GGRS cannot disconnect a player {why}"
        )))
    }

    fn poll(&mut self, session: &mut P2PSession<C>) -> Result<(), Error> {
        self.expect_in_step()?;
        self.traffic.lock().was_polled = false;
        session.poll_remote_clients();
        if self.traffic.lock().was_polled {
            return Ok(());
        }
        Err(Error::Ggrs(
            "the session does not use this bridge's socket: start it with `bridge.socket(socket)`"
                .into(),
        ))
    }

    /// One a frame, since GGRS remembers only the last frame to go back to.
    fn disconnect_one(&mut self, session: &mut P2PSession<C>) {
        let traffic = &mut *self.traffic.lock();
        let can_go = |player: &PlayerHandle| {
            peer_of(session, traffic, *player).is_none_or(|peer| !is_caught_up(session, peer))
        };
        let place = self.leaving.iter().position(can_go);
        if let Some(player) = place.and_then(|place| self.leaving.remove(place)) {
            // It refuses only a player who has gone in the meantime.
            _ = session.disconnect_player(player);
        }
    }
}

/// Whether GGRS would go back to the present frame. In lockstep it never goes back.
fn is_caught_up<C: Config>(session: &P2PSession<C>, peer: &Peer) -> bool {
    !session.in_lockstep_mode() && peer.last_frame + 1 == session.current_frame()
}

fn is_connected<C: Config>(session: &P2PSession<C>, player: PlayerHandle) -> bool {
    let stats = session.network_stats(player);
    !matches!(stats, Err(GgrsError::NotSynchronized))
}

/// The peer of a player who is remote and connected.
fn peer_of<'a, C: Config>(
    session: &P2PSession<C>,
    traffic: &'a mut Traffic<C::Address>,
    player: PlayerHandle,
) -> Option<&'a mut Peer> {
    let is_theirs = |address: &C::Address| {
        let players = session.handles_by_address(address.clone());
        players.contains(&player) && is_connected(session, player)
    };
    let found = (traffic.peers.iter_mut()).find(|(address, _)| is_theirs(address));
    found.map(|(_, peer)| peer)
}

/// Refuses to go on if another peer has dropped a player before the last input that came here.
fn expect_agreed_leaves<C: Config>(
    session: &P2PSession<C>,
    traffic: &mut Traffic<C::Address>,
) -> Result<(), Error> {
    let mut leaves: Vec<(PlayerHandle, Frame)> = Vec::new();
    for (address, peer) in &mut traffic.peers {
        // Each of its later packets says it again.
        let said = std::mem::take(&mut peer.said);
        let counts = |player| player < session.num_players() && is_connected(session, player);
        if !said.is_empty() && (session.handles_by_address(address.clone()).into_iter()).any(counts)
        {
            let gone = (0..).zip(said).filter(|(_, said)| said.is_disconnected);
            leaves.extend(gone.map(|(player, said)| (player, said.last_frame)));
        }
    }
    leaves.retain(|(player, _)| session.remote_player_handles().contains(player));
    for (player, theirs) in leaves {
        // GGRS acknowledges the inputs of a disconnected player too, but does not use them.
        let said = traffic.said.get(player).map(|said| said.last_frame);
        let acknowledged = peer_of(session, traffic, player).map(|peer| peer.last_frame);
        if let Some(ours) = acknowledged.or(said).filter(|ours| *ours > theirs) {
            return Err(Error::Ggrs(format!(
                "player {player} has disconnected, and their inputs reached this peer up to frame \
                 {ours} but another only up to frame {theirs}: GGRS cannot make the peers agree"
            )));
        }
    }
    Ok(())
}

fn refused(error: GgrsError) -> Error {
    Error::Ggrs(error.to_string())
}

fn gave_up(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    Error::Ggrs(format!(
        "GGRS has panicked, as it does if a player is disconnected while caught up: {}",
        text.unwrap_or("no message")
    ))
}

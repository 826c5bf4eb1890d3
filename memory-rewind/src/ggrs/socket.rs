//! A socket that reads along. GGRS does not say how far each player's inputs have come, and
//! whether it survives a disconnect depends on that. Its packets do say.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ggrs::{Config, Frame, Message, NULL_FRAME, NonBlockingSocket};
use memory_core::codec;
use serde::Deserialize;

/// What a peer knows of a player.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Status {
    pub is_disconnected: bool,
    pub last_frame: Frame,
}

/// GGRS 0.13's `MessageBody` up to the last variant that matters here. Its own has private fields.
/// The tests of disconnects fail if this does not match it.
#[derive(Deserialize)]
#[allow(dead_code, reason = "each field has its place in the bytes")]
enum Body {
    SyncRequest(u32),
    SyncReply(u32),
    Input(Vec<Status>, bool, Frame, Frame, Vec<u8>),
    InputAck(Frame),
}

fn body(message: &Message) -> Option<Body> {
    let bytes = codec::encode(message).ok()?;
    let (_magic, body): (u16, _) = codec::decode(&bytes).ok()?;
    Some(body)
}

/// What has gone through a session's socket.
pub(super) struct Traffic<A> {
    /// Each address that the session has sent to.
    pub peers: HashMap<A, Peer>,
    /// What this side last said of each player.
    pub said: Vec<Status>,
    /// While it is set, the session receives nothing, so that what is known here stays true.
    pub is_paused: bool,
    /// Set whenever the session asks for packets.
    pub was_polled: bool,
}

pub(super) struct Peer {
    /// The last frame whose inputs have come from it.
    pub last_frame: Frame,
    /// What it said of each player, if one of them had disconnected.
    pub said: Vec<Status>,
    /// Its packets are dropped.
    pub is_muted: bool,
}

pub(super) struct SharedTraffic<A>(Arc<Mutex<Traffic<A>>>);

impl<A> SharedTraffic<A> {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Traffic {
            peers: HashMap::new(),
            said: Vec::new(),
            is_paused: false,
            was_polled: false,
        })))
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn lock(&self) -> MutexGuard<'_, Traffic<A>> {
        // Each field is sound by itself, whatever a panic has left undone.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Socket<C: Config, S> {
    pub inner: S,
    pub traffic: SharedTraffic<C::Address>,
}

impl<C: Config, S: NonBlockingSocket<C::Address>> NonBlockingSocket<C::Address> for Socket<C, S> {
    fn send_to(&mut self, message: &Message, to: &C::Address) {
        self.inner.send_to(message, to);
        let traffic = &mut *self.traffic.lock();
        let peer = traffic.peers.entry(to.clone()).or_insert(Peer {
            last_frame: NULL_FRAME,
            said: Vec::new(),
            is_muted: false,
        });
        match body(message) {
            // GGRS acknowledges inputs in the poll in which it accepts them.
            Some(Body::InputAck(frame)) => peer.last_frame = frame,
            Some(Body::Input(statuses, ..)) => traffic.said = statuses,
            _ => {}
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(C::Address, Message)> {
        if self.traffic.lock().is_paused {
            return Vec::new();
        }
        let mut messages = self.inner.receive_all_messages();
        let mut traffic = self.traffic.lock();
        traffic.was_polled = true;
        messages.retain(|(from, message)| {
            let Some(peer) = traffic.peers.get_mut(from) else {
                return true;
            };
            if !peer.is_muted
                && let Some(Body::Input(statuses, ..)) = body(message)
                && statuses.iter().any(|status| status.is_disconnected)
            {
                peer.said = statuses;
            }
            !peer.is_muted
        });
        messages
    }
}

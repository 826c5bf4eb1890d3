//! A server or a client, behind one type.

use std::any::Any;
use std::fmt;
use std::ops::Deref;

use memory_core::{Diff, Error, Held, Memory, Row, Staged};

use crate::scene::held_kind;
use crate::{Client, OnClient, OnServer, Report, Scene, Schema, Server, Tick};

/// A [`Server`] with the schema `S`, or a [`Client`] with the schema `C`.
///
/// It lets a host and its guests have one type of world, and one set of rules. It holds and takes
/// the ticks of what it contains, so a take never turns one into the other.
///
/// # Inside a timeline
///
/// With `memory-rewind`, put the side in the world. A `Side`, a `Server` or a `Client` is always a
/// local row: it rolls back with the world, but is not in the world's digest, in the snapshot that
/// a joining guest gets, or in a replay file. Never let the shared world depend on this row, which
/// differs from side to side. When a synchronized health reaches 0, for example, have the host make
/// a change on its timeline.
///
/// | Where | Call |
/// |---|---|
/// | In the rules | `begin_frame(step.tick())`, `attach`, `despawn`, the setters and a function's `call` |
/// | Between advances, through `world_untracked` | `join`, `leave`, `receive`, `flush` and `run_calls` |
/// | In either place | A function's `request` |
///
/// The same goes for an `InputLoop`. If you edit outside the rules, a rollback undoes the edit, and
/// a `call` made there can be mistaken for the replay of an equal one. To act from outside, make a
/// change on the timeline.
///
/// - Give the packets a reliable, ordered channel of their own. They need not keep in step with the
///   session's packets.
/// - In a session, reach the timeline with `timeline_mut()`, and [`join`](Server::join) a client
///   once the host reports `Joined`.
/// - A guest that is repaired, or is sent the whole world again, keeps its `Client` and needs no
///   new `Server::join`.
// A world has one, so its size does not matter.
#[allow(clippy::large_enum_variant)]
pub enum Side<S, C> {
    /// The host's.
    Server(Server<S>),
    /// A guest's.
    Client(Client<C>),
}

macro_rules! on_either {
    ($side:expr, $own:ident => $body:expr) => {
        match $side {
            Side::Server($own) => $body,
            Side::Client($own) => $body,
        }
    };
}

impl<S, C> Side<S, C> {
    /// The server, if this is one.
    pub fn server(&mut self) -> Option<&mut Server<S>> {
        match self {
            Self::Server(server) => Some(server),
            Self::Client(_) => None,
        }
    }

    /// The client, if this is one.
    pub fn client(&mut self) -> Option<&mut Client<C>> {
        match self {
            Self::Server(_) => None,
            Self::Client(client) => Some(client),
        }
    }

    /// [`Server::begin_frame`] or [`Client::begin_frame`].
    pub fn begin_frame(&mut self, tick: Tick) -> Report {
        on_either!(self, own => own.begin_frame(tick))
    }

    /// [`Server::run_calls`] or [`Client::run_calls`].
    pub fn run_calls<Context: Any>(&mut self, context: &mut Context) -> usize {
        on_either!(self, own => own.run_calls(context))
    }
}

impl<S, C> Deref for Side<S, C> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        on_either!(self, own => own)
    }
}

impl<S, C> Memory for Side<S, C> {
    fn hold(&self) -> Result<Held, Error> {
        on_either!(self, own => own.hold())
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        on_either!(self, own => own.take(held))
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        on_either!(self, own => own.stage(held))
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        on_either!(self, own => own.diff(left, right))
    }
}

/// Each one has the kind of what it contains. `kind` gives the server's, so that is the one that
/// `Rows::register` teaches a table to build.
impl<S: Schema<OnServer>, C: Schema<OnClient>> Row for Side<S, C> {
    fn kind() -> String {
        Server::<S>::kind()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        match held.kind() == Client::<C>::kind() {
            true => Client::build(held).map(Self::Client),
            false => Server::build(held).map(Self::Server),
        }
    }

    fn __own_kind(&self) -> String {
        held_kind(self.layout.on_server).to_owned()
    }
}

impl<S, C> fmt::Debug for Side<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        on_either!(self, own => own.fmt(f))
    }
}

//! A host and its guests, which keep one game in step over a network.
//!
//! The [`Host`] has the true world and never waits. Each [`Guest`] runs a copy of its
//! [`Timeline`](crate::Timeline), and predicts ahead so that the player sees their own input at
//! once. Together they handle inputs, joining, clocks, desyncs and time-outs. They own no socket,
//! thread or clock: in each frame, at any frame rate, you carry their [packets](Packet) and tell
//! `update` how much time has passed. The feature `renet` has a transport over UDP.
//!
//! # The order of a tick
//!
//! A player acts in two ways. An [input](crate::Input) is the state of their controls, such as a
//! stick and a trigger. A *message* is something that they do now and then, such as buying a gun.
//! What the host does by itself, such as spawning a player, is a *change*.
//!
//! On every side, a tick calls the [rules](crate::TimelineRules) in this order:
//!
//! 1. `change`, for each of its changes.
//! 2. `input`, exactly once for each player, from their [`Joined`](HostEvent::Joined) to their
//!    [`Left`](HostEvent::Left).
//! 3. `answer`, for each of its messages.
//! 4. `step`, and then `stepped`.
//!
//! The host sends every guest its *journal*: the changes, inputs and messages of each tick. A tick
//! is *final* once the host can no longer roll back to it. Local rows
//! never leave their side. Everything else in the world reaches every guest.
//!
//! # Clocks
//!
//! The host runs [`tick_rate`](SessionOptions::tick_rate) ticks a second. A guest runs ahead of it
//! by the time that 95% of its packets take to get there, plus one tick. When that time changes,
//! the guest runs up to 6% faster or slower, or up to 20% if it is over 6 ticks off. If the host
//! cannot keep up, or a game misreports its time, the guest measures the host's true rate within a
//! few seconds and follows that.
//!
//! If an input or a message still arrives late, the host rolls back, by at most
//! [`cutoff`](field@crate::Settings::cutoff) ticks. It then runs up to
//! [`budget`](SessionOptions::budget) steps a tick until it has caught up. One that is later than
//! `cutoff` takes effect in the next tick. A guest's actions never land on an earlier tick than its
//! previous one did.
//!
//! A guest that has fallen behind the host, as after a hang, is [catching up](Status::CatchingUp).
//! If it has lost more ticks than `timeout` and `depth` together, it is sent the world anew. A
//! guest that is 30 ticks too far ahead, as after a pause of the host, waits. To pause a game, keep
//! updating and have the rules stand still: a longer pause than
//! [`timeout`](SessionOptions::timeout) ends the session.
//!
//! # Leaving and outages
//!
//! - After [`Guest::leave`] or [`Host::disconnected`], the messages that have arrived are answered,
//!   and the host reports `Left`.
//! - After [`Host::dismiss`] or [`Host::turn_away`], the guest ends at once, and gets its waiting
//!   messages back.
//! - In an outage shorter than `timeout`, the guest runs on for up to `depth` ticks, waits, and
//!   then catches up. No message is lost. After a longer one, both sides end with
//!   [`Parting::TimedOut`].
//! - If the connection breaks, make a new one and call [`Guest::reconnect`].
//!
//! A guest that hears its host but makes no progress also ends, and a [`Parting`] tells both sides
//! why. Every message that [`Guest::send`] accepts is either answered once or [handed
//! back](Guest::unanswered).
//!
//! # Bad packets and trust
//!
//! A packet that cannot be read, or that exceeds a [`Limit`], ends its sender's session with a
//! [`Parting`] that names the cause. It never fails a call of the host, or disturbs another guest.
//! Three things are left to you:
//!
//! - The transport says who a guest is, so logging in and encryption are its job.
//! - Your rules must cope with any value of the input and message types, such as a NaN or an id
//!   that does not exist.
//! - A guest takes the world that its host sends, and a forged world can make a step panic. Join
//!   only a host that you trust that far.
//!
//! # Bandwidth
//!
//! An input is sent only when it changes. The host sends each tick's journal in three packets in a
//! row, or up to five on a link that loses many, so that a lost packet holds nothing up. A change
//! of input or a message therefore costs that many times its size, for every guest.

// What both sides use.
mod frame;
mod options;
mod report;

mod hand;

mod guest;
mod host;

pub use crate::connection::packet::{Channel, Packet};
pub use crate::parting::{Awaited, Limit, Parting};
pub use guest::Guest;
pub use host::Host;
pub use options::SessionOptions;
pub use report::{Figures, HostEvent, Repair, Status, Unanswered};

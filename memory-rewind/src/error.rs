use crate::parting::{Limit, Parting};
use crate::{Diff, MessageId, Participant, Tick};

/// Why a call failed. The core is still usable, unless the error says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A hold, a take or a correction failed. The next call picks up what was left undone.
    ///
    /// The message is that of the wrapped error, which `source()` returns.
    #[error("{0}")]
    Memory(#[from] memory_core::Error),
    /// A setting or an option is out of range.
    #[error("`{name}` must be {rule}, not {found}")]
    Invalid {
        /// The setting, option or number.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
        /// What it is.
        found: String,
    },
    /// The text of the settings could not be read.
    #[error("cannot read the settings: {0}")]
    Settings(String),
    /// The tick can no longer run again.
    #[error("tick {tick} is gone: the oldest that can still run is {oldest}")]
    TickGone {
        /// The tick that was asked for.
        tick: Tick,
        /// The oldest that would have been accepted.
        oldest: Tick,
    },
    /// The tick is too far in the future for this call.
    #[error("tick {tick} is too far ahead: the furthest for this call is {furthest}")]
    TickAhead {
        /// The tick that was asked for.
        tick: Tick,
        /// The furthest that would have been accepted.
        furthest: Tick,
    },
    /// The input loop was asked to advance through a tick a second time.
    #[error("tick {tick} was already stepped: advance to {next}, or use `rewind_to`")]
    AlreadyStepped {
        /// The tick that was asked for.
        tick: Tick,
        /// The tick that comes next.
        next: Tick,
    },
    /// The participant has not joined by that tick, or has left.
    #[error("participant {participant} is not in the game at tick {tick}")]
    Absent {
        /// The participant.
        participant: Participant,
        /// The tick.
        tick: Tick,
    },
    /// The number of a participant is in use at the tick of a join.
    #[error("participant {participant} is already in the game at that tick, and must leave first")]
    AlreadyJoined {
        /// The participant.
        participant: Participant,
    },
    /// The check mode replayed a tick and got another result. The tick has been stepped.
    #[error(
        "tick {tick} gave another result when it was replayed, \
         so its step depends on something that is not held:\n{diff}"
    )]
    Mismatch {
        /// The first tick whose step differed.
        tick: Tick,
        /// The world after that step: on the left as it was, on the right as replayed.
        diff: Diff,
    },
    /// A sender has too many messages waiting. This one was not kept, and can be sent again.
    #[error("sender {sender} already has {limit} messages waiting, the limit `waiting_limit`")]
    Flood {
        /// The sender.
        sender: Participant,
        /// The limit.
        limit: usize,
    },
    /// A timeline cannot tell whether the message is a duplicate. It was not kept.
    #[error(
        "{id} is too old to tell whether it was posted before, since its sender has left over \
         1,024 gaps in its numbers since: count them up by one"
    )]
    Forgotten {
        /// The message.
        id: MessageId,
    },
    /// A call for a server's timeline was made on a guest's.
    #[error(
        "only a server or a host makes changes, saves and loads: a guest acts by sending messages"
    )]
    NotAServer,
    /// A call that a host or a guest makes itself was made on its timeline.
    #[error("`{call}` belongs to this timeline's session: use the methods of its host or guest")]
    InSession {
        /// The name of the method.
        call: &'static str,
    },
    /// State that all sides share was changed through a core's `world_untracked`. The call can be
    /// made again.
    #[error(
        "shared state was changed through `world_untracked`, and that is undone: \
         use a timeline's `change` or `world_mut`, or an input loop's `reconcile`\n{diff}"
    )]
    Untracked {
        /// What was changed, with the old values on the left.
        diff: String,
    },
    /// A panic left the world half changed, and nothing was held to go back to. That happens on
    /// a timeline without settings.
    #[error(
        "a panic left the world half changed at tick {tick}, with no held tick to go back to: \
         load a saved game"
    )]
    Interrupted {
        /// The current tick.
        tick: Tick,
    },
    /// A clock that was set is too far ahead of the world.
    #[error(
        "reaching the clock takes {ticks} steps, past the limit `catch_up_limit` of {limit}: \
         raise it if you trust that clock"
    )]
    CatchUp {
        /// How far the clock is ahead.
        ticks: u64,
        /// The limit.
        limit: u64,
    },
    /// A recorder was refused, or its recording cannot go on. The game is as it was.
    #[error("cannot record: {0}")]
    Recording(String),
    /// The GGRS bridge cannot do this in the session's mode, or the match cannot go on.
    #[error("{0}")]
    Ggrs(String),
    /// A guest's session is over, until it [reconnects](crate::session::Guest::reconnect).
    #[error("the session has ended: {0}")]
    Ended(Parting),
    /// A guest was given a message or an input before it had joined and caught up, or it is a
    /// spectator.
    #[error("this guest is not playing: it may act only while its status is `Playing`")]
    NotPlaying,
    /// Presses are given faster than ticks run. This input was not kept.
    #[error(
        "{limit} presses already wait for their tick: give a press only in the frame in which it \
         begins, and let `without_presses` keep the buttons that are held"
    )]
    Presses {
        /// The limit.
        limit: usize,
    },
    /// No guest has this number.
    #[error("the host has no guest {0}")]
    NoGuest(Participant),
    /// A message, an input, a change or a profile was not sent.
    #[error("it would go past the limit `{name}` of {limit} bytes")]
    Unsent {
        /// Which limit.
        name: Limit,
        /// The limit.
        limit: usize,
    },
}

impl Error {
    /// Passes if `holds`, and otherwise refuses what is called `name`.
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        rule: &'static str,
        found: impl ToString,
    ) -> Result<(), Self> {
        if holds {
            return Ok(());
        }
        let found = found.to_string();
        Err(Self::Invalid { name, rule, found })
    }
}

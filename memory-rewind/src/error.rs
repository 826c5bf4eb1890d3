use crate::parting::Parting;
use crate::{Diff, MemoryError, MessageId, Participant, Tick};

/// Why a call failed. The core is still usable, unless the error says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A hold, a take or a correction failed. The next call picks up what was left undone.
    ///
    /// The message is that of the wrapped error, which `source()` returns.
    #[error("{0}")]
    Memory(#[from] MemoryError),
    /// A setting, an option or a number in a welcome is out of range.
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
    /// The timeline does not have the message.
    #[error("{id} is not kept: its tick is gone, it was dropped, or it was never posted")]
    MessageGone {
        /// The message.
        id: MessageId,
    },
    /// The message is in the journal, which every copy follows.
    #[error("{id} is in the journal at tick {tick}, and can no longer move")]
    Journaled {
        /// The message.
        id: MessageId,
        /// Its tick.
        tick: Tick,
    },
    /// The journal was read from an index that it does not have.
    #[error("the journal can be read from {first} to {end}, not from {index}: join again")]
    NotInJournal {
        /// The index that was asked for.
        index: u64,
        /// The oldest entry that is kept.
        first: u64,
        /// The index of the next entry.
        end: u64,
    },
    /// An entry was put into a copy before the ones that precede it.
    #[error("entry {index} came before entry {wanted}: read the journal from {wanted}")]
    JournalGap {
        /// The entry that was put.
        index: u64,
        /// The entry that comes next.
        wanted: u64,
    },
    /// A copy can no longer reach the server's state.
    #[error("this copy differs from the server's at tick {tick} for good: join again")]
    Adrift {
        /// A tick that is gone and would have to run again, or one at which a world was edited.
        tick: Tick,
    },
    /// A call for a client's copy was made on a server's timeline.
    #[error("only a copy follows a journal: make this timeline with `TimelineOptions::client`")]
    NotACopy,
    /// A call for a server's timeline was made on a client's copy.
    #[error(
        "only a server makes changes, keeps a journal and welcomes clients: \
         a copy follows it, and acts by posting messages"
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
    /// The ticks of a welcome are long past on this copy, so their effects would be lost.
    #[error(
        "the welcome's clock is at tick {clock}, and this copy has played up to {played}: \
         make a new timeline for a new game, or for a server that has fallen this far behind"
    )]
    NewGame {
        /// The clock of the welcome.
        clock: Tick,
        /// The first tick that is not final on the copy.
        played: Tick,
    },
    /// The two halves of a welcome do not belong together.
    #[error("the held tick is not the one that came with this welcome")]
    WrongWelcome,
    /// A panic left the world half changed, and nothing was held to go back to. That happens on
    /// a timeline without settings, and in the take of a join.
    #[error(
        "a panic left the world half changed at tick {tick}, with no held tick to go back to: \
         a copy must join again, and a server must load a saved game"
    )]
    Interrupted {
        /// The current tick.
        tick: Tick,
    },
    /// The clock of a welcome, or one that was set, is too far ahead of the world.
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
        /// The limit's name.
        name: &'static str,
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

use serde::{Deserialize, Serialize};

use crate::{MessageId, Participant, Tick};

/// A message, and the tick at which its sender acted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamped<M> {
    /// Which message it is.
    pub id: MessageId,
    /// The stamp.
    pub tick: Tick,
    /// The game's own content.
    pub message: M,
}

/// The tick on which a message will be answered, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Landing {
    /// On its stamp, which is from the current tick to `cutoff` ahead of the clock.
    OnTime(Tick),
    /// On its stamp, which is past but still kept: the world goes back.
    Late(Tick),
    /// On the next tick to run, since its stamp is too far ahead.
    TooEarly(Tick),
    /// On the next tick to run, since its stamp is gone.
    Missed(Tick),
    /// Not again: it has been posted before.
    Duplicate,
}

impl Landing {
    /// The tick on which the message will be answered, if that is not its stamp.
    pub fn moved_to(self) -> Option<Tick> {
        match self {
            Self::TooEarly(tick) | Self::Missed(tick) => Some(tick),
            Self::OnTime(_) | Self::Late(_) | Self::Duplicate => None,
        }
    }
}

/// One thing that a timeline did in a tick, as a replay file records it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event<M, C, I = ()> {
    /// A message was answered.
    Message(MessageId, M),
    /// A change was made.
    Change(C),
    /// A host's world was edited, or a game was loaded. Only its guests are told.
    #[doc(hidden)]
    Edited,
    /// A player of a session had this input.
    Input(Participant, I),
}

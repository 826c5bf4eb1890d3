use serde::{Deserialize, Serialize};

use crate::{Error, Held, MemoryError, MessageId, Participant, Tick};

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
    /// The tick, if it is not the stamp. Tell the sender, who then calls
    /// [`move_message`](crate::Timeline::move_message).
    pub fn moved_to(self) -> Option<Tick> {
        match self {
            Self::TooEarly(tick) | Self::Missed(tick) => Some(tick),
            Self::OnTime(_) | Self::Late(_) | Self::Duplicate => None,
        }
    }
}

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry<M, C> {
    /// Its place in the journal, counted from 0.
    pub index: u64,
    /// The tick that it belongs to.
    pub tick: Tick,
    /// What happened.
    pub event: Event<M, C>,
}

/// What an [`Entry`] or a replay file records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event<M, C, I = ()> {
    /// A message was answered.
    Message(MessageId, M),
    /// A change was made.
    Change(C),
    /// The server's world was [edited](crate::Timeline::world_mut), or a game was
    /// [loaded](crate::Timeline::load). A copy is adrift from here on. No replay file has it.
    Edited,
    /// A player of a session had this input. Only a replay file has it.
    Input(Participant, I),
}

/// Refuses a world that must stay on its side as a whole.
pub(crate) fn expect_shared(world: &Held) -> Result<(), MemoryError> {
    if !world.is_local() {
        return Ok(());
    }
    Err(MemoryError::NotPortable {
        cause: format!(
            "the world is a `{}`, which is local and never sent",
            world.kind()
        ),
        remedy: "make it a field of a struct that derives `Memory`, or a row of a `Rows`".into(),
    })
}

/// What a client needs, beside a [`Held`](crate::Held), to [join](crate::Timeline::join).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome<M, C> {
    /// The tick of the `Held`.
    pub(super) tick: Tick,
    /// Its digest, as bytes since not every format has `u128`.
    pub(super) digest: [u8; 16],
    pub(super) clock: Tick,
    /// The part of the journal that is not in the `Held`, in order.
    pub(super) entries: Vec<Entry<M, C>>,
    pub(super) next_index: u64,
}

impl<M, C> Welcome<M, C> {
    /// For a copy that numbers the entries itself, and is given all from `tick` on.
    pub(crate) fn bare(tick: Tick, held: &Held) -> Self {
        Self {
            tick,
            digest: held.digest().to_le_bytes(),
            clock: tick,
            entries: Vec::new(),
            next_index: 0,
        }
    }

    /// Checks the numbers, which came from the other side.
    pub(super) fn validate(&self, limit: u64) -> Result<(), Error> {
        for (name, number) in [
            ("welcome.tick", self.tick),
            ("welcome.clock", self.clock),
            ("welcome.next_index", self.next_index),
        ] {
            // A copy counts up from each of them, and must never reach the end of a `u64`.
            Error::require(number < 1 << 63, name, "under 2^63", number)?;
        }
        let ticks = self.clock.saturating_sub(self.tick);
        if ticks > limit {
            return Err(Error::CatchUp { ticks, limit });
        }
        let mut least = 0;
        for &Entry { index, tick, .. } in &self.entries {
            let in_order = (least..self.next_index).contains(&index);
            let rule = "above the one before it, and under `next_index`";
            Error::require(in_order, "welcome.entries.index", rule, index)?;
            let rule = "at least the welcome's own tick";
            Error::require(tick >= self.tick, "welcome.entries.tick", rule, tick)?;
            least = index + 1;
        }
        Ok(())
    }
}

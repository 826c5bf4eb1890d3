//! Lending the world out between steps.

use super::{InputLoop, InputRules};
use crate::{Error, Held, Memory};

impl<R: InputRules> InputLoop<R> {
    /// The world, for the parts of it that are not held, such as an outgoing queue.
    ///
    /// A rewind would undo a change to what is held. So if the digest has changed, the next call
    /// that runs the world takes the change back and fails with [`Error::Untracked`]: make it with
    /// [`reconcile`](Self::reconcile). While the window is empty, as before the first advance,
    /// any change stands. The check costs one more hold for each advance that follows this call.
    /// A loop with a [focus](Self::set_focus) may not be able to check: its next prediction then
    /// undoes such a change without an error.
    pub fn world_untracked(&mut self) -> &mut R::World {
        if self.lent.is_none() && !self.is_replaying() {
            // A world that cannot be held says so at the next advance.
            self.lent = self.present().ok();
            if self.past.pending.is_none() && self.prediction.is_none() {
                self.past.tape.ended(self.next, || self.lent.clone());
            }
        }
        &mut self.world
    }

    /// Comes before the world moves on. Returns the world as it is, if that had to be held.
    pub(super) fn end_loan(&mut self) -> Result<Option<Held>, Error> {
        // A memory that is local by its type, such as a sync server, trades its packets this way.
        let is_guarded = self.earliest().is_some() && self.undo.is_none();
        let Some(before) = self
            .lent
            .clone()
            .filter(|lent| is_guarded && !lent.is_local())
        else {
            self.lent = None;
            return Ok(None);
        };
        let after = self.world.hold();
        if matches!(&after, Ok(after) if after.digest() == before.digest()) {
            self.lent = None;
            return Ok(after.ok());
        }
        self.undo = Some(before.clone());
        self.drop_prediction();
        self.lent = None;
        let diff = self.world.diff(&before, &after?);
        self.settle()?;
        let diff = diff?.to_string();
        Err(Error::Untracked { diff })
    }
}

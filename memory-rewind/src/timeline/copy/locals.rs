//! A copy's local rows, while its shared rows start over from a welcome.
//!
//! A welcome has no local rows, so the copy takes them from a tick of its own. If its earliest is
//! later than the welcome's, they stand still until the shared rows have reached it.
//!
//! A row that is local by its type may follow the ticks itself, as a sync client does, and must
//! then see them in order. So it runs those ticks, and is put back only after the last of them.

use crate::timeline::{Input, Timeline, TimelineRules};
use crate::{Held, Memory, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Takes a welcome's tick, with the local rows as they were before `sure`. Returns the tick to
    /// keep in its place, since going back to the welcome's would not restore those.
    pub(in crate::timeline) fn take_welcome(
        &mut self,
        (tick, held): (Tick, &Held),
        sure: Tick,
    ) -> Result<Held, memory_core::Error> {
        let own = self.own_tick(sure.min(tick), tick);
        let own = own.filter(|(_, own)| own.has_locals());
        let is_later = own.as_ref().is_some_and(|(of, _)| *of > tick);
        let now = (is_later && !self.torn).then(|| self.world.hold().ok());
        self.take(held)?;
        // After the welcome has been taken once, so that one that is refused changes nothing.
        if let Some((_, own)) = &own {
            let own = (now.flatten()).map_or(own.clone(), |now| own.with_local_types_of(&now));
            let taken = self.world.take(&own).and_then(|()| self.world.take(held));
            taken.inspect_err(|_| self.adrift = true)?;
        }
        self.own_locals = own.filter(|(of, _)| *of > tick);
        let whole = self.world.hold().ok();
        let whole = whole.filter(|whole| whole.digest() == held.digest());
        Ok(whole.unwrap_or_else(|| held.clone()))
    }

    /// This copy's earliest tick from `from` on. There is none if the local rows are right for
    /// `welcome` as they are.
    fn own_tick(&self, from: Tick, welcome: Tick) -> Option<(Tick, Held)> {
        let mut history = self.past.history.iter();
        let kept = history.find(|(tick, _)| (from..self.tick).contains(tick));
        let tick = kept.map_or(self.tick, |(tick, _)| tick);
        if let Some(standing) = self.own_locals.as_ref().filter(|(of, _)| *of >= tick) {
            return Some(standing.clone());
        }
        let held = match kept {
            Some((_, held)) => held.clone(),
            None if self.torn => self.beginning.clone()?,
            None if tick > welcome.max(self.options.first_tick) => self.world.hold().ok()?,
            None => return None,
        };
        Some((tick, held))
    }

    /// Comes after each step, and undoes what it did to local rows that have had its tick before.
    pub(in crate::timeline) fn keep_own_locals(&mut self) -> Result<(), memory_core::Error> {
        if let Some((of, own)) = self.own_locals.as_ref().filter(|(of, _)| self.tick < *of) {
            self.torn = true;
            let now = self.world.hold()?;
            let own = match self.tick + 1 < *of {
                true => own.with_local_types_of(&now),
                false => own.clone(),
            };
            self.world.take(&own)?;
            self.world.take(&now.without_locals())?;
            self.torn = false;
        }
        Ok(())
    }
}

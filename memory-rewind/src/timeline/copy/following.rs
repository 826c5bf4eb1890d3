//! How a guest's copy follows the host.

use std::ops::Range;

use crate::timeline::agenda::Agenda;
use crate::timeline::{Event, Input, Timeline, TimelineRules};
use crate::{Error, Held, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Takes in the next message or change of the host's journal. A message that was posted here
    /// gives way to it, and if that was predicted rightly nothing replays.
    pub(crate) fn follow(&mut self, tick: Tick, event: Event<R::Message, R::Change>) {
        self.end_edit();
        let own = match &event {
            Event::Message(id, message) => Some((*id, message)),
            Event::Change(_) | Event::Edited | Event::Input(..) => None,
        };
        let predicted = own.and_then(|(id, _)| self.agenda.waits_on(id));
        let earliest = predicted.map_or(tick, |predicted| predicted.min(tick));
        self.adrift |= earliest < self.oldest();
        if self.adrift {
            return;
        }
        let as_predicted = own.is_some_and(|(id, message)| {
            let first = self.agenda.waiting_on(tick).next();
            first.is_some_and(|own| own.id == id && own.message == *message)
        });
        if let Some((id, _)) = own {
            self.agenda.remove_waiting(id);
        }
        if !as_predicted {
            self.touch(earliest);
        }
        self.agenda.add_journaled(tick, event);
    }

    /// Whether this copy must start over: news came for a tick that is gone, or a tick is gone with
    /// a message on it that the host never confirmed. So must one that was interrupted or edited.
    pub(crate) fn is_adrift(&self) -> bool {
        self.adrift || (self.options.is_copy() && (self.is_interrupted() || self.is_edited()))
    }

    /// Sets the oldest tick to go back to, in place of the clock less `cutoff`.
    pub(crate) fn set_horizon(&mut self, horizon: Tick) {
        self.horizon = Some(horizon);
    }

    /// Starts over from the host's world at `tick`. What the ticks from `sure` on did to the local
    /// rows is undone. Messages that wait here are kept, unless they are of an earlier tick.
    pub(crate) fn start_over(&mut self, tick: Tick, held: &Held, sure: Tick) -> Result<(), Error> {
        self.end_prediction()?;
        let stale = self.past.pending.filter(|tick| *tick < sure);
        if stale.is_some_and(|tick| self.held(tick).is_some_and(Held::has_locals)) {
            self.replay_to(self.tick)?;
        }
        let mut agenda = Agenda::new();
        for message in self.waiting().filter(|own| own.tick >= tick) {
            agenda.add_waiting(message.clone());
        }
        let held = self.take_welcome((tick, held), sure)?;
        self.agenda = agenda;
        (self.clock, self.stood) = (tick, tick);
        (self.adrift, self.loan) = (false, None);
        self.carried.1.clear();
        self.past.history.clear();
        self.past.history.insert(tick, held.clone());
        self.past.floor = tick;
        self.past.tape.start_over(tick);
        self.stand_at(tick, held);
        Ok(())
    }

    /// Comes after starting over past `ticks`, which ran here only as predictions.
    pub(crate) fn cancel_effects(&mut self, ticks: Range<Tick>) {
        self.past.effects.cancel(ticks);
    }
}

use std::collections::BTreeMap;

use super::{Entry, Event, MessageId, Stamped};
use crate::{Participant, Tick};

/// The changes and messages of every tick that may still run.
pub(super) struct Agenda<M, C> {
    plans: BTreeMap<Tick, Plan<M, C>>,
    /// The tick of each message that waits: one that has no place in the journal yet.
    waiting: BTreeMap<Participant, BTreeMap<u64, Tick>>,
}

/// What one tick does before its step. The numbers are indexes into the journal.
pub(super) struct Plan<M, C> {
    pub changes: Vec<(Option<u64>, C)>,
    /// Whether a change was made "now" here, ahead of the step.
    pub changed_early: bool,
    /// In the journal's order, which is the order in which they were first answered.
    pub journaled: Vec<(u64, MessageId, M)>,
    /// Answered after those, in order of arrival.
    pub waiting: Vec<Stamped<M>>,
}

impl<M, C> Default for Plan<M, C> {
    fn default() -> Self {
        Self {
            changes: Vec::new(),
            changed_early: false,
            journaled: Vec::new(),
            waiting: Vec::new(),
        }
    }
}

impl<M: Clone, C: Clone> Agenda<M, C> {
    pub fn new() -> Self {
        Self {
            plans: BTreeMap::new(),
            waiting: BTreeMap::new(),
        }
    }

    pub fn get_mut(&mut self, tick: Tick) -> Option<&mut Plan<M, C>> {
        self.plans.get_mut(&tick)
    }

    pub fn plan(&mut self, tick: Tick) -> &mut Plan<M, C> {
        self.plans.entry(tick).or_default()
    }

    pub fn add_waiting(&mut self, message: Stamped<M>) {
        let numbers = self.waiting.entry(message.id.sender).or_default();
        numbers.insert(message.id.number, message.tick);
        self.plan(message.tick).waiting.push(message);
    }

    pub fn remove_waiting(&mut self, id: MessageId) -> Option<Stamped<M>> {
        let tick = self.unlist(id)?;
        let waiting = &mut self.plan(tick).waiting;
        let place = waiting.iter().position(|message| message.id == id)?;
        Some(waiting.remove(place))
    }

    pub fn first_waiting(&self, tick: Tick) -> Option<&Stamped<M>> {
        self.plans.get(&tick)?.waiting.first()
    }

    /// Moves the messages that wait on `tick` to its journaled ones. `write` gives their indexes.
    pub fn journal_waiting(&mut self, tick: Tick, mut write: impl FnMut(Event<M, C>) -> u64) {
        let Some(plan) = self.get_mut(tick) else {
            return;
        };
        // Cloned before anything moves, so that a panic in `clone` loses no message.
        let clones: Vec<_> = plan.waiting.iter().map(|own| own.message.clone()).collect();
        let waiting = std::mem::take(&mut plan.waiting);
        for (Stamped { id, message, .. }, clone) in waiting.into_iter().zip(clones) {
            self.unlist(id);
            let index = write(Event::Message(id, clone));
            self.plan(tick).journaled.push((index, id, message));
        }
    }

    pub fn add_entry(&mut self, Entry { index, tick, event }: Entry<M, C>) {
        let plan = self.plan(tick);
        match event {
            Event::Message(id, message) => plan.journaled.push((index, id, message)),
            Event::Change(change) => plan.changes.push((Some(index), change)),
        }
    }

    /// All that has a place in the journal, in its order.
    pub fn entries(&self) -> Vec<Entry<M, C>> {
        let mut entries = Vec::new();
        for (&tick, plan) in &self.plans {
            let changes = plan.changes.iter();
            let changes = changes.filter_map(|(index, change)| {
                index.map(|index| (index, Event::Change(change.clone())))
            });
            let messages = plan.journaled.iter();
            let messages =
                messages.map(|(index, id, message)| (*index, Event::Message(*id, message.clone())));
            let events = changes.chain(messages);
            entries.extend(events.map(|(index, event)| Entry { index, tick, event }));
        }
        entries.sort_by_key(|entry| entry.index);
        entries
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Stamped<M>> {
        self.plans.values().flat_map(|plan| &plan.waiting)
    }

    pub fn waiting_count(&self, sender: Participant) -> usize {
        self.waiting.get(&sender).map_or(0, BTreeMap::len)
    }

    pub fn waits_on(&self, id: MessageId) -> Option<Tick> {
        self.waiting.get(&id.sender)?.get(&id.number).copied()
    }

    pub fn journaled_on(&self, id: MessageId) -> Option<Tick> {
        let mut plans = self.plans.iter();
        let found = plans.find(|(_, plan)| plan.journaled.iter().any(|(_, own, _)| *own == id));
        found.map(|(tick, _)| *tick)
    }

    /// Returns the first of the forgotten ticks on which a message still waited.
    pub fn forget_before(&mut self, tick: Tick) -> Option<Tick> {
        let mut stranded = None;
        while let Some(first) = self.plans.first_entry().filter(|first| *first.key() < tick) {
            for message in first.remove().waiting {
                self.unlist(message.id);
                stranded.get_or_insert(message.tick);
            }
        }
        stranded
    }

    fn unlist(&mut self, id: MessageId) -> Option<Tick> {
        let numbers = self.waiting.get_mut(&id.sender)?;
        let tick = numbers.remove(&id.number);
        if numbers.is_empty() {
            self.waiting.remove(&id.sender);
        }
        tick
    }
}

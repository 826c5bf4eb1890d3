use std::collections::BTreeMap;

use super::{Event, Stamped};
use crate::{MessageId, Participant, Tick};

/// How many messages came to wait before this one.
type Arrival = u64;

/// The changes and messages of every tick that may still run.
pub(super) struct Agenda<M, C> {
    ticks: BTreeMap<Tick, TickAgenda<M, C>>,
    /// The tick and the arrival of each message that waits: one that has no place in the journal
    /// yet.
    waiting: BTreeMap<Participant, BTreeMap<u64, (Tick, Arrival)>>,
    arrivals: Arrival,
}

/// What one tick does before its step.
pub(super) struct TickAgenda<M, C> {
    /// Each with whether it is in the journal.
    pub changes: Vec<(bool, C)>,
    /// Whether a change was made "now" here, ahead of the step.
    pub changed_early: bool,
    /// In the journal's order, which is the order in which they were first answered.
    pub journaled: Vec<(MessageId, M)>,
    /// Answered after those, in order of arrival.
    pub waiting: BTreeMap<Arrival, Stamped<M>>,
}

impl<M, C> Default for TickAgenda<M, C> {
    fn default() -> Self {
        Self {
            changes: Vec::new(),
            changed_early: false,
            journaled: Vec::new(),
            waiting: BTreeMap::new(),
        }
    }
}

impl<M, C> TickAgenda<M, C> {
    fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.journaled.is_empty() && self.changes.is_empty()
    }
}

impl<M: Clone, C: Clone> Agenda<M, C> {
    pub fn new() -> Self {
        Self {
            ticks: BTreeMap::new(),
            waiting: BTreeMap::new(),
            arrivals: 0,
        }
    }

    pub fn get_mut(&mut self, tick: Tick) -> Option<&mut TickAgenda<M, C>> {
        self.ticks.get_mut(&tick)
    }

    pub fn at(&mut self, tick: Tick) -> &mut TickAgenda<M, C> {
        self.ticks.entry(tick).or_default()
    }

    /// The messages of `tick`, in the order in which they are answered.
    pub fn messages(&self, tick: Tick) -> impl Iterator<Item = (MessageId, &M)> {
        self.ticks.get(&tick).into_iter().flat_map(|agenda| {
            let journaled = agenda.journaled.iter();
            let journaled = journaled.map(|(id, message)| (*id, message));
            journaled.chain(agenda.waiting.values().map(|own| (own.id, &own.message)))
        })
    }

    pub fn changes(&self, tick: Tick) -> impl Iterator<Item = &C> {
        let agenda = self.ticks.get(&tick).into_iter();
        agenda.flat_map(|agenda| agenda.changes.iter().map(|(_, change)| change))
    }

    /// All that `tick` does before its step, in order, if it has these `inputs`.
    pub fn events<I>(
        &self,
        tick: Tick,
        inputs: impl Iterator<Item = (Participant, I)>,
    ) -> Vec<Event<M, C, I>> {
        let inputs = inputs.map(|(player, input)| Event::Input(player, input));
        let changes = self.changes(tick).cloned().map(Event::Change);
        let messages = self.messages(tick);
        let messages = messages.map(|(id, message)| Event::Message(id, message.clone()));
        changes.chain(inputs).chain(messages).collect()
    }

    pub fn add_waiting(&mut self, message: Stamped<M>) {
        let (tick, arrival) = (message.tick, self.arrivals);
        self.arrivals += 1;
        let numbers = self.waiting.entry(message.id.sender).or_default();
        numbers.insert(message.id.number, (tick, arrival));
        self.at(tick).waiting.insert(arrival, message);
    }

    pub fn remove_waiting(&mut self, id: MessageId) -> Option<Stamped<M>> {
        let (tick, arrival) = self.unlist(id)?;
        let agenda = self.ticks.get_mut(&tick)?;
        let message = agenda.waiting.remove(&arrival);
        // Otherwise a message that is dropped from a far tick leaves an entry there.
        if agenda.is_empty() {
            self.ticks.remove(&tick);
        }
        message
    }

    pub fn waiting_on(&self, tick: Tick) -> impl Iterator<Item = &Stamped<M>> {
        let agenda = self.ticks.get(&tick).into_iter();
        agenda.flat_map(|agenda| agenda.waiting.values())
    }

    /// Moves the messages that wait on `tick` to its journaled ones.
    pub fn journal_waiting(&mut self, tick: Tick) {
        let Some(agenda) = self.get_mut(tick) else {
            return;
        };
        for Stamped { id, message, .. } in std::mem::take(&mut agenda.waiting).into_values() {
            self.unlist(id);
            self.at(tick).journaled.push((id, message));
        }
    }

    pub fn add_journaled(&mut self, tick: Tick, event: Event<M, C>) {
        match event {
            Event::Message(id, message) => self.at(tick).journaled.push((id, message)),
            Event::Change(change) => self.at(tick).changes.push((true, change)),
            Event::Edited | Event::Input(..) => {}
        }
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Stamped<M>> {
        self.ticks
            .values()
            .flat_map(|agenda| agenda.waiting.values())
    }

    /// The changes that have no place in the journal yet.
    pub fn scheduled(&self) -> impl Iterator<Item = (Tick, &C)> {
        self.ticks.iter().flat_map(|(&tick, agenda)| {
            let changes = agenda
                .changes
                .iter()
                .filter(|(is_journaled, _)| !is_journaled);
            changes.map(move |(_, change)| (tick, change))
        })
    }

    /// Removes those of the [scheduled](Self::scheduled) changes whose `picks` are true.
    pub fn remove_scheduled(&mut self, mut picks: impl Iterator<Item = bool>) -> Vec<(Tick, C)> {
        let mut removed = Vec::new();
        self.ticks.retain(|&tick, agenda| {
            let picked =
                |(is_journaled, _): &mut (bool, C)| !*is_journaled && picks.next() == Some(true);
            let changes = agenda.changes.extract_if(.., picked);
            removed.extend(changes.map(|(_, change)| (tick, change)));
            agenda.changed_early || !agenda.is_empty()
        });
        removed
    }

    pub fn waiting_count(&self, sender: Participant) -> usize {
        self.waiting.get(&sender).map_or(0, BTreeMap::len)
    }

    pub fn lowest_waiting(&self, sender: Participant) -> Option<u64> {
        self.waiting.get(&sender)?.keys().next().copied()
    }

    pub fn waiting_ids(&self, sender: Participant) -> Vec<MessageId> {
        let numbers = self
            .waiting
            .get(&sender)
            .into_iter()
            .flat_map(BTreeMap::keys);
        numbers
            .map(|&number| MessageId { sender, number })
            .collect()
    }

    pub fn waits_on(&self, id: MessageId) -> Option<Tick> {
        let (tick, _) = self.waiting.get(&id.sender)?.get(&id.number)?;
        Some(*tick)
    }

    /// Says whether a message still waited on one of those ticks.
    pub fn forget_before(&mut self, tick: Tick) -> bool {
        let mut is_stranded = false;
        while let Some(first) = self.ticks.first_entry().filter(|first| *first.key() < tick) {
            for message in first.remove().waiting.into_values() {
                self.unlist(message.id);
                is_stranded = true;
            }
        }
        is_stranded
    }

    fn unlist(&mut self, id: MessageId) -> Option<(Tick, Arrival)> {
        let numbers = self.waiting.get_mut(&id.sender)?;
        let place = numbers.remove(&id.number);
        if numbers.is_empty() {
            self.waiting.remove(&id.sender);
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_has_gone_leaves_nothing_behind() {
        let mut agenda = Agenda::<(), ()>::new();
        let (sender, number, message) = (0, 0, ());
        let id = MessageId { sender, number };
        agenda.add_waiting(Stamped {
            id,
            tick: 1,
            message,
        });
        agenda.journal_waiting(1);
        agenda.forget_before(2);
        for tick in 100..200 {
            agenda.add_waiting(Stamped { id, tick, message });
            agenda.remove_waiting(id);
        }
        assert!(agenda.ticks.is_empty() && agenda.waiting.is_empty());
    }
}

use std::collections::{BTreeMap, BTreeSet};

use crate::{MessageId, Participant};

/// How many of a sender's highest numbers are remembered.
const REMEMBERED: usize = 1024;

/// Which messages have been posted, for longer than the messages themselves are kept.
#[derive(Default)]
pub(super) struct PostedIds(BTreeMap<Participant, BTreeSet<u64>>);

impl PostedIds {
    /// A number below all that are remembered counts as posted: answering twice is the worse error.
    pub fn contains(&self, id: MessageId) -> bool {
        self.0.get(&id.sender).is_some_and(|numbers| {
            let forgotten = numbers.len() == REMEMBERED && Some(&id.number) < numbers.first();
            forgotten || numbers.contains(&id.number)
        })
    }

    pub fn insert(&mut self, id: MessageId) {
        let numbers = self.0.entry(id.sender).or_default();
        numbers.insert(id.number);
        if numbers.len() > REMEMBERED {
            numbers.pop_first();
        }
    }

    pub fn forget(&mut self, sender: Participant) {
        self.0.remove(&sender);
    }
}

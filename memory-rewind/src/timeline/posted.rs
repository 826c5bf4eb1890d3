use std::collections::BTreeMap;

use crate::{Error, MessageId, Participant};

/// How many runs of consecutive numbers are remembered of one sender.
const RUNS: usize = 1024;
/// Beyond so many senders, those are forgotten who have been silent for so many advances.
const SENDERS: usize = 1024;
const SILENCE: u64 = 1 << 16;

/// Which messages have been posted, for longer than the messages themselves are kept.
#[derive(Default)]
pub(super) struct PostedIds {
    senders: BTreeMap<Participant, Numbers>,
    now: u64,
}

#[derive(Default)]
struct Numbers {
    /// The first number of each run, and its last.
    runs: BTreeMap<u64, u64>,
    /// Nothing is known of the numbers up to this one.
    forgotten: Option<u64>,
    heard: u64,
}

impl PostedIds {
    pub fn contains(&self, id: MessageId) -> Result<bool, Error> {
        let Some(numbers) = self.senders.get(&id.sender) else {
            return Ok(false);
        };
        if Some(id.number) <= numbers.forgotten {
            return Err(Error::Forgotten { id });
        }
        let run = numbers.runs.range(..=id.number).next_back();
        Ok(run.is_some_and(|(_, last)| id.number <= *last))
    }

    /// For an id that it does not contain.
    pub fn insert(&mut self, MessageId { sender, number }: MessageId) {
        let numbers = self.senders.entry(sender).or_default();
        numbers.heard = self.now;
        let runs = &mut numbers.runs;
        let after = number.checked_add(1).and_then(|next| runs.remove(&next));
        let before = runs.range(..number).next_back();
        let before = before.filter(|(_, last)| **last == number - 1);
        let first = before.map_or(number, |(first, _)| *first);
        runs.insert(first, after.unwrap_or(number));
        if runs.len() > RUNS {
            numbers.forgotten = runs.pop_first().map(|(_, last)| last);
        }
    }

    pub fn forget(&mut self, sender: Participant) {
        self.senders.remove(&sender);
    }

    /// Lets one tick of the clock pass.
    pub fn age(&mut self) {
        self.now += 1;
        if self.now.is_multiple_of(SILENCE) && self.senders.len() > SENDERS {
            let now = self.now;
            self.senders.retain(|_, own| now - own.heard <= SILENCE);
        }
    }
}

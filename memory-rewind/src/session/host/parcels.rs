//! Large changes, which are sent ahead and made once the guests have them.
//!
//! In the journal, such a change would hold up every frame behind it. As a *parcel* it travels in a
//! stream of its own, and the journal only names it.

use std::collections::VecDeque;

use memory_core::codec;
use serde::{Serialize, de::DeserializeOwned};

use crate::connection::stream::{Log, framed};
use crate::connection::wire::{self, MAX_PIECE};
use crate::parting::Limit;
use crate::session::options::SessionOptions;
use crate::{Error, Input, Tick, Timeline, TimelineRules};

/// The most bytes of one tick's changes that go in the journal, and what each adds to its own.
const INLINE: usize = 4 * MAX_PIECE as usize;
const OVERHEAD: usize = 2;

/// The changes that were given between two ticks. They are made in one.
struct Batch {
    /// Where it ends: among all the changes that were ever deferred, all the parcels, and the log.
    changes: u64,
    parcels: u64,
    end: u64,
    bytes: usize,
    waited: u64,
}

struct Parcel {
    at: u64,
    content: Vec<u8>,
    /// The tick on which its change is made, once that is known.
    due: Option<Tick>,
}

#[derive(Default)]
pub struct Parcels {
    pub log: Log,
    /// Those that the journal may yet name, and the number of the first.
    offered: VecDeque<Parcel>,
    first: u64,
    batches: VecDeque<Batch>,
    /// Of the changes since the last tick: the bytes of all, and the contents of those that were
    /// scheduled at once.
    fresh: usize,
    scheduled: Vec<Vec<u8>>,
}

impl Parcels {
    /// Schedules a change after all those so far, or defers it.
    pub fn change<R, I: Input>(
        &mut self,
        timeline: &mut Timeline<R, I>,
        change: R::Change,
        options: &SessionOptions,
    ) -> Result<(), Error>
    where
        R: TimelineRules<I, Change: Serialize + DeserializeOwned>,
    {
        let content = wire::write_content(&change)?;
        let fresh = self.fresh + content.len() + OVERHEAD;
        let (name, limit) = (Limit::Backlog, options.max_backlog);
        if fresh + self.batches.iter().map(|batch| batch.bytes).sum::<usize>() > limit {
            return Err(Error::Unsent { name, limit });
        }
        self.fresh = fresh;
        let present = timeline.furthest();
        if fresh <= INLINE && timeline.deferred().is_empty() {
            self.scheduled.push(content);
            return timeline.schedule(present, change);
        }
        if !self.scheduled.is_empty() {
            let mut contents = std::mem::take(&mut self.scheduled);
            let earlier = timeline.drop_scheduled(|tick, change| {
                let content = (tick == present)
                    .then(|| codec::encode(change).ok())
                    .flatten();
                let place = contents
                    .iter()
                    .position(|own| Some(own) == content.as_ref());
                place.map(|place| contents.remove(place)).is_some()
            });
            earlier
                .into_iter()
                .for_each(|(_, change)| timeline.defer(change));
        }
        timeline.defer(change);
        Ok(())
    }

    /// Comes before each tick. The guests that are waited for have the log up to `arrived`.
    pub fn release<R, I: Input>(
        &mut self,
        timeline: &mut Timeline<R, I>,
        arrived: Option<u64>,
        options: &SessionOptions,
    ) where
        R: TimelineRules<I, Change: Serialize>,
    {
        self.seal(timeline);
        self.batches.iter_mut().for_each(|batch| batch.waited += 1);
        let patience = 3 * u64::from(options.timeout);
        while let Some(batch) = self.batches.pop_front_if(|batch| {
            let has_arrived = arrived.is_none_or(|arrived| arrived >= batch.end);
            // An edit of the world makes them all, and a loaded game drops them.
            has_arrived || batch.waited > patience || batch.changes <= timeline.deferred().start
        }) {
            timeline.release(batch.changes);
            let parcels = self.offered.iter_mut();
            for parcel in parcels.take(batch.parcels.saturating_sub(self.first) as usize) {
                parcel.due.get_or_insert(timeline.furthest());
            }
        }
    }

    fn seal<R: TimelineRules<I, Change: Serialize>, I: Input>(
        &mut self,
        timeline: &Timeline<R, I>,
    ) {
        let bytes = std::mem::take(&mut self.fresh);
        self.scheduled.clear();
        let (sealed, deferred) = (
            self.batches.back().map_or(0, |last| last.changes),
            timeline.deferred(),
        );
        if deferred.end <= sealed.max(deferred.start) {
            return;
        }
        let large = timeline.deferred_from(sealed).filter(|_| bytes > INLINE);
        for content in large.filter_map(|change| codec::encode(change).ok()) {
            let (at, due) = (self.log.end(), None);
            self.log.append(&framed(&content));
            self.offered.push_back(Parcel { at, content, due });
        }
        self.batches.push_back(Batch {
            changes: deferred.end,
            parcels: self.first + self.offered.len() as u64,
            // Small changes wait only for the batches before them.
            end: self.log.end() * u64::from(bytes > INLINE),
            bytes,
            waited: 0,
        });
    }

    /// The number of the next parcel that the journal may name, and its place in the log.
    pub fn next(&self) -> (u64, u64) {
        let at = self.offered.front().map(|parcel| parcel.at);
        (self.first, at.unwrap_or(self.log.end()))
    }

    /// The number of the parcel that stands for a change of the journal, if one does.
    pub fn name(&mut self, content: &[u8]) -> Option<u64> {
        let is_it = |parcel: &mut Parcel| parcel.due.is_some() && parcel.content == content;
        self.offered.pop_front_if(is_it)?;
        self.first += 1;
        Some(self.first - 1)
    }

    /// Lets go of the parcels whose changes should have been made before `tick`, and were dropped.
    pub fn expire(&mut self, tick: Tick) {
        let is_over = |parcel: &mut Parcel| parcel.due.is_some_and(|due| due < tick);
        while self.offered.pop_front_if(is_over).is_some() {
            self.first += 1;
        }
    }
}

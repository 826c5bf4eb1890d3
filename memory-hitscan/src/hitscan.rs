use std::borrow::Borrow;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use memory_core::adapter::SharedTable;

use crate::query::Span;
use crate::record::{GivenPart, HitscanState, RecordedScenery, RecordedTick, ScenerySet};
use crate::{Error, Part, Past, Reach, Scenery, Target, Tick, Time};

/// The targets of the last few ticks, and the scenery around them.
///
/// It is a [`Memory`](crate::Memory) and a [`Row`](crate::Row). A hold, like a clone, shares the
/// recorded ticks.
pub struct Hitscan {
    pub(crate) state: HitscanState,
    /// The shapes that have been checked. Only a cache.
    shapes: SharedTable,
    #[cfg(feature = "rapier2d")]
    pub(crate) lifted: crate::lift::Lifted,
}

impl Hitscan {
    /// Keeps the last `capacity` ticks that it is given. With 0 it keeps none.
    ///
    /// Reaching `n` ticks back takes `n + 1`.
    pub fn new(capacity: usize) -> Self {
        Self::from_state(HitscanState {
            capacity,
            scenery: Arc::default(),
            ticks: VecDeque::new(),
        })
    }

    pub(crate) fn from_state(state: HitscanState) -> Self {
        Self {
            state,
            shapes: SharedTable::default(),
            #[cfg(feature = "rapier2d")]
            lifted: Default::default(),
        }
    }

    /// Records all the targets of `tick`, as they stand **before** that tick's step.
    ///
    /// Ticks may be skipped. Recording a tick again replaces it and drops the ones after it,
    /// since they belong to a future that is being replaced. If it fails, nothing changes.
    pub fn record(
        &mut self,
        tick: Tick,
        targets: impl IntoIterator<Item = impl Borrow<Target>>,
    ) -> Result<(), Error> {
        let targets: Vec<_> = targets.into_iter().collect();
        let targets = targets.iter().map(Borrow::borrow).collect();
        self.record_with(tick, targets, |_, part: &Part| {
            Ok(Some((&part.name, &part.shape, part.pose)))
        })
    }

    pub(crate) fn record_with<'a, P: 'a>(
        &mut self,
        tick: Tick,
        targets: Vec<&'a Target<P>>,
        read: impl Fn(&Target<P>, &'a P) -> Result<Option<GivenPart<'a>>, Error>,
    ) -> Result<(), Error> {
        let ticks = &mut self.state.ticks;
        let earlier = ticks.partition_point(|recorded| recorded.tick < tick);
        let like = ticks.get(earlier.saturating_sub(1)).map(Arc::as_ref);
        let recorded = RecordedTick::record(tick, targets, read, like, &mut self.shapes)?;
        ticks.truncate(earlier);
        ticks.push_back(recorded);
        if ticks.len() > self.state.capacity {
            ticks.pop_front();
        }
        Ok(())
    }

    /// Replaces all the scenery, for past ticks too. If it fails, nothing changes.
    pub fn set_scenery(
        &mut self,
        scenery: impl IntoIterator<Item = impl Borrow<Scenery>>,
    ) -> Result<(), Error> {
        let scenery = scenery.into_iter();
        let pieces = scenery.map(|piece| RecordedScenery::new(piece.borrow(), &mut self.shapes));
        self.state.scenery = ScenerySet::new(pieces.collect::<Result<_, _>>()?)?;
        Ok(())
    }

    /// The scenery, in ascending order of id.
    pub fn scenery(&self) -> impl ExactSizeIterator<Item = Scenery> {
        let pieces = self.state.scenery.all.iter();
        pieces.map(|own| Scenery::new(own.id, &own.shape.parry, own.pose).groups(own.groups))
    }

    /// The world as it stood at `time`, to ask questions of. It costs a binary search.
    pub fn at(&self, time: impl Into<Time>, reach: Reach) -> Result<Past<'_>, Error> {
        let ticks = &self.state.ticks;
        let (first, last) = (ticks.front().zip(ticks.back())).ok_or(Error::Empty)?;
        let (time, clamped) = reach.bound(time.into(), first.tick, last.tick)?;
        let after = ticks.partition_point(|recorded| recorded.tick <= time.tick);
        let from = &*ticks[after - 1];
        let (to, fraction) = if time == from.tick.into() {
            (from, 0.0)
        } else {
            let to = &*ticks[after];
            let past = (time.tick - from.tick) as f64 + f64::from(time.fraction);
            (to, (past / (to.tick - from.tick) as f64) as f32)
        };
        let span = Span { from, to, fraction };
        Ok(Past::new(&self.state, span, time, clamped))
    }

    /// The ticks that are kept, earliest first.
    pub fn ticks(&self) -> impl DoubleEndedIterator<Item = Tick> + ExactSizeIterator {
        self.state.ticks.iter().map(|recorded| recorded.tick)
    }

    /// How many ticks it keeps at most.
    pub fn capacity(&self) -> usize {
        self.state.capacity
    }

    /// Drops every tick, as for a new round. The scenery stays.
    pub fn clear(&mut self) {
        self.state.ticks.clear();
    }
}

impl Clone for Hitscan {
    fn clone(&self) -> Self {
        Self::from_state(self.state.clone())
    }
}

impl fmt::Debug for Hitscan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hitscan")
            .field("capacity", &self.capacity())
            .field("earliest", &self.ticks().next())
            .field("latest", &self.ticks().next_back())
            .field("scenery", &self.scenery().len())
            .finish_non_exhaustive()
    }
}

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
/// Wherever a vector or a pose goes in, nalgebra's `Vector3`, `Point3` and `Isometry3` work as well
/// as parry's `Vector` and `Pose`.
///
/// # Rolling back
///
/// It is a [`Memory`](crate::Memory) and a [`Row`](crate::Row) of kind `hitscan`. A snapshot has
/// the capacity, the scenery and the kept ticks. Like a clone, it shares them instead of copying. A
/// `diff` names the tick, target and part that differ.
///
/// On a `Timeline` of `memory-rewind`, a shot is a message, and a late one makes the server roll
/// back. Put the `Hitscan` in the world, so that a replayed shot finds the same ticks on record as
/// it would have found on time. A timeline answers the messages of tick N before step N, so record
/// tick N at the end of step N − 1, and record the first tick before you start.
///
/// Let the message carry the [`Time`] that the client saw. Do not work it out in `answer` from the
/// current round trip, which may have changed by the time of a replay.
///
/// # Storing and sending
///
/// Portable bytes carry each distinct shape once, and a delta carries only the ticks that its base
/// lacks. [`without_shapes_of`](memory_core::portable::WriteOptions::without_shapes_of) leaves out
/// a level that the receiving `Hitscan` already has. A custom shape rolls back within the process,
/// but writing it as bytes fails with [`NotPortable`](memory_core::Error::NotPortable).
///
/// What is read passes the same checks as what is recorded. A received history costs time and
/// memory in proportion to its bytes, with these caveats:
///
/// - Ticks can share their targets and poses, so a few bytes can stand for many large ticks. `take`
///   therefore adds up the size of every tick as if none were shared. If the sum exceeds the
///   reader's [`max_decompressed`](memory_core::portable::ReadOptions::max_decompressed), it fails
///   with [`Limit`](memory_core::Error::Limit) before it builds any tick.
/// - A voxel with no neighbour is 12 bytes as sent, but parry keeps a chunk of 512 bytes for it.
/// - The capacity is taken too. Nothing is allocated for it, but it decides how many of your later
///   recordings are kept. Check [`capacity`](Self::capacity) after taking a snapshot that you do
///   not trust.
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
    /// To reach `n` ticks back, you need a capacity of `n + 1`.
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
    /// Ticks may be skipped, and the gap is interpolated. Recording a tick again replaces it and
    /// drops the ones after it, as a rollback needs. If it fails, nothing changes.
    ///
    /// Shapes are shared, not copied, so make each one once and pass it every tick. Balls, capsules
    /// and cuboids are shared even if you make them anew.
    ///
    /// # Which tick is which
    ///
    /// Tick N is the world before step N, which is the same as after step N − 1.
    /// [`History`](crate::History) counts the same way. The state that you record as N must be the
    /// state that clients receive as N. So in tick N, a server does this:
    ///
    /// 1. It records tick N, and sends the same poses to clients as tick N.
    /// 2. It judges the shots that have arrived, with N as the `now` of [`Time::seen_by_client`].
    /// 3. It applies inputs and steps.
    ///
    /// If your loop records after step N, record that as N + 1. If ticks are recorded one step
    /// late, players find that they must aim ahead of a runner.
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

    /// The world as it stood at `time`, ready for queries. `reach` says what happens if that time
    /// is too old or too new. Nothing is extrapolated.
    ///
    /// It costs a binary search. The first query at a tick, or between two, builds a search tree
    /// that later queries share, so a tick that nobody shoots at costs only its recording.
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

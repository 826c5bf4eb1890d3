use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::Tick;

/// Reports that have waited while ticks became final this many times are cut down to the newest
/// [`KEPT_REPORTS`]. So a game that reads each frame loses none, however many a frame has.
const PATIENCE: u32 = 600;
const KEPT_REPORTS: usize = 16_384;

/// How many ticks with effects may be open. No game keeps the held ticks to go back further.
const OPEN_TICKS: usize = 65_536;

/// The same in every report about one effect, so that a cancelled sound can be found and stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectId(u64);

/// What has become of an effect. Each is reported as `Predicted` once, and later as exactly one
/// of the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectStatus {
    /// It was emitted for the first time. Play it.
    Predicted,
    /// A replay of its tick did not emit it. Stop it, if it can be stopped.
    Cancelled,
    /// Its tick will never run again. Do what cannot be undone.
    Final,
}

/// A report about one effect.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect<E> {
    /// Which effect it is.
    pub id: EffectId,
    /// The tick that emitted it.
    pub tick: Tick,
    /// What has become of it.
    pub status: EffectStatus,
    /// What was emitted.
    pub value: E,
}

/// Turns what ticks emit, however often they run, into effects that happen once.
///
/// Both cores have one inside. Use it directly with GGRS or a core of your own.
///
/// Two effects are the same if they have the same tick and are `==`; two equal ones in one run
/// count as two. So leave out of the value what a replay may nudge, such as an exact position.
///
/// ```
/// use memory_rewind::{EffectStatus::*, Effects};
///
/// let mut effects = Effects::new();
/// effects.record(7, ["step", "splash"]);
/// effects.record(7, ["step"]); // The replay misses the puddle.
/// effects.finalize_before(8);
///
/// let seen: Vec<_> = effects.drain().map(|effect| (effect.status, effect.value)).collect();
/// assert_eq!(
///     seen,
///     [(Predicted, "step"), (Predicted, "splash"), (Cancelled, "splash"), (Final, "step")]
/// );
/// ```
#[derive(Clone, Debug)]
pub struct Effects<E> {
    /// What the latest run of each tick emitted, until it is final.
    open: BTreeMap<Tick, Vec<(EffectId, E)>>,
    final_before: Tick,
    next_id: u64,
    reports: VecDeque<Effect<E>>,
    /// How often `final_before` has moved since `reports` was last empty.
    waited: u32,
    unread: u64,
    max_open: usize,
}

impl<E> Default for Effects<E> {
    fn default() -> Self {
        Self {
            open: BTreeMap::new(),
            final_before: 0,
            next_id: 0,
            reports: VecDeque::new(),
            waited: 0,
            unread: 0,
            max_open: OPEN_TICKS,
        }
    }
}

impl<E: Clone + PartialEq> Effects<E> {
    /// No effects yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a core that can go back `depth` ticks.
    pub(crate) fn for_depth(depth: usize) -> Self {
        Self {
            max_open: OPEN_TICKS.max(depth.saturating_add(1)),
            ..Self::default()
        }
    }

    /// Records all that one run of `tick` emitted. Call it for a run that emitted nothing too,
    /// since that cancels the effects of the run before. A tick that is final is ignored.
    ///
    /// With only `==` to go by, an effect is known to be new once it has been compared with all
    /// that are left of the run before. If a replay can bring hundreds of new or reordered
    /// effects to one tick, use [`record_by_key`](Self::record_by_key).
    pub fn record(&mut self, tick: Tick, emitted: impl IntoIterator<Item = E>) {
        self.record_by_key(tick, emitted, |_| 0);
    }

    /// As [`record`](Self::record), but compares only effects that have the same `key`, such as
    /// the id of what made the sound, or a hash. Equal effects must have equal keys.
    pub fn record_by_key<K: Ord>(
        &mut self,
        tick: Tick,
        emitted: impl IntoIterator<Item = E>,
        key: impl FnMut(&E) -> K,
    ) {
        self.record_run(tick, emitted, key, true);
    }

    /// A run that is not whole may have left out what made an effect, and so cancels none.
    pub(crate) fn record_run<K: Ord>(
        &mut self,
        tick: Tick,
        emitted: impl IntoIterator<Item = E>,
        key: impl FnMut(&E) -> K,
        is_whole: bool,
    ) {
        if tick < self.final_before {
            return;
        }
        let emitted: Vec<_> = emitted.into_iter().collect();
        let before = self.open.get(&tick).map_or(&[][..], Vec::as_slice);
        let places = places_in(before, &emitted, key);
        let new = emitted.iter().zip(&places).filter(|(_, at)| at.is_none());
        let new = new.map(|(value, _)| value.clone());
        let new: Vec<_> = (self.next_id..).map(EffectId).zip(new).collect();

        // Nothing has changed yet, and the game's code does not run again: its panic loses no id.
        let before = self.open.remove(&tick).unwrap_or_default();
        let mut before: Vec<_> = before.into_iter().map(Some).collect();
        let now = emitted.into_iter().zip(places).map(|(value, at)| {
            at.and_then(|at| before[at].take()).unwrap_or_else(|| {
                self.next_id += 1;
                (EffectId(self.next_id - 1), value)
            })
        });
        let mut now: Vec<_> = now.collect();
        let gone = before.into_iter().flatten();
        match is_whole {
            true => self.report(tick, EffectStatus::Cancelled, gone),
            false => now.extend(gone),
        }
        self.report(tick, EffectStatus::Predicted, new);
        if !now.is_empty() {
            self.open.insert(tick, now);
        }
        if self.open.len() > self.max_open
            && let Some((oldest, _)) = self.open.first_key_value()
        {
            self.finalize_before(oldest + 1);
        }
    }

    /// Declares that no tick before `tick` will run again.
    ///
    /// Without it, a tick becomes final once 65,536 later ones have effects.
    pub fn finalize_before(&mut self, tick: Tick) {
        self.waited = self
            .waited
            .saturating_add((tick > self.final_before).into());
        self.final_before = self.final_before.max(tick);
        while let Some(first) = self.open.first_entry().filter(|first| *first.key() < tick) {
            let (tick, effects) = first.remove_entry();
            self.report(tick, EffectStatus::Final, effects);
        }
        if self.waited > PATIENCE {
            let dropped = self.reports.len().saturating_sub(KEPT_REPORTS);
            self.reports.drain(..dropped);
            self.unread += dropped as u64;
        }
    }

    /// For ticks that ran on a guess, and will not run again.
    pub(crate) fn cancel(&mut self, ticks: Range<Tick>) {
        let guessed = self.open.extract_if(.., |tick, _| ticks.contains(tick));
        for (tick, effects) in Vec::from_iter(guessed) {
            self.report(tick, EffectStatus::Cancelled, effects);
        }
    }

    /// For a game that begins at `tick`, although later ticks have become final in another.
    pub(crate) fn start_over(&mut self, tick: Tick) {
        self.cancel(0..Tick::MAX);
        self.final_before = tick;
    }

    /// Hands out the reports, oldest first.
    ///
    /// A game need not read them. Once it has left reports unread while ticks became final 600
    /// times, only the newest 16,384 are kept, and [`unread`](Self::unread) counts the others.
    pub fn drain(&mut self) -> impl Iterator<Item = Effect<E>> {
        std::iter::from_fn(|| self.reports.pop_front())
    }

    /// How many reports were dropped, since they were not [read](Self::drain).
    pub fn unread(&self) -> u64 {
        self.unread
    }

    fn report(
        &mut self,
        tick: Tick,
        status: EffectStatus,
        effects: impl IntoIterator<Item = (EffectId, E)>,
    ) {
        if self.reports.is_empty() {
            self.waited = 0;
        }
        self.reports
            .extend(effects.into_iter().map(|(id, value)| Effect {
                id,
                tick,
                status,
                value,
            }));
    }
}

/// For each of `emitted`, the place of an equal effect in `before`. No place is given twice.
fn places_in<E: PartialEq, K: Ord>(
    before: &[(EffectId, E)],
    emitted: &[E],
    mut key: impl FnMut(&E) -> K,
) -> Vec<Option<usize>> {
    // Most replays emit what they did before, and need no keys.
    let pairs = before.iter().zip(emitted);
    let same = pairs.take_while(|((_, old), new)| old == *new).count();
    let mut unclaimed = BTreeMap::<K, VecDeque<usize>>::new();
    for (at, (_, old)) in before.iter().enumerate().skip(same) {
        unclaimed.entry(key(old)).or_default().push_back(at);
    }
    let rest = emitted[same..].iter().map(|new| {
        let places = unclaimed.get_mut(&key(new))?;
        let passed = places.iter().position(|at| before[*at].1 == *new)?;
        // The next search starts here, so an effect that has gone is passed over only once.
        places.rotate_left(passed);
        places.pop_front()
    });
    (0..same).map(Some).chain(rest).collect()
}

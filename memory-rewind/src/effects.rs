use std::collections::{BTreeMap, VecDeque};

use crate::Tick;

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
}

impl<E> Default for Effects<E> {
    fn default() -> Self {
        Self {
            open: BTreeMap::new(),
            final_before: 0,
            next_id: 0,
            reports: VecDeque::new(),
        }
    }
}

impl<E: Clone + PartialEq> Effects<E> {
    /// No effects yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records all that one run of `tick` emitted. Call it for a run that emitted nothing too,
    /// since that cancels the effects of the run before. A tick that is final is ignored.
    pub fn record(&mut self, tick: Tick, emitted: impl IntoIterator<Item = E>) {
        if tick < self.final_before {
            return;
        }
        let mut before = VecDeque::from(self.open.remove(&tick).unwrap_or_default());
        let (mut now, mut new) = (Vec::new(), Vec::new());
        for value in emitted {
            let same = before.iter().position(|(_, old)| *old == value);
            now.push(same.and_then(|at| before.remove(at)).unwrap_or_else(|| {
                let id = EffectId(self.next_id);
                self.next_id += 1;
                new.push((id, value.clone()));
                (id, value)
            }));
        }
        self.report(tick, EffectStatus::Cancelled, before);
        self.report(tick, EffectStatus::Predicted, new);
        if !now.is_empty() {
            self.open.insert(tick, now);
        }
    }

    /// Declares that no tick before `tick` will run again.
    pub fn finalize_before(&mut self, tick: Tick) {
        self.final_before = self.final_before.max(tick);
        while let Some(first) = self.open.first_entry().filter(|first| *first.key() < tick) {
            let (tick, effects) = first.remove_entry();
            self.report(tick, EffectStatus::Final, effects);
        }
    }

    /// Hands out the reports, oldest first. They pile up until they are read.
    pub fn drain(&mut self) -> impl Iterator<Item = Effect<E>> {
        std::iter::from_fn(|| self.reports.pop_front())
    }

    fn report(
        &mut self,
        tick: Tick,
        status: EffectStatus,
        effects: impl IntoIterator<Item = (EffectId, E)>,
    ) {
        self.reports
            .extend(effects.into_iter().map(|(id, value)| Effect {
                id,
                tick,
                status,
                value,
            }));
    }
}

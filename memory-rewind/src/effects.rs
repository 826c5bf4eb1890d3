use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::Tick;

/// Reports that have waited while ticks became final this many times are cut down to the newest
/// [`KEPT_REPORTS`]. So a game that reads each frame loses none, however many a frame has.
const PATIENCE: u32 = 600;
const KEPT_REPORTS: usize = 16_384;

/// How many ticks with effects may be open. No game keeps the held ticks to go back further.
const OPEN_TICKS: usize = 65_536;

/// By how many ticks a replay may move an effect, which is then still the same.
const SLACK: Tick = 2;

/// The same in every report about one effect, so that a cancelled sound can be found and stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectId(u64);

/// What has become of an [`Effect`], and so what the game should do about it.
///
/// Each effect is reported as `Predicted` once, and later as either `Cancelled` or `Final`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectStatus {
    /// A tick has emitted the effect for the first time. Play the sound or show the particles now,
    /// although a rollback may still cancel it.
    ///
    /// With a [focus](crate::session::Guest::set_focus), an effect that is far from the player
    /// comes only when its tick runs whole.
    Predicted,
    /// The effect did not happen after all: the replay after a rollback did not emit it on its
    /// tick, or within two ticks of that. Find it by its [`id`](Effect::id) and stop it, if it can
    /// be stopped.
    ///
    /// An effect that a replay moves by more than two ticks is cancelled, and predicted anew with
    /// another id. A prediction with a focus never cancels an effect.
    Cancelled,
    /// The effect has certainly happened, since its tick will never run again. Do what cannot be
    /// undone, such as granting an award.
    Final,
}

/// A report about one effect: a sound, a burst of particles or anything else outside the world that
/// should happen once, although a rollback runs its tick again.
///
/// The rules call [`Step::emit`](crate::Step::emit) on every run of a tick. The game reads these
/// reports in each frame from the core's `effects`, such as
/// [`Timeline::effects`](crate::Timeline::effects), and acts on their [`status`](Self::status).
///
/// A replayed effect counts as the same one if its value is equal and its tick is at most two away.
/// So leave out of the value what a replay may nudge, such as an exact position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect<E> {
    /// Which effect it is. Every report about one effect has the same id.
    pub id: EffectId,
    /// The tick that last emitted it.
    pub tick: Tick,
    /// What has become of it.
    pub status: EffectStatus,
    /// The value that the rules emitted.
    pub value: E,
}

/// Turns what ticks emit, however often they run, into effects that happen once.
///
/// The cores and the GGRS bridge have one inside. Use it directly in a core of your own, beside a
/// [`History`](crate::History): hold before each step, record each run of a tick, and finalize the
/// ticks that leave the history.
///
/// [`Effect`] says when a replayed effect counts as the same one. Two equal effects in one run
/// count as two.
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
    open: BTreeMap<Tick, Vec<Open<E>>>,
    final_before: Tick,
    next_id: u64,
    reports: VecDeque<Effect<E>>,
    /// How often `final_before` has moved since `reports` was last empty.
    waited: u32,
    unread: u64,
    max_open: usize,
    key: fn(&E) -> u64,
}

/// An effect that is neither final nor cancelled.
#[derive(Clone, Debug)]
struct Open<E> {
    id: EffectId,
    value: E,
    fate: Fate,
}

/// What the latest run of its tick made of an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Emitted,
    /// A run that was not whole lacked it.
    Missed,
    /// It is cancelled unless one of the next ticks emits it.
    Gone,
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
            key: |_| 0,
        }
    }
}

impl<E: Clone + PartialEq> Effects<E> {
    /// No effects yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a number that equal effects share and most others do not, such as the id of what made
    /// the sound, or a hash. Only effects with the same key are then compared, which is quicker and
    /// has the same outcome.
    #[must_use]
    pub fn effect_key(self, key: fn(&E) -> u64) -> Self {
        Self { key, ..self }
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
    /// A replay that emits the same effects in the same order, or only leaves some out, costs one
    /// comparison for each. A new or reordered effect may be compared with all the others of its
    /// tick, so 1,000 new ones in place of 1,000 old ones take a million comparisons. If a tick can
    /// emit hundreds, give a [key](Self::effect_key).
    pub fn record(&mut self, tick: Tick, emitted: impl IntoIterator<Item = E>) {
        self.record_run(tick, emitted, self.key, true);
    }

    /// Records a run of `tick` in a prediction that [leaves things out](crate::Memory::narrow). It
    /// may lack what made an effect, and so cancels none.
    pub fn record_prediction(&mut self, tick: Tick, emitted: impl IntoIterator<Item = E>) {
        self.record_run(tick, emitted, self.key, false);
    }

    /// For a core whose rules have the key.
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
        let places = self.places_of(tick, &emitted, key);
        let new = emitted.iter().zip(&places).filter(|(_, at)| at.is_none());
        let new = new.map(|(value, _)| value.clone());
        let new: Vec<_> = (self.next_id..).map(EffectId).zip(new).collect();

        // Nothing has changed yet, and the game's code does not run again: its panic loses no id.
        let mut before = BTreeMap::<_, Vec<_>>::new();
        for of in places.iter().flatten().map(|(of, _)| *of).chain([tick]) {
            if let Some(open) = self.open.remove(&of) {
                before.insert(of, open.into_iter().map(Some).collect());
            }
        }
        let now = emitted.into_iter().zip(places).map(|(value, place)| {
            let old = place.and_then(|(of, at)| before.get_mut(&of)?[at].take());
            let (id, value) =
                old.map_or((EffectId(self.next_id), value), |old| (old.id, old.value));
            self.next_id += u64::from(place.is_none());
            let fate = Fate::Emitted;
            Open { id, value, fate }
        });
        let mut now: Vec<_> = now.collect();
        for mut open in before.remove(&tick).into_iter().flatten().flatten() {
            open.fate = match is_whole || open.fate == Fate::Gone {
                true => Fate::Gone,
                false => Fate::Missed,
            };
            now.push(open);
        }
        let others = before.into_iter();
        let others = others.map(|(of, open)| (of, open.into_iter().flatten().collect()));
        let ticks = others.chain([(tick, now)]);
        self.open.extend(ticks.filter(|(_, open)| !open.is_empty()));
        if let Some(passed) = tick.checked_sub(SLACK).filter(|_| is_whole) {
            self.cancel_the_gone(passed);
        }
        self.report(tick, EffectStatus::Predicted, new);
        if self.open.len() > self.max_open
            && let Some((oldest, _)) = self.open.first_key_value()
        {
            self.finalize_before(oldest + 1);
        }
    }

    /// For each of `emitted`, the tick and the place of the effect that it repeats. No place is
    /// given twice.
    fn places_of<K: Ord>(
        &self,
        tick: Tick,
        emitted: &[E],
        mut key: impl FnMut(&E) -> K,
    ) -> Vec<Option<(Tick, usize)>> {
        let open = |of| self.open.get(&of).map_or(&[][..], Vec::as_slice);
        // Most replays emit what they did before, and need no keys.
        let pairs = open(tick).iter().zip(emitted);
        let same = pairs.take_while(|(old, new)| old.value == **new).count();
        let mut places = Vec::from_iter((0..same).map(|at| Some((tick, at))));
        places.resize(emitted.len(), None);

        let near = (1..=SLACK).flat_map(|by| [tick.checked_sub(by), tick.checked_add(by)]);
        for of in [tick].into_iter().chain(near.flatten()) {
            if places.iter().all(Option::is_some) {
                break;
            }
            let (before, mut unclaimed) = (open(of), BTreeMap::<K, VecDeque<usize>>::new());
            for (at, old) in before.iter().enumerate() {
                // The earlier ticks have had their turn in this replay.
                let is_claimed = old.fate == Fate::Emitted && of < tick || of == tick && at < same;
                if !is_claimed {
                    unclaimed.entry(key(&old.value)).or_default().push_back(at);
                }
            }
            if unclaimed.is_empty() {
                continue;
            }
            let homeless = emitted.iter().zip(&mut places);
            let homeless = homeless.filter(|(_, place)| place.is_none());
            for (new, place) in homeless {
                if let Some(places) = unclaimed.get_mut(&key(new))
                    && let Some(passed) = places.iter().position(|at| before[*at].value == *new)
                {
                    // The next search starts here, so an effect that has gone is passed over once.
                    places.rotate_left(passed);
                    *place = places.pop_front().map(|at| (of, at));
                }
            }
        }
        places
    }

    fn cancel_the_gone(&mut self, tick: Tick) {
        let Some(open) = self.open.get_mut(&tick) else {
            return;
        };
        let gone = open.extract_if(.., |open| open.fate == Fate::Gone);
        let gone = Vec::from_iter(gone.map(Open::into_parts));
        if open.is_empty() {
            self.open.remove(&tick);
        }
        self.report(tick, EffectStatus::Cancelled, gone);
    }

    /// Declares that no tick before `tick` will run again.
    ///
    /// Without it, a tick becomes final once 65,536 later ones have effects.
    pub fn finalize_before(&mut self, tick: Tick) {
        self.waited = self
            .waited
            .saturating_add((tick > self.final_before).into());
        self.final_before = self.final_before.max(tick);
        while let Some((&first, _)) = self.open.range(..tick).next() {
            self.cancel_the_gone(first);
            let effects = self.open.remove(&first).into_iter().flatten();
            self.report(first, EffectStatus::Final, effects.map(Open::into_parts));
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
            let effects = effects.into_iter().map(Open::into_parts);
            self.report(tick, EffectStatus::Cancelled, effects);
        }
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

impl<E> Open<E> {
    fn into_parts(self) -> (EffectId, E) {
        (self.id, self.value)
    }
}

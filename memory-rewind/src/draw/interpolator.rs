use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use super::moment::Moment;
use super::rotation::{AngleOrQuaternion, Turn, turn_between};
use super::sheet::{Pose, Sheet, Span};
use super::smoother::Smoother;
use crate::clock::At;
use crate::{Error, Settings, Tick};

/// How many ticks are kept for a game that has stopped drawing.
const SHEETS: usize = 256;
/// For how many ticks a thing moves on as it did, when its next pose is overdue.
const BEYOND: f64 = 8.0;

/// Gives each thing's pose for a frame of a session: interpolated between two ticks, and with
/// corrections hidden. It changes what is drawn, and never what is simulated.
///
/// 1. Keep it in your rules, and call [`observe`](Self::observe) in their `stepped`.
/// 2. After each `update`, call [`show`](Self::show) with that side's `moment()`.
/// 3. Draw each thing at its [`pose`](Self::pose), or a target at its
///    [`past_pose`](Self::past_pose).
///
/// It knows each thing by a key `K`. A position has `N` coordinates, and a rotation `R` is a
/// quaternion or an `f32` angle: in 2D, use `Interpolator<K, 2, f32>`. If bodies spawn in play, key
/// them by an id of your own, such as their `user_data`. A replay can give a Rapier handle to
/// another body, which would then glide from where the first one was.
///
/// A teleport that is longer than the [setting](Settings) `snap` is shown at once. A correction
/// fades until less than `below` is left of it.
///
/// If the host's ticks are overdue, the past runs on for up to 24 ticks with what was predicted,
/// and is corrected like any other guess. A body that the prediction leaves out moves on as it did,
/// for up to 8 ticks.
#[derive(Clone, Debug)]
pub struct Interpolator<K, const N: usize, R = [f32; 4]> {
    /// From the latest run of each tick.
    sheets: BTreeMap<Tick, Arc<Sheet<K, N, R>>>,
    shown: Option<Frame<K, N, R>>,
    snap: f32,
    /// The corrections of the present, and of the past.
    present: Smoother<K, N>,
    past: Smoother<K, N>,
    glides: HashMap<K, Glide<N>>,
}

#[derive(Clone, Debug)]
struct Frame<K, const N: usize, R> {
    moment: Moment,
    now: Option<Span<K, N, R>>,
    past: Option<Span<K, N, R>>,
    /// For a thing that is left out, while the past is beyond the ticks that have run whole.
    overdue: Option<Span<K, N, R>>,
}

/// What is left of the way from the one time to the other, for a thing that has crossed.
#[derive(Clone, Copy, Debug)]
struct Glide<const N: usize> {
    shift: [f32; N],
    turn: Turn,
    ticks: f32,
}

impl<K: Clone + Eq + Hash, const N: usize, R: AngleOrQuaternion> Default for Interpolator<K, N, R> {
    fn default() -> Self {
        Self::new(Settings::default()).expect("the defaults are valid")
    }
}

impl<K: Clone + Eq + Hash, const N: usize, R: AngleOrQuaternion> Interpolator<K, N, R> {
    /// One that applies `halflife`, `snap` and `below`. If your unit is the pixel, scale the last
    /// two.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        // Even a small jump shows in an even motion.
        let smoother = Smoother::new(settings.epsilon(settings.below))?;
        // In any unit, a turn is hidden up to 2 radians.
        let smoother = smoother.radius(settings.snap / 2.0)?;
        Ok(Self {
            sheets: BTreeMap::new(),
            shown: None,
            snap: settings.snap,
            present: smoother.clone(),
            past: smoother,
            glides: HashMap::new(),
        })
    }

    /// Notes the key, position and rotation of each thing as `tick` begins. Call it in the rules'
    /// [`stepped`](crate::TimelineRules::stepped), without the things that a prediction leaves out.
    ///
    /// Until the first [`show`](Self::show) it does not read `things`, so a host that draws nothing
    /// pays nothing.
    pub fn observe(&mut self, tick: Tick, things: impl IntoIterator<Item = (K, [f32; N], R)>) {
        if self.shown.is_none() {
            return;
        }
        let alike = self.sheets.range(..=tick).rev().take(2);
        let sheet = Sheet::new(things.into_iter(), alike.map(|(_, sheet)| &**sheet));
        self.sheets.insert(tick, Arc::new(sheet));
        if self.sheets.len() > SHEETS {
            self.sheets.pop_first();
        }
    }

    /// Begins a frame. Call it after each update of the session, with that side's `moment()`.
    pub fn show(&mut self, moment: Moment) {
        let new = self.frame(moment);
        if let Some(old) = self.shown.take() {
            self.hide_jumps(&old, &new);
            let elapsed = moment.time.saturating_sub(old.moment.time);
            self.present.fade(elapsed);
            self.past.fade(elapsed);
            let ticks = moment.now.since(old.moment.now).abs() as f32;
            self.glides.retain(|_, glide| {
                let left = 1.0 - ticks / glide.ticks;
                glide.shift = glide.shift.map(|axis| axis * left);
                glide.turn = glide.turn.map(|axis| axis * left);
                glide.ticks -= ticks;
                left > 0.0
            });
        }
        self.shown = Some(new);
        let needed = moment.past.tick.min(moment.whole).saturating_sub(2);
        while let Some(first) = self.sheets.first_entry().filter(|it| *it.key() < needed) {
            first.remove();
        }
    }

    /// Where to draw a thing of the world in this frame. Use it for the player and all that they
    /// touch. A thing that is predicted is drawn at [`Moment::now`], and one that the prediction
    /// leaves out at [`Moment::past`]. It glides from the one time to the other.
    ///
    /// There is none until a tick with the thing has been observed, so skip it in that frame.
    pub fn pose(&self, key: &K) -> Option<([f32; N], R)> {
        let frame = self.shown.as_ref()?;
        let pose = self
            .in_present(frame, key)
            .or_else(|| self.in_past(frame, key))?;
        Some(self.with_glide(key, pose))
    }

    /// Where the thing really was at [`Moment::past`], whether or not it is predicted. There is
    /// none if it did not exist then, so a new thing has a [`pose`](Self::pose) before it has this.
    ///
    /// A guest cannot know where another player is now. So draw targets here, send that time with a
    /// shot, and have the rules judge the shot at that time with `memory-hitscan`. The guest's
    /// prediction then finds the same hit as the host.
    ///
    /// A respawn that a guest has not heard of takes back the hits that it showed on that player,
    /// or by them. So have the change only name a tick that is at least a round trip away, and
    /// respawn in the step of that tick.
    pub fn past_pose(&self, key: &K) -> Option<([f32; N], R)> {
        self.in_past(self.shown.as_ref()?, key)
    }

    fn frame(&self, moment: Moment) -> Frame<K, N, R> {
        let is_overdue = moment.past.tick >= moment.whole;
        Frame {
            moment,
            now: self.span(moment.now, Tick::MAX),
            past: self.span(moment.past, Tick::MAX),
            overdue: self.span(moment.past, moment.whole).filter(|_| is_overdue),
        }
    }

    /// The span around `time`, or else the last one before it, among the sheets up to `last`.
    fn span(&self, time: At, last: Tick) -> Option<Span<K, N, R>> {
        let mut sheets = self.sheets.range(..=last.min(time.tick + 1)).rev();
        let (end, to) = sheets.next()?;
        let mut before = |back| sheets.next().filter(|(tick, _)| *tick + back == *end);
        let (from, earlier) = (before(1), before(2));
        Some(Span {
            earlier: earlier.map(|(_, sheet)| sheet.clone()),
            from: from.map_or(to, |(_, sheet)| sheet).clone(),
            to: to.clone(),
            fraction: (1.0 + time.since((*end).into()).min(BEYOND)) as f32,
        })
    }

    fn raw_present(&self, frame: &Frame<K, N, R>, key: &K) -> Option<Pose<N, R>> {
        let span = frame.now.as_ref()?;
        span.get(key, self.snap).or_else(|| span.to.get(key))
    }

    fn raw_past(&self, frame: &Frame<K, N, R>, key: &K) -> Option<Pose<N, R>> {
        let span = frame.past.as_ref()?;
        let overdue = || frame.overdue.as_ref()?.get(key, self.snap);
        // One that is about to go stays where it was, as it does for a shot.
        (span.get(key, self.snap).or_else(overdue)).or_else(|| span.from.get(key))
    }

    fn in_present(&self, frame: &Frame<K, N, R>, key: &K) -> Option<Pose<N, R>> {
        Some(self.present.drawn_pose(key, self.raw_present(frame, key)?))
    }

    fn in_past(&self, frame: &Frame<K, N, R>, key: &K) -> Option<Pose<N, R>> {
        Some(self.past.drawn_pose(key, self.raw_past(frame, key)?))
    }

    fn with_glide(&self, key: &K, (position, rotation): Pose<N, R>) -> Pose<N, R> {
        self.glides.get(key).map_or((position, rotation), |glide| {
            let position = std::array::from_fn(|axis| position[axis] + glide.shift[axis]);
            (position, rotation.turned(glide.turn))
        })
    }

    /// Compares the `old` frame with what the ticks that have run since say of its times.
    fn hide_jumps(&mut self, old: &Frame<K, N, R>, new: &Frame<K, N, R>) {
        let whole = new.moment.whole;
        let again = self.frame(Moment {
            whole,
            ..old.moment
        });
        let crossed = self.crossed(old, new);
        let drawn = |key| self.in_present(old, key).or_else(|| self.in_past(old, key));
        let before = Vec::from_iter(
            crossed
                .iter()
                .map(|key| Some(self.with_glide(key, drawn(key)?))),
        );

        let differ = |old: &Option<Span<K, N, R>>, again: &Option<Span<K, N, R>>| {
            (old.clone().zip(again.as_ref()))
                .filter(|(old, again)| !old.has_sheets_of(again))
                .map(|(old, _)| old)
        };
        if let Some(span) = differ(&old.now, &again.now) {
            for key in &span.to.keys.list {
                if let Some((old, again)) = self
                    .raw_present(old, key)
                    .zip(self.raw_present(&again, key))
                {
                    self.present.correct_both(key, old, again);
                }
            }
        }
        let past = differ(&old.past, &again.past);
        if let Some(span) = old.overdue.clone().or(past) {
            for key in &span.to.keys.list {
                if let Some((old, again)) = self.raw_past(old, key).zip(self.raw_past(&again, key))
                {
                    self.past.correct_both(key, old, again);
                }
            }
        }

        // The new frame's present, taken back to the old frame's time.
        let mut back = new.clone();
        if let Some(span) = &mut back.now {
            span.fraction -= new.moment.now.since(old.moment.now).min(BEYOND) as f32;
        }
        // So the thing seems to move half as fast, or half as fast again.
        let ticks = (2.0 * new.moment.now.since(new.moment.past)).max(1.0) as f32;
        for (key, before) in crossed.into_iter().zip(before) {
            let after = self
                .in_present(&back, &key)
                .or_else(|| self.in_past(&again, &key));
            if let Some((before, after)) = before.zip(after) {
                let shift = std::array::from_fn(|axis| before.0[axis] - after.0[axis]);
                let turn = turn_between(after.1, before.1);
                self.glides.insert(key, Glide { shift, turn, ticks });
            }
        }
    }

    /// The things that are in the present of only one of the frames.
    fn crossed(&self, old: &Frame<K, N, R>, new: &Frame<K, N, R>) -> Vec<K> {
        let spans = old.now.as_ref().zip(new.now.as_ref());
        let Some((old, new)) = spans.filter(|(old, new)| !Arc::ptr_eq(&old.to.keys, &new.to.keys))
        else {
            return Vec::new();
        };
        let only = [(old, new), (new, old)]
            .into_iter()
            .flat_map(|(one, other)| {
                (one.to.keys.list.iter()).filter(|key| other.to.get(key).is_none())
            });
        only.cloned().collect()
    }
}

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use super::offsets::Offsets;
use super::rotation::{AngleOrQuaternion, Quaternion};
use crate::{Error, Settings, Tick};

type Pose<const N: usize> = ([f32; N], Quaternion);

/// Hides the jumps that corrections make, in what is drawn. It never touches the world.
///
/// It keeps a fading offset for each thing `K` whose `N` coordinates or whose rotation jumped.
/// Let it [`observe`](Self::observe) the world, and it finds those jumps. It is for an input loop,
/// GGRS or a core of your own; in a session, use an [`Interpolator`](crate::Interpolator).
///
/// A jump up to the [setting](Settings) `epsilon` is left alone. One above `snap` is shown at once,
/// and so is one that takes the offset above `snap`, or is NaN. A rotation is an angle in radians
/// or a quaternion `[x, y, z, w]`, and its jump is taken the short way round.
///
/// It compares poses of the same tick. So a world that moves to another tick, with no replay of the
/// one on screen, is shown at once too: after [`jump_to`](crate::InputLoop::jump_to), or when a
/// timeline that is not [`fast`](crate::TimelineOptions::fast) rolls back.
///
/// ```
/// use memory_rewind::{Settings, Smoother};
/// use std::time::Duration;
///
/// let mut smoother = Smoother::new(Settings::default())?;
/// smoother.observe(7, [("ball", [0.0, 0.0], 0.0)]);
/// smoother.observe(7, [("ball", [1.0, 0.0], 0.0)]); // A replay has moved it.
/// assert_eq!(smoother.drawn(&"ball", [1.0, 0.0]), [0.0, 0.0]);
/// smoother.fade(Duration::from_millis(100));
/// assert!((smoother.drawn(&"ball", [1.0, 0.0])[0] - 0.5).abs() < 1e-6);
/// # Ok::<(), memory_rewind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Smoother<K, const N: usize> {
    shifts: Offsets<K, N>,
    turns: Offsets<K, 3>,
    /// What was last observed at `seen_at`, in the order in which it came.
    seen: Vec<(K, Pose<N>)>,
    seen_at: Option<Tick>,
    /// Whether the world was last observed before `seen_at`.
    is_behind: bool,
}

impl<K: Eq + Hash, const N: usize> Smoother<K, N> {
    /// A smoother that applies `epsilon`, `halflife`, `snap` and `below`.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        Ok(Self {
            shifts: Offsets::new(settings),
            turns: Offsets::new(settings),
            seen: Vec::new(),
            seen_at: None,
            is_behind: false,
        })
    }

    /// Sets the size of a typical thing, in the units of its position. An angle is compared with
    /// `epsilon`, `snap` and `below` as the arc that it makes at this radius. It is 1 by default,
    /// which reads those as radians.
    ///
    /// So by default a turn of more than 2 radians is shown at once. If your unit is the pixel,
    /// scale those settings, and set this to the size of a typical body, such as 32.
    pub fn radius(mut self, radius: f32) -> Result<Self, Error> {
        let is_valid = radius > 0.0 && radius.is_finite();
        Error::require(is_valid, "radius", "a number above 0", radius)?;
        self.turns.unit = radius;
        Ok(self)
    }

    /// Looks at a world that stands at the beginning of `tick`, and corrects all that a replay
    /// has moved. Each of `things` is a key, a position and a rotation. Call it on every run of
    /// every tick:
    ///
    /// - On a [`Timeline`](crate::Timeline), in the rules' `stepped`, with `step.tick() + 1`.
    /// - In an [`InputLoop`](crate::InputLoop) or with GGRS, first thing in each step, with
    ///   `step.tick()`. Call it once more before [`fade`](Self::fade), with the next tick to run.
    ///
    /// Leave out the bodies that a prediction leaves out. If bodies spawn in play, key them by an
    /// id of your own: a replay can give a Rapier handle to another body.
    ///
    /// It keeps the poses of the furthest tick, and compares them when it is shown that tick
    /// again. For an earlier tick it does not read `things`. A thing that is new has no jump, and
    /// one that has gone is [forgotten](Self::forget). Where a position is shown at once, so is
    /// the rotation.
    pub fn observe<R: AngleOrQuaternion>(
        &mut self,
        tick: Tick,
        things: impl IntoIterator<Item = (K, [f32; N], R)>,
    ) where
        K: Clone,
    {
        self.is_behind = Some(tick) < self.seen_at;
        if self.is_behind {
            return;
        }
        let mut seen = Vec::with_capacity(self.seen.len());
        let things = things.into_iter();
        seen.extend(things.map(|(key, at, rotation)| (key, (at, rotation.quaternion()))));

        let is_again = self.seen_at.replace(tick) == Some(tick);
        let mut before = std::mem::take(&mut self.seen);
        // Most worlds list the same things in the same order, and need no lookups.
        let pairs = before.iter().zip(&seen);
        let same = pairs.take_while(|(old, new)| old.0 == new.0).count();
        let mut unclaimed: HashMap<_, _> = before.drain(same..).collect();
        for (place, (key, after)) in seen.iter().enumerate() {
            let in_place = before.get(place).map(|(_, pose)| *pose);
            if let Some(before) = in_place.or_else(|| unclaimed.remove(key))
                && is_again
                && before != *after
            {
                self.correct_pose(key, before, *after);
            }
        }
        unclaimed.keys().for_each(|key| self.forget(key));
        self.seen = seen;
    }

    /// Ends the fades of `key`, as for a thing that was removed or teleported.
    pub fn forget(&mut self, key: &K) {
        self.shifts.remove(key);
        self.turns.remove(key);
    }

    /// Lets the time of a drawn frame pass. Call it between a core's calls, and not in a step.
    pub fn fade(&mut self, elapsed: Duration) {
        if self.is_behind {
            // This frame shows an earlier tick, so the kept poses are no longer what is on screen.
            self.seen_at = None;
        }
        let milliseconds = elapsed.as_secs_f32() * 1000.0;
        self.shifts.fade(milliseconds);
        self.turns.fade(milliseconds);
    }

    /// Where to draw `key`, which is simulated at `simulated`.
    pub fn drawn(&self, key: &K, simulated: [f32; N]) -> [f32; N] {
        let offset = self.shifts.get(key);
        offset.map_or(simulated, |offset| sum(simulated, offset))
    }

    /// The rotation to draw `key` with. A unit quaternion stays one, and an angle may lie up to π
    /// outside the range of `simulated`.
    pub fn drawn_rotation<R: AngleOrQuaternion>(&self, key: &K, simulated: R) -> R {
        let offset = self.turns.get(key);
        offset.map_or(simulated, |offset| simulated.turned(offset))
    }

    pub(super) fn drawn_pose<R: AngleOrQuaternion>(
        &self,
        key: &K,
        pose: ([f32; N], R),
    ) -> ([f32; N], R) {
        (self.drawn(key, pose.0), self.drawn_rotation(key, pose.1))
    }

    pub(super) fn correct_both<R: AngleOrQuaternion>(
        &mut self,
        key: &K,
        before: ([f32; N], R),
        after: ([f32; N], R),
    ) where
        K: Clone,
    {
        self.correct_pose(
            key,
            (before.0, before.1.quaternion()),
            (after.0, after.1.quaternion()),
        );
    }

    fn correct_pose(&mut self, key: &K, before: Pose<N>, after: Pose<N>)
    where
        K: Clone,
    {
        if self.shift(key.clone(), before.0, after.0) {
            self.turn(key.clone(), before.1, after.1);
        } else {
            self.forget(key);
        }
    }

    fn shift(&mut self, key: K, before: [f32; N], after: [f32; N]) -> bool {
        let jump = std::array::from_fn(|axis| before[axis] - after[axis]);
        self.shifts.hide(key, jump, |offset| sum(jump, offset))
    }

    fn turn(&mut self, key: K, before: Quaternion, after: Quaternion) {
        let jump = before.times(after.inverse());
        let add = |offset| Quaternion::of(offset).times(jump).turn();
        self.turns.hide(key, jump.turn(), add);
    }
}

fn sum<const N: usize>(left: [f32; N], right: [f32; N]) -> [f32; N] {
    std::array::from_fn(|axis| left[axis] + right[axis])
}

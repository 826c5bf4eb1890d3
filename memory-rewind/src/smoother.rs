use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use crate::{Error, Settings};

/// Hides the jumps that corrections make, in what is drawn. It never touches the world.
///
/// It keeps a fading offset for each thing `K` whose `N` coordinates jumped.
///
/// ```
/// use memory_rewind::{Settings, Smoother};
/// use std::time::Duration;
///
/// let mut smoother = Smoother::new(Settings::default())?;
/// smoother.correct("ball", [0.0, 0.0], [1.0, 0.0]);
/// assert_eq!(smoother.drawn(&"ball", [1.0, 0.0]), [0.0, 0.0]);
/// smoother.fade(Duration::from_millis(100));
/// assert!((smoother.drawn(&"ball", [1.0, 0.0])[0] - 0.5).abs() < 1e-6);
/// # Ok::<(), memory_rewind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Smoother<K, const N: usize> {
    settings: Settings,
    offsets: HashMap<K, [f32; N]>,
}

impl<K: Eq + Hash, const N: usize> Smoother<K, N> {
    /// A smoother that applies `epsilon`, `halflife`, `snap` and `below`.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let offsets = HashMap::new();
        Ok(Self { settings, offsets })
    }

    /// Notes that a replay moved `key` from `before` to `after`, both simulated and at the same
    /// tick.
    ///
    /// A jump up to `epsilon` is left alone. One above `snap` is shown at once, and so is one
    /// that takes the offset above `snap`.
    pub fn correct(&mut self, key: K, before: [f32; N], after: [f32; N]) {
        let jump: [f32; N] = std::array::from_fn(|axis| before[axis] - after[axis]);
        if length(&jump) <= self.settings.epsilon {
            return;
        }
        let offset = self.drawn(&key, jump);
        if length(&jump) <= self.settings.snap && length(&offset) <= self.settings.snap {
            self.offsets.insert(key, offset);
        } else {
            self.offsets.remove(&key);
        }
    }

    /// Lets the time of a drawn frame pass.
    pub fn fade(&mut self, elapsed: Duration) {
        let left = 0.5f32.powf(elapsed.as_secs_f32() * 1000.0 / self.settings.halflife);
        self.offsets.retain(|_, offset| {
            *offset = offset.map(|axis| axis * left);
            length(offset) >= self.settings.below
        });
    }

    /// Where to draw `key`, which is simulated at `simulated`.
    pub fn drawn(&self, key: &K, simulated: [f32; N]) -> [f32; N] {
        match self.offsets.get(key) {
            Some(offset) => std::array::from_fn(|axis| simulated[axis] + offset[axis]),
            None => simulated,
        }
    }
}

fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|axis| axis * axis).sum::<f32>().sqrt()
}

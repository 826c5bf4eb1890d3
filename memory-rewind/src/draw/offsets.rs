use std::collections::HashMap;
use std::hash::Hash;

use crate::Settings;

/// The part of the [`Settings`] that says how a jump is hidden.
#[derive(Clone, Copy, Debug)]
struct Fading {
    epsilon: f32,
    halflife: f32,
    snap: f32,
    below: f32,
}

/// How far from what is simulated each thing is drawn, in one respect: position or rotation.
#[derive(Clone, Debug)]
pub(super) struct Offsets<K, const N: usize> {
    fading: Fading,
    /// The length that an offset of 1 counts as.
    pub unit: f32,
    by_key: HashMap<K, [f32; N]>,
}

impl<K: Eq + Hash, const N: usize> Offsets<K, N> {
    pub fn new(settings: Settings) -> Self {
        let Settings {
            epsilon,
            halflife,
            snap,
            below,
            ..
        } = settings;
        Self {
            fading: Fading {
                epsilon,
                halflife,
                snap,
                below,
            },
            unit: 1.0,
            by_key: HashMap::new(),
        }
    }

    pub fn get(&self, key: &K) -> Option<[f32; N]> {
        self.by_key.get(key).copied()
    }

    pub fn remove(&mut self, key: &K) {
        self.by_key.remove(key);
    }

    /// Hides `jump`. `add` joins it to an offset that `key` already has. Returns false if the jump
    /// is shown at once instead, as one that is NaN is.
    pub fn hide(&mut self, key: K, jump: [f32; N], add: impl FnOnce([f32; N]) -> [f32; N]) -> bool {
        if length(&jump) * self.unit <= self.fading.epsilon {
            return true;
        }
        let offset = self.by_key.remove(&key).map_or(jump, add);
        let fits = |vector| length(vector) * self.unit <= self.fading.snap;
        let is_hidden = fits(&jump) && fits(&offset);
        if is_hidden {
            self.by_key.insert(key, offset);
        }
        is_hidden
    }

    pub fn fade(&mut self, milliseconds: f32) {
        let left = 0.5f32.powf(milliseconds / self.fading.halflife);
        self.by_key.retain(|_, offset| {
            *offset = offset.map(|axis| axis * left);
            length(offset) * self.unit >= self.fading.below
        });
    }
}

fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|axis| axis * axis).sum::<f32>().sqrt()
}

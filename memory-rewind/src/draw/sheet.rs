//! The poses of one tick, and those between two.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::rotation::{AngleOrQuaternion, turn_between};

pub type Pose<const N: usize, R> = ([f32; N], R);

#[derive(Debug)]
pub struct Keys<K> {
    pub list: Vec<K>,
    places: HashMap<K, usize>,
}

#[derive(Debug)]
pub struct Sheet<K, const N: usize, R> {
    pub keys: Arc<Keys<K>>,
    poses: Vec<Pose<N, R>>,
}

impl<K: Clone + Eq + Hash, const N: usize, R: AngleOrQuaternion> Sheet<K, N, R> {
    /// Most ticks have the same things as one that is `alike`, and share its keys.
    pub fn new<'a>(
        things: impl Iterator<Item = (K, [f32; N], R)>,
        mut alike: impl Iterator<Item = &'a Self>,
    ) -> Self
    where
        Self: 'a,
    {
        let things = things.map(|(key, position, rotation)| (key, (position, rotation)));
        let (list, poses): (Vec<_>, _) = things.unzip();
        let keys = match alike.find(|other| other.keys.list == list) {
            Some(other) => other.keys.clone(),
            None => {
                let places = list.iter().cloned().zip(0..).collect();
                Arc::new(Keys { list, places })
            }
        };
        Self { keys, poses }
    }

    pub fn get(&self, key: &K) -> Option<Pose<N, R>> {
        Some(self.poses[*self.keys.places.get(key)?])
    }
}

/// A time between the sheets `from` and `to`, or beyond them.
#[derive(Clone, Debug)]
pub struct Span<K, const N: usize, R> {
    /// The one before `from`, which tells a fast thing from one that was teleported.
    pub earlier: Option<Arc<Sheet<K, N, R>>>,
    pub from: Arc<Sheet<K, N, R>>,
    pub to: Arc<Sheet<K, N, R>>,
    pub fraction: f32,
}

impl<K: Clone + Eq + Hash, const N: usize, R: AngleOrQuaternion> Span<K, N, R> {
    /// None for a thing that is not in both sheets. One that suddenly moves further than `snap`
    /// stays where it was until the span ends.
    pub fn get(&self, key: &K, snap: f32) -> Option<Pose<N, R>> {
        let (from, to) = (self.from.get(key)?, self.to.get(key)?);
        let moved = distance(from.0, to.0);
        let earlier = || self.earlier.as_ref()?.get(key);
        let is_fast = || earlier().is_some_and(|earlier| moved < 2.0 * distance(earlier.0, from.0));
        if !(moved <= snap || is_fast()) {
            return Some(if self.fraction < 1.0 { from } else { to });
        }
        let position =
            std::array::from_fn(|axis| from.0[axis] + (to.0[axis] - from.0[axis]) * self.fraction);
        let turn = turn_between(from.1, to.1).map(|axis| axis * self.fraction);
        Some((position, from.1.turned(turn)))
    }

    pub fn has_sheets_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.from, &other.from) && Arc::ptr_eq(&self.to, &other.to)
    }
}

fn distance<const N: usize>(from: [f32; N], to: [f32; N]) -> f32 {
    let squares = from.iter().zip(to).map(|(from, to)| (to - from).powi(2));
    squares.sum::<f32>().sqrt()
}

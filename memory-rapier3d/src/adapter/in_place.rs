//! In a quiet world, takes back only the bodies and colliders that differ.
//!
//! Rapier has no way to write a slot of an arena, or a contact pair. So this serves only when
//! nothing came or went since the tick, and the narrow phase is always rebuilt.

use memory_core::adapter::{Page, Reader, Section};
use serde::de::DeserializeOwned;

use super::private::{Id, Slot, words};
use super::shapes::{self, Supplier};
use crate::rapier::prelude::*;

/// Whether both have the same bytes.
pub fn is_same(a: &[Section], b: &[Section]) -> bool {
    let same = |(a, b): (&Page, &Page)| a.is(b) || a.bytes() == b.bytes();
    let same = |(a, b): (&Section, &Section)| {
        a.is(b) || (a.pages().len() == b.pages().len() && a.pages().iter().zip(b.pages()).all(same))
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}

/// The records that turn the set whose sections are `now` into `then`, or `None` if more than
/// its records differ, or if it has edits listed.
pub fn records<T: DeserializeOwned>(
    now: &[Section],
    then: &[Section],
    per_page: usize,
) -> Option<Vec<(Id, T)>> {
    let ((now, now_rest), (then, then_rest)) = (now.split_first()?, then.split_first()?);
    let ((now_len, now), (then_len, then)) =
        (now.pages().split_first()?, then.pages().split_first()?);
    let has_no_items = |list: &Section| list.pages().len() == 1;
    if now_len.bytes() != then_len.bytes()
        || !is_same(now_rest, then_rest)
        || !then_rest.iter().all(has_no_items)
    {
        return None;
    }
    let [len] = words(then_len.bytes());
    let mut records = Vec::new();
    let pages = (0..len).step_by(per_page).zip(now.iter().zip(then));
    for (first, (now, then)) in pages.filter(|(_, (now, then))| !now.is(then)) {
        let mut shapes = [now, then].map(|page| shapes::live(page.shared()));
        let [now_shapes, then_shapes] = &mut shapes;
        let mut now = Reader::of_bytes(now.bytes(), Supplier(Some(now_shapes)));
        let mut then = Reader::of_bytes(then.bytes(), Supplier(Some(then_shapes)));
        for index in (first..len).take(per_page) {
            match (now.read::<Slot<T>>().ok()?, then.read().ok()?) {
                (Slot::Free(now), Slot::Free(then)) if now == then => {}
                (Slot::Occupied(now, _), Slot::Occupied(then, record)) if now == then => {
                    records.push(([index, then], record))
                }
                _ => return None,
            }
        }
    }
    Some(records)
}

pub fn put_bodies(bodies: &mut RigidBodySet, records: Vec<(Id, RigidBody)>) {
    for ([index, generation], body) in records {
        bodies[RigidBodyHandle::from_raw_parts(index, generation)] = body;
    }
    // Writing put them on the list of modified bodies. This empties it, and nothing more as long
    // as the iterator is not run.
    let _ = bodies.iter_mut();
}

pub fn put_colliders(colliders: &mut ColliderSet, records: Vec<(Id, Collider)>) {
    for ([index, generation], collider) in records {
        colliders[ColliderHandle::from_raw_parts(index, generation)] = collider;
    }
    colliders.take_modified();
}

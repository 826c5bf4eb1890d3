//! Goes back to a tick that this process held, by writing only what differs from the present.
//!
//! Nothing here can fail: the bytes are those that Rapier's own values gave. So records are
//! overwritten where they lie, and only those that will not fit are decoded.

use memory_core::Held;
use memory_core::adapter::Section;

use super::patch::{InPlace, Patch};
use crate::adapter::decode::overwrite;
use crate::adapter::decode::raw::PairMap;
use crate::adapter::decode::words::words;
use crate::adapter::internals::broad_phase::{Pair, write_partners};
use crate::adapter::internals::dispatcher;
use crate::adapter::internals::graph::contact_writer;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::occupant;
use crate::adapter::sets::Sets;
use crate::adapter::tick::{pairs, section, shapes};
use crate::rapier::data::{Arena, Index};
use crate::rapier::prelude::*;

const OWN: &str = "a tick of this process can be decoded";

/// Makes the large sets, which are as `now` has them, those of `held`.
pub fn write(sets: &mut Sets<'_>, now: &[Section], held: &Held) {
    let then = held.sections();
    *sets.islands = merged(sets.islands, Patch::new(now, then, None, None), held);

    let fields = BroadPhaseBvh::fields();
    let map = fields.pair_map(sets.broad_phase).map(std::mem::take);
    let partners = &mut |first, bytes: &[u8]| write_partners(sets.broad_phase, first, bytes);
    let writer = Some(InPlace::Pages(List::Partners, partners));
    let patch = Patch::new(now, then, map.as_ref().map(|_| List::Pairs), writer);
    *sets.broad_phase = merged(sets.broad_phase, patch, held);
    if let (Some(map), Some(own)) = (map, fields.pair_map(sets.broad_phase)) {
        *own = map;
        let [now, then] = [now, then].map(|all| section(all, List::Pairs).expect(OWN));
        write_pairs(own, now, then);
    }

    let patch = Patch::new(
        now,
        then,
        None,
        Some(InPlace::Records(
            List::Contacts,
            &mut contact_writer(sets.narrow_phase),
        )),
    );
    let new = merged(sets.narrow_phase, patch, held);
    dispatcher::replace(sets.narrow_phase, new);

    write_arena::<_, RigidBody>(sets.bodies, List::Bodies, now, held);
    write_arena::<_, Collider>(sets.colliders, List::Colliders, now, held);
}

/// A new set, made of `patch` and the lists of `set`.
fn merged<S: Large>(set: &mut S, patch: Option<Patch<'_, S>>, held: &Held) -> S {
    let mut patch = patch.expect(OWN);
    let mut shapes = shapes::live(std::mem::take(&mut patch.shapes).into_iter());
    let (mut shell, merges) = patch.decode(held, &mut shapes).expect(OWN);
    merges.apply(set, &mut shell);
    shell
}

fn write_arena<S: Large, T: serde::Serialize + 'static>(
    set: &mut S,
    list: List,
    now: &[Section],
    held: &Held,
) {
    // The set's own `get_mut` would list each record as edited.
    let arena = S::fields().get_mut::<Arena<T>>(set);
    let writer = InPlace::Records(list, &mut |slot, bytes| {
        occupant(bytes).is_some_and(|(generation, bytes)| {
            let record = arena.get_mut(Index::from_raw_parts(slot as u32, generation));
            record.is_some_and(|record| overwrite::record(record, bytes))
        })
    });
    let patch = Patch::new(now, held.sections(), None, Some(writer));
    *set = merged(set, patch, held);
}

/// Rapier only looks pairs up, and sorts them to serialize them, so their order in the map is free.
fn write_pairs(map: &mut PairMap, now: &Section, then: &Section) {
    let entry = |pair: &Pair| {
        let [a, b, c, d, frame] = words(pair);
        (
            (
                ColliderHandle::from_raw_parts(a, b),
                ColliderHandle::from_raw_parts(c, d),
            ),
            frame,
        )
    };
    let places = then.unshared(now).map(|(place, _)| place);
    for place in places
        .chain(then.page_count()..now.page_count())
        .filter(|place| *place > 0)
    {
        let [mut now, mut then] = [now, then].map(|section| pairs::on(section.page(place)));
        loop {
            let same = now
                .iter()
                .zip(then)
                .take_while(|(now, then)| now == then)
                .count();
            (now, then) = (&now[same..], &then[same..]);
            let key = |pairs: &[Pair]| pairs.first().map(|pair| words::<4>(pair));
            let goes = key(now).is_some_and(|own| key(then).is_none_or(|other| own <= other));
            if goes {
                // An ordered map would have the caller say how to close the gap.
                #[allow(deprecated)]
                map.remove(&entry(&now[0]).0);
                now = &now[1..];
            } else if let Some(pair) = then.split_off_first() {
                let (key, frame) = entry(pair);
                map.insert(key, frame);
            } else {
                break;
            }
        }
    }
}

//! Goes back to a tick that this process held, by writing only what differs from the present.
//!
//! Nothing here can fail: the bytes are those that Rapier's own values gave. So records are
//! overwritten where they lie, and only those that will not fit are decoded.

use memory_core::Error;
use memory_core::adapter::Section;
use memory_core::adapter::records::{Paged, Reader, Record};

use super::patch::{InPlace, Lengths, Patch, lengths};
use crate::adapter::decode::raw::PairMap;
use crate::adapter::decode::words::words;
use crate::adapter::decode::{Supplier, overwrite};
use crate::adapter::internals::broad_phase::{Pair, Partners, write_partners};
use crate::adapter::internals::dispatcher;
use crate::adapter::internals::graph::contact_writer;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::occupant;
use crate::adapter::sets::{Sets, set_refs};
use crate::adapter::threads::Threads;
use crate::adapter::tick::layout::{held, of_set};
use crate::adapter::tick::pairs::{self, Unsorted};
use crate::adapter::tick::shapes;
use crate::rapier::data::{Arena, Index};
use crate::rapier::prelude::*;

/// Up to this size, decoding a whole tick is quicker than overwriting its records.
const FEW_BYTES: usize = 32 * 1024;

const OWN: &str = "a tick of this process can be decoded";

/// What the live sets match, if that is known, and the tick that they are to match.
#[derive(Clone, Copy)]
struct Ticks<'a> {
    now: Option<&'a Paged>,
    then: &'a Paged,
}

/// Whether a take of `then` writes every record, and so need not know the present.
pub fn writes_all(then: &Paged) -> bool {
    then.late::<Unsorted>().is_some()
}

/// Makes the sets, but for that of the soft bodies, those of the tick `then`.
pub fn write(sets: &mut Sets<'_>, now: Option<&Paged>, then: &Paged) {
    if let (Some((bytes, shapes)), Some(pairs)) = (then.in_one_row(), then.late::<Unsorted>())
        && bytes.len() <= FEW_BYTES
    {
        let bytes = &bytes[then.list(of_set("settings").start).head.len()..];
        return decode_all(sets, bytes, &mut shapes::live(shapes), pairs).expect(OWN);
    }
    let ticks = Ticks { now, then };
    let records = if writes_all(then) {
        set_refs!(sets).records()
    } else {
        0
    };
    let threads = Threads::of(sets.physics_pipeline, records);
    let mut contacts = || ticks.narrow_phase(sets.narrow_phase);
    let mut bodies = || ticks.arena(sets.bodies, List::Bodies, |_: &RigidBody| None);
    let shape = |own: &Collider| Some(shapes::address(own.shared_shape()));
    let mut colliders = || ticks.arena(sets.colliders, List::Colliders, shape);
    let mut others = || {
        ticks.islands(sets.islands);
        ticks.broad_phase(sets.broad_phase);
        ticks.decode(sets.impulse_joints, false);
        ticks.decode(sets.multibody_joints, false);
    };
    let jobs: &mut [&mut (dyn FnMut() + Send)] =
        &mut [&mut contacts, &mut others, &mut bodies, &mut colliders];
    threads.each(jobs, &|_, job| job());
}

/// `bytes` begin with those of the islands.
fn decode_all(
    sets: &mut Sets<'_>,
    bytes: &[u8],
    shapes: &mut dyn Iterator<Item = SharedShape>,
    pairs: &Unsorted,
) -> Result<(), Error> {
    let mut reader = Reader::of_bytes(bytes, Supplier::of(shapes));
    *sets.islands = reader.read()?;
    *sets.broad_phase = reader.read()?;
    if let Some(map) = BroadPhaseBvh::fields().pair_map_mut(sets.broad_phase) {
        map.clone_from(&pairs.0);
    }
    dispatcher::replace(sets.narrow_phase, reader.read()?);
    *sets.bodies = reader.read()?;
    *sets.colliders = reader.read()?;
    *sets.impulse_joints = reader.read()?;
    *sets.multibody_joints = reader.read()?;
    Ok(())
}

impl<'a> Ticks<'a> {
    fn patch<S: Large>(
        self,
        lengths: Lengths,
        keeps_map: bool,
        writer: Option<InPlace<'_>>,
    ) -> Patch<'a, S> {
        Patch::new(lengths, self.now, self.then, keeps_map, writer)
    }

    /// For a set of which nothing is written in place.
    fn decode<S: Large>(self, set: &mut S, keeps_map: bool) {
        let patch = self.patch(lengths(set), keeps_map, None);
        *set = patch.merge(set).expect(OWN);
    }

    fn islands(self, set: &mut IslandManager) {
        let (fields, then) = (IslandManager::fields(), held(self.then, List::JointPlaces));
        let mut keeps_map = false;
        if let Some(now) = self.now.map(|now| held(now, List::JointPlaces)) {
            keeps_map = fields.has_map() && now.len == then.len;
            then.for_each_differing(&now, |_, _| keeps_map = false);
        }
        self.decode(set, keeps_map);
    }

    fn broad_phase(self, set: &mut BroadPhaseBvh) {
        let (fields, lengths) = (BroadPhaseBvh::fields(), lengths(set));
        let clone = self.then.late::<Unsorted>();
        let keeps_map = fields.has_map() && (clone.is_some() || self.now.is_some());
        let all = set.list_mut::<Partners>(List::Partners);
        let write = &mut |slot: usize, record: Record<'_>| {
            write_partners(&mut all[slot], record.bytes);
            true
        };
        let patch = self.patch(lengths, keeps_map, Some((List::Partners, write)));
        *set = patch.merge(set).expect(OWN);
        match (fields.pair_map_mut(set), clone, self.now) {
            (Some(map), Some(clone), _) => map.clone_from(&clone.0),
            (Some(map), None, Some(now)) => {
                let [now, then] = [now, self.then].map(|tick| held(tick, List::Pairs).section());
                write_pairs(map, &now, &then);
            }
            _ => {}
        }
    }

    fn narrow_phase(self, set: &mut NarrowPhase) {
        let lengths = lengths(set);
        let patch = {
            let mut write = contact_writer(set);
            let write = &mut |number, record: Record<'_>| write(number, record.bytes);
            self.patch(lengths, false, Some((List::Contacts, write)))
        };
        let new = patch.merge(set).expect(OWN);
        dispatcher::replace(set, new);
    }

    /// `shape` gives the address of a record's shape.
    fn arena<S: Large, T: serde::Serialize + 'static>(
        self,
        set: &mut S,
        list: List,
        shape: impl Fn(&T) -> Option<usize>,
    ) {
        let lengths = lengths(set);
        // The set's own `get_mut` would list each record as edited.
        let arena = S::fields().get_mut::<Arena<T>>(set);
        let write = &mut |slot: usize, record: Record<'_>| {
            occupant(record.bytes).is_some_and(|(generation, bytes)| {
                let own = arena.get_mut(Index::from_raw_parts(slot as u32, generation));
                own.is_some_and(|own| {
                    shape(own) == record.address() && overwrite::record(own, bytes)
                })
            })
        };
        let patch = self.patch(lengths, false, Some((list, write)));
        *set = patch.merge(set).expect(OWN);
    }
}

/// Rapier only looks pairs up, and sorts them to serialize them, so their order in the map is free.
fn write_pairs(map: &mut PairMap, now: &Section, then: &Section) {
    let entry = |pair: &Pair| {
        let [key @ .., frame] = words::<5>(pair);
        (pairs::handles(&key), frame)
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

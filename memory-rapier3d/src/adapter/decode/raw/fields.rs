//! Reaches the private fields of Rapier's sets.
//!
//! Derived `Serialize` hands out a reference to each field, which tells its offset and its type.
//! Derived `Deserialize` names the type of each list's items. Together they make a list a
//! `&mut Vec<T>`, for a `T` that nothing here could spell.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use crate::adapter::pager::{Visit, walk};
use memory_core::Error;
use serde::Serialize;

use super::locate::offset_in;
use crate::rapier::parry::utils::hashmap::HashMap;
use crate::rapier::prelude::*;

/// A set that is structs within structs down to its lists, all with derived code and without
/// lifetimes. So a field has the same offset and type in every value of it.
trait Structs: Serialize + Default + 'static {}

impl Structs for IslandManager {}
impl Structs for BroadPhaseBvh {}
impl Structs for NarrowPhase {}
impl Structs for RigidBodySet {}
impl Structs for ColliderSet {}
impl Structs for ImpulseJointSet {}
impl Structs for MultibodyJointSet {}
impl Structs for RigidBody {}

/// One that changes only through `&mut`, so that a copy behind `&` cannot free or change what the
/// two share.
trait Frozen: Structs + Clone {}

impl Frozen for ImpulseJointSet {}
impl Frozen for MultibodyJointSet {}

/// The broad phase's `pairs`, as Rapier 0.36.1 declares them. The islands' `joint_link_locs` are the
/// same map with other entries, which lie on the heap, so they have its size.
pub type PairMap = HashMap<(ColliderHandle, ColliderHandle), u32>;

/// How to merge a part of a list with the whole.
#[derive(Default)]
pub struct Exchange {
    /// Where the first items of the part belong, all before `keep`.
    pub runs: Vec<Range<usize>>,
    /// Where the whole ends and the rest of the part begins.
    pub keep: usize,
}

impl Exchange {
    /// Leaves the merged list in `part`, and scraps in `whole`.
    fn apply<T>(&self, whole: &mut Vec<T>, part: &mut Vec<T>) {
        let mut done = 0;
        for run in &self.runs {
            whole[run.clone()].swap_with_slice(&mut part[done..done + run.len()]);
            done += run.len();
        }
        whole.truncate(self.keep);
        whole.extend(part.drain(done..));
        std::mem::swap(whole, part);
    }
}

/// What can be done to a `Vec<T>` without naming `T`. Each pointer must be to such a list.
#[derive(Clone, Copy)]
struct ListType {
    id: TypeId,
    extent: unsafe fn(*const u8) -> [usize; 2],
    /// Without an [`Exchange`], it swaps the two.
    exchange: unsafe fn(Option<&Exchange>, *mut u8, *mut u8),
    /// Writes an empty list over it, and drops nothing.
    forget: unsafe fn(*mut u8),
}

/// The types of list that a deserializer has met.
#[derive(Default)]
pub struct ListTypes(Vec<ListType>);

impl ListTypes {
    #[cold]
    pub fn learn<T>(&mut self) {
        self.0.push(ListType {
            id: typeid::of::<Vec<T>>(),
            extent: |list| {
                // SAFETY: the caller gives a `Vec<T>`.
                let list = unsafe { &*list.cast::<Vec<T>>() };
                [list.as_ptr().addr(), list.len()]
            },
            exchange: |how, whole, part| {
                // SAFETY: the caller gives two distinct `Vec<T>`, and may write to both.
                let [whole, part] =
                    [whole, part].map(|list| unsafe { &mut *list.cast::<Vec<T>>() });
                match how {
                    Some(how) => how.apply(whole, part),
                    None => std::mem::swap(whole, part),
                }
            },
            // SAFETY: the caller gives a `Vec<T>`, and may write to it.
            forget: |list| unsafe { list.cast::<Vec<T>>().write(Vec::new()) },
        });
    }
}

struct Field {
    id: TypeId,
    span: Range<usize>,
}

struct ListField {
    path: Vec<&'static str>,
    /// `None` for a list that only serde sees, such as the entries of a map.
    place: Option<(usize, ListType)>,
}

/// The serialized fields of an `S`. Its lists are numbered in the order of their bytes.
pub struct Fields<S> {
    all: Vec<Field>,
    lists: Vec<ListField>,
    /// Where its one map lies, if it has one that can be reached.
    map: Option<usize>,
    set: PhantomData<fn(S) -> S>,
}

#[allow(private_bounds, reason = "the bound is what makes the methods sound")]
impl<S: Structs> Fields<S> {
    /// `types` must have met the lists of an `S`. One that it has not met cannot be reached.
    pub fn find(types: &ListTypes) -> Self {
        let set = S::default();
        let mut finder = Finder {
            set: &set,
            types,
            path: Vec::new(),
            last: None,
            open: Vec::new(),
            around: Vec::new(),
            found: Self {
                all: Vec::new(),
                lists: Vec::new(),
                map: None,
                set: PhantomData,
            },
        };
        walk(&mut finder, &set).expect("a finder never fails");
        let mut found = finder.found;
        // No other serialized field may lie there, but for the structs around it.
        found.map.take_if(|at| {
            let end = *at + size_of::<PairMap>();
            let overlaps = |field: &Field| field.span.start < end && *at < field.span.end;
            let mut others = (0..)
                .zip(&found.all)
                .filter(|(at, _)| !finder.around.contains(at));
            end > size_of::<S>() || others.any(|(_, field)| overlaps(field))
        });
        found
    }
}

#[allow(private_bounds, reason = "the bound is what makes the method sound")]
impl<S: Frozen> Fields<S> {
    /// A clone in which each list that can be reached is empty. It has all that serde skips.
    pub fn without_lists(&self, set: &S) -> S {
        let mut copy = MaybeUninit::<S>::uninit();
        // SAFETY: the bitwise copy is never dropped, and is only read once it has lists of its own,
        // each of the type that every `S` has there. All else stays alive while `set` is borrowed.
        unsafe {
            ptr::copy_nonoverlapping(set, copy.as_mut_ptr(), 1);
            for (at, of) in self.lists.iter().filter_map(|list| list.place) {
                (of.forget)(copy.as_mut_ptr().byte_add(at).cast());
            }
            copy.assume_init_ref().clone()
        }
    }
}

impl<S> Fields<S> {
    /// For each list, the names of the fields that lead to it, and whether it can be reached.
    pub fn lists(&self) -> impl ExactSizeIterator<Item = (&[&'static str], bool)> {
        (self.lists.iter()).map(|list| (&*list.path, list.place.is_some()))
    }

    /// The address and the length of the items of list number `list`, if it can be reached.
    pub fn extent(&self, set: &S, list: usize) -> Option<[usize; 2]> {
        let (at, of) = self.lists[list].place?;
        // SAFETY: each `S` has a list of this type at `at`.
        Some(unsafe { (of.extent)(ptr::from_ref(set).byte_add(at).cast()) })
    }

    /// List number `list`, if it can be reached and its items are `T`.
    #[inline]
    pub fn list<'a, T: 'static>(&self, set: &'a S, list: usize) -> Option<&'a Vec<T>> {
        let at = self.place_of::<T>(list)?;
        // SAFETY: each `S` has a `Vec<T>` at `at`.
        Some(unsafe { &*ptr::from_ref(set).byte_add(at).cast() })
    }

    #[inline]
    pub fn list_mut<'a, T: 'static>(&self, set: &'a mut S, list: usize) -> Option<&'a mut Vec<T>> {
        let at = self.place_of::<T>(list)?;
        // SAFETY: as above, and the pointer comes from the owner's `&mut`.
        Some(unsafe { &mut *ptr::from_mut(set).byte_add(at).cast() })
    }

    #[inline]
    fn place_of<T: 'static>(&self, list: usize) -> Option<usize> {
        let (at, of) = self.lists[list].place?;
        (of.id == TypeId::of::<Vec<T>>()).then_some(at)
    }

    /// Swaps each list that can be reached.
    pub fn swap_lists(&self, a: &mut S, b: &mut S) {
        (0..self.lists.len()).for_each(|list| self.exchange(list, None, a, b));
    }

    /// Merges list number `list` of `whole` into that of `part`, or else swaps them, if it can be
    /// reached.
    pub fn exchange(&self, list: usize, how: Option<&Exchange>, whole: &mut S, part: &mut S) {
        if let Some((at, of)) = self.lists[list].place {
            let [whole, part] = [whole, part].map(|set| ptr::from_mut(set).wrapping_byte_add(at));
            // SAFETY: each `S` has a list of this type at `at`. Both pointers come from the
            // `&mut` of their owners.
            unsafe { (of.exchange)(how, whole.cast(), part.cast()) }
        }
    }

    /// Whether it has a map that can be reached.
    pub fn has_map(&self) -> bool {
        self.map.is_some()
    }

    /// Swaps their maps, if those can be reached.
    pub fn swap_maps(&self, a: &mut S, b: &mut S) {
        if let Some(at) = self.map {
            let [a, b] = [a, b].map(|set| ptr::from_mut(set).wrapping_byte_add(at).cast());
            // SAFETY: each `S` has its map at `at`, of this size, and both are of one type. The
            // pointers come from the `&mut` of their owners.
            unsafe { ptr::swap::<MaybeUninit<PairMap>>(a, b) }
        }
    }

    /// The first field that is a `T`, to reach without a search. It panics if there is none.
    #[inline]
    pub fn place<T: 'static>(&self) -> Place<S, T> {
        let field = self.all.iter().find(|field| field.id == TypeId::of::<T>());
        let field = field.unwrap_or_else(|| panic!("Rapier has no `{}`", type_name::<T>()));
        Place(field.span.start, PhantomData)
    }

    /// The first field that is a `T`. It panics if there is none.
    #[inline]
    pub fn get<'a, T: 'static>(&self, set: &'a S) -> &'a T {
        // SAFETY: each `S` has a `T` there.
        unsafe { &*ptr::from_ref(set).byte_add(self.place::<T>().0).cast() }
    }

    #[inline]
    pub fn get_mut<'a, T: 'static>(&self, set: &'a mut S) -> &'a mut T {
        self.place().get_mut(set)
    }
}

/// The offset at which each `S` has a `T`.
pub struct Place<S, T>(usize, Invariant<(S, T)>);

type Invariant<T> = PhantomData<fn(T) -> T>;

impl<S, T> Place<S, T> {
    #[inline]
    pub fn get_mut<'a>(&self, set: &'a mut S) -> &'a mut T {
        // SAFETY: only `Fields::place` makes one. The pointer comes from the owner's `&mut`, which
        // the result goes on borrowing.
        unsafe { &mut *ptr::from_mut(set).byte_add(self.0).cast() }
    }
}

impl Fields<BroadPhaseBvh> {
    /// The map of pairs, if it can be reached.
    pub fn pair_map<'a>(&self, set: &'a BroadPhaseBvh) -> Option<&'a PairMap> {
        // SAFETY: this is where `pairs` lies. Its type is that of the one release of Rapier that
        // this crate accepts.
        Some(unsafe { &*ptr::from_ref(set).byte_add(self.map?).cast() })
    }

    pub fn pair_map_mut<'a>(&self, set: &'a mut BroadPhaseBvh) -> Option<&'a mut PairMap> {
        // SAFETY: as above, and the pointer comes from the owner's `&mut`.
        Some(unsafe { &mut *ptr::from_mut(set).byte_add(self.map?).cast() })
    }
}

struct Finder<'a, S> {
    set: &'a S,
    types: &'a ListTypes,
    path: Vec<&'static str>,
    /// The offset and type of the value that was met last, if it is a field.
    last: Option<(usize, TypeId)>,
    /// Which of the fields that were found lead to this one, and which to the map.
    open: Vec<usize>,
    around: Vec<usize>,
    found: Fields<S>,
}

impl<S> Finder<'_, S> {
    fn offset<T: ?Sized>(&self, field: &T) -> Option<usize> {
        offset_in(ptr::from_ref(self.set).cast(), size_of::<S>(), field)
    }
}

impl<S: 'static> Visit for Finder<'_, S> {
    fn meets<T: ?Sized>(&mut self, value: &T) {
        self.last = self.offset(value).map(|at| (at, typeid::of::<T>()));
        let field = self.last.map(|(at, id)| Field {
            id,
            span: at..at + size_of_val(value),
        });
        self.found.all.extend(field);
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        self.path.push(name);
        // For `serialize_with`, serde hands out a wrapper around a reference to the field.
        let is_map = (super::is::<S, BroadPhaseBvh>() && self.path == ["pairs"])
            || (super::is::<S, IslandManager>() && self.path == ["persistent", "joint_link_locs"]);
        if is_map
            && type_name::<T>().contains("__SerializeWith")
            && (size_of_val(value), align_of_val(value)) == (size_of::<&u8>(), align_of::<&u8>())
        {
            // SAFETY: the wrapper has room for nothing but that reference.
            let map = unsafe { ptr::from_ref(value).cast::<*const u8>().read() };
            let at = map.addr().checked_sub(ptr::from_ref(self.set).addr());
            self.found.map = at.filter(|at| *at < size_of::<S>());
            // The set itself was found first.
            self.around = [&[0], &self.open[..]].concat();
        }
        self.open.push(self.found.all.len());
        walk(self, value)?;
        self.open.pop();
        self.path.pop();
        Ok(())
    }

    fn list<I>(&mut self, _: I, _: usize) -> Result<(), Error> {
        let known = |(at, id)| Some((at, *self.types.0.iter().find(|of| of.id == id)?));
        self.found.lists.push(ListField {
            path: self.path.clone(),
            place: self.last.and_then(known),
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exchange_merges() {
        let texts = |text: &str| text.chars().map(String::from).collect::<Vec<_>>();
        for (old, keep, part, merged) in
            [("abcde", 4, "XYZ", "XbYZ"), ("abcd", 4, "XYZUV", "XbYZUV")]
        {
            let runs = vec![0..1, 2..4];
            let (how, mut whole, mut new) = (Exchange { runs, keep }, texts(old), texts(part));
            how.apply(&mut whole, &mut new);
            assert_eq!(new, texts(merged));
        }
    }

    #[test]
    #[should_panic = "Rapier has no"]
    fn a_field_of_another_type_is_not_handed_out() {
        let fields = Fields::<RigidBodySet>::find(&ListTypes::default());
        fields.get_mut::<Vec<ColliderHandle>>(&mut RigidBodySet::new());
    }
}

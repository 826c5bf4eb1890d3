//! Reads fields that Rapier keeps private but serializes.

use std::ops::Range;

use crate::adapter::pager::{Filter, Picker, Visit, walk};
use memory_core::Error;
use serde::Serialize;

use super::lists::List;
use crate::adapter::decode::words::words;

/// A filter that keeps only the named fields of the named structs.
macro_rules! only {
    ($($owner:literal: $($field:literal)|+),+) => {{
        #[derive(Clone, Copy)]
        struct Only;
        impl $crate::adapter::pager::Filter for Only {
            #[inline(always)]
            fn omits<T: ?Sized>(self, owner: &str, field: &str, _: usize) -> bool {
                false $(|| (owner == $owner $(&& field != $field)+))+
            }
        }
        Only
    }};
}
pub(super) use only;

pub const UNEXPECTED: &str = "Rapier's private fields are not as this crate expects";

/// The fields that `filter` keeps. All that this crate picks are plain numbers and lists.
#[inline]
pub fn pick<'a>(picker: &'a mut Picker, value: &impl Serialize, filter: impl Filter) -> &'a [u8] {
    picker.pick(value, filter).expect(UNEXPECTED)
}

/// `bytes`, which must be `N` words.
#[inline(always)]
#[track_caller]
pub fn exact<const N: usize>(bytes: &[u8]) -> [u32; N] {
    assert!(bytes.len() == 4 * N, "{UNEXPECTED}");
    words(bytes)
}

/// Splits an `Option<u32>` off the front of `bytes`.
#[inline]
pub fn optional(bytes: &mut &[u8]) -> Option<u32> {
    let is_some = *bytes.split_off_first().expect(UNEXPECTED) == 1;
    is_some.then(|| exact::<1>(bytes.split_off(..4).expect(UNEXPECTED))[0])
}

/// Those of the items in `range` that `list` has, without the record in a slot or an edge.
#[inline]
pub fn items<'a>(
    picker: &'a mut Picker,
    set: &impl Serialize,
    list: List,
    range: Range<usize>,
) -> &'a [u8] {
    seek(picker, set, list, range)
}

/// The same for the items with these `numbers`, which must ascend.
#[inline]
pub fn chosen<'a>(
    picker: &'a mut Picker,
    set: &impl Serialize,
    list: List,
    numbers: &[u32],
) -> &'a [u8] {
    seek(picker, set, list, numbers.iter().map(|at| *at as usize))
}

#[inline]
fn seek<'a>(
    picker: &'a mut Picker,
    set: &impl Serialize,
    list: List,
    wanted: impl Iterator<Item = usize>,
) -> &'a [u8] {
    let path = Some(list.path());
    let mut seek = Seek {
        path,
        wanted,
        picker,
    };
    let is_found = walk(&mut seek, set).is_ok() && seek.path.is_none();
    assert!(is_found, "{UNEXPECTED}");
    picker.picked()
}

struct Seek<'a, W> {
    /// What is left of the way, until the list is found.
    path: Option<&'static [&'static str]>,
    wanted: W,
    picker: &'a mut Picker,
}

impl<W: Iterator<Item = usize>> Visit for Seek<'_, W> {
    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        match self.path {
            Some([next, rest @ ..]) if *next == name => {
                self.path = Some(rest);
                walk(self, value)
            }
            _ => Ok(()),
        }
    }

    fn list<I: Iterator<Item: Serialize>>(&mut self, mut items: I, _: usize) -> Result<(), Error> {
        self.path.take_if(|rest| rest.is_empty());
        let mut next = 0;
        let wanted = self.wanted.by_ref();
        let items = wanted.map_while(|at| items.nth(at - std::mem::replace(&mut next, at + 1)));
        let no_records = only!("Occupied": "generation", "Edge": "next" | "prev" | "node");
        self.picker.pick_all(items, no_records).map(drop)
    }
}

//! A row that is made of small values, as one run of bytes.
//!
//! A row can change behind a shared reference, so each hold serializes it again. To compare it with
//! its last tick would take several visits to scattered memory for each value. So a table keeps
//! those values side by side. Each has a [`Head`], its kind unless that is its type's, and its bytes.

use serde::{Serialize, de::DeserializeOwned};

use super::kind::{self, Kind};
use super::origin::Origin;
use crate::codec::{self, Shape};
use crate::held::{Beside, TABLE_KIND};
use crate::{Error, Held, Staged};

/// The shape, the lengths of the kind and of the bytes, and whether there is a hash map.
type Head = [u8; 13];

/// Adds the values of a tick of this process in order of id, and says whether it has nothing else.
fn add(held: &Held, flat: &mut Vec<u8>) -> bool {
    let Some(origin) = held.live::<Origin>() else {
        if held.kind() != TABLE_KIND || !matches!(held.0.beside, Beside::Nothing) {
            return false;
        }
        let mut fields = Vec::from_iter(held.rows().chain(held.locals()));
        fields.sort_by_key(|(id, _)| *id);
        return fields.iter().all(|(_, field)| add(field, flat));
    };
    let (survey, kind) = (&origin.checked.survey, origin.kind.as_deref().unwrap_or(""));
    let (false, Ok(kind_len)) = (origin.checked.is_large(), u16::try_from(kind.len())) else {
        return false;
    };
    flat.extend(survey.shape.0.to_le_bytes());
    flat.extend(kind_len.to_le_bytes());
    flat.extend((survey.len as u16).to_le_bytes());
    flat.push(survey.has_hashed.into());
    flat.extend(kind.as_bytes());
    flat.extend_from_slice(&origin.bytes());
    true
}

struct Entry<'a> {
    shape: Shape,
    kind: Option<&'a [u8]>,
    bytes: &'a [u8],
    has_hashed: bool,
}

#[inline]
fn next<'a>(flat: &mut &'a [u8]) -> Option<Entry<'a>> {
    let head: Head = flat.split_off(..size_of::<Head>())?.try_into().ok()?;
    let [shape @ .., kind_0, kind_1, len_0, len_1, has_hashed] = head;
    let kind = flat.split_off(..u16::from_le_bytes([kind_0, kind_1]).into())?;
    Some(Entry {
        shape: Shape(u64::from_le_bytes(shape)),
        kind: (!kind.is_empty()).then_some(kind),
        bytes: flat.split_off(..u16::from_le_bytes([len_0, len_1]).into())?,
        has_hashed: has_hashed != 0,
    })
}

/// Whether `value` is the next one of `flat`, which was of the same type.
#[inline]
pub(super) fn is_next<T: Serialize>(value: &T, kind: Kind<'_>, flat: &mut &[u8]) -> bool {
    let entry = next(flat).filter(|entry| entry.kind == kind.map(str::as_bytes));
    entry.is_some_and(|entry| match entry.has_hashed {
        false => codec::is_written_as(value, entry.bytes, entry.shape),
        true => is_sorted_as(value, entry.bytes, entry.shape),
    })
}

#[inline(never)]
fn is_sorted_as<T: Serialize>(value: &T, bytes: &[u8], shape: Shape) -> bool {
    let survey = codec::survey_of_twin(value, bytes, &|_, _| None);
    survey.is_some_and(|survey| survey.shape == shape && !survey.has_hazard)
}

/// Puts `value` back to the next one of `flat`, which was of the same type.
pub(super) fn stage_next<'a, T: DeserializeOwned>(
    value: &'a mut T,
    kind: Kind<'_>,
    flat: &mut &[u8],
) -> Result<Staged<'a>, Error> {
    let entry = next(flat).expect("a flat row has an entry for each of its values");
    if entry.kind != kind.map(str::as_bytes) {
        return Err(Error::WrongKind {
            held: kind::or_of::<T>(entry.kind.map(String::from_utf8_lossy).as_deref()),
            receiver: kind::or_of::<T>(kind),
        });
    }
    let new = codec::decode_within(entry.bytes, usize::MAX)?;
    Ok(Staged::new(move || *value = new))
}

/// The flat form of each row of a table that has one, in order.
#[derive(Default)]
pub(super) struct FlatRows {
    bytes: Vec<u8>,
    /// Where each ends. That of a row which has none is empty.
    ends: Vec<usize>,
}

impl FlatRows {
    /// Keeps room for about as many again.
    pub fn clear(&mut self) {
        self.bytes.shrink_to(2 * self.bytes.len());
        self.ends.shrink_to(2 * self.ends.len());
        self.bytes.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, flat: &[u8]) {
        self.bytes.extend_from_slice(flat);
        self.ends.push(self.bytes.len());
    }

    /// Adds that of `held`, if `fits` accepts it.
    pub fn push_tick(&mut self, held: &Held, fits: impl FnOnce(&[u8]) -> bool) {
        let start = self.bytes.len();
        if !(add(held, &mut self.bytes) && fits(&self.bytes[start..])) {
            self.bytes.truncate(start);
        }
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub fn get(&self, place: usize) -> Option<&[u8]> {
        let start = place.checked_sub(1).map_or(0, |last| self.ends[last]);
        Some(&self.bytes[start..self.ends[place]]).filter(|flat| !flat.is_empty())
    }
}

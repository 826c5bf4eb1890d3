//! Finds the field that keeps a value from coming back. It runs only once a value is refused, and
//! only words the error.

use std::any::type_name;
use std::collections::BTreeSet;

use serde::{Serialize, de::DeserializeOwned};

use super::decoder::{Supply, UNTYPED, decode_supplied};
use super::outline::{MAX_PATH, Outline, Place, Start};
use super::output::{Order, Output};
use super::writer::{NO_LENGTH, Sink};
use crate::Error;

const READ_WHAT_IS_WRITTEN: &str = "make `Deserialize` read just what `Serialize` writes: \
    skip a field on both sides or on neither, put an enum's skipped variants last, \
    and pair `serialize_with` with a `deserialize_with` that undoes it";

/// Why `value` does not come back from its bytes.
#[cold]
pub(crate) fn blame<T: Serialize + DeserializeOwned>(value: &T, max_nesting: usize) -> Error {
    let mut written = Outline::new();
    let result = written.write(value);
    if let Some(refusal) = hazard_in::<T>(&written) {
        return refusal;
    }
    if let Err(failure) = result {
        let message = failure.to_string();
        if !message.contains(NO_LENGTH) {
            return Error::Encode(message);
        }
        return inexact::<T>(
            written.path(),
            "is a list or map that does not give its length",
            "remove `#[serde(flatten)]` from its fields, or collect its items before writing them",
        );
    }
    if let Some(path) = &written.left_out {
        return left_out::<T>(path);
    }
    let mut follower = Follower::new(&written);
    let copy = decode_supplied::<T>(&written.bytes, max_nesting, &mut follower);

    let mut path = &*written.places[follower.place].path;
    let mut fault = match copy {
        Ok(copy) => {
            if !follower.is_lost {
                let read = Outline::of(&copy);
                match written.differences(&read).next() {
                    Some(differs) => path = differs,
                    None => return reordered(value, &copy, &written),
                }
            }
            "comes back as another value".to_owned()
        }
        Err(Error::Decode(message)) if message.contains(UNTYPED) => {
            return inexact::<T>(
                path,
                "can be read only from a format that describes itself",
                "remove `#[serde(tag)]` or `#[serde(untagged)]` from its enum, \
                 and keep untyped data such as JSON in a `String`",
            );
        }
        Err(Error::Limit { limit, .. }) => {
            let fault = format!("nests more than {limit} levels deep");
            return inexact::<T>("", &fault, "keep its parts side by side in a list");
        }
        Err(error) => format!("does not come back ({error})"),
    };
    for (path, side) in &follower.one_sided {
        fault += &format!(", and `{}` is only {side}", path.trim_start_matches('.'));
    }
    inexact::<T>(path, &fault, READ_WHAT_IS_WRITTEN)
}

/// The refusal of the first hazard in `value`, if it has one.
#[cold]
pub(super) fn hazard<T: Serialize + ?Sized>(value: &T) -> Option<Error> {
    hazard_in::<T>(&Outline::of(&value))
}

fn hazard_in<T: ?Sized>(written: &Outline) -> Option<Error> {
    let (hazard, path) = written.hazard.as_ref()?;
    let (fault, remedy) = hazard.words();
    Some(inexact::<T>(path, &fault, remedy))
}

/// Each place of `copy` has the right content, but not in the right order.
fn reordered<T: Serialize>(value: &T, copy: &T, written: &Outline) -> Error {
    let [left, right] = [value, copy].map(|value| {
        Output::of(value, Order::ByBytes).map_or_else(|_| Vec::new(), |output| output.bytes)
    });
    let offset = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
    inexact::<T>(
        written.path_at(offset),
        "comes back in another order",
        "make `Deserialize` keep the order of a list, and fill no list from a hash map",
    )
}

pub(super) fn left_out<T: ?Sized>(path: &str) -> Error {
    inexact::<T>(
        path,
        "is left out of the bytes, which do not say what they lack",
        "remove its `skip_serializing_if`",
    )
}

fn inexact<T: ?Sized>(path: &str, fault: &str, remedy: &str) -> Error {
    let whole = type_name::<T>();
    Error::Inexact {
        cause: match path.trim_start_matches(['.', ':']) {
            "" => format!("`{whole}` {fault}"),
            path => format!("`{path}` in `{whole}` {fault}"),
        },
        remedy: remedy.to_owned(),
    }
}

/// Follows the decoder through an outline, for as long as it reads the parts that were written.
struct Follower<'a> {
    written: &'a Outline,
    parts: std::slice::Iter<'a, Start>,
    structs: std::slice::Iter<'a, Start>,
    /// The last place that the decoder began at the right offset.
    place: usize,
    is_lost: bool,
    /// The paths of fields that only one side knows, and that side. Serde lists aliases as fields
    /// that are read, so these are hints.
    one_sided: BTreeSet<(String, &'static str)>,
}

impl<'a> Follower<'a> {
    fn new(written: &'a Outline) -> Self {
        Self {
            written,
            parts: written.parts.iter(),
            structs: written.structs.iter(),
            place: 0,
            is_lost: false,
            one_sided: BTreeSet::new(),
        }
    }

    /// The place of `start`, if the decoder has come to it.
    fn reached(&self, start: Option<&Start>, unread: usize) -> Option<usize> {
        let &(offset, place) = start.filter(|_| !self.is_lost)?;
        (offset + unread == self.written.bytes.len()).then_some(place)
    }
}

impl Supply for &mut Follower<'_> {
    fn begins_part(&mut self, unread: usize) {
        let next = self.parts.next();
        match self.reached(next, unread) {
            Some(place) => self.place = place,
            None => self.is_lost = true,
        }
    }

    fn begins_struct(&mut self, unread: usize, read: &'static [&'static str]) {
        let next = self.structs.next();
        let Some(place) = self.reached(next, unread) else {
            return;
        };
        let Place { path, fields, .. } = &self.written.places[place];
        if path.len() > MAX_PATH {
            return;
        }
        for (side, own, others) in [("written", &**fields, read), ("read", read, fields)] {
            let alone = own.iter().filter(|field| !others.contains(field));
            (self.one_sided).extend(alone.map(|field| (format!("{path}.{field}"), side)));
        }
    }
}

//! The ticks of a serde value, whether a `Value` wraps it or it is a field of a derived struct.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use crate::held::pooled_sections;
use crate::store::Live;
use crate::{Diff, Error, Held, codec};

/// Tells two types of the same kind apart, within one process.
struct ValueType(TypeId, &'static str);

impl Live for ValueType {}

pub(crate) fn kind_named(name: &str) -> String {
    format!("value<{name}>")
}

pub(crate) fn kind_of<T>() -> String {
    let mut kind = String::from("value<");
    for piece in type_name::<T>().split_inclusive("::") {
        kind.push_str(match piece.strip_suffix("::") {
            Some(path) => path.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'),
            None => piece,
        });
    }
    kind + ">"
}

pub(crate) fn hold<T>(value: &T, kind: String) -> Result<Held, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let sections = pooled_sections(&image_of(value)?);
    let origin = Arc::new(ValueType(TypeId::of::<T>(), type_name::<T>()));
    Ok(Held::from_sections(kind, sections, Some(origin)))
}

pub(crate) fn open_exact<T>(held: &Held, kind: &str) -> Result<T, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let value = open(held, kind)?;
    // No hold of ours has checked these bytes. If they give a value that does not come back
    // from its own, `T` does not read what it writes, and they were written for another.
    if held.live::<ValueType>().is_none() {
        image_of(&value)?;
    }
    Ok(value)
}

pub(crate) fn diff<T>(left: &Held, right: &Held, kind: &str) -> Result<Diff, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    Diff::of(left, right, &|_, left, right| {
        Diff::of_values::<T>("value", &open(left, kind)?, &open(right, kind)?).map(Some)
    })
}

/// A value in this process may nest to any depth.
fn image_of<T: Serialize + DeserializeOwned>(value: &T) -> Result<Vec<u8>, Error> {
    codec::encode_exact_within(value, usize::MAX)
}

fn open<T: DeserializeOwned + 'static>(held: &Held, kind: &str) -> Result<T, Error> {
    held.expect_kind(kind)?;
    // Each row of a received table could otherwise unfold one shared part up to the limit.
    let mut shares = false;
    held.for_each_shared(&mut |_| shares = true);
    if shares {
        return Err(Error::Decode("a value has no shared parts".into()));
    }
    match held.live::<ValueType>() {
        Some(ValueType(id, name)) if *id != TypeId::of::<T>() => Err(Error::WrongKind {
            held: (*name).to_owned(),
            receiver: type_name::<T>().to_owned(),
        }),
        _ => held.decode(kind),
    }
}

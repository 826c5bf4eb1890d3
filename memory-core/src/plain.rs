//! The ticks of a serde value, whether a `Value` wraps it or it is a field of a derived struct.

use std::any::{TypeId, type_name};
use std::slice;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, de::DeserializeOwned};

use crate::codec::{Layout, MARK};
use crate::held::pooled_sections;
use crate::store::{Live, Section};
use crate::{Diff, Error, Held, codec};

/// The type that a tick of this process was held from.
struct ValueType {
    /// Tells two types of the same kind apart.
    id: TypeId,
    name: &'static str,
    /// The layout is worked out from these only when bytes are made, so that a hold pays nothing.
    image: Section,
    layout_of: fn(&[u8]) -> Vec<u8>,
    layout: OnceLock<Vec<u8>>,
}

impl Live for ValueType {
    fn pack(&self) -> Result<Vec<u8>, Error> {
        if let Some(layout) = self.layout.get() {
            return Ok(layout.clone());
        }
        let image = Section::join(slice::from_ref(&self.image))?;
        Ok(self.layout.get_or_init(|| (self.layout_of)(&image)).clone())
    }
}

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
    without_marks(kind + ">")
}

/// Takes each `NeverIterated<..>` off what it wraps.
fn without_marks(mut kind: String) -> String {
    let is_whole_name = |(start, _): &(usize, &str), kind: &str| {
        kind[..*start].ends_with(['<', '(', '[', ' '])
            && kind[start + MARK.len()..].starts_with('<')
    };
    loop {
        let mark = (kind.match_indices(MARK)).find(|mark| is_whole_name(mark, &kind));
        let Some((start, _)) = mark else { return kind };
        let inner = start + MARK.len() + 1;
        let mut depth = 1;
        let end = (inner..kind.len()).find(|at| {
            match kind.as_bytes()[at - 1..=*at] {
                [_, b'<'] => depth += 1,
                [before, b'>'] if before != b'-' => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        let Some(end) = end else { return kind };
        kind.remove(end);
        kind.replace_range(start..inner, "");
    }
}

pub(crate) fn hold<T>(value: &T, kind: String) -> Result<Held, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    // A value in this process may nest to any depth.
    let sections = pooled_sections(&codec::encode_exact_within(value, usize::MAX)?);
    let origin = Arc::new(ValueType {
        id: TypeId::of::<T>(),
        name: type_name::<T>(),
        image: sections[0].clone(),
        layout_of: |image| Layout::of::<T>(image, usize::MAX).0.to_bytes(),
        layout: OnceLock::new(),
    });
    Ok(Held::from_sections(kind, sections, Some(origin)))
}

pub(crate) fn open_exact<T>(held: &Held, kind: &str) -> Result<T, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let value = open(held, kind)?;
    if held.live::<ValueType>().is_none() {
        codec::expect_readable(&value)?;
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

fn open<T: DeserializeOwned + 'static>(held: &Held, kind: &str) -> Result<T, Error> {
    held.expect_kind(kind)?;
    // Each row of a received table could otherwise unfold one shared part up to the limit.
    let mut shares = false;
    held.for_each_shared(&mut |_| shares = true);
    if shares {
        return Err(Error::Decode("a value has no shared parts".into()));
    }
    match (held.live::<ValueType>(), held.received()) {
        (Some(origin), _) if origin.id != TypeId::of::<T>() => Err(Error::WrongKind {
            held: origin.name.to_owned(),
            receiver: type_name::<T>().to_owned(),
        }),
        // Release 0.1 stored no layout.
        (_, Some(received)) if !received.bytes().is_empty() => {
            Layout::decode_as_stored(&held.image()?, received.bytes(), held.max_depth())
        }
        _ => held.decode(kind),
    }
}

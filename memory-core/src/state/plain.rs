//! The ticks of a serde value, whether a `Value` wraps it or it is a field of a derived struct.

use std::any::{TypeId, type_name};
use std::cell::OnceCell;
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use super::check::{self, Checked};
use super::image::Draft;
use super::kind::{self, Kind};
use super::numbers;
use super::origin::Origin;
use crate::codec::Layout;
use crate::{Diff, Error, Held, Staged, codec};

pub(super) fn hold<T>(value: &T, kind: Kind<'_>) -> Result<Held, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    // Only a long list or a whole page looks for an earlier tick, and only a large one is found.
    let found = OnceCell::new();
    let find = || {
        let recent = found.get_or_init(|| Origin::last_at(value));
        recent.as_ref().map(|earlier| &earlier.checked)
    };
    let cuts = |_, items| check::evenly(items).filter(|_| find().is_some());
    let mut draft = Draft::default();
    let survey = codec::survey(value, &cuts, &mut |bytes| {
        draft.push(bytes, || find().map(|earlier| &earlier.image));
    });
    // A value in this process may nest to any depth.
    let refusal = || codec::blame(value, usize::MAX);
    let survey = survey.ok_or_else(refusal)?;

    let earlier = found.get().and_then(Option::as_ref);
    let checked = earlier.map(|earlier| &earlier.checked);
    let image = draft.finish(checked.map(|earlier| &earlier.image));
    let is_same = |earlier: &&Arc<Origin>| {
        let old = &earlier.checked;
        earlier.is::<T>(kind) && old.survey == survey && image.unshared(&old.image).next().is_none()
    };
    let origin = match earlier.filter(is_same) {
        Some(earlier) => earlier.clone(),
        None => {
            let checked = Checked::new(value, image, survey, checked).ok_or_else(refusal)?;
            Origin::new::<T>(kind, checked)
        }
    };
    origin.remember_at(value);
    let (kind, image) = (kind::or_of::<T>(kind), origin.checked.image.clone());
    Ok(Held::from_sections(kind, vec![image], Some(origin)))
}

/// Whether `held` is of this kind.
#[inline]
pub(super) fn has_kind<T: 'static>(held: &Held, kind: Kind<'_>) -> bool {
    let origin = held.live::<Origin>();
    origin.is_some_and(|origin| origin.is::<T>(kind)) || held.kind() == kind::or_of::<T>(kind)
}

/// Puts `value` back. It is decoded even if it seems unchanged, since a field that serde skips may
/// not be.
pub(super) fn stage<'a, T>(
    value: &'a mut T,
    kind: Kind<'_>,
    held: &Held,
) -> Result<Staged<'a>, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let new = open_exact(held, kind)?;
    if let Some(origin) = Origin::of_large(held) {
        origin.remember_at::<T>(value);
    }
    Ok(Staged::new(move || *value = new))
}

pub(super) fn open_exact<T>(held: &Held, kind: Kind<'_>) -> Result<T, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let origin = held.live::<Origin>();
    if let (Some(origin), [image]) = (origin, held.sections())
        && origin.is::<T>(kind)
        && origin.checked.image.is(image)
    {
        let list = numbers::read(image, origin.checked.survey.len);
        return list.map_or_else(|| codec::decode_within(&origin.bytes(), usize::MAX), Ok);
    }
    let value = open(held, &kind::or_of::<T>(kind))?;
    if origin.is_none() {
        codec::expect_readable(&value)?;
    }
    Ok(value)
}

pub(super) fn diff<T>(left: &Held, right: &Held, kind: Kind<'_>) -> Result<Diff, Error>
where
    T: Serialize + DeserializeOwned + 'static,
{
    let kind = &kind::or_of::<T>(kind);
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
    match (held.live::<Origin>(), held.received()) {
        (Some(origin), _) if origin.id != TypeId::of::<T>() => Err(Error::WrongKind {
            held: origin.name.to_owned(),
            receiver: type_name::<T>().to_owned(),
        }),
        // Release 0.1 stored no layout.
        (_, Some(received)) if !received.bytes().is_empty() => {
            Layout::decode_as_stored(&held.image()?, received.bytes(), held.max_nesting())
        }
        _ => held.decode(kind),
    }
}

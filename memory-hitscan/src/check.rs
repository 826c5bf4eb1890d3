//! What arguments must be. Numbers are limited so that parry works on them without overflow or
//! panic.

use crate::{Error, Pose, Time, Vector};

/// What is wrong with a value, worded to follow its name.
pub(crate) type Flaw = &'static str;

/// The largest coordinate or size. parry multiplies up to four of them in an `f32`.
pub(crate) const LIMIT: f32 = 1e8;

/// Further than any query reaches, and small enough to square.
pub(crate) const FAR: f32 = 100.0 * LIMIT;

/// How far the squared length of a rotation may be from 1.
const UNIT_TOLERANCE: f32 = 1e-3;

#[inline]
pub(crate) fn require(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw) }
}

#[inline]
pub(crate) fn point(point: Vector) -> Result<(), Flaw> {
    let within = point.abs().cmple(Vector::splat(LIMIT)).all();
    require(within, "has a coordinate that is NaN or beyond ±1e8")
}

pub(crate) fn size(size: f32) -> Result<(), Flaw> {
    let within = (0.0..=LIMIT).contains(&size);
    require(within, "has a size that is negative, NaN or beyond 1e8")
}

#[inline]
pub(crate) fn is_unit(length_squared: f32) -> bool {
    (length_squared - 1.0).abs() <= UNIT_TOLERANCE
}

#[inline]
pub(crate) fn pose(pose: &Pose) -> Result<(), Flaw> {
    point(pose.translation)?;
    let unit = is_unit(pose.rotation.length_squared());
    require(unit, "has a rotation that is NaN or not of unit length")
}

pub(crate) fn direction(direction: Vector) -> Result<(), Flaw> {
    require(direction.is_finite(), "is not finite")?;
    require(direction != Vector::ZERO, "is zero")
}

/// Gives the same time with a fraction below 1, so that times compare field by field.
pub(crate) fn time(time: Time) -> Result<Time, Flaw> {
    let within = (0.0..=1.0).contains(&time.fraction);
    require(within, "has a fraction that is NaN or outside 0 to 1")?;
    Ok(match time.tick.checked_add(1) {
        Some(next) if time.fraction == 1.0 => next.into(),
        _ => time,
    })
}

/// The least of the keys that come more than once.
pub(crate) fn repeated<K: Ord + Copy>(keys: impl Iterator<Item = K>) -> Option<K> {
    let mut keys: Vec<K> = keys.collect();
    keys.sort_unstable();
    let pair = keys.windows(2).find(|pair| pair[0] == pair[1]);
    pair.map(|pair| pair[0])
}

/// Blames the argument `name` for a flaw.
pub(crate) fn argument<T>(name: &'static str, checked: Result<T, Flaw>) -> Result<T, Error> {
    checked.map_err(|flaw| Error::Argument { name, flaw })
}

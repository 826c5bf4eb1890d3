//! Sums on `Transform`s that give the same bits on every platform. Bevy's own use each platform's
//! vector instructions, which add in different orders.

use bevy::prelude::*;

fn turn(rotation: Quat, vector: Vec3) -> Vec3 {
    let twice = 2.0 * rotation.xyz().cross(vector);
    vector + rotation.w * twice + rotation.xyz().cross(twice)
}

fn times(left: Quat, right: Quat) -> Quat {
    let axis = left.w * right.xyz() + right.w * left.xyz() + left.xyz().cross(right.xyz());
    let w = left.w * right.w - left.xyz().dot(right.xyz());
    Quat::from_xyzw(axis.x, axis.y, axis.z, w)
}

/// One that is of length 1 up to rounding keeps its bits.
pub fn normalized(rotation: Quat) -> Quat {
    let squared = rotation.xyz().length_squared() + rotation.w * rotation.w;
    match (squared - 1.0).abs() < 1e-5 {
        true => rotation,
        false => Quat::from_array(rotation.to_array().map(|part| part / squared.sqrt())),
    }
}

pub fn apply(transform: &Transform, point: Vec3) -> Vec3 {
    turn(transform.rotation, transform.scale * point) + transform.translation
}

/// Where `local` is in the world, unless the two make a skew.
pub fn within(parent: &Transform, local: &Transform) -> Transform {
    Transform {
        translation: apply(parent, local.translation),
        rotation: times(parent.rotation, local.rotation),
        scale: parent.scale * local.scale,
    }
}

/// The inverse of [`within`].
pub fn relative_to(parent: &Transform, global: &Transform) -> Transform {
    let back = parent.rotation.conjugate();
    Transform {
        translation: turn(back, global.translation - parent.translation) / parent.scale,
        rotation: times(back, global.rotation),
        scale: global.scale / parent.scale,
    }
}

/// `new`, but for what the game has changed in `present` since the plugin left it as `written`.
pub fn merge(present: &Transform, written: &Transform, new: &Transform) -> Transform {
    let axes = |present: Vec3, written, new| Vec3::select(present.cmpeq(written), new, present);
    Transform {
        translation: axes(present.translation, written.translation, new.translation),
        rotation: match present.rotation == written.rotation {
            true => new.rotation,
            false => present.rotation,
        },
        scale: axes(present.scale, written.scale, new.scale),
    }
}

/// As [`merge`], for a thing that moves. A change that is small beside its own motion is a nudge, as
/// by `+=`, and comes on top of that motion. Any other names a place.
pub fn carry(present: &Transform, written: &Transform, new: &Transform) -> Transform {
    let nudge = present.translation - written.translation;
    let is_nudge = nudge
        .abs()
        .cmplt(4.0 * (new.translation - written.translation).abs());
    let merged = merge(present, written, new);
    merged.with_translation(Vec3::select(
        is_nudge,
        new.translation + nudge,
        merged.translation,
    ))
}

/// Whether two differ only by rounding.
pub fn are_alike(left: &Transform, right: &Transform) -> bool {
    let is_near = |a: Vec3, b: Vec3| a.abs_diff_eq(b, 1e-5 * (1.0 + a.abs().max_element()));
    let is_turned = |rotation: Quat| left.rotation.abs_diff_eq(rotation, 1e-5);
    is_near(left.translation, right.translation)
        && is_near(left.scale, right.scale)
        && (is_turned(right.rotation) || is_turned(-right.rotation))
}

/// A `Transform` as serde can hold it.
pub type Numbers = ([f32; 3], [f32; 4], [f32; 3]);

pub fn to_numbers(transform: &Transform) -> Numbers {
    let (translation, scale) = (transform.translation.into(), transform.scale.into());
    (translation, transform.rotation.to_array(), scale)
}

pub fn from_numbers(&(translation, rotation, scale): &Numbers) -> Transform {
    Transform {
        translation: translation.into(),
        rotation: Quat::from_array(rotation),
        scale: scale.into(),
    }
}

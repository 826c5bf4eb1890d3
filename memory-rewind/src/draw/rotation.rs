//! The rotations that a game hands in, and the little arithmetic that is done with them.

/// A rotation as a [`Smoother`](crate::Smoother) takes it: an `f32` angle in radians, or a
/// quaternion `[x, y, z, w]`.
pub trait AngleOrQuaternion: Copy + Sealed {}

impl AngleOrQuaternion for f32 {}

impl AngleOrQuaternion for [f32; 4] {}

/// A rotation as its axis times its angle, which is at most π. It fades as a position's offset
/// does.
pub(super) type Turn = [f32; 3];

/// What turns `from` into `to`. It is none at all if either is no rotation.
pub(super) fn turn_between<R: AngleOrQuaternion>(from: R, to: R) -> Turn {
    let turn = to.quaternion().times(from.quaternion().inverse()).turn();
    if turn[0].is_nan() { [0.0; 3] } else { turn }
}

pub trait Sealed {
    #[doc(hidden)]
    fn quaternion(self) -> Quaternion;

    /// This rotation, and then `turn`.
    #[doc(hidden)]
    fn turned(self, turn: Turn) -> Self;
}

/// An angle is about z.
impl Sealed for f32 {
    fn quaternion(self) -> Quaternion {
        Quaternion::of([0.0, 0.0, self])
    }

    fn turned(self, turn: Turn) -> Self {
        self + turn[2]
    }
}

impl Sealed for [f32; 4] {
    fn quaternion(self) -> Quaternion {
        Quaternion(self.map(f64::from))
    }

    fn turned(self, turn: Turn) -> Self {
        let Quaternion(turned) = Quaternion::of(turn).times(self.quaternion());
        turned.map(|part| part as f32)
    }
}

/// Of any length. In `f64`, so that a product of `f32`s neither overflows nor loses a small angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quaternion([f64; 4]);

impl Quaternion {
    pub(super) fn of(turn: Turn) -> Self {
        let [x, y, z] = turn.map(f64::from);
        let angle = (x * x + y * y + z * z).sqrt();
        let (sin, cos) = (angle / 2.0).sin_cos();
        let scale = if angle == 0.0 { 0.0 } else { sin / angle };
        Self([x * scale, y * scale, z * scale, cos])
    }

    /// The short way round. It is NaN for what is no rotation: zero, or not finite.
    pub(super) fn turn(self) -> Turn {
        let [x, y, z, w] = self.0;
        let sin = (x * x + y * y + z * z).sqrt();
        if !(sin + w.abs()).is_normal() {
            return [f32::NAN; 3];
        }
        let angle = 2.0 * sin.atan2(w.abs()).copysign(w);
        let scale = if sin == 0.0 { 0.0 } else { angle / sin };
        [x, y, z].map(|part| (part * scale) as f32)
    }

    pub(super) fn inverse(self) -> Self {
        let [x, y, z, w] = self.0;
        Self([-x, -y, -z, w])
    }

    /// `first`, and then this.
    pub(super) fn times(self, first: Self) -> Self {
        let ([a, b, c, d], [x, y, z, w]) = (self.0, first.0);
        Self([
            d * x + a * w + b * z - c * y,
            d * y + b * w + c * x - a * z,
            d * z + c * w + a * y - b * x,
            d * w - a * x - b * y - c * z,
        ])
    }
}

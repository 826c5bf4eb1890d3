//! A checked shape with its bounds, stored once for all the parts and ticks that use it.

use std::collections::HashMap;

use memory_core::adapter::{Content, Shared, SharedTable};
use memory_core::codec;
use memory_core::family::{address, fingerprint};
use parry3d::bounding_volume::Aabb;
use parry3d::math::Matrix;
use parry3d::shape::{Shape, TypedShape};
use serde::Deserialize;

use crate::check::{self, Flaw};
use crate::form::Form;
use crate::tag::ShapeTag;
use crate::{Error, Pose, SharedShape, Vector};

/// A sphere and a box around a shape, in its own frame. For a half-space they span the world.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub center: Vector,
    pub radius: f32,
    /// The half extents of the box, which has the same centre.
    pub half: Vector,
    /// The length of `center`: the lever by which a turn swings the sphere.
    pub offset: f32,
}

impl Bounds {
    pub fn of(shape: &dyn Shape) -> Result<Self, Flaw> {
        Form::of(shape).check()?;
        let (sphere, aabb) = (
            shape.compute_local_bounding_sphere(),
            shape.compute_local_aabb(),
        );
        let (center, radius, offset) = (sphere.center, sphere.radius, sphere.center.length());
        if offset + radius < check::FAR {
            let half = (aabb.maxs - center).max(center - aabb.mins);
            return Ok(Self {
                center,
                radius,
                half,
                offset,
            });
        }
        Ok(Self {
            center: Vector::ZERO,
            radius: check::FAR,
            half: Vector::splat(check::FAR),
            offset: 0.0,
        })
    }

    /// A box around the shape at `pose`.
    #[inline]
    pub fn at(&self, pose: &Pose) -> Aabb {
        let turn = Matrix::from_quat(pose.rotation);
        let half = (turn.abs() * self.half).min(Vector::splat(self.radius));
        Aabb::from_half_extents(pose.translation + turn * self.center, half)
    }
}

/// What stands for a shape in an image.
#[derive(Deserialize)]
#[serde(try_from = "(ShapeTag, Form)")]
struct Stored {
    shape: SharedShape,
    bounds: Result<Bounds, Flaw>,
}

impl Stored {
    fn new(shape: SharedShape) -> Self {
        let bounds = Bounds::of(&*shape);
        Self { shape, bounds }
    }
}

impl TryFrom<(ShapeTag, Form<'_>)> for Stored {
    type Error = String;

    fn try_from((_, form): (ShapeTag, Form<'_>)) -> Result<Self, String> {
        let shape = form.check().and_then(|()| form.build());
        shape.map(Self::new).map_err(blame_shape)
    }
}

fn blame_shape(flaw: Flaw) -> String {
    format!("a shape {flaw}")
}

impl Content for Stored {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        let tagged = (ShapeTag::default(), Form::of(&*self.shape));
        // Nothing but the custom form refuses to be serialized.
        codec::encode(&tagged).map_err(|_| Error::NotPortable {
            cause: "a part or a piece of scenery has a custom shape".into(),
            remedy: "use one of parry's own shapes".into(),
        })
    }

    fn fingerprint(&self) -> Vec<u8> {
        let bounds = self.shape.compute_local_aabb();
        fingerprint(bounds.mins, bounds.maxs)
    }
}

#[derive(Clone)]
pub(crate) struct Solid {
    pub shape: SharedShape,
    pub bounds: Bounds,
    pub shared: Shared,
}

impl Solid {
    /// Checks and measures `shape`, unless `known` has done so already.
    pub fn new(shape: &SharedShape, known: &mut SharedTable) -> Result<Self, Flaw> {
        let shared = known.share(address(&shape.0), || Stored::new(shape.clone()));
        let stored: &Stored = shared.get().expect("the table has nothing else");
        Ok(Self {
            shape: shape.clone(),
            bounds: stored.bounds?,
            shared,
        })
    }

    pub fn open(shared: &Shared) -> Result<Self, Error> {
        let Stored { shape, bounds } = shared.open()?;
        Ok(Self {
            shape: shape.clone(),
            bounds: bounds.map_err(|flaw| Error::Decode(blame_shape(flaw)))?,
            shared: shared.clone(),
        })
    }

    /// Whether this can stand for `shape`. The usual hit shapes are compared bit for bit, so that
    /// they are shared even if the game makes them anew each tick.
    #[inline]
    pub fn is(&self, shape: &SharedShape) -> bool {
        address(&self.shape.0) == address(&shape.0)
            || bits(shape).is_some_and(|other| Some(other) == bits(&self.shape))
    }
}

fn bits(shape: &SharedShape) -> Option<(u8, [[u32; 3]; 3])> {
    let zero = Vector::ZERO;
    let (kind, a, b, radius) = match shape.as_typed_shape() {
        TypedShape::Ball(s) => (0, zero, zero, s.radius),
        TypedShape::Cuboid(s) => (1, s.half_extents, zero, 0.0),
        TypedShape::Capsule(s) => (2, s.segment.a, s.segment.b, s.radius),
        _ => return None,
    };
    let numbers = [a, b, Vector::splat(radius)];
    Some((kind, numbers.map(|v| v.to_array().map(f32::to_bits))))
}

/// Numbers shapes by content in the order of their first use, so that bytes do not depend on
/// which equal shapes happened to be one object.
#[derive(Default)]
pub(crate) struct Numbering {
    numbers: HashMap<u128, u32>,
    pub shapes: Vec<Shared>,
}

impl Numbering {
    pub fn number(&mut self, solid: &Solid) -> u32 {
        *self.numbers.entry(solid.shared.id()).or_insert_with(|| {
            self.shapes.push(solid.shared.clone());
            self.shapes.len() as u32 - 1
        })
    }
}

/// The shape that a [`Numbering`] gave `number`.
pub(crate) fn numbered(solids: &[Solid], number: u32) -> Result<Solid, Error> {
    let solid = solids.get(number as usize).cloned();
    solid.ok_or_else(|| Error::Decode(format!("shape {number} is used but not given")))
}

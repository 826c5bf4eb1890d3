//! A checked shape with its bounds, stored once for all the parts and ticks that use it.

use memory_core::adapter::{Content, Shared, SharedTable};
use memory_core::codec;
use memory_core::family::{address, fingerprint};
use parry3d::shape::TypedShape;
use serde::Deserialize;

use super::tag::ShapeTag;
use crate::check::Flaw;
use crate::geometry::{Bounds, Form};
use crate::{Error, SharedShape, Vector};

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

//! A checked shape with its bounds, stored once for all the parts and ticks that use it.

use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::{Content, Shared, SharedTable};
use memory_core::codec;
use parry3d::shape::TypedShape;
use serde::Deserialize;

use super::tag::ShapeTag;
use crate::check::Flaw;
use crate::geometry::{Bounds, ShapeDefinition};
use crate::{SharedShape, Vector};

/// What stands for a shape in an image.
#[derive(Deserialize)]
#[serde(try_from = "(ShapeTag, ShapeDefinition)")]
struct ShapeContent {
    shape: SharedShape,
    bounds: Result<Bounds, Flaw>,
}

impl ShapeContent {
    fn new(shape: SharedShape) -> Self {
        let bounds = Bounds::of(&*shape);
        Self { shape, bounds }
    }
}

impl TryFrom<(ShapeTag, ShapeDefinition<'_>)> for ShapeContent {
    type Error = String;

    fn try_from((_, definition): (ShapeTag, ShapeDefinition<'_>)) -> Result<Self, String> {
        let shape = definition.check().and_then(|()| definition.build());
        shape.map(Self::new).map_err(blame_shape)
    }
}

fn blame_shape(flaw: Flaw) -> String {
    format!("a shape {flaw}")
}

impl Content for ShapeContent {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        let tagged = (ShapeTag::default(), ShapeDefinition::of(&*self.shape));
        // Nothing but a custom shape refuses to be serialized.
        codec::encode(&tagged).map_err(|_| Error::NotPortable {
            cause: "a part or a piece of scenery has a custom shape".into(),
            remedy: "use one of parry's own shapes".into(),
        })
    }

    fn fingerprint(&self) -> Vec<u8> {
        let bounds = self.shape.compute_local_aabb();
        codec::encode(&(bounds.mins, bounds.maxs)).unwrap_or_default()
    }
}

/// A [`SharedShape`] that has passed the checks.
#[derive(Clone)]
pub(crate) struct RecordedShape {
    /// As the game gave it, or as it was built from an image.
    pub parry: SharedShape,
    pub bounds: Bounds,
    pub shared: Shared,
}

impl RecordedShape {
    /// Checks and measures `shape`, unless `known` has done so already.
    pub fn new(shape: &SharedShape, known: &mut SharedTable) -> Result<Self, Flaw> {
        let shared = known.share(Arc::as_ptr(&shape.0).addr(), || {
            ShapeContent::new(shape.clone())
        });
        let content: &ShapeContent = shared.get().expect("the table has nothing else");
        Ok(Self {
            parry: shape.clone(),
            bounds: content.bounds?,
            shared,
        })
    }

    pub fn open(shared: &Shared) -> Result<Self, Error> {
        let ShapeContent { shape, bounds } = shared.open()?;
        Ok(Self {
            parry: shape.clone(),
            bounds: bounds.map_err(|flaw| Error::Decode(blame_shape(flaw)))?,
            shared: shared.clone(),
        })
    }

    /// Whether this can stand for `shape`. The usual hit shapes are compared bit for bit, so that
    /// they are shared even if the game makes them anew each tick.
    #[inline]
    pub fn is(&self, shape: &SharedShape) -> bool {
        Arc::ptr_eq(&self.parry.0, &shape.0)
            || bits(shape).is_some_and(|other| Some(other) == bits(&self.parry))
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

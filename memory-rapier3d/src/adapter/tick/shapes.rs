//! Shapes stay out of the pages: a tick refers to each by its `Arc`.

use std::collections::HashMap;

use memory_core::adapter::{Content, Shared, SharedTable};
use memory_core::{Error, codec};

use crate::rapier::prelude::*;

/// While a tick has this reference, Rapier copies the shape before any change to it.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct HeldShape(SharedShape);

impl Content for HeldShape {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&self.0).map_err(|_| Error::NotPortable {
            cause: "a collider has a custom shape, which Rapier cannot serialize".into(),
            remedy: "use Rapier's own shapes, or roll back within one process only".into(),
        })
    }

    fn fingerprint(&self) -> Vec<u8> {
        let bounds = self.0.compute_local_aabb();
        codec::encode(&(bounds.mins, bounds.maxs)).unwrap_or_default()
    }
}

#[inline]
pub fn address(shape: &SharedShape) -> usize {
    std::sync::Arc::as_ptr(&shape.0).addr()
}

#[derive(Default)]
pub struct Shapes {
    table: SharedTable,
    /// The world's shapes by content, as of the last take from bytes. Keeping them until the
    /// next hold keeps their hashes, so that a level is hashed once.
    by_content: HashMap<u128, Shared>,
}

impl Shapes {
    pub fn share(&mut self, shape: &SharedShape) -> Shared {
        self.table
            .share(address(shape), || HeldShape(shape.clone()))
    }

    pub fn release(&mut self) {
        if self.by_content.capacity() > 0 {
            self.by_content = HashMap::new();
        }
    }

    /// Shapes of a tick from portable bytes: the receiver's own where it has the same.
    pub fn resolve<'a>(
        &mut self,
        wanted: impl Iterator<Item = &'a Shared>,
        own: &ColliderSet,
    ) -> Result<Vec<SharedShape>, Error> {
        let shared = own
            .iter()
            .map(|(_, collider)| self.share(collider.shared_shape()));
        let mut by_content = HashMap::new();
        for shared in shared
            .collect::<Vec<_>>()
            .into_iter()
            .filter(Shared::is_encodable)
        {
            by_content.entry(shared.id()).or_insert(shared);
        }
        self.by_content = by_content;
        let shapes = wanted.map(|shared| {
            let shared = self.by_content.get(&shared.id()).unwrap_or(shared);
            Ok(shared.open::<HeldShape>()?.0.clone())
        });
        shapes.collect()
    }
}

/// The shapes of a tick that was held in this process.
pub fn live<'a>(shared: impl Iterator<Item = &'a Shared>) -> impl Iterator<Item = SharedShape> {
    shared.map_while(|shared| Some(shared.get::<HeldShape>()?.0.clone()))
}

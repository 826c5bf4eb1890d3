//! Holding and taking a scene.

use std::sync::{Arc, PoisonError};

use memory_core::Held;
use memory_core::adapter::Live;

use super::state::Scene;
use crate::data::{LifePosition, TakeOutcome};
use crate::image::{BlockCache, ValidTake};
use crate::schema::Layout;

pub(crate) fn held_kind(on_server: bool) -> &'static str {
    if on_server {
        "sync-server"
    } else {
        "sync-client"
    }
}

/// What a held tick has beside its image, and loses in portable bytes.
pub(crate) struct SceneOrigin {
    /// Of the scene that was held, and of no other. A row that is built gets its options.
    pub layout: Arc<Layout>,
    lives: LifePosition,
    is_just_loaded: bool,
}

impl Live for SceneOrigin {}

impl Scene {
    fn with_cache<T>(&self, read: impl FnOnce(&BlockCache) -> T) -> T {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = cache.get_or_insert_with(|| BlockCache::new(&self.layout, &self.nodes));
        cache.refresh(&self.nodes);
        read(cache)
    }

    /// The tick is local: a server's has what it hides, and a client's differs from every other's.
    pub(crate) fn hold(&self) -> Result<Held, memory_core::Error> {
        let sections = self.with_cache(|cache| cache.sections(self.stamp))?;
        let origin = Arc::new(SceneOrigin {
            layout: self.layout.clone(),
            lives: self.lives.position(),
            is_just_loaded: self.is_just_loaded,
        });
        let kind = held_kind(self.layout.on_server);
        Ok(Held::from_sections(kind, sections, Some(origin)).into_local())
    }

    /// Completes the take of `held`, which was validated as `take`.
    pub(crate) fn finish_take(&mut self, held: &Held, take: ValidTake) -> TakeOutcome {
        self.commit(take);
        let origin = held.live::<SceneOrigin>();
        self.is_just_loaded = held.is_loaded() || origin.is_some_and(|own| own.is_just_loaded);
        let own = origin.filter(|origin| Arc::ptr_eq(&origin.layout, &self.layout));
        let keys = own.and_then(|own| self.lives.go_to(own.lives));
        self.changed.extend(keys.iter().flatten());
        TakeOutcome {
            stamp: self.now(),
            is_own: own.is_some(),
            with_lives: keys.is_some(),
            is_loaded: held.is_loaded(),
        }
    }

    pub(crate) fn validate_take(&self, held: &Held) -> Result<ValidTake, memory_core::Error> {
        held.expect_kind(held_kind(self.layout.on_server))?;
        self.with_cache(|cache| ValidTake::new(&self.layout, &self.nodes, cache, held.sections()))
    }

    fn commit(&mut self, take: ValidTake) {
        self.stamp = take.stamp;
        let cache = self.cache.get_mut().unwrap_or_else(PoisonError::into_inner);
        take.commit(
            &self.layout,
            &mut self.nodes,
            cache.as_mut(),
            &mut self.changed,
        );
    }

    /// A scene with this one's layout, in the state `held`.
    pub(crate) fn open(&self, held: &Held) -> Result<Self, memory_core::Error> {
        let mut scene = Self::new(self.layout.clone());
        scene.commit(scene.validate_take(held)?);
        Ok(scene)
    }
}

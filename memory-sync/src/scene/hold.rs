//! Holding and taking a scene.

use std::sync::{Arc, PoisonError};

use memory_core::adapter::Live;
use memory_core::{Held, Staged};

use super::state::Scene;
use crate::MemoryError;
use crate::data::{LifePosition, Stamp};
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
    /// Of the scene that was held, and of no other. A row that is built gets its settings.
    pub layout: Arc<Layout>,
    lives: LifePosition,
}

impl Live for SceneOrigin {}

/// What a take has done.
pub(crate) struct TakeOutcome {
    pub stamp: Stamp,
    /// Whether the lives went back too. If not, they are as before the take.
    pub with_lives: bool,
}

impl Scene {
    fn with_cache<T>(&self, read: impl FnOnce(&BlockCache) -> T) -> T {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = cache.get_or_insert_with(|| BlockCache::new(&self.layout, &self.nodes));
        cache.refresh(&self.nodes);
        read(cache)
    }

    pub(crate) fn hold(&self) -> Result<Held, MemoryError> {
        let sections = self.with_cache(|cache| cache.sections(self.stamp))?;
        Ok(Held::from_sections(
            held_kind(self.layout.on_server),
            sections,
            Some(Arc::new(SceneOrigin {
                layout: self.layout.clone(),
                lives: self.lives.position(),
            })),
        ))
    }

    /// Stages a take, and tells `taken` once it is committed.
    pub(crate) fn stage<'a>(
        &'a mut self,
        held: &Held,
        taken: impl FnOnce(TakeOutcome) + 'a,
    ) -> Result<Staged<'a>, MemoryError> {
        let take = self.validate_take(held)?;
        let own = held
            .live::<SceneOrigin>()
            .filter(|origin| Arc::ptr_eq(&origin.layout, &self.layout));
        let lives = own.map(|origin| origin.lives);
        Ok(Staged::new(move || {
            self.commit(take);
            let keys = lives.and_then(|position| self.lives.go_to(position));
            self.changed.extend(keys.iter().flatten());
            taken(TakeOutcome {
                stamp: self.stamp,
                with_lives: keys.is_some(),
            });
        }))
    }

    fn validate_take(&self, held: &Held) -> Result<ValidTake, MemoryError> {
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
    pub(crate) fn open(&self, held: &Held) -> Result<Self, MemoryError> {
        let mut scene = Self::new(self.layout.clone());
        scene.commit(scene.validate_take(held)?);
        Ok(scene)
    }
}

//! What lies beside the image of a value that this process held, and how the next hold finds it.

use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use serde::de::DeserializeOwned;

use super::check::Checked;
use super::image::Image;
use crate::codec::Layout;
use crate::held::Beside;
use crate::store::Live;
use crate::store::pool::Swept;
use crate::{Error, Held};

pub(super) struct Origin {
    /// Tells two types of the same kind apart.
    pub id: TypeId,
    pub name: &'static str,
    /// The kind, if it is not the type's.
    pub kind: Option<Box<str>>,
    pub checked: Checked,
    /// The layout is worked out only when bytes are made, so that a hold pays nothing.
    layout_of: fn(&[u8]) -> Vec<u8>,
    layout: OnceLock<Vec<u8>>,
}

impl Live for Origin {
    fn pack(&self) -> Result<Vec<u8>, Error> {
        let layout = || (self.layout_of)(&self.bytes());
        Ok(self.layout.get_or_init(layout).clone())
    }
}

/// The last tick of each large value, by its type and address.
type Recent = Swept<(TypeId, usize), Weak<Origin>>;

/// A field has nowhere to keep its last tick. An address only says where to look: the tick may be
/// another value's, and is compared before any of it is used. All threads share this, since a game's
/// systems may run on any.
fn recent() -> MutexGuard<'static, Recent> {
    static RECENT: LazyLock<Mutex<Recent>> = LazyLock::new(Mutex::default);
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn key<T: 'static>(value: &T) -> (TypeId, usize) {
    (TypeId::of::<T>(), ptr::from_ref(value).addr())
}

impl Origin {
    pub fn new<T: DeserializeOwned + 'static>(kind: Option<&str>, checked: Checked) -> Arc<Self> {
        Arc::new(Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            kind: kind.map(Box::from),
            checked,
            layout_of: |image| Layout::of::<T>(image, usize::MAX).0.to_bytes(),
            layout: OnceLock::new(),
        })
    }

    /// That of `held`, if it is a large value.
    #[inline]
    pub fn of_large(held: &Held) -> Option<Arc<Self>> {
        let is_large = held.live::<Self>()?.checked.is_large();
        let (true, Beside::Live(live)) = (is_large, &held.0.beside) else {
            return None;
        };
        (live.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    #[inline]
    pub fn is<T: 'static>(&self, kind: Option<&str>) -> bool {
        self.id == TypeId::of::<T>() && self.kind.as_deref() == kind
    }

    #[inline]
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        Image(&self.checked.image).joined(self.checked.survey.len)
    }

    /// What a large `T` at this address last held or took, if that tick is still kept.
    pub fn last_at<T: 'static>(value: &T) -> Option<Arc<Self>> {
        recent().get(&key(value))?.upgrade()
    }

    /// `value` has been held as this, or is about to take it.
    pub fn remember_at<T: 'static>(self: &Arc<Self>, value: &T) {
        if self.checked.is_large() {
            let is_alive = |origin: &Weak<Self>| origin.strong_count() > 0;
            recent().insert(key(value), Arc::downgrade(self), is_alive);
        }
    }
}

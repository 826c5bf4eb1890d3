use std::any::Any;
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use serde::de::DeserializeOwned;

use super::Hash;
use crate::{Error, codec};

/// An immutable object that stands for its bytes in an image, and is encoded only on demand.
pub trait Content: Any + Send + Sync {
    /// Its bytes in the image.
    fn encode(&self) -> Result<Vec<u8>, Error>;

    /// What stands for it in digests when [`encode`](Self::encode) fails.
    fn fingerprint(&self) -> Vec<u8> {
        Vec::new()
    }
}

/// A part of an image, such as a shape, that is stored once however many pages and ticks use
/// it. Portable bytes carry each distinct one once.
#[derive(Clone)]
pub struct Shared(Arc<Inner>);

struct Inner {
    /// Present from the start, or decoded from `bytes`.
    content: OnceLock<Box<dyn Content>>,
    /// For a part that was read from portable bytes: those, and the reader's `max_nesting`.
    bytes: Option<(Box<[u8]>, usize)>,
    /// Its hash and length.
    measure: OnceLock<(Hash, usize)>,
}

impl Shared {
    /// Shares `content`.
    pub fn new(content: impl Content) -> Self {
        Self(Arc::new(Inner {
            content: OnceLock::from(Box::new(content) as Box<dyn Content>),
            bytes: None,
            measure: OnceLock::new(),
        }))
    }

    pub(crate) fn received(bytes: &[u8], max_nesting: usize) -> Self {
        Self(Arc::new(Inner {
            content: OnceLock::new(),
            bytes: Some((bytes.into(), max_nesting)),
            measure: OnceLock::from((Hash::of(bytes), bytes.len())),
        }))
    }

    pub(crate) fn left_out(value: u128, len: usize) -> Self {
        let opaque = false;
        Self(Arc::new(Inner {
            content: OnceLock::new(),
            bytes: None,
            measure: OnceLock::from((Hash { value, opaque }, len)),
        }))
    }

    /// The object, if it is at hand and is a `T`.
    #[inline]
    pub fn get<T: Content>(&self) -> Option<&T> {
        (&**self.0.content.get()? as &dyn Any).downcast_ref()
    }

    /// The object, decoded on first use if it came in portable bytes. Those merge parts with
    /// equal bytes, so parts of different types must never encode alike.
    pub fn open<T: Content + DeserializeOwned>(&self) -> Result<&T, Error> {
        if self.0.content.get().is_none() {
            let (bytes, max_nesting) = self.0.bytes.as_ref().ok_or_else(|| self.missing())?;
            let content: T = codec::decode_within(bytes, *max_nesting)?;
            self.0.content.get_or_init(|| Box::new(content));
        }
        self.get()
            .ok_or_else(|| Error::Decode("a shared part is of another type".into()))
    }

    /// The hash of its bytes.
    pub fn id(&self) -> u128 {
        self.hash().value
    }

    /// The number of its bytes: 0 if it cannot be encoded.
    pub fn size(&self) -> usize {
        self.measure().1
    }

    /// Whether its bytes are known, and not merely those of a fingerprint. Only then does an
    /// equal [`id`](Self::id) mean equal content.
    pub fn is_encodable(&self) -> bool {
        !self.hash().opaque
    }

    /// Whether the writer of portable bytes left it out.
    pub fn is_left_out(&self) -> bool {
        self.0.bytes.is_none() && self.0.content.get().is_none()
    }

    /// Whether both are the same part in memory.
    #[doc(hidden)]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn hash(&self) -> Hash {
        self.measure().0
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The bytes are not kept: a level would then be in memory twice.
    fn measure(&self) -> (Hash, usize) {
        *self.0.measure.get_or_init(|| match self.bytes() {
            Ok(bytes) => (Hash::of(&bytes), bytes.len()),
            Err(_) => {
                let fingerprint = self.0.content.get().map(|content| content.fingerprint());
                let value = !Hash::of(&fingerprint.unwrap_or_default()).value;
                (
                    Hash {
                        value,
                        opaque: true,
                    },
                    0,
                )
            }
        })
    }

    pub(crate) fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        match (&self.0.bytes, self.0.content.get()) {
            (Some((bytes, _)), _) => Ok(Cow::Borrowed(bytes)),
            (None, Some(content)) => content.encode().map(Cow::Owned),
            (None, None) => Err(self.missing()),
        }
    }

    fn missing(&self) -> Error {
        Error::MissingShape { id: self.id() }
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shared({:032x})", self.id())
    }
}

/// Finds the [`Shared`] of an object by the object's address, so that it is hashed only once.
///
/// An address identifies an object only while it is alive. The content of each `Shared` must
/// therefore own a reference to its object; the table itself keeps nothing alive.
#[derive(Debug, Default)]
pub struct SharedTable {
    by_address: HashMap<usize, Weak<Inner>>,
    sweep_at: usize,
}

impl SharedTable {
    /// The `Shared` for the object at `address`, made from `content` if there is none.
    pub fn share<T: Content>(&mut self, address: usize, content: impl FnOnce() -> T) -> Shared {
        if let Some(inner) = self.by_address.get(&address).and_then(Weak::upgrade) {
            return Shared(inner);
        }
        if self.by_address.len() >= self.sweep_at {
            self.by_address.retain(|_, inner| inner.strong_count() > 0);
            self.sweep_at = 2 * self.by_address.len() + 64;
        }
        let shared = Shared::new(content());
        self.by_address.insert(address, Arc::downgrade(&shared.0));
        shared
    }
}

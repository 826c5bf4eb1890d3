use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

/// What a player is near, so that a prediction can leave the rest out. See
/// [`Memory::narrow`](crate::Memory::narrow).
///
/// It is a list of things that an adapter knows, such as the `Near` of a Rapier world. Each memory
/// picks out its own. In an empty one, nothing is near.
#[derive(Clone, Debug, Default)]
pub struct Focus(Vec<Arc<dyn Interest>>);

/// An adapter's way to name a part of its world in a [`Focus`].
pub trait Interest: Any + Debug + Send + Sync {}

impl Focus {
    /// One in which nothing is near.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one thing.
    #[must_use]
    pub fn with(mut self, interest: impl Interest) -> Self {
        self.0.push(Arc::new(interest));
        self
    }

    /// Those of its things that are a `T`.
    pub fn of_type<T: Interest>(&self) -> impl Iterator<Item = &T> {
        (self.0.iter()).filter_map(|interest| (&**interest as &dyn Any).downcast_ref())
    }
}

impl<T: Interest> FromIterator<T> for Focus {
    fn from_iter<I: IntoIterator<Item = T>>(interests: I) -> Self {
        interests.into_iter().fold(Self::new(), Self::with)
    }
}

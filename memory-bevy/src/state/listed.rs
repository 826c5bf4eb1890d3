use memory_rewind::memory_core;
use memory_rewind::{Diff, Held, Memory, Row, Staged, Value};
use serde::{Serialize, de::DeserializeOwned};

/// A long list that seldom changes. A `Value` would be serialized at each hold, and decoded at each
/// take, so that even a sleeping body had a cost.
#[derive(Default)]
pub struct Listed<T> {
    value: Value<T>,
    held: Option<Held>,
    /// Whether a take has changed it, until the entities have followed.
    pub is_taken: bool,
}

impl<T: Serialize + DeserializeOwned + 'static> Listed<T> {
    pub fn get(&self) -> &T {
        &self.value
    }

    pub fn set(&mut self, value: T) {
        *self.value = value;
        self.held = self.value.hold().ok();
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Memory for Listed<T> {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        self.held.clone().map_or_else(|| self.value.hold(), Ok)
    }

    fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, memory_core::Error> {
        if self.held.as_ref().map(Held::digest) == Some(held.digest()) {
            return Ok(Staged::new(|| {}));
        }
        let staged = self.value.stage(held)?;
        Ok(Staged::new(|| {
            staged.commit();
            (self.held, self.is_taken) = (Some(held.clone()), true);
        }))
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, memory_core::Error> {
        self.value.diff(left, right)
    }
}

impl<T: Default + Serialize + DeserializeOwned + Send + Sync + 'static> Row for Listed<T> {
    fn kind() -> String {
        Value::<T>::kind()
    }

    fn build(held: &Held) -> Result<Self, memory_core::Error> {
        let mut listed = Self::default();
        listed.take(held).map(|()| listed)
    }
}

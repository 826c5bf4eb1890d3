use std::ops::Range;

use crate::{Diff, Error, Focus, Held, Tick};

/// State that can be held at a tick and taken back later.
///
/// # The laws
///
/// [`conformance::check`](crate::conformance::check) tests them for any implementation.
///
/// 1. **Holding changes nothing.** A memory held every tick steps as one never held.
/// 2. **Taking is exact.** After `take`, the same steps give the same state and events, bit for
///    bit, as they gave the memory that was held.
/// 3. **The past of the receiver does not matter.** An empty memory, the same one after a
///    mispredicted future, and an unrelated one all give that result.
/// 4. **Hold after take gives the same bytes.**
/// 5. **A failed call loses nothing.** The receiver is as it was, and usable.
/// 6. **A [`Held`] never changes**, whatever happens to the memory afterwards.
///
/// In this family, a `memory-sync` client that has joined a server is the one exception. What the
/// server has said does not roll back, so from the first frame after a take the client shows the
/// server's latest values. Law 4 holds for it only until that frame, and its replay can differ
/// from the first run.
pub trait Memory {
    /// Saves the present state as a snapshot.
    #[doc(alias("snapshot", "save"))]
    fn hold(&self) -> Result<Held, Error>;

    /// Restores the state that `held` has, reusing what it can of `self`.
    #[doc(alias("restore", "load", "rollback"))]
    fn take(&mut self, held: &Held) -> Result<(), Error>;

    /// Does the part of [`take`](Self::take) that can fail, so that several memories can go
    /// back all or nothing.
    ///
    /// The default holds, takes, and takes the first hold back unless it is committed. Override
    /// it with [`Staged::new`] where decoding can come before any change. A memory that
    /// contains others, or has state that it does not hold, should: two takes may lose what none
    /// would have, such as a row that the first one removes.
    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let before = self.hold()?;
        self.take(held)?;
        Ok(Staged(Some(Box::new(move |commit| {
            if !commit {
                // A lawful memory takes what it has just held, and a drop has nobody to tell.
                let _ = self.take(&before);
            }
        }))))
    }

    /// Says how two ticks of this kind of memory differ. The state of `self` is not compared: it is
    /// needed only because its type knows the names of the fields.
    ///
    /// The default can only point at bytes. To name fields, override it with [`Diff::of`] and
    /// [`Diff::of_values`].
    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|_, _, _| Ok(None))
    }

    /// A checksum of `held` that leaves out an engine's bookkeeping, so that two memories that move
    /// alike agree on it. As in [`diff`](Self::diff), the state of `self` is not read.
    ///
    /// The default is the [digest](Held::digest). A table asks its own row of each id and kind,
    /// and uses the digest of a row that it lacks.
    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        Ok(held.digest())
    }

    /// Turns the memory into a *prediction* of `ticks`, which may leave out what cannot reach
    /// `focus` in that time. Hold it first: the next take ends the prediction, and is as exact as
    /// any other. Until then a hold may be refused.
    ///
    /// The default leaves nothing out. A memory that contains others should pass the call on.
    #[allow(unused_variables)]
    fn narrow(&mut self, focus: &Focus, ticks: Range<Tick>) {}

    /// Whether it is made of small values alone, and they are the next ones of `flat`. That comes
    /// from a tick of this very type.
    #[doc(hidden)]
    fn __is_flat_as(&self, _flat: &mut &[u8]) -> bool {
        false
    }

    /// As `stage`, from values that `__is_flat_as` of this very type has accepted.
    #[doc(hidden)]
    fn __stage_flat(&mut self, _flat: &mut &[u8]) -> Result<Staged<'_>, Error> {
        unreachable!("this type accepts none")
    }
}

/// A take that can no longer fail. Dropping it leaves the memory as it was.
#[must_use = "a staged take is abandoned unless it is committed"]
pub struct Staged<'a>(Option<Box<dyn FnOnce(bool) + 'a>>);

impl<'a> Staged<'a> {
    /// A take that has changed nothing yet, and that `commit` carries out.
    pub fn new(commit: impl FnOnce() + 'a) -> Self {
        Self(Some(Box::new(move |wanted| {
            if wanted {
                commit();
            }
        })))
    }

    /// Carries the take out.
    pub fn commit(mut self) {
        if let Some(finish) = self.0.take() {
            finish(true);
        }
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some(finish) = self.0.take() {
            finish(false);
        }
    }
}

impl std::fmt::Debug for Staged<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Staged").finish_non_exhaustive()
    }
}

macro_rules! forward_memory {
    ($($pointer:ty),*) => {$(
        impl<M: Memory + ?Sized> Memory for $pointer {
            fn hold(&self) -> Result<Held, Error> {
                (**self).hold()
            }
            fn take(&mut self, held: &Held) -> Result<(), Error> {
                (**self).take(held)
            }
            fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
                (**self).stage(held)
            }
            fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
                (**self).diff(left, right)
            }
            fn motion_of(&self, held: &Held) -> Result<u128, Error> {
                (**self).motion_of(held)
            }
            fn narrow(&mut self, focus: &Focus, ticks: Range<Tick>) {
                (**self).narrow(focus, ticks)
            }
        }
    )*};
}
forward_memory!(Box<M>, &mut M);

//! What a server and a client have in common: each is its scene, as a row.

/// The side has a `hold_scene`, and a `taken` that hears of each take.
macro_rules! memory {
    ($side:ident, $marker:ident, $on_server:literal) => {
        const _: () = {
            use memory_core::{Diff, Error, Held, Memory, Row, Staged};

            impl<S> Memory for $side<S> {
                fn hold(&self) -> Result<Held, Error> {
                    self.hold_scene()
                }

                fn take(&mut self, held: &Held) -> Result<(), Error> {
                    self.stage(held).map(Staged::commit)
                }

                fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
                    let take = self.scene.validate_take(held)?;
                    Ok(Staged::new(move || {
                        let outcome = self.scene.finish_take(held, take);
                        self.taken(held, outcome);
                    }))
                }

                fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
                    self.scene.diff(left, right)
                }
            }

            /// A row that is built has no connection. It has the options of the one that was
            /// held, or the defaults if the tick came from portable bytes.
            impl<S: Schema<$marker>> Row for $side<S> {
                fn kind() -> String {
                    crate::scene::held_kind($on_server).to_owned()
                }

                fn build(held: &Held) -> Result<Self, Error> {
                    held.expect_kind(&Self::kind())?;
                    let origin = held.live::<crate::scene::SceneOrigin>();
                    let options = origin.map(|origin| origin.layout.options.clone());
                    let new = Self::new(options.unwrap_or_default());
                    let mut new = new.map_err(|error| Error::Other(error.to_string()))?;
                    new.take(held)?;
                    Ok(new)
                }
            }

            impl<S> std::ops::Deref for $side<S> {
                type Target = Scene;

                fn deref(&self) -> &Scene {
                    &self.scene
                }
            }

            impl<S> std::fmt::Debug for $side<S> {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.debug_tuple(stringify!($side)).field(&self.scene).finish()
                }
            }
        };
    };
}
pub(crate) use memory;

//! Held ticks as bytes for a file or a packet: whole, or as a delta from an earlier tick.
//!
//! [`Held::to_bytes`] writes a whole tick, and [`Held::delta_from`] its difference from a *base*.
//! They are for joins, files and repairing a desync. The repository's `docs/tick-format.md`
//! specifies the bytes, and `memory-inspect` reads them from the command line.
//!
//! # Trust
//!
//! **The hash in the bytes stops accidents, not a forger.** Anyone can change the bytes and compute
//! it again. A reader refuses a malformed tick, but cannot know whether a well-formed one is true.
//! For bytes that pass through untrusted hands, give both sides a [key](WriteOptions::key):
//!
//! ```
//! use memory_core::portable::{ReadOptions, WriteOptions};
//! use memory_core::{Held, Memory, Value};
//!
//! let held = Value::new(42u32).hold()?;
//! let key = [7; 32];
//! let bytes = held.to_bytes_with(&WriteOptions::default().key(key))?;
//! let same = Held::from_bytes_with(&bytes, &ReadOptions::default().key(key))?;
//! assert_eq!(same.digest(), held.digest());
//! assert!(Held::from_bytes(&bytes).is_err());
//! # Ok::<(), memory_core::Error>(())
//! ```
//!
//! [`ReadOptions`] limits the memory that any input can take.
//!
//! # Forged Rapier ticks
//!
//! Rapier uses some of a world's numbers as indices without checking them. `take` checks those in a
//! tick from bytes: the solver's lists of contacts, the broad phase's tree, the islands, the graphs
//! of contacts and joints, the matrices of multibodies, the trees inside shapes, and pending joint
//! edits. If one is wrong, it returns an [`Error::Decode`] that names the field, and the world is
//! unchanged. Ticks that were held in this process skip the checks. A game that swaps two awake
//! bodies whole can make Rapier list one of them twice, and such a tick is refused too.
//!
//! A forged world that passes can still do three things:
//!
//! - **Panic** in a step, an edit or a query, at an index that Rapier does check.
//! - **Take long or fill the memory**, as would an honest world that asks for a billion solver
//!   iterations. A multibody that was built since the last step costs `take` as much time as it
//!   cost to build.
//! - **Run into a fault of Rapier's own**, as honest worlds can too. A step then panics or goes out
//!   of bounds. With the adapters' default features, the solver panics instead of reading a contact
//!   that is gone.
//!
//! These faults of Rapier 0.36.1 are known:
//!
//! - It loses track of the contacts of a ball on voxels, and in 3D of a collider that is changed
//!   from a composite shape to a convex one.
//! - It mishandles a multibody with kinematic joints whose root is made fixed while only some links
//!   are awake.
//! - After `detect_collisions`, its solver can keep a contact that has ended. Only the `step` of a
//!   `World` or a `View` mends that.
//!
//! # Other builds
//!
//! A Rapier tick says which [build of the engine](crate::adapter::Engine) wrote it.
//! [`Held::from_bytes`] reads a tick from any build. `take` compares that build with its own, and
//! [`Error::OtherBuild`] names what differs.
//!
//! | What differs | The tick is |
//! |---|---|
//! | The engine's name, dimension or scalar type | Refused |
//! | The layout of its serialized fields | Refused |
//! | Its version or measured behaviour | Refused without [`ReadOptions::allow_other_build`] |
//! | Only the list of its features | Accepted |
//!
//! **Build all peers from one `Cargo.lock`, and upgrade them together.** Rapier is pinned to one
//! version, but the crates that do its arithmetic (glam, glamx, libm, wide, parry, simba and
//! nalgebra) have only minimum versions. A later release of one may round differently, as glam
//! 0.33.8 did for the volume of a hull. If the measured behaviour shows that, ticks from the other
//! build need `allow_other_build`.
//!
//! When a release moves to another Rapier with the same layout, stored ticks open with
//! `allow_other_build`. They keep their state, but may play on differently, so a replay that must
//! be exact needs the release that recorded it. If the layout differs, the release comes with a
//! migration. A tick that is not migrated is refused with the reason, and is never misread.

mod budget;
pub(crate) mod envelope;
mod options;
mod patch;
mod plan;
mod read;
pub(crate) mod wire;
mod write;

pub(crate) use budget::Budget;
pub use envelope::Header;
pub use options::{ReadOptions, WriteOptions};
pub(crate) use plan::Plan;
pub(crate) use read::{read_within, unpack};
pub(crate) use write::{plan_without_shapes, write};

use crate::{Error, Held};

impl Held {
    /// This tick as checked, compressed bytes that another process can take.
    ///
    /// [Local rows](crate::Rows::insert_local) are left out. To store those too, write the tick
    /// that [`save_game`](crate::save_game) gives.
    ///
    /// # What bytes cannot carry
    ///
    /// These states of a Rapier world roll back exactly within one process, but this method and
    /// [`delta_from`](Self::delta_from) refuse them with [`Error::NotPortable`]:
    ///
    /// - **Soft bodies**, whose solver state Rapier keeps private. Send a tick from before they
    ///   were added and the inputs since, or use [`image`](Self::image) for an inexact copy.
    /// - **Joints, present or past, without the feature `enhanced-determinism`.** Turn it on.
    /// - **A custom shape.** Use Rapier's own shapes.
    /// - **A quarantine report that names a soft body.** Send the tick after the next step.
    /// - **A custom query dispatcher's workspace in a contact pair.** Keep none there.
    /// - **Some joint edits since the last step:** a removal after an insertion, `set_bodies`, and
    ///   any edit of a multibody other than building a new one. Hold straight after a step.
    /// - **Work on the broad phase that Rapier's own `detect_collisions` put off.** Call
    ///   `World::finish_broad_phase` first.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.to_bytes_with(&WriteOptions::default())
    }

    /// As [`to_bytes`](Self::to_bytes), with a key or without the shapes of a level.
    pub fn to_bytes_with(&self, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        write::write(self, None, options)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Whether this build of the engine can
    /// continue it is checked by `take`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &ReadOptions::default())
    }

    /// As [`from_bytes`](Self::from_bytes), with a key or other limits.
    pub fn from_bytes_with(bytes: &[u8], options: &ReadOptions) -> Result<Self, Error> {
        read::read(bytes, None, options)
    }

    /// What a receiver that has `base` needs to rebuild this tick, without loss.
    ///
    /// It is for joins, files and repairs. It has every byte that changed, an engine's contacts
    /// included, so it is too large to send each tick: send inputs for that.
    ///
    /// The base can be any tick that both sides have, such as the level as it was loaded or the
    /// last tick that they agreed on.
    pub fn delta_from(&self, base: &Held) -> Result<Vec<u8>, Error> {
        self.delta_from_with(base, &WriteOptions::default())
    }

    /// As [`delta_from`](Self::delta_from), with a key or without the shapes of a level.
    pub fn delta_from_with(&self, base: &Held, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        write::write(self, Some(base), options)
    }

    /// Rebuilds a tick from the `base` that its delta was made from. The two share what they
    /// have in common.
    pub fn from_delta(base: &Held, delta: &[u8]) -> Result<Self, Error> {
        Self::from_delta_with(base, delta, &ReadOptions::default())
    }

    /// As [`from_delta`](Self::from_delta), with a key or other limits.
    pub fn from_delta_with(
        base: &Held,
        delta: &[u8],
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        read::read(delta, Some(base), options)
    }
}

use std::any::Any;

use crate::Error;

/// What an adapter keeps beside the image, in whatever form is exact and quick.
pub trait Live: Any + Send + Sync {
    /// The build of the engine, if bytes from another build could continue differently.
    fn engine(&self) -> Option<Engine> {
        None
    }

    /// The seconds that the engine has simulated in all, replays included. A rewind core compares
    /// it before and after a tick, to check the engine's time step against its own.
    fn seconds_stepped(&self) -> Option<f64> {
        None
    }

    /// The part of this that portable bytes must carry, which the reader finds in
    /// [`Received::bytes`]. Fail with [`Error::NotPortable`] if bytes cannot carry it.
    fn pack(&self) -> Result<Vec<u8>, Error> {
        Ok(Vec::new())
    }
}

/// What came beside the image of a tick that was read from portable bytes.
#[derive(Debug)]
pub struct Received {
    pub(crate) engine: Option<Engine>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) allow_other_build: bool,
    pub(crate) max_nesting: usize,
    pub(crate) max_decompressed: usize,
}

impl Received {
    /// What [`Live::pack`] gave.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The reader's [`max_decompressed`](crate::portable::ReadOptions::max_decompressed), for an
    /// adapter whose take unfolds the tick further.
    pub fn max_decompressed(&self) -> usize {
        self.max_decompressed
    }

    /// Fails with [`Error::OtherBuild`] unless the build `own` continues this tick exactly, or
    /// has the same layout and the reader allowed another build.
    pub fn expect_engine(&self, own: &Engine) -> Result<(), Error> {
        let Some(held) = &self.engine else {
            return Err(Error::OtherBuild("the bytes name no engine".into()));
        };
        let differences = [
            ("name", held.name != own.name),
            ("dimension", held.dimension != own.dimension),
            ("scalar type", held.scalar != own.scalar),
            ("layout", held.layout != own.layout),
            ("version", held.version != own.version),
            ("behaviour", held.behaviour != own.behaviour),
        ];
        let readable = differences[..4].iter().all(|(_, differs)| !differs);
        let names: Vec<_> = differences
            .iter()
            .filter(|(_, differs)| *differs)
            .map(|(name, _)| *name)
            .collect();
        if names.is_empty() || (readable && self.allow_other_build) {
            return Ok(());
        }
        let remedy = if readable {
            "build both sides alike, or read with `ReadOptions::allow_other_build` to load it inexactly"
        } else {
            "only a build with that layout can read it"
        };
        Err(Error::OtherBuild(format!(
            "it differs in {}: held by {held}, this is {own}; {remedy}",
            names.join(" and ")
        )))
    }
}

/// The identity of one build of a physics engine.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Engine {
    /// The name of the engine, such as `rapier`.
    pub name: String,
    /// Its version.
    pub version: String,
    /// 2 or 3.
    pub dimension: u8,
    /// The type of its numbers, such as `f32`.
    pub scalar: String,
    /// The build options that are known to matter. They explain a refusal and never cause one.
    pub features: String,
    /// A hash of the names, order and types of the fields that a sample world serializes.
    pub layout: u128,
    /// A hash of the outcome of small simulations.
    ///
    /// Rapier's covers the SIMD width, whether maps are ordered, and two simulations. The first has
    /// primitive shapes and joints. The second has hulls, meshes, compounds, voxels and a body with
    /// several colliders.
    pub behaviour: u128,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {} ({}D, {}, features [{}], layout {:08x}, behaviour {:08x})",
            self.name,
            self.version,
            self.dimension,
            self.scalar,
            self.features,
            self.layout >> 96,
            self.behaviour >> 96,
        )
    }
}

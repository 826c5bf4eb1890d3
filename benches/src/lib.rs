//! The `compare` benchmark: rewind-memory beside the bincode and clone baselines.
//!
//! What is in `any/` is compiled twice, as part of [`d2`] and of [`d3`].

#![cfg_attr(not(feature = "box2d"), forbid(unsafe_code))]
#![allow(clippy::duplicate_mod)]

#[cfg(feature = "box2d")]
mod box2d;
pub mod chart;
pub mod figures;
pub mod report;
pub mod rollback;

/// The scenes of the `tests` package. `build.rs` says how they get here.
#[cfg_attr(without_links, path = "../../tests/src")]
pub mod scenes {
    pub mod d2;
    pub mod d3;
}

macro_rules! dimension {
    ($name:ident, $doc:literal) => {
        #[doc = $doc]
        #[path = "any"]
        pub mod $name {
            use crate::scenes::$name as dim;

            pub mod contenders;
            pub mod guest;
            pub mod measure;
        }
    };
}
dimension!(d2, "The measurements in 2D.");
dimension!(d3, "The measurements in 3D.");

//! Headless apps with real GGRS sessions. What is in `any/` runs in both dimensions.

#![allow(clippy::duplicate_mod)]

mod sessions;

#[cfg(feature = "2d")]
mod dim2;
#[cfg(feature = "3d")]
mod dim3;

//! Headless apps with real sessions. What is in `any/` runs in both dimensions.

#![allow(clippy::duplicate_mod, clippy::type_complexity)]

mod links;
mod sessions;

#[cfg(feature = "2d")]
mod dim2;
#[cfg(feature = "3d")]
mod dim3;

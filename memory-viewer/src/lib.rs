#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(any(feature = "rapier2d", feature = "rapier3d")),
    allow(dead_code, reason = "nothing draws")
)]

// Each group imports only from those above it.
mod things;

#[cfg(feature = "rapier2d")]
mod dim2;
#[cfg(feature = "rapier3d")]
mod dim3;

mod film;

mod page;

pub use page::Page;

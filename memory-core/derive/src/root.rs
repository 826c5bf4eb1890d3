//! Finds the core among the game's dependencies.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The libraries that re-export the core as `memory_core`.
const FAMILY: [&str; 5] = [
    "memory-rapier3d",
    "memory-rapier2d",
    "memory-rewind",
    "memory-sync",
    "memory-hitscan",
];

/// The path of the core, under whatever name the game depends on it or on one of the family.
pub fn root() -> TokenStream {
    let core = match crate_name("rewind-memory-core") {
        // Unless the package is renamed, its library's name counts.
        Ok(FoundCrate::Name(name)) if name != "rewind_memory_core" => name,
        Ok(_) => "memory_core".into(),
        Err(_) => return through_family().unwrap_or_else(|| quote!(::memory_core)),
    };
    let core = format_ident!("{core}");
    quote!(::#core)
}

fn through_family() -> Option<TokenStream> {
    FAMILY.iter().find_map(|package| {
        let FoundCrate::Name(name) = crate_name(package).ok()? else {
            return None;
        };
        let name = format_ident!("{name}");
        Some(quote!(::#name::memory_core))
    })
}

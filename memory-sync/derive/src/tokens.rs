//! What both macros write.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// The path of `memory-sync`, under whatever name the game depends on it.
pub fn root() -> TokenStream {
    let name = match crate_name("memory-sync") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("memory_sync"),
    };
    quote!(::#name)
}

/// A type as people write it, for messages.
pub fn text_of(tokens: &impl ToTokens) -> String {
    let text = tokens.to_token_stream().to_string();
    let words: String = text.split_whitespace().collect();
    words.replace(',', ", ").replace(';', "; ")
}

//! `#[derive(Memory)]`. Turn on the feature `derive` of any library of rewind-memory, which then
//! re-exports it beside the trait.

#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod input;
mod root;

mod expand;

use proc_macro::TokenStream;

/// Makes a struct with named fields a `Memory`, whose ticks are those of a `Rows` table with a row
/// for each field.
///
/// A field whose type implements `Memory` is held and taken by that. Any other must be a serde
/// value, and is held as a `Value` would hold it. A take is all or nothing, and refuses a tick that
/// lacks a field's row or has a row too many.
///
/// | On a field, `#[memory(..)]` | Meaning |
/// |---|---|
/// | `skip` | Neither held nor taken, so it can be of any type. |
/// | `local` | Rolls back, but is not in the digest and never travels. A tick from elsewhere leaves it alone. |
/// | `rename = "id"` | The id of its row, if not the field's name. |
/// | `kind = "Name"` | For a serde value: its kind is `value<Name>`, whatever its type is called. |
///
/// | On the struct | Meaning |
/// |---|---|
/// | `crate = path` | The path of the core, such as `engine::memory_core`. Without it, the derive looks in `Cargo.toml` for a library of the family. |
///
/// A struct that is `Default + Send + Sync + 'static` is also a `Row`.
///
/// The derive adds no bounds to a generic struct. Those that the struct declares decide what each
/// field is: `W: Memory`, or `T: Serialize + DeserializeOwned + 'static`.
#[proc_macro_derive(Memory, attributes(memory))]
pub fn derive_memory(item: TokenStream) -> TokenStream {
    let input = syn::parse(item).and_then(input::Struct::parse);
    let expanded = input.map(|input| expand::expand(&input));
    expanded
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

//! `#[derive(Memory)]`. Turn on the feature `derive` of any library of rewind-memory, which then
//! re-exports it beside the trait.

#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod input;
mod root;

mod expand;

use proc_macro::TokenStream;

/// Implements `Memory` for a struct with named fields, so that one call saves or restores a whole
/// game.
///
/// Each field is a *row* of the struct's ticks. A field whose type implements `Memory`, such as a
/// Rapier `World`, is held and taken in place. Any other must be a serde value. It is held like a
/// `Value`, whose documentation lists the types that are refused and what a hold costs.
///
/// A take is all or nothing. If the tick lacks a field's row or has a row too many, the error names
/// that row.
///
/// # Attributes
///
/// | On a field, `#[memory(..)]` | Meaning |
/// |---|---|
/// | `skip` | The field is neither held nor taken, so it can be of any type. |
/// | `local` | It rolls back, but is never compared or sent. See `Rows::insert_local`. |
/// | `rename = "id"` | Sets the id of its row, which is otherwise the field's name. |
/// | `kind = "Name"` | Lets stored ticks outlive a renamed serde type. See `Value::with_kind`. |
///
/// The struct itself takes `#[memory(crate = path)]`, with the path of the core, such as
/// `engine::memory_core`. Without it, the derive looks in `Cargo.toml` for a rewind-memory library.
/// Give the path if you reach those libraries through a crate of your own, or if one of them is
/// only an optional dependency or a dev-dependency.
///
/// # Rules
///
/// - The struct's ticks are those of a `Rows` table with the same ids and kinds. Their digests and
///   bytes are equal, and each takes the other's ticks.
/// - A struct that is `Default + Send + Sync + 'static` is also a `Row`, so it can sit in a table.
///   When the table has to rebuild it, it starts from its default.
/// - The derive adds no bounds to a generic struct. The struct's own bounds decide whether a field
///   is a memory (`W: Memory`) or a value (`T: Serialize + DeserializeOwned + 'static`).
/// - Inside a serde value, such as a `Vec`, the struct is held by serde, which ignores `local` and
///   `skip`. So if the struct implements `Serialize`, such a field compiles only with
///   `#[serde(skip)]`. Inside a serde value, a take then resets the field to its default.
/// - A field that is Rapier's `PhysicsWorld` or one of its sets does not compile, because serde
///   loses some of their state. Use `World`.
#[proc_macro_derive(Memory, attributes(memory))]
pub fn derive_memory(item: TokenStream) -> TokenStream {
    let input = syn::parse(item).and_then(input::Struct::parse);
    let expanded = input.map(|input| expand::expand(&input));
    expanded
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

//! The macros of `memory-sync`. Depend on that crate, which re-exports them.

#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod input;
mod tokens;

mod counterpart;

mod function;
mod synced;

use proc_macro::TokenStream;

/// Makes a struct's marked fields synchronize themselves. The struct must implement `Default`.
///
/// For `struct Torch` with a field `lit`, it generates the getter `Torch::lit`, the function
/// `Torch::attach`, both of this side's halves of the first synchronization, and a handle
/// `TorchMut` with the setter `set_lit`. `edit::<Torch>(entity)` returns the handle; nothing
/// returns a `&mut Torch`.
///
/// On the struct:
///
/// | `#[sync(..)]` | Meaning |
/// |---|---|
/// | `server` or `client` | Where it lives. One is required. |
/// | `counterpart = Type` | The default for its marked fields. |
/// | `name = "Name"` | Its name in the schema, if not its own. |
/// | `entity_visible = f` | On the server: `fn(&Self, Participant) -> bool` says who sees the entity that carries this struct. |
///
/// On a field, where a bare `#[sync]` is enough:
///
/// | `#[sync(..)]` | Meaning |
/// |---|---|
/// | `counterpart = Type` | The struct on the other side that has a field of this name and type. A name in quotes is checked only on connecting. If neither side names one, it is the struct of the same name. |
/// | `throttle = 5` | Sent at most once in so many ticks. The last value always goes out. |
/// | `list` | A `Vec` that sends only what was added. Adds `push_lit`. On both sides. |
/// | `lazy` | Not sent until a client calls `fetch_lit`. On both sides; the client's is an `Option`. |
/// | `writable` | On the server: clients may set it, or add to it if it is a list. |
/// | `check = f` | With `writable`: `fn(&Self, Participant, &T) -> Result<(), String>` judges each value or item. |
/// | `visible = f` | On the server: `fn(&Self, Participant) -> bool` says who sees the field. |
/// | `send_first = f` | Its own sending half of the first synchronization: `fn(&T) -> W`. |
/// | `receive_first = f` | Its own receiving half: `fn(W) -> Result<T, String>`. |
/// | `skip` | Neither sent nor held, so it needs no serde. Has `lit_mut` in place of a setter. A server refuses it in a struct that has `visible` or `entity_visible`. |
///
/// A field with no mark stays on its side, and rolls back.
#[proc_macro_derive(Synced, attributes(sync))]
pub fn derive_synced(item: TokenStream) -> TokenStream {
    let input = syn::parse(item).and_then(input::ParsedStruct::parse);
    input
        .map_or_else(syn::Error::into_compile_error, |input| {
            synced::expand(&input)
        })
        .into()
}

/// Makes a function callable on the server and on all clients at once.
///
/// Its first parameter is `&mut` a context of the game's choice, which each side lends to
/// `run_calls`. The others are owned serde values. For `fn play_note`, it generates a type
/// `play_note` to list in both schemas, and `play_note::call(&mut server, ..)`.
///
/// A replayed tick does not fire a call again. Two calls are the same if their arguments are,
/// leaving out those marked `#[sync(approximate)]`, such as a position that a replay may shift.
///
/// | `#[function(..)]` | Meaning |
/// |---|---|
/// | `requestable` | A client may ask for a call, with `play_note::request(&mut client, ..)`. |
/// | `check = f` | With `requestable`: `fn(&Scene, Participant, &A, &B, ..) -> Result<(), String>` judges each request by its arguments. |
///
/// The parameter after the context may be `#[sync(sender)] from: Sender`. The server fills it in
/// with who asked, so `call`, `request` and the check do without it.
#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| function::expand(options.into(), item));
    expanded
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

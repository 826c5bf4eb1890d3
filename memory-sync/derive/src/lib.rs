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
/// `Torch::attach`, and a handle `TorchMut` with the setter `set_lit`. `edit::<Torch>(entity)`
/// returns the handle. Once attached, a value belongs to the `Server` or `Client`, which never
/// returns a `&mut Torch`, so assigning to a field is a compile error.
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
/// | `counterpart = Type` | The struct on the other side that has a field of this name and type. It is enough for one side to name it. If neither does, it is the struct of the same name. |
/// | `throttle = 5` | Sent at most once in 5 ticks. The last value is always sent in the end. |
/// | `list` | A `Vec` that is sent from its first changed item on, so a push sends one item. Adds `push_lit`. Mark both sides. |
/// | `lazy` | Not sent until a client calls `fetch_lit`. That client then gets its changes too. Mark both sides. The client's field is an `Option`. |
/// | `writable` | On the server: clients may set it, or add to it if it is a list. |
/// | `check = f` | With `writable`: `fn(&Self, Participant, &T) -> Result<(), String>` accepts or rejects each value that a client writes. For a list, `T` is the new item. |
/// | `visible = f` | On the server: `fn(&Self, Participant) -> bool` says who sees the field. |
/// | `send_first = f` | `fn(&T) -> W` makes what is sent in place of the value when a client joins. |
/// | `receive_first = f` | On the other side: `fn(W) -> Result<T, String>` turns that into the field's value. |
/// | `skip` | Neither sent nor held, so it needs no serde. Has `lit_mut` in place of a setter. A server refuses it in a struct that has `visible` or `entity_visible`. |
///
/// A field with no mark stays on its side and rolls back. It has a getter and a setter too.
///
/// A `skip` field suits something like a handle to a sound. A rollback leaves it alone. If the
/// rollback brings back a struct that had been removed, the field has its default.
///
/// The details and examples are on the items of `memory-sync`: `Client::edit` for `writable` and
/// `check`, `Server` for `visible` and `entity_visible`, and `Server::join` for `send_first` and
/// `receive_first`.
///
/// # Counterparts
///
/// It is a compile error if the counterpart lacks the field, gives it another type, or lives on the
/// same side. If this build does not have the counterpart's type, write its name in quotes:
/// `counterpart = "Flame"`. It is then checked only on connecting.
///
/// # Field types
///
/// Every field that is not `skip` needs serde's `Serialize` and `Deserialize`. Values are sent and
/// held in bincode's format, which has no field names, so not every serde type survives the round
/// trip:
///
/// - `Server::new` and `Client::new` refuse a type that uses serde's `untagged`, `tag` or
///   `flatten`.
/// - A setter, `attach` or a function's `call` refuses a value that would not come back the same.
///   Examples are a `HashMap` outside a `NeverIterated`, a field that `skip_serializing_if` leaves
///   out, and a variant that follows a skipped one. The error names the field, and nothing changes.
/// - They also refuse a value that exceeds a limit of the `SyncOptions`, or that nests lists, maps,
///   options and enums more than 128 deep.
/// - A part marked `#[serde(skip)]` is reset as soon as the value is set.
///
/// A push to a `list` costs the same at any length, while the list's setter encodes all of it.
#[proc_macro_derive(Synced, attributes(sync))]
pub fn derive_synced(item: TokenStream) -> TokenStream {
    let input = syn::parse(item).and_then(input::ParsedStruct::parse);
    input
        .map_or_else(syn::Error::into_compile_error, |input| {
            synced::expand(&input)
        })
        .into()
}

/// Makes a function that the server can call on itself and on every client that has joined: a
/// remote procedure call.
///
/// Its first parameter is a `&mut` to a context of the game's choice, which each side lends to
/// `run_calls`. The others are owned serde values, and are sent. For `fn play_note`, it generates a
/// type `play_note` to list in both schemas, and `play_note::call(&mut server, ..)`. The two sides
/// may have different bodies under one name.
///
/// # Calls and rollback
///
/// A replayed tick fires only the calls that it has not made before. Two calls are the same if
/// their function and arguments are. Mark a parameter `#[sync(approximate)]` to leave it out of
/// that comparison, such as a position that a replay may shift.
///
/// A call is not cancelled if the replay does not make it again. For that, use the `Effects` of
/// `memory-rewind`.
///
/// # Requests from clients
///
/// | `#[function(..)]` | Meaning |
/// |---|---|
/// | `requestable` | A client may ask for a call, with `play_note::request(&mut client, ..)`. |
/// | `check = f` | With `requestable`: `fn(&Scene, Participant, &A, &B, ..) -> Result<(), String>` accepts or rejects each request. It gets the server's scene, the client that asks, and the arguments. |
///
/// If the server accepts a request, the function runs there and on each client, including the one
/// that asked. `Server::run_calls` has an example.
///
/// The parameter straight after the context may be `#[sync(sender)] from: Sender`. The server fills
/// it in with who asked, so no client can speak for another. `call`, `request` and the check do not
/// take it.
///
/// - Without a `check`, any arguments of the right types pass. With or without one, each `Entity`
///   in them must exist and be visible to the client that asks.
/// - A refused request is an error in the server's `Report`. The client is not told.
/// - A request runs at most once, and no rollback takes it back. If a replayed tick repeats one,
///   `request` returns `Error::AlreadyRequested` and sends nothing.
/// - Requests are sent in order, once the client has joined, and after the writes of the same
///   flush. They do not wait for a write that is held back.
/// - At most 16 requests of a client are unanswered at a time. The client holds back the others.
#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| function::expand(options.into(), item));
    expanded
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

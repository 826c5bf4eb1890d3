//! The promises of `memory-sync`, one module a topic.

mod calls;
mod compile_errors;
mod fields;
mod fuzzing;
mod game;
mod growth;
mod joining;
mod order;
mod packets;
mod pair;
mod properties;
mod requests;
mod respawns;
mod rollback;
mod schemas;
mod settings;
mod types;
mod visibility;
mod whole_ticks;
mod writes;

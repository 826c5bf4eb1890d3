//! The promises of `memory-sync`, one module a topic.

mod calls;
mod compile_errors;
mod fields;
mod fuzzing;
mod game;
mod growth;
mod joining;
mod losses;
mod neglect;
mod options;
mod order;
mod packets;
mod pair;
mod properties;
mod replays;
mod requests;
mod respawns;
mod rollback;
mod saved_games;
mod schemas;
mod types;
mod visibility;
mod whole_ticks;
mod writes;

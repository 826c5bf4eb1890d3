//! Packets, streams and admission. Nothing here knows a rewind core.

// Each group imports only from those above it.
pub mod identity;
pub mod packet;
pub mod repeats;
pub mod unread;

pub mod wire;

pub mod pulse;
pub mod stream;

pub mod ticket;
pub mod trickle;

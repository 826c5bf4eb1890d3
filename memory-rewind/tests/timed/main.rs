//! Sessions in simulated real time, whose players have inputs and whose sides draw.

#[path = "../session/damage.rs"]
mod damage;
mod race;
mod rig;

mod drawing;
mod forgery;
mod inputs;
mod large;
mod lobby;
mod rates;
mod reliable;
#[cfg(feature = "renet")]
mod udp;

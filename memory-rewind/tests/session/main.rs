//! Hosts and guests that talk through renet, over simulated links.

mod damage;
mod game;
mod link;
mod table;

mod clocks;
mod desyncs;
mod effects;
mod forgery;
mod growth;
mod joining;
mod limits;
mod messages;
mod parting;
mod playing;
mod predicting;
mod progress;

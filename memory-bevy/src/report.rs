use std::fmt;

use bevy::prelude::*;
use memory_rewind::Desync;

/// Where two runs of the game parted: the frame, the entity and the field. It prints for people.
#[derive(Clone, Debug, Message)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The findings and both states. Its ticks are frames, its left side is this app's latest run,
    /// and its differences name this app's entities.
    pub desync: Desync,
    /// Those entities, the likeliest cause first.
    pub entities: Vec<Entity>,
}

impl DesyncReport {
    /// One that names no entity yet.
    pub(crate) fn new(desync: Desync) -> Self {
        let entities = Vec::new();
        Self { desync, entities }
    }
}

impl fmt::Display for DesyncReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.desync.fmt(f)
    }
}

use std::fmt;

use bevy::prelude::*;
use memory_rewind::Desync;

/// Where two runs of the game first differ: the frame, the entity and the field.
///
/// Print it to list the fields that differ. If you give entities a `Name` as you spawn them, the
/// report has that too:
///
/// ```text
/// tick 20 is the first that differs; tick 19 agrees
/// the motion or the game's own state differs
/// entity 31v0 "Barrel" (body 2v0), vels.linvel[0]: 3.0 vs 2.0
/// ```
///
/// How you get one depends on the kind of match:
///
/// - In a SyncTest session, the plugin logs a report at the first mismatch, and writes it as a
///   message.
/// - A guest that differs from its host is repaired, and gets the same message. That report covers
///   your registered components and resources too.
/// - Between peers, call `Physics::evidence` on each, and `Physics::explain` on one.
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

//! The promises of `memory-hitscan` that need no physics engine.

mod bytes;
mod far;
mod memory;
mod oracle;
mod queries;
mod recording;
mod refusals;
mod scene;
mod seams;
mod time;

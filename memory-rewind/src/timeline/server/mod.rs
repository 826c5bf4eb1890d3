//! What only the timeline with the true world does.

mod changes;
mod saving;

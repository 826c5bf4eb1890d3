//! All that a game needs around a GGRS session.

// What a bridge is made of.
mod options;
mod session;
mod socket;

mod bridge;

// Its methods, by topic.
mod answering;
mod evidence;
mod leaving;

pub use bridge::GgrsBridge;
pub use options::GgrsOptions;
pub use session::GgrsSession;

//! What a tick is made of: a section for each of Rapier's lists, and what goes beside them.

pub mod layout;

pub mod engine;
pub mod joint_places;
pub mod pairs;
pub mod shapes;
pub mod soft;
pub mod watched;

pub mod unserialized;

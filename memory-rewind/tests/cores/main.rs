//! Both cores, over a world that is simply the list of what happened to it.

mod effects;
mod failures;
mod growth;
mod input;
mod journal;
mod presence;
mod settings;
mod smoother;
mod timeline;
mod toy;

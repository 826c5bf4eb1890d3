//! Both cores, over a world that is simply the list of what happened to it.

#[cfg(feature = "ggrs")]
mod bridge;
mod changes;
mod copies;
mod correcting;
#[cfg(feature = "ggrs")]
mod desyncs;
#[cfg(feature = "ggrs")]
mod disconnects;
mod effects;
mod failures;
#[cfg(feature = "ggrs")]
mod ggrs;
mod growth;
mod input;
mod locals;
mod panics;
mod predicting;
mod presence;
mod recorders;
mod recording;
mod settings;
mod smoother;
mod timeline;
mod toy;

//! A match as one file: the inputs and the digest of each tick, and now and then a keyframe.
//!
//! [Replay files](crate::manual::replays) is the guide, and specifies the bytes.
//!
//! ```
//! use memory_core::portable::ReadOptions;
//! use memory_core::replay::{RecordOptions, Recorder, Replay};
//! use memory_core::{Memory, Tick, Value};
//!
//! fn step(score: &mut Value<u32>, _: Tick, points: u32) {
//!     **score += points;
//! }
//!
//! let mut score = Value::new(0);
//! let mut recorder = Recorder::new(Vec::new(), RecordOptions::default())?;
//! for (tick, points) in (0..).zip([3, 4, 5]) {
//!     recorder.record(tick, &score.hold()?, &points)?;
//!     step(&mut score, tick, points);
//! }
//! let file = recorder.finish_with(&score.hold()?)?;
//!
//! let replay = Replay::read(&file[..], &ReadOptions::default())?;
//! replay.verify(&mut score, step)?;
//! replay.seek(2, &mut score, step)?;
//! assert_eq!(*score, 7);
//! # Ok::<(), memory_core::Error>(())
//! ```

mod claim;
mod nearby;
mod options;
mod records;
mod sharing;

mod bodies;
mod keyframes;
mod source;

mod index;
mod recorder;

mod load;
mod play;

#[doc(hidden)]
pub use claim::Claim;
pub use index::{Keyframe, Replay};
pub use options::RecordOptions;
pub use recorder::Recorder;

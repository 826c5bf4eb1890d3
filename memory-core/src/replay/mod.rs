//! Replay files. One file has a whole match: the inputs and the digest of each tick, and now and
//! then the state, which is called a *keyframe*.
//!
//! A [`Recorder`] writes the file. With a [`Replay`], a game plays the match again, seeks to any
//! tick, or verifies that it still plays the same. `memory-inspect` describes and compares files
//! without the game, and the repository's `docs/replay-format.md` specifies their bytes.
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
//!
//! A keyframe stores only what has changed since an earlier one, and each shape is stored once in a
//! file. The world that takes a keyframe needs none of those shapes beforehand.
//!
//! # What a replay does not have
//!
//! - [Local rows](crate::Rows::insert_local). A keyframe leaves those of the viewer alone.
//! - State that [bytes cannot carry](crate::Held::to_bytes). A keyframe that is due waits until
//!   they can, which makes a seek longer.
//! - The game's code. It plays only on a build that steps in the same way: see
//!   [`portable`](crate::portable).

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

//! Rewind cores over any [`Memory`]. They know no engine, no socket and no clock: the game
//! drives them.
//!
//! | For | Use |
//! |---|---|
//! | peers that exchange an input a tick, or a client that predicts | [`InputLoop`] |
//! | a server that never waits, and its clients' copies | [`Timeline`] |
//! | a GGRS session | `answer_ggrs`, with the feature `ggrs` |
//! | sounds and particles that fire once | [`Step::emit`], or [`Effects`] in a core of your own |
//! | hiding a correction from view | [`Smoother`] |
//!
//! ```
//! use memory_rewind::{InputLoop, InputOptions, InputRules, Participant, Step, Value};
//!
//! struct Sum;
//!
//! impl InputRules for Sum {
//!     type World = Value<u32>;
//!     type Input = u32;
//!     type Effect = ();
//!
//!     fn step(
//!         &mut self,
//!         world: &mut Value<u32>,
//!         _dt: f32,
//!         inputs: &[(Participant, u32)],
//!         _step: &mut Step<()>,
//!     ) {
//!         **world += inputs.iter().map(|(_, input)| input).sum::<u32>();
//!     }
//! }
//!
//! let mut game = InputLoop::new(Value::new(0), Sum, [0], InputOptions::default())?;
//! game.advance(0)?;
//! game.advance(1)?;
//! game.supply(0, 0, 5)?; // Late. It is also the guess for the ticks after it.
//! game.advance(2)?;
//! assert_eq!(**game.world(), 15);
//! # Ok::<(), memory_rewind::Error>(())
//! ```

#![forbid(unsafe_code)]

mod effects;
mod error;
#[cfg(feature = "ggrs")]
mod ggrs_requests;
mod input;
mod past;
mod settings;
mod smoother;
mod step;
mod timeline;

pub use effects::{Effect, EffectId, EffectStatus, Effects};
pub use error::Error;
#[cfg(feature = "ggrs")]
pub use ggrs;
#[cfg(feature = "ggrs")]
pub use ggrs_requests::answer_ggrs;
pub use input::{InputLoop, InputOptions, InputRules};
pub use memory_core::{
    self, Diff, Error as MemoryError, Held, History, Memory, Row, Rows, Tick, Value,
};
pub use past::Counts;
pub use settings::Settings;
pub use smoother::Smoother;
pub use step::{Participant, Step};
pub use timeline::{
    Entry, Event, Landing, MessageId, Stamped, Timeline, TimelineOptions, TimelineRules, Welcome,
};

//! Playing a recorded match with the game's own rules.
//!
//! Each function here turns the rules into the `step` with which a
//! [`Replay`](crate::replay::Replay) plays, seeks and verifies. That step returns the effects that
//! its tick emitted.
//!
//! # Recording
//!
//! An [`InputLoop`](crate::InputLoop), a [`Timeline`](crate::Timeline) and the GGRS bridge each
//! write their final ticks to a [`Recorder`](crate::replay::Recorder). Call their `record` before
//! each advance, and `finish_recording` at the end. The file begins at the first `record`.
//!
//! What no step can reproduce is recorded as a *jump*: a keyframe that playback loads. That is a
//! `reconcile` that changes something, a `jump_to`, a `world_mut`, a loaded game, a world that a
//! guest is sent, and the first `record` after `stop_recording`.
//!
//! A core writes to one recorder at a time, and refuses a second with
//! [`Error::Recording`](crate::Error::Recording). For two copies, use a `Write` that writes to
//! both. Once a recorder is dropped, the core keeps nothing for it.
//!
//! # When a recording fails
//!
//! If a tick cannot be written, as on a full disk, `record` fails with
//! [`Error::Memory`](crate::Error::Memory). If `record` is not called for 600 advances, the core
//! drops the ticks that wait, and the next call fails with `Error::Recording`.
//!
//! Either way the game goes on, and the file opens up to its last whole record. Every later call
//! with that recorder fails, so start a new one.

use crate::{Event, Input, InputRules, Participant, Step, Tick, TimelineRules};

/// For what an [`InputLoop`](crate::InputLoop) recorded. `dt` is that of its options.
#[allow(clippy::type_complexity, reason = "it names the recorded type")]
pub fn of_inputs<R: InputRules>(
    rules: &mut R,
    dt: f32,
) -> impl FnMut(&mut R::World, Tick, Vec<(Participant, R::Input)>) -> Vec<R::Effect> {
    move |world, tick, inputs| once(tick, |step| rules.step(world, dt, &inputs, step))
}

/// For what a [`Timeline`](crate::Timeline) recorded.
#[allow(clippy::type_complexity, reason = "it names the recorded type")]
pub fn of_events<R: TimelineRules<I>, I: Input>(
    rules: &mut R,
) -> impl FnMut(&mut R::World, Tick, Vec<Event<R::Message, R::Change, I>>) -> Vec<R::Effect> {
    move |world, tick, events| {
        once(tick, |step| {
            for event in &events {
                match event {
                    Event::Change(change) => rules.change(world, change, step),
                    Event::Message(id, message) => rules.answer(world, id.sender, message, step),
                    Event::Input(player, input) => rules.input(world, *player, input, step),
                    Event::Edited => {}
                }
            }
            rules.step(world, step);
            rules.stepped(world, step);
        })
    }
}

/// For what a [`GgrsBridge`](crate::GgrsBridge) recorded. `advance` is what it was given.
#[cfg(feature = "ggrs")]
pub fn of_ggrs<M: ?Sized, I, E>(
    mut advance: impl FnMut(&mut M, &[Option<I>], &mut Step<E>),
) -> impl FnMut(&mut M, Tick, Vec<Option<I>>) -> Vec<E> {
    move |world, tick, inputs| once(tick, |step| advance(world, &inputs, step))
}

fn once<E>(tick: Tick, run: impl FnOnce(&mut Step<E>)) -> Vec<E> {
    let mut step = Step::new(tick, false);
    run(&mut step);
    step.emitted
}

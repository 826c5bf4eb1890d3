//! A game's rules as the `step` with which a [`Replay`](crate::replay::Replay) plays, seeks and
//! verifies. Each returns what the tick emitted. See [Recording](crate::manual::recording).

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

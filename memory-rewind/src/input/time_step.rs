//! Checks that the world's engine steps as far as the loop's `dt` says.

use crate::{Error, Held, Memory};

/// Allows for a `dt` that was typed with four digits.
const TOLERANCE: f64 = 1e-3;

/// It counts what the steps of a tick add up to, so rules may set the time step or take substeps.
/// Once that has agreed it waits for another world, so a game may slow this one down.
#[derive(Default)]
pub(super) struct TimeStepCheck {
    /// The seconds that each engine had stepped as the last tick began.
    last: Vec<f64>,
    has_agreed: bool,
}

impl TimeStepCheck {
    /// Follows a tick of `dt` seconds that has led from `before` to `world`.
    pub fn after_tick(&mut self, before: &Held, world: &impl Memory, dt: f32) -> Result<(), Error> {
        let last = std::mem::replace(&mut self.last, Held::seconds_stepped(before));
        let before = &self.last;
        let is_another = last.iter().zip(before).any(|(last, now)| now < last);
        self.has_agreed &= !is_another;
        // It costs a hold, which a world that is paused or has no engine is spared.
        if self.has_agreed || last == *before {
            return Ok(());
        }
        // A world that cannot be held says so at the next advance.
        let after = world.hold().map(|held| Held::seconds_stepped(&held));
        let Some(after) = after.ok().filter(|after| after.len() == before.len()) else {
            return Ok(());
        };
        let stepped = after
            .iter()
            .zip(before)
            .map(|(after, before)| after - before);
        let misfit = |seconds: &f64| (seconds / f64::from(dt) - 1.0).abs();
        let nearest = (stepped.filter(|seconds| *seconds > 0.0))
            .min_by(|left, right| misfit(left).total_cmp(&misfit(right)));
        match nearest {
            Some(seconds) if misfit(&seconds) > TOLERANCE => Err(Error::Invalid {
                name: "InputOptions::dt",
                rule: "the time that the world steps in a tick",
                found: format!(
                    "{dt} with a world that stepped {} seconds: change it or the world's \
                     `integration_parameters_mut().dt`, or turn `check_dt` off if you mean that",
                    seconds as f32
                ),
            }),
            Some(_) => {
                self.has_agreed = true;
                Ok(())
            }
            None => Ok(()),
        }
    }
}

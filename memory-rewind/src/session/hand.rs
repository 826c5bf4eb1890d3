//! A player's inputs, from the frames in which the game gives them to the ticks that have them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::session::options::SessionOptions;
use crate::timeline::{Encoded, has_inputs};
use crate::{Error, Input, Tick};

/// How many presses may wait for their tick.
const PRESSES: usize = 64;

pub struct Hand<I> {
    /// Each with the bytes of what stands after it.
    presses: VecDeque<(Encoded<I>, Arc<[u8]>)>,
    /// The latest input, without its presses.
    latest: Option<Encoded<I>>,
    /// What the next tick has unless it is given another.
    standing: Option<Arc<[u8]>>,
    /// The first tick that has not had its turn.
    next: Tick,
}

impl<I> Default for Hand<I> {
    fn default() -> Self {
        Self {
            presses: VecDeque::new(),
            latest: None,
            standing: None,
            next: 0,
        }
    }
}

impl<I: Input> Hand<I> {
    pub fn set(&mut self, input: I, options: &SessionOptions) -> Result<(), Error> {
        let rest = options.encode_input(input.without_presses())?;
        let whole = options.encode_input(input)?;
        if whole.bytes != rest.bytes {
            if self.presses.len() == PRESSES {
                return Err(Error::Presses { limit: PRESSES });
            }
            self.presses.push_back((whole, rest.bytes.clone()));
        }
        self.latest = Some(rest).filter(|_| has_inputs::<I>());
        Ok(())
    }

    /// How many wait for their tick.
    pub fn presses(&self) -> usize {
        self.presses.len()
    }

    /// The inputs of those of the `ticks` that cannot be guessed.
    pub fn play(&mut self, ticks: Range<Tick>) -> Vec<(Tick, Encoded<I>)> {
        let ticks = ticks.start.max(self.next)..ticks.end;
        self.next = self.next.max(ticks.end);
        let played = ticks.map_while(|tick| {
            let is_news = |latest: &&Encoded<I>| self.standing.as_ref() != Some(&latest.bytes);
            let (input, rest) = self.presses.pop_front().or_else(|| {
                let latest = self.latest.as_ref().filter(is_news)?;
                Some((latest.clone(), latest.bytes.clone()))
            })?;
            self.standing = Some(rest);
            Some((tick, input))
        });
        played.collect()
    }
}

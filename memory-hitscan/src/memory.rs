//! Holding and taking.

use std::sync::Arc;

use crate::record::HitscanState;
use crate::{Diff, Held, Hitscan, Memory, Row, Staged, diff, image};
use memory_core::Error;

const KIND: &str = "hitscan";

impl Memory for Hitscan {
    fn hold(&self) -> Result<Held, Error> {
        let live = Arc::new(self.state.clone());
        let sections = image::write(&self.state);
        Ok(Held::from_sections(KIND, sections, Some(live)))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let state = self.open(held)?;
        Ok(Staged::new(move || self.state = state))
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|_, left, right| {
            if left.kind() != KIND {
                return Ok(None);
            }
            diff::states(&self.open(left)?, &self.open(right)?).map(Some)
        })
    }
}

impl Row for Hitscan {
    fn kind() -> String {
        KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        Self::new(0).open(held).map(Self::from_state)
    }
}

impl Hitscan {
    /// The state in `held`. `self` lends what the writer of portable bytes left out.
    fn open(&self, held: &Held) -> Result<HitscanState, Error> {
        held.expect_kind(KIND)?;
        match held.live::<HitscanState>() {
            Some(state) => Ok(state.clone()),
            None => image::read(held, &self.state),
        }
    }
}

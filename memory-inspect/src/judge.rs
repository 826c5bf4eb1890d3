//! Compares ticks without their game: it knows Rapier's worlds, and takes the rest as bytes.

use std::cell::RefCell;

use memory_core::{Diff, Error, Held, Memory};

use crate::files::memories;
use crate::report::{explain, title};
use crate::worlds;

/// A memory of nothing, which lends its knowledge of kinds.
#[derive(Default)]
pub struct Judge {
    pub complaints: RefCell<Vec<String>>,
}

impl Memory for Judge {
    fn hold(&self) -> Result<Held, Error> {
        Ok(Held::new("nothing", &[]))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        held.expect_kind("nothing")
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        Diff::of(left, right, &|row, left, right| {
            let diff = worlds::engine(left).map(|engine| (engine.world)().diff(left, right));
            let diff = diff.transpose();
            Ok(diff.unwrap_or_else(|error| {
                let (title, why) = (title(row, left.kind()), explain(&error));
                let complaint = format!("{title} is compared as bytes: {why}");
                self.complaints.borrow_mut().push(complaint);
                None
            }))
        })
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        let parts = memories(held).into_iter().map(|(row, held)| {
            // A table is its notes and its rows, which are listed after it.
            let motion =
                worlds::engine(held).and_then(|engine| (engine.world)().motion_of(held).ok());
            let own = (held.kind() != "rows").then(|| motion.unwrap_or(held.digest()));
            (row, own, held.notes().collect::<Vec<_>>())
        });
        let parts = memory_core::codec::encode(&parts.collect::<Vec<_>>())?;
        Ok(Held::new("motion", &parts).digest())
    }
}

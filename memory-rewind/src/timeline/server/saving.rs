//! Saved games.

use memory_core::codec::{decode_with_layout, encode_with_layout};
use serde::{Serialize, de::DeserializeOwned};

use crate::timeline::{Event, Input, Stamped, Timeline, TimelineRules};
use crate::{Error, Held, Memory, load_game, save_game};

/// The note with the scheduled changes, each with how long it has yet to wait. `load_game` refuses
/// a game that has any.
const SCHEDULED: &str = "memory-rewind/scheduled";

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// A server's whole game, for [`load`](Self::load): the world, its local rows, and the
    /// scheduled changes. Write it to a file with [`Held::to_bytes`]. Its note `tick` has the
    /// current tick.
    ///
    /// It first finishes a replay, and makes the changes that are due.
    pub fn save(&mut self) -> Result<Held, Error>
    where
        R::Change: Serialize + DeserializeOwned,
    {
        self.expect_server()?;
        self.reach_the_present()?;
        let mut scheduled = Vec::new();
        let deferred = self.deferred.iter().map(|change| (self.tick, change));
        for (tick, change) in deferred.chain(self.scheduled()) {
            scheduled.push((tick - self.tick, encode_with_layout(change)?));
        }
        let saved = save_game(&self.world)?.with_note("tick", &self.tick)?;
        Ok(saved.with_note(SCHEDULED, &scheduled)?)
    }

    /// Replaces a server's game with a [saved](Self::save) one, and calls the rules'
    /// [`restored`](TimelineRules::restored). If that fails, the old game goes on.
    ///
    /// The old game's held ticks and scheduled changes are dropped. So are the messages that wait,
    /// which it returns. The ticks go on counting. A host sends its guests the world anew, and each
    /// gets its own waiting messages back.
    ///
    /// If your world stores tick numbers, load it into a timeline whose
    /// [`first_tick`](crate::TimelineOptions::first_tick) is `saved.note("tick")`, or count frames
    /// in the world instead.
    ///
    /// It also accepts the ordinary ticks that [`load_game`] does.
    #[doc(alias("restore"))]
    pub fn load(&mut self, saved: &Held) -> Result<Vec<Stamped<R::Message>>, Error>
    where
        R::Change: DeserializeOwned,
    {
        self.expect_server()?;
        let mut scheduled = Vec::new();
        let noted = saved.note::<Vec<(u64, [Vec<u8>; 2])>>(SCHEDULED)?;
        for (wait, change) in noted.unwrap_or_default() {
            scheduled.push((wait, decode_with_layout::<R::Change>(&change)?));
        }
        let unscheduled = saved.with_note(SCHEDULED, &Vec::<()>::new())?;
        // A world that a panic has spoiled for good can still be replaced.
        if !self.is_interrupted() {
            self.reach_the_present()?;
        }
        self.keep_outcome();
        self.replace_world(|world| load_game(world, &unscheduled))?;

        self.leave_the_past();
        self.write_down(|| Event::Edited);
        self.loads += 1;
        self.agenda.at(self.tick).changes.clear();
        self.release(self.deferred().end);
        self.drop_scheduled(|_, _| true);
        for (wait, change) in scheduled {
            let agenda = self.agenda.at(self.tick.saturating_add(wait));
            agenda.changes.push((false, change));
        }
        let unanswered = self.drop_waiting(|_| true);
        match self.world.hold() {
            Ok(held) => self.stand_at(self.tick, held),
            // The game is loaded. The next advance holds it again, and says why that fails.
            Err(_) => {
                self.rules.restored(&self.world, self.tick, saved);
                self.torn = false;
            }
        }
        Ok(unanswered)
    }

    /// How many games have been loaded.
    pub(crate) fn loads(&self) -> u64 {
        self.loads
    }
}

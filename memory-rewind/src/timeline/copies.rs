//! How a client's copy follows the server.

use std::ops::Range;

use super::agenda::Agenda;
use super::{Entry, Event, Input, Timeline, TimelineRules, Welcome, expect_shared, has_inputs};
use crate::{Error, Held, Tick};

type EntryOf<R, I> = Entry<<R as TimelineRules<I>>::Message, <R as TimelineRules<I>>::Change>;
type WelcomeOf<R, I> = Welcome<<R as TimelineRules<I>>::Message, <R as TimelineRules<I>>::Change>;

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// The server's messages as answered, and its changes, from entry `index` on.
    ///
    /// An entry is written when it first runs, and kept for twice `cutoff` advances (24 without
    /// settings). A client that asks for an older one must join again. A copy keeps no
    /// journal, and refuses.
    pub fn journal(
        &self,
        index: u64,
    ) -> Result<impl ExactSizeIterator<Item = &EntryOf<R, I>>, Error> {
        self.expect_server()?;
        self.journal.read(index)
    }

    /// The index of the oldest entry that [`journal`](Self::journal) still has. If it has none,
    /// this is the [next](Self::next_index).
    pub fn first_index(&self) -> u64 {
        self.journal.first()
    }

    /// The index of the next entry: the one that a server will write, or that a copy wants.
    pub fn next_index(&self) -> u64 {
        self.journal.end
    }

    /// Puts an entry of the server's journal into this copy.
    ///
    /// One that the copy already has is ignored, and one that skips the
    /// [next](Self::next_index) is refused. The entry of a message that was posted here takes its
    /// place, and if it was predicted rightly nothing replays.
    pub fn put(&mut self, entry: EntryOf<R, I>) -> Result<(), Error> {
        self.expect_no_session("put")?;
        self.follow(entry)
    }

    /// As [`put`](Self::put), which a session keeps to itself.
    pub(crate) fn follow(&mut self, entry: EntryOf<R, I>) -> Result<(), Error> {
        self.expect_copy()?;
        let (index, wanted) = (entry.index, self.journal.end);
        if index < wanted {
            return Ok(());
        } else if index > wanted {
            return Err(Error::JournalGap { index, wanted });
        }
        self.end_edit();
        let own = match &entry.event {
            Event::Message(id, message) => Some((*id, message)),
            Event::Change(_) | Event::Edited | Event::Input(..) => None,
        };
        let predicted = own.and_then(|(id, _)| self.agenda.waits_on(id));
        let earliest = predicted.map_or(entry.tick, |tick| tick.min(entry.tick));
        if earliest < self.oldest() || matches!(entry.event, Event::Edited) {
            self.adrift.get_or_insert(earliest);
        }
        if let Some(tick) = self.adrift {
            return Err(Error::Adrift { tick });
        }
        let as_predicted = own.is_some_and(|(id, message)| {
            let first = self.agenda.first_waiting(entry.tick);
            first.is_some_and(|own| own.id == id && own.message == *message)
        });
        if let Some((id, _)) = own {
            self.agenda.remove_waiting(id);
        }
        if !as_predicted {
            self.touch(earliest);
        }
        self.agenda.add_entry(entry);
        self.journal.end += 1;
        Ok(())
    }

    /// Whether this copy must [join](Self::join) again: an entry came for a tick that is gone, or
    /// a tick is gone with a message on it that the journal never confirmed. So must one that was
    /// [interrupted](Error::Interrupted), and one whose world or whose server's world was
    /// [edited](Self::world_mut).
    pub fn is_adrift(&self) -> bool {
        self.adrift.is_some() || (self.options.copy && (self.is_interrupted() || self.is_edited()))
    }

    /// What a client needs to [join](Self::join): the earliest held tick, and the journal since.
    ///
    /// Send the first with [`Held::to_bytes`], and the second with serde. Local rows stay here,
    /// and a world that [is local](Held::is_local) as a whole is refused.
    #[doc(alias("snapshot", "save"))]
    pub fn welcome(&self) -> Result<(Held, WelcomeOf<R, I>), Error> {
        self.expect_server()?;
        if has_inputs::<I>() {
            // The journal lacks them.
            self.expect_no_session("welcome")?;
        }
        let mut entries = self.agenda.entries();
        let earliest = self.past.history.iter().next();
        let current = self.beginning.as_ref().map(|held| (self.tick, held));
        let (tick, held) = match earliest.or(current) {
            Some((tick, held)) => (tick, held.clone()),
            None if self.torn => return Err(Error::Interrupted { tick: self.tick }),
            None => {
                // Without settings, the changes that have been made are already in this hold.
                entries.retain(|entry| self.begun.is_none() || entry.tick > self.tick);
                (self.tick, self.hold_tracked()?)
            }
        };
        expect_shared(&held)?;
        let welcome = Welcome {
            tick,
            digest: held.digest().to_le_bytes(),
            clock: self.clock,
            entries,
            next_index: self.journal.end,
        };
        Ok((held.without_locals(), welcome))
    }

    /// Starts this copy over from a server's [`welcome`](Self::welcome). If that is refused,
    /// nothing has changed.
    ///
    /// The clock is set to the server's. The next [`settle`](Self::settle), or advance in fast
    /// mode, replays up to it. Messages that wait here are kept unless their tick is before the
    /// held one. An effect that was already reported is not reported again, and no tick is applied
    /// to the local rows twice.
    ///
    /// It refuses a welcome whose numbers no server writes, one that would have it replay more
    /// than the [`catch_up_limit`](super::TimelineOptions::catch_up_limit), and one that is
    /// [far behind](Error::NewGame) the game that this copy has followed.
    #[doc(alias("restore", "load"))]
    pub fn join(&mut self, held: &Held, welcome: WelcomeOf<R, I>) -> Result<(), Error> {
        self.expect_no_session("join")?;
        self.expect_copy()?;
        if held.digest().to_le_bytes() != welcome.digest {
            return Err(Error::WrongWelcome);
        }
        welcome.validate(self.options.catch_up_limit)?;
        let (clock, played) = (welcome.clock, self.past.floor);
        // A copy of this game may have run somewhat ahead of its server.
        let lead = (2 * self.options.cutoff()).max(24);
        let is_far_ahead = clock + lead < played && played > self.options.first_tick;
        // One that has heard nothing from a server has only played by itself.
        if is_far_ahead && (self.has_joined || self.journal.end > 0) {
            return Err(Error::NewGame { clock, played });
        }
        // A message that was predicted before the welcome's tick may be answered after it.
        let predicted = welcome
            .entries
            .iter()
            .filter_map(|entry| match entry.event {
                Event::Message(id, _) => self.agenda.waits_on(id),
                Event::Change(_) | Event::Edited | Event::Input(..) => None,
            });
        let sure = predicted.fold(welcome.tick, Tick::min);
        let tick = welcome.tick;
        self.start_over(held, welcome, sure)?;
        if is_far_ahead {
            self.past.effects.start_over(tick);
        }
        self.has_joined = true;
        Ok(())
    }

    /// Joins with a welcome that has been checked. What the ticks from `sure` on did to the local
    /// rows is undone.
    pub(crate) fn start_over(
        &mut self,
        held: &Held,
        welcome: WelcomeOf<R, I>,
        sure: Tick,
    ) -> Result<(), Error> {
        self.end_prediction()?;
        let stale = self.past.pending.filter(|tick| *tick < sure);
        if stale.is_some_and(|tick| self.held(tick).is_some_and(Held::has_locals)) {
            self.replay_to(self.tick)?;
        }
        let mut agenda = Agenda::new();
        for message in self.waiting().filter(|own| own.tick >= welcome.tick) {
            agenda.add_waiting(message.clone());
        }
        let held = self.take_welcome((welcome.tick, held), sure)?;
        self.agenda = agenda;
        for entry in welcome.entries {
            if let Event::Message(id, _) = entry.event {
                self.agenda.remove_waiting(id);
            }
            self.agenda.add_entry(entry);
        }
        self.journal.end = welcome.next_index;
        self.clock = welcome.clock;
        self.stood = welcome.clock.max(welcome.tick);
        (self.adrift, self.loan) = (None, None);
        self.carried.1.clear();
        self.past.history.clear();
        self.past.history.insert(welcome.tick, held.clone());
        self.past.floor = welcome.tick;
        self.past.tape.start_over(welcome.tick);
        self.stand_at(welcome.tick, held);
        Ok(())
    }

    /// Comes after a join that has skipped `ticks`, which ran here only as predictions.
    pub(crate) fn cancel_effects(&mut self, ticks: Range<Tick>) {
        self.past.effects.cancel(ticks);
    }

    pub(super) fn expect_server(&self) -> Result<(), Error> {
        (!self.options.copy).then_some(()).ok_or(Error::NotAServer)
    }

    fn expect_copy(&self) -> Result<(), Error> {
        self.options.copy.then_some(()).ok_or(Error::NotACopy)
    }
}

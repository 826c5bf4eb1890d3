//! Where messages land, and what can be done to them while they wait.

use super::{Input, Landing, Role, Stamped, Timeline, TimelineRules};
use crate::{Error, MessageId, Participant, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Takes in a message, and says where it lands.
    ///
    /// Nothing runs until the next [`advance`](Self::advance), so several late messages cause
    /// one rewind.
    ///
    /// A replay answers the messages in the same order as before. Checking who a sender is, and how
    /// large a message is, is the transport's job.
    ///
    /// It fails with [`Error::Flood`] if too many of the sender's messages wait, and with
    /// [`Error::Forgotten`] if the number is older than the sender's newest 1,024 gaps in its
    /// numbers. A refusal changes nothing. Once a timeline knows over 1,024 senders, it forgets the
    /// numbers of those who have been silent for 65,536 ticks.
    pub fn post(&mut self, message: Stamped<R::Message>) -> Result<Landing, Error> {
        self.expect_no_session("post")?;
        self.take_in(message)
    }

    /// As [`post`](Self::post), which a session keeps to itself.
    pub(crate) fn take_in(&mut self, mut message: Stamped<R::Message>) -> Result<Landing, Error> {
        if self.agenda.waits_on(message.id).is_some() || self.posted.contains(message.id)? {
            return Ok(Landing::Duplicate);
        }
        let (sender, limit) = (message.id.sender, self.options.waiting_limit);
        if self.agenda.waiting_count(sender) >= limit {
            return Err(Error::Flood { sender, limit });
        }
        let landing = self.landing(message.tick);
        self.past.counts.missed += u64::from(matches!(landing, Landing::Missed(_)));
        message.tick = landing.moved_to().unwrap_or(message.tick);
        self.posted.insert(message.id);
        self.touch(message.tick);
        self.agenda.add_waiting(message);
        Ok(landing)
    }

    /// The messages that the server has not answered yet, each with the tick that it landed on. A
    /// guest has at most predicted them.
    pub fn waiting(&self) -> impl Iterator<Item = &Stamped<R::Message>> {
        self.agenda.waiting()
    }

    /// Drops the [waiting](Self::waiting) messages that `unwanted` picks, and returns them. A
    /// copy that has predicted one goes back to undo it. In a session, the guests who sent them get
    /// them [back](crate::session::Guest::unanswered).
    pub fn drop_waiting(
        &mut self,
        mut unwanted: impl FnMut(&Stamped<R::Message>) -> bool,
    ) -> Vec<Stamped<R::Message>> {
        let picked = self.waiting().filter(|message| unwanted(message));
        let dropped: Vec<_> = picked.cloned().collect();
        for message in &dropped {
            self.withdraw(message.id);
        }
        dropped
    }

    /// Drops all that is kept about a sender who has left: the waiting messages, and the numbers
    /// that have been seen.
    pub fn forget(&mut self, sender: Participant) {
        for id in self.agenda.waiting_ids(sender) {
            self.withdraw(id);
        }
        self.posted.forget(sender);
        self.withdraw_inputs(sender);
    }

    /// The lowest number among the waiting messages of `sender`.
    pub(crate) fn lowest_waiting(&self, sender: Participant) -> Option<u64> {
        self.agenda.lowest_waiting(sender)
    }

    /// The messages that a host's timeline has dropped since the last call.
    pub(crate) fn take_dropped(&mut self) -> Vec<MessageId> {
        std::mem::take(&mut self.dropped)
    }

    fn withdraw(&mut self, id: MessageId) {
        if let Some(message) = self.agenda.remove_waiting(id) {
            if self.options.role == Role::Host {
                self.dropped.push(id);
            }
            // A tick that ran with a waiting message is held for as long as the message is kept.
            self.touch(message.tick);
        }
    }

    fn landing(&self, stamp: Tick) -> Landing {
        let furthest = match self.options.cutoff {
            Some(_) => self.clock.saturating_add(self.options.cutoff()),
            None => self.tick,
        };
        if stamp < self.oldest() {
            Landing::Missed(self.next_to_run())
        } else if stamp < self.tick {
            Landing::Late(stamp)
        } else if stamp <= furthest.max(self.tick) {
            Landing::OnTime(stamp)
        } else {
            Landing::TooEarly(self.next_to_run())
        }
    }
}

//! What the player does, from the game's calls to the guest's stream.
//!
//! Messages and inputs are stamped when the next ticks run, and not when they are given. A long
//! frame has many ticks, and only its last ones can still reach the host in time.

use std::ops::Range;

use serde::{Serialize, de::DeserializeOwned};

use super::Guest;
use super::outbox::Unstamped;
use crate::connection::stream::record;
use crate::connection::wire::{Act, OVERHEAD};
use crate::parting::Limit;
use crate::session::report::Status;
use crate::{Error, Input, Stamped, Tick, TimelineRules};

impl<R, I: Input> Guest<R, I>
where
    R: TimelineRules<
            I,
            Message: Serialize + DeserializeOwned,
            Change: Serialize + DeserializeOwned,
        >,
{
    /// Sets the player's input. Call it in every frame of play, before the update.
    ///
    /// The next tick has it, after the [input delay](crate::session::SessionOptions::input_delay),
    /// and the later ones have it [without its presses](Input::without_presses). Each input with a
    /// press gets a tick of its own, in order, however many frames there are to a tick. So set a
    /// press only in the frame in which the button goes down. A press that has not reached the host
    /// is lost only if the guest loses its place.
    ///
    /// It fails with [`Error::NotPlaying`] or [`Error::Ended`] unless the guest [is
    /// playing](Self::is_playing), and with [`Error::Presses`] if 64 presses wait for their ticks.
    pub fn set_input(&mut self, input: I) -> Result<(), Error> {
        self.expect_playing()?;
        self.hand.set(input, &self.options)
    }

    /// Sends a message, and predicts it in the next update, or after the [input
    /// delay](crate::session::SessionOptions::input_delay). The host answers each message once, and
    /// in the order in which they were sent, or the message is [handed back](Self::unanswered).
    ///
    /// It fails with [`Error::NotPlaying`] or [`Error::Ended`] unless the guest [is
    /// playing](Self::is_playing), and with [`Error::Unsent`] if the message is too large or too
    /// many bytes wait.
    pub fn send(&mut self, message: R::Message) -> Result<(), Error> {
        self.expect_playing()?;
        let (content, game) = (self.options.write_message(&message)?, self.follower.game);
        let (name, limit) = (Limit::Unread, self.options.max_unread());
        let ticket = self.ticket.as_mut().ok_or(Error::NotPlaying)?;
        let promised = ticket.promised + content.len() + OVERHEAD;
        if ticket.log.len() + promised > limit {
            return Err(Error::Unsent { name, limit });
        }
        let id = ticket.next;
        self.outbox.add(id.number, message.clone());
        self.unstamped.push(Unstamped {
            id,
            game,
            content,
            message,
        });
        (ticket.promised, ticket.next.number) = (promised, id.number + 1);
        self.figures.messages += 1;
        Ok(())
    }

    fn expect_playing(&self) -> Result<(), Error> {
        match self.status {
            Status::Playing => Ok(()),
            _ => Err(self.ended().unwrap_or(Error::NotPlaying)),
        }
    }

    /// Sends and predicts what the player has done, as the stamps move through `ticks`.
    pub(super) fn act(&mut self, ticks: Range<Tick>) {
        let (Some(ticket), timeline) = (&mut self.ticket, &mut self.follower.timeline) else {
            return;
        };
        let tick = ticks.start.max(ticks.end.saturating_sub(2));
        for Unstamped {
            id,
            game,
            content,
            message,
        } in self.unstamped.drain(..)
        {
            let content = &content;
            ticket.log.append(&record(&Act::Message {
                tick,
                game,
                content,
            }));
            if game == self.follower.game {
                // Its number is new, and a guest's timeline has no limit on what waits.
                _ = timeline.take_in(Stamped { id, tick, message });
            }
        }
        ticket.promised = 0;
        // The host ends a guest that is past the limit.
        if ticket.log.len() + 2 * (self.options.max_message + OVERHEAD) <= self.options.max_unread()
        {
            for (tick, input) in self.hand.play(tick..ticks.end) {
                let content = &input.bytes;
                ticket.log.append(&record(&Act::Input { tick, content }));
                timeline.give(ticket.next.sender, tick, Some(input));
                self.figures.messages += 1;
            }
        }
    }
}

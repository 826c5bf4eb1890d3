//! What a guest makes of the host's packets, and of the records in them.

use serde::{Serialize, de::DeserializeOwned};

use super::Guest;
use crate::connection::ticket::Ticket;
use crate::connection::wire::{self, Down};
use crate::parting::Limit;
use crate::parting::Parting;
use crate::session::options::SessionOptions;
use crate::session::report::Status;
use crate::{Input, MessageId, TimelineRules};

impl<R, I: Input> Guest<R, I>
where
    R: TimelineRules<
            I,
            Message: Serialize + DeserializeOwned,
            Change: Serialize + DeserializeOwned,
        >,
{
    pub(super) fn read(&mut self, packet: &[u8]) -> Result<(), Parting> {
        let (ours, is_ended) = (self.confirmed_seat(), self.ended().is_some());
        match (wire::read_packet(packet)?, &mut self.ticket) {
            (Down::Receipt { seat, receipt }, Some(ticket)) if seat == ticket.seat => {
                self.outbox.read(&receipt);
            }
            _ if is_ended => {}
            (Down::Bye { seat, parting }, _) if seat.is_none() || seat == ours => {
                self.status = Status::Ended(parting);
            }
            (
                Down::Accept {
                    attempt,
                    seat,
                    participant: sender,
                    first_number: number,
                    keep,
                },
                _,
            ) if attempt == self.attempts => {
                self.sit(seat, MessageId { sender, number }, keep);
            }
            (
                Down::Data {
                    seat,
                    stream,
                    piece,
                    beat,
                },
                Some(ticket),
            ) if Some(seat) == ours => {
                self.pulse.hear();
                if ticket.is_of(stream) {
                    ticket.inbox.accept(piece);
                }
                let SessionOptions {
                    max_welcome,
                    max_backlog,
                    ..
                } = self.options;
                if ticket.inbox.unread() > max_welcome.saturating_add(max_backlog) {
                    return Err(Parting::limit(Limit::Backlog, max_backlog));
                }
                if let Some((beat, standing)) = beat
                    && self.pulse.hear_beat(&beat)
                {
                    ticket.ack(&beat)?;
                    (ticket.clock, ticket.late) = (standing.clock, standing.late);
                    if let Some((frame, _)) = beat.echo {
                        self.pace.note_echo(frame, standing.clock);
                    }
                }
            }
            (
                Down::Parcels {
                    seat,
                    stream,
                    piece,
                },
                Some(ticket),
            ) if Some(seat) == ours => {
                if ticket.is_of(stream) {
                    let before = ticket.parcels.end;
                    ticket.parcels.accept(piece);
                    if ticket.parcels.end > before {
                        self.watch.note_progress();
                    }
                }
                if ticket.parcels.unread() / 4 > self.options.max_backlog {
                    return Err(Parting::limit(Limit::Backlog, self.options.max_backlog));
                }
            }
            (Down::Withheld { seat }, _) if Some(seat) == ours => self.watch.note_progress(),
            // It is of an earlier stay.
            _ => {}
        }
        Ok(())
    }

    fn sit(&mut self, seat: u64, first: MessageId, keep: u64) {
        match &mut self.ticket {
            Some(ticket) if ticket.seat == seat => ticket.cursor.resume(),
            _ => {
                self.figures = self.figures();
                self.outbox.start_over();
                if let Some(old) = self.ticket.replace(Ticket::new(seat, first, keep)) {
                    self.follower.timeline.forget(old.next.sender);
                }
                (self.pulse, self.hand, self.unstamped) = Default::default();
                self.pace.start_over();
            }
        }
        self.pulse.hear();
        self.watch = Default::default();
        self.status = Status::Loading {
            received: 0,
            total: 0,
        };
    }

    /// Reads the records that have arrived.
    pub(super) fn follow(&mut self) -> Result<(), Parting> {
        let (options, ticks) = (&self.options, self.options.timeout);
        if self.pulse.silence() >= ticks.into() {
            return Err(Parting::TimedOut { ticks });
        }
        let Some(ticket) = self
            .ticket
            .as_mut()
            .filter(|_| self.status != Status::Connecting)
        else {
            return Ok(());
        };
        if !ticket.is_greeted {
            let limit = (Limit::Welcome, options.max_welcome);
            let Some(record) = ticket.inbox.peek(limit.1, limit)? else {
                let total = ticket.inbox.span()?.map_or(0, |span| span.end);
                let received = ticket.inbox.end.min(total);
                self.status = Status::Loading { received, total };
                return Ok(());
            };
            let greeted = self.follower.greet(record, ticket.keep, options)?;
            self.repairs.extend(greeted.repair);
            self.missed.extend(greeted.missed);
            ticket.inbox.pop();
            ticket.is_greeted = true;
            self.status = Status::CatchingUp { behind: 0 };
            match std::mem::replace(&mut ticket.has_joined, true) {
                true => self.figures.repairs += 1,
                false => self.figures.joins += 1,
            }
        }
        let (limit, own) = ((Limit::Backlog, options.max_backlog), ticket.next.sender);
        while !self.follower.awaits_greeting()
            && let Some(record) = ticket.inbox.peek(limit.1, limit)?
        {
            let is_read = self
                .follower
                .read((record, &mut ticket.parcels), options, |id| {
                    if id.sender == own {
                        self.outbox.note_answered(id.number);
                    }
                })?;
            if !is_read {
                break;
            }
            ticket.inbox.pop();
        }
        if self.follower.awaits_greeting() {
            ticket.inbox.discard();
        }
        Ok(())
    }
}

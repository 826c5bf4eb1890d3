//! Lets a client's packets through once each and in order, and notices those that are missing.

use crate::Error;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The client's schema has not come.
    Stranger,
    /// The client has not heard of the game that was loaded, so its packets are for the old one.
    InOldGame,
    InStep,
}

/// What to do with a packet.
#[derive(PartialEq)]
pub(super) enum Admission {
    Apply,
    /// It has been applied before, or the client is going to send it again.
    Skip,
    ForOldGame,
}

pub(super) struct Intake {
    /// See [`Epoch::number`](crate::wire::Epoch::number).
    epoch: u64,
    stage: Stage,
    /// The number of the last packet that was dealt with.
    pub handled: u64,
    /// The next flush is to ask for those after it.
    pub wants_repeat: bool,
    /// That was asked since the last packet in order, so the others on their way need not ask.
    has_asked: bool,
}

impl Intake {
    pub fn new(epoch: u64) -> Self {
        Self {
            epoch,
            stage: Stage::Stranger,
            handled: 0,
            wants_repeat: false,
            has_asked: false,
        }
    }

    pub fn is_stranger(&self) -> bool {
        self.stage == Stage::Stranger
    }

    pub fn start_game(&mut self, epoch: u64) {
        (self.epoch, self.stage) = (epoch, Stage::InOldGame);
    }

    /// The client has given up the packets before its `Hello`, which has this number.
    pub fn hello(&mut self, number: u64, epoch: u64) {
        if epoch == self.epoch && number > self.handled {
            (self.stage, self.handled, self.has_asked) = (Stage::InStep, number, false);
        }
    }

    /// The client waits for an answer to its packets up to the number `sent`.
    pub fn probe(&mut self, sent: u64) -> Result<(), Error> {
        self.wants_repeat |= sent > self.handled;
        match self.stage == Stage::InStep && sent > self.handled {
            true => self.missing(),
            false => Ok(()),
        }
    }

    pub fn admit(&mut self, number: u64) -> Result<Admission, Error> {
        match self.stage {
            _ if number == 0 => Err(Error::Truncated),
            Stage::Stranger => {
                _ = self.missing();
                Err(Error::Malformed("it came before the client's schema"))
            }
            Stage::InOldGame => Ok(Admission::ForOldGame),
            Stage::InStep if number <= self.handled => Ok(Admission::Skip),
            Stage::InStep if number - 1 > self.handled => self.missing().map(|()| Admission::Skip),
            Stage::InStep => {
                (self.handled, self.has_asked) = (number, false);
                Ok(Admission::Apply)
            }
        }
    }

    /// It fails once for each gap.
    fn missing(&mut self) -> Result<(), Error> {
        if std::mem::replace(&mut self.has_asked, true) {
            return Ok(());
        }
        self.wants_repeat = true;
        Err(Error::OutOfSequence)
    }
}

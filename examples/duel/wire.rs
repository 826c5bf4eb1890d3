//! A stand-in for the network, so that both peers run in one process and without pauses.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use memory_rewind::ggrs::{Message, NonBlockingSocket};
use memory_rewind::link::{Link, Weather};

const FRAME: Duration = Duration::from_micros(16_667);
const WEATHER: Weather = Weather {
    lag: FRAME.saturating_mul(4),
    ..Weather::CLEAR
};

/// The packets between players 0 and 1, whose numbers are their addresses. Each has those on their
/// way to it, and those that have arrived.
#[derive(Clone)]
pub struct Wire(Rc<RefCell<[Lane; 2]>>);

type Lane = (Link<Message>, Vec<Message>);

impl Wire {
    pub fn new() -> Self {
        let lanes = [0, 1].map(|seed| (Link::new(WEATHER, seed), Vec::new()));
        Self(Rc::new(lanes.into()))
    }

    pub fn socket(&self, player: usize) -> impl NonBlockingSocket<usize> + 'static {
        Socket(self.clone(), player)
    }

    pub fn next_frame(&self) {
        for (link, arrived) in &mut *self.0.borrow_mut() {
            arrived.extend(link.pass(FRAME));
        }
    }
}

struct Socket(Wire, usize);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.0.0.borrow_mut()[*to].0.send(message.clone(), 0);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let arrived = &mut self.0.0.borrow_mut()[self.1].1;
        (arrived.drain(..).map(|message| (1 - self.1, message))).collect()
    }
}

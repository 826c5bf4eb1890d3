//! A stand-in for the network, so that both peers run in one process and without pauses.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use memory_rewind::ggrs::{Message, NonBlockingSocket};

/// Frames that a packet travels.
const LAG: u64 = 4;

/// The packets between players 0 and 1, whose numbers are their addresses.
#[derive(Clone, Default)]
pub struct Wire(Rc<RefCell<Air>>);

#[derive(Default)]
struct Air {
    frame: u64,
    /// For each receiver, with the frame at which they arrive.
    packets: [VecDeque<(u64, Message)>; 2],
}

impl Wire {
    pub fn socket(&self, player: usize) -> impl NonBlockingSocket<usize> + 'static {
        Socket(self.clone(), player)
    }

    pub fn next_frame(&self) {
        self.0.borrow_mut().frame += 1;
    }
}

struct Socket(Wire, usize);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let Air { frame, packets } = &mut *self.0.0.borrow_mut();
        packets[*to].push_back((*frame + LAG, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Air { frame, packets } = &mut *self.0.0.borrow_mut();
        let arrived = std::iter::from_fn(|| packets[self.1].pop_front_if(|(due, _)| due <= frame));
        arrived.map(|(_, message)| (1 - self.1, message)).collect()
    }
}

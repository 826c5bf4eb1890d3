//! Input and output for wasm32-unknown-unknown, which has none, and where exporting a function
//! takes `unsafe`. The host finds the mailbox in the module's memory by its marker, fills it,
//! calls `main`, and reads it again: see `run.mjs`.

use std::hint::black_box;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

const CAPACITY: usize = 1 << 20;

#[repr(C)]
struct Mailbox {
    marker: [u8; 16],
    capacity: u32,
    len: AtomicU32,
    bytes: [AtomicU8; CAPACITY],
}

static MAILBOX: Mailbox = Mailbox {
    marker: *b"<golden mailbox>",
    capacity: CAPACITY as u32,
    len: AtomicU32::new(0),
    bytes: [const { AtomicU8::new(0) }; CAPACITY],
};

pub fn receive() -> Vec<u8> {
    // The compiler must not assume that only this program writes to it.
    let mailbox = black_box(&MAILBOX);
    let bytes = &mailbox.bytes[..mailbox.len.load(Relaxed) as usize];
    bytes.iter().map(|byte| byte.load(Relaxed)).collect()
}

pub fn send(bytes: &[u8]) {
    let mailbox = black_box(&MAILBOX);
    for (slot, byte) in mailbox.bytes[..bytes.len()].iter().zip(bytes) {
        slot.store(*byte, Relaxed);
    }
    mailbox.len.store(bytes.len() as u32, Relaxed);
}

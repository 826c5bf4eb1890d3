//! A guest of a native host. The page owns the WebSocket, and hands its messages in and out.

use std::collections::VecDeque;

use memory_rewind::Event;
use memory_rewind::replay::{RecordOptions, Recorder};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::game::{Change, Pad, options};
use crate::side::{Player, Sight, duration, text};

type Tape = Recorder<Vec<Event<(), Change, Pad>>, Vec<u8>>;

/// It records the match as it goes.
#[wasm_bindgen]
pub struct Client {
    player: Player,
    packets: VecDeque<Vec<u8>>,
    recorder: Option<Tape>,
}

#[wasm_bindgen]
impl Client {
    /// A guest whose first packet asks to join.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, String> {
        Ok(Self {
            player: Player::new(options().reliable_only(true)).map_err(text)?,
            packets: VecDeque::new(),
            recorder: None,
        })
    }

    /// Reads one message of the socket.
    pub fn receive(&mut self, packet: &[u8]) {
        self.player.guest.receive(packet);
    }

    /// The next message for the socket.
    pub fn packet(&mut self) -> Option<Vec<u8>> {
        (self.packets).extend(self.player.guest.packets().map(|packet| packet.bytes));
        self.packets.pop_front()
    }

    /// Whether it predicts only what is near its player.
    pub fn set_focus(&mut self, is_on: bool) {
        self.player.has_focus = is_on;
    }

    /// Takes the player over from its bot.
    pub fn steer(&mut self, x: i8, y: i8, dashes: bool) {
        self.player.steer([x, y], dashes);
    }

    /// Has the rules go wrong in one tick.
    pub fn make_fault(&mut self) {
        self.player.make_fault();
    }

    /// Lets time pass, and gives what to draw, as JSON. It fails once the session has ended.
    pub fn update(&mut self, milliseconds: f64) -> Result<String, String> {
        if self.recorder.is_none() && self.player.guest.is_playing() {
            self.recorder = Some(Tape::new(Vec::new(), RecordOptions::default()).map_err(text)?);
        }
        if let Some(recorder) = &mut self.recorder {
            (self.player.guest.timeline_mut().record(recorder)).map_err(text)?;
        }
        let sight = self.player.update(duration(milliseconds)).map_err(text)?;
        Ok(Sight::json(&[sight]))
    }

    /// The replay file of the final ticks since it joined, or since the last call.
    pub fn replay(&mut self) -> Result<Vec<u8>, String> {
        let recorder = self.recorder.take().ok_or("nothing has been played yet")?;
        (self.player.guest.timeline_mut().finish_recording(recorder)).map_err(text)
    }
}

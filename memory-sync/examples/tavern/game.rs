//! What the tavern keeps in step: the server's structs, the client's, and the shared functions.

use memory_sync::{Client, Entity, Participant, Server, Synced};
use serde::{Deserialize, Serialize};

type Effects = (play_note, play_sound, burst);
pub type Host = Server<(Room, Fire, Patron, Book, Effects)>;
pub type Guest = Client<(RoomView, Flames, Bubble, Animator, BookView, Effects)>;

#[derive(Default, Synced)]
#[sync(server, counterpart = RoomView)]
pub struct Room {
    #[sync(list, writable, check = is_one_line)]
    pub chat: Vec<String>,
    #[sync(throttle = 10)]
    pub hour: f32,
}

fn is_one_line(_: &Room, _: Participant, line: &str) -> Result<(), String> {
    match line.lines().count() {
        1 => Ok(()),
        _ => Err("say one line at a time".into()),
    }
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct RoomView {
    #[sync(list)]
    pub chat: Vec<String>,
    #[sync]
    pub hour: f32,
}

#[derive(Default, Synced)]
#[sync(server)]
pub struct Fire {
    #[sync(counterpart = Flames)]
    pub lit: bool,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct Flames {
    #[sync]
    pub lit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Animation {
    #[default]
    Idle,
    Strumming,
    Bowing,
}

/// On a client it is two structs, one for the interface and one for the model.
#[derive(Default, Synced)]
#[sync(server)]
pub struct Patron {
    #[sync(counterpart = Bubble)]
    pub speech: Option<String>,
    #[sync(counterpart = Animator)]
    pub animation: Animation,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct Bubble {
    #[sync]
    pub speech: Option<String>,
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct Animator {
    #[sync]
    pub animation: Animation,
}

#[derive(Default, Synced)]
#[sync(server, counterpart = BookView)]
pub struct Book {
    #[sync(lazy, writable, check = holds_the_quill)]
    pub text: String,
    /// No client hears of this field.
    pub quill: Participant,
}

fn holds_the_quill(book: &Book, writer: Participant, _: &str) -> Result<(), String> {
    match writer == *book.quill() {
        true => Ok(()),
        false => Err(format!("{} has the quill", book.quill())),
    }
}

#[derive(Default, Synced)]
#[sync(client)]
pub struct BookView {
    #[sync(lazy)]
    pub text: Option<String>,
}

/// Stands in for one side's speakers and screen.
#[derive(Default)]
pub struct Stage(pub Vec<String>);

#[memory_sync::function]
pub fn play_note(stage: &mut Stage, instrument: Entity, pitch: u8) {
    stage.0.push(format!("note {pitch} on {instrument}"));
}

#[memory_sync::function]
pub fn play_sound(stage: &mut Stage, name: String) {
    stage.0.push(format!("sound of {name}"));
}

#[memory_sync::function]
pub fn burst(stage: &mut Stage, from: Entity, sparks: u16) {
    stage.0.push(format!("{sparks} sparks from {from}"));
}

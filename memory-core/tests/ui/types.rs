use memory_core::{Memory, Value};

struct Socket;

#[derive(serde::Serialize, serde::Deserialize)]
struct PhysicsWorld;

#[derive(Memory)]
struct Neither {
    score: u8,
    socket: Socket,
}

#[derive(Memory, serde::Serialize)]
struct AlsoSerde {
    #[memory(local)]
    secret: u8,
    #[memory(skip)]
    #[serde(skip_serializing_if = "Option::is_none", rename = "skip")]
    frames: Option<u8>,
    #[memory(local)]
    #[serde(default, skip)]
    sound: u8,
}

#[derive(Memory)]
struct Unbounded<T> {
    any: T,
}

#[derive(Memory)]
struct Bare {
    physics: PhysicsWorld,
    spare: Option<(u8, PhysicsWorld)>,
}

#[derive(Memory)]
struct KindOfAMemory {
    #[memory(kind = "Score")]
    score: Value<u8>,
}

fn main() {}

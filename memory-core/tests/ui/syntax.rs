use memory_core::Memory;

#[derive(Memory)]
enum Phase {
    Lobby,
}

#[derive(Memory)]
struct Pair(u8, u8);

#[derive(Memory)]
#[memory(local)]
struct OnTheStruct {
    a: u8,
}

#[derive(Memory)]
struct Options {
    #[memory(lokal)]
    unknown: u8,
    #[memory(skip, local)]
    skipped_and_local: u8,
    #[memory(skip, kind = "A")]
    skipped_with_a_kind: u8,
    #[memory(skip)]
    #[memory(rename = "b")]
    skipped_and_renamed: u8,
    #[memory(kind = "A", kind = "B")]
    twice: u8,
    #[memory(rename = "")]
    empty: u8,
    #[memory(kind = Score)]
    unquoted: u8,
}

#[derive(Memory)]
struct Duplicate {
    score: u8,
    #[memory(local, rename = "score")]
    points: u8,
}

fn main() {}

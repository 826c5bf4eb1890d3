use memory_sync::Synced;

#[derive(Default, Synced)]
#[sync(server)]
struct Torch {
    #[sync(counterpart = Flame)]
    lit: bool,
}

#[derive(Default, Synced)]
#[sync(client)]
struct Flame {
    #[sync]
    burning: bool,
}

fn main() {}

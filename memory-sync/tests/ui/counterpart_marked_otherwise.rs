use memory_sync::Synced;

#[derive(Default, Synced)]
#[sync(server)]
struct Torch {
    #[sync(counterpart = Flame)]
    sparks: Vec<u8>,
}

#[derive(Default, Synced)]
#[sync(client)]
struct Flame {
    #[sync(list)]
    sparks: Vec<u8>,
}

fn main() {}

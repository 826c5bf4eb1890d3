use memory_sync::{Server, Synced};

#[derive(Default, Synced)]
#[sync(server)]
struct Torch {
    #[sync]
    lit: bool,
}

fn light(server: &mut Server<Torch>) {
    server.get::<Torch>(None).unwrap().lit = true;
    *server.edit::<Torch>(None).unwrap() = Torch { lit: true };
}

fn main() {}

use memory_sync::{Server, Synced};

#[derive(Default, Synced)]
#[sync(server)]
struct Torch {
    #[sync]
    lit: bool,
}

fn light(server: &mut Server<Torch>) {
    let mut torch = server.edit::<Torch>(None).unwrap();
    torch.lit = true;
}

fn main() {}

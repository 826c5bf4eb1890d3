use bumpers::*;
use memory_rewind::{renet::Server, session::Host};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).ok_or("usage: host ADDRESS")?;
    let mut host = Host::new(Game::level(), Rules::default(), options())?;
    let mut server = Server::unsecured(address)?;
    println!("listening at {}", server.address());
    let mut last = std::time::Instant::now();
    loop {
        server.update(&mut host, next_frame(&mut last))?;
        for event in host.events() {
            println!("{event:?}");
            if let Some(change) = change_for(event) {
                host.change(change)?;
            }
        }
    }
}

use bumpers::*;
use memory_rewind::{EffectStatus, renet::Client, session::Guest};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).ok_or("usage: bot ADDRESS")?;
    let me = std::process::id().into(); // Any number that no other player has.
    let mut guest = Guest::new(Game::level(), Rules::default(), options())?;
    let mut client = Client::unsecured(address, me)?;
    let (mut last, mut coins) = (std::time::Instant::now(), 0);
    while coins < 5 {
        let game = guest.timeline().world();
        if let Some(player) = game.players.get(&me).filter(|_| guest.is_playing()) {
            let way = game.coin - game.world.bodies[player.body].translation();
            let (stick, dashes) = (way.to_array().map(|metres| metres.round() as i8), false);
            guest.set_input(Pad { stick, dashes })?;
        }
        client.update(&mut guest, next_frame(&mut last))?;
        for effect in guest.timeline_mut().effects() {
            println!("{:?}: a coin for {}", effect.status, effect.value);
            coins += u32::from(effect.status == EffectStatus::Final && effect.value == me);
        }
    }
    client.leave(&mut guest);
    Ok(())
}

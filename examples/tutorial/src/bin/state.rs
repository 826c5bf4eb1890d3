use bumpers::Game;
use memory_rapier2d::{Error, Memory, rapier::prelude::*};

fn main() -> Result<(), Error> {
    let mut game = Game::level();
    game.spawn(0);
    let start = game.hold()?;
    for _ in 0..90 {
        game.push(0, Vector::new(0.24, 0.09));
        game.step();
    }
    println!("score {}, coin at {}", game.players[&0].score, game.coin);
    game.take(&start)?;
    println!("score {}, coin at {}", game.players[&0].score, game.coin);
    Ok(())
}

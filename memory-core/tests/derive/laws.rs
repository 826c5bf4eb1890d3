use memory_core::Tick;
use memory_core::conformance::{self, Scenario};

use crate::game::{Game, game};

struct Playing {
    sees_locals: bool,
}

impl Scenario for Playing {
    type Memory = Game;
    type Seen = (Vec<u8>, [u8; 3], Option<[u8; 2]>);

    fn start(&self) -> Game {
        game(1)
    }

    fn empty(&self) -> Game {
        Game::default()
    }

    fn unrelated(&self) -> Game {
        game(77)
    }

    fn step(&self, game: &mut Game, tick: Tick) -> Self::Seen {
        game.team.walker.at += 1;
        game.team.plan += 2;
        game.camera += 1;
        game.score.red ^= game.team.walker.at;
        game.events.push(tick as u8);
        *game.zone += 3;
        let shared = [game.team.walker.at, game.score.red, *game.zone];
        let locals = self.sees_locals.then_some([game.camera, game.team.plan]);
        (game.events.clone(), shared, locals)
    }

    fn mispredict(&self, game: &mut Game, tick: Tick) {
        self.step(game, tick + 9);
        game.events.reverse();
    }
}

#[test]
fn a_derived_struct_keeps_the_laws() {
    conformance::check(&Playing { sees_locals: true }).unwrap();
    conformance::check_portable(&Playing { sees_locals: false }).unwrap();
}

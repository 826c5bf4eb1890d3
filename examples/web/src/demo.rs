//! A host and two guests in one page, over the simulated link.

use memory_rewind::link::{Network, Weather};
use memory_rewind::session::Host;
use wasm_bindgen::prelude::wasm_bindgen;
use web_time::Instant;

use crate::game::{Game, Pad, Rules, options, seat};
use crate::side::{Digests, Player, Sight, duration, text};

/// The visitor steers the first guest.
#[wasm_bindgen]
pub struct Demo {
    host: Host<Rules, Pad>,
    digests: Digests,
    players: [Player; 2],
    network: Network,
}

#[wasm_bindgen]
impl Demo {
    /// A game that has not begun.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, String> {
        let player = || Player::new(options()).map_err(text);
        Ok(Self {
            host: Host::new(Game::default(), Rules::default(), options()).map_err(text)?,
            digests: Digests::default(),
            players: [player()?, player()?],
            network: Network::new(Weather::CLEAR, 1),
        })
    }

    /// Sets the lag of each way in milliseconds, and the share of packets that are lost.
    pub fn set_link(&mut self, lag: f64, loss: f64) {
        let weather = Weather {
            lag: duration(lag),
            jitter: duration(lag / 10.0),
            loss,
            ..Weather::CLEAR
        };
        (0..2).for_each(|guest| self.network.set_weather(guest, weather));
    }

    /// Whether the guests predict only what is near their players.
    pub fn set_focus(&mut self, is_on: bool) {
        (self.players.iter_mut()).for_each(|player| player.has_focus = is_on);
    }

    /// Takes the first guest over from its bot.
    pub fn steer(&mut self, x: i8, y: i8, dashes: bool) {
        self.players[0].steer([x, y], dashes);
    }

    /// Has the first guest's rules go wrong in one tick.
    pub fn make_fault(&mut self) {
        self.players[0].make_fault();
    }

    /// Lets time pass, and gives what to draw of the host and of each guest, as JSON.
    pub fn update(&mut self, milliseconds: f64) -> Result<String, String> {
        // All sides share one tab, so while that is hidden they may as well pause.
        let (host, elapsed) = (&mut self.host, duration(milliseconds.min(100.0)));
        let guests = self.players.iter_mut().map(|player| &mut player.guest);
        self.network.carry(host, guests, elapsed);

        let start = Instant::now();
        host.update(elapsed).map_err(text)?;
        let (cost, moment) = (start.elapsed(), host.moment());
        (host.events().try_for_each(|event| seat(host, &event))).map_err(text)?;
        (self.digests).note(host.timeline(), Some(host.timeline().oldest()));

        let mut sights = vec![Sight::of(host.timeline_mut(), moment, cost)];
        for player in &mut self.players {
            sights.push(player.update(elapsed).map_err(text)?);
        }
        // Each side shows its own digest of the same tick.
        let all = [
            &self.digests,
            &self.players[0].digests,
            &self.players[1].digests,
        ];
        let is_common = |tick: &&u64| all.iter().all(|own| own.0.contains_key(tick));
        let common = self.digests.0.keys().rev().find(is_common);
        for (sight, own) in sights.iter_mut().zip(all) {
            sight.digest = common.and_then(|tick| own.spell(*tick));
        }
        Ok(Sight::json(&sights))
    }
}

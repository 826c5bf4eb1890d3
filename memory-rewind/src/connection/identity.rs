//! What a guest must have in common with its host.

use memory_core::adapter::Engine;
use serde::{Deserialize, Serialize};

use crate::parting::{Parting, clipped};
use crate::{Held, Memory};

/// Refuses a world that must stay on its side as a whole.
pub fn expect_shared(world: &Held) -> Result<(), memory_core::Error> {
    if !world.is_local() {
        return Ok(());
    }
    Err(memory_core::Error::NotPortable {
        cause: format!(
            "the world is a `{}`, which is local and never sent",
            world.kind()
        ),
        remedy: "make it a field of a struct that derives `Memory`, or a row of a `Rows`".into(),
    })
}

/// What a side shares of the world that it starts with.
pub fn level_of(world: &impl Memory) -> Result<Held, memory_core::Error> {
    let level = world.hold()?.without_locals();
    expect_shared(&level)?;
    Ok(level)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    game: String,
    kind: String,
    tick_rate: u32,
    engines: Vec<Engine>,
    /// The digest of the world that the side started with.
    pub level: u128,
}

impl Identity {
    pub fn new(game: &str, tick_rate: u32, level: &Held) -> Self {
        let (mut engines, mut ticks) = (Vec::new(), vec![level]);
        while let Some(held) = ticks.pop() {
            engines.extend(held.engine().filter(|engine| !engines.contains(engine)));
            ticks.extend(held.rows().map(|(_, row)| row));
        }
        // So that a hello fits a packet. The take of the welcome checks them all.
        engines.truncate(2);
        let kind = level.kind().to_string();
        Self {
            game: game.to_owned(),
            kind: kind[..kind.floor_char_boundary(200)].to_owned(),
            tick_rate,
            engines,
            level: level.digest(),
        }
    }

    pub fn admit(&self, guest: &Self) -> Result<(), Parting> {
        for (host, guest) in [(&self.game, &guest.game), (&self.kind, &guest.kind)] {
            if host != guest {
                let (host, guest) = (clipped(host), clipped(guest));
                return Err(Parting::OtherGame { host, guest });
            }
        }
        if self.tick_rate != guest.tick_rate {
            let (host, guest) = (self.tick_rate, guest.tick_rate);
            return Err(Parting::OtherTickRate { host, guest });
        }
        for host in &self.engines {
            let is_namesake =
                |guest: &&Engine| (&guest.name, guest.dimension) == (&host.name, host.dimension);
            if let Some(guest) = guest.engines.iter().find(is_namesake)
                && (&guest.version, guest.layout, guest.behaviour)
                    != (&host.version, host.layout, host.behaviour)
            {
                let (host, guest) = (clipped(host), clipped(guest));
                return Err(Parting::OtherBuild { host, guest });
            }
        }
        Ok(())
    }
}

//! One game, as a derived struct and as a table.

use memory_core::{Diff, Difference, Error, Held, Memory, Row, Rows, Value};
use serde::{Deserialize, Serialize};

/// A memory with the default `stage`, and its own `diff` and motion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Walker {
    pub at: u8,
    /// Bookkeeping, which is no part of the motion.
    pub visits: u8,
    /// Not held: it tells a walker that was reused from one that was built.
    pub is_original: bool,
}

impl Walker {
    pub const UNHOLDABLE: u8 = 255;
}

impl Memory for Walker {
    fn hold(&self) -> Result<Held, Error> {
        match self.at {
            Self::UNHOLDABLE => Err(Error::Other("unholdable".into())),
            at => Held::encode("walker", &(at, self.visits)),
        }
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        (self.at, self.visits) = held.decode("walker")?;
        Ok(())
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        let (left, right) = (Self::build(left)?.at, Self::build(right)?.at);
        let moved = (left != right).then(|| Difference::new("walker", "at", left, right));
        Ok(moved.into_iter().collect())
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        Ok(Self::build(held)?.at.into())
    }
}

impl Row for Walker {
    fn kind() -> String {
        "walker".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let mut new = Self::default();
        new.take(held).map(|()| new)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Points {
    pub red: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Memory)]
pub struct Team {
    pub walker: Walker,
    #[memory(local)]
    pub plan: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Memory)]
pub struct Game {
    pub team: Team,
    #[memory(kind = "Score")]
    pub score: Points,
    #[memory(rename = "log")]
    pub events: Vec<u8>,
    #[memory(local)]
    pub camera: u8,
    #[memory(skip)]
    pub frames: u8,
    pub zone: Value<u8>,
}

pub fn game(n: u8) -> Game {
    let walker = Walker {
        at: n,
        visits: n,
        is_original: true,
    };
    Game {
        team: Team { walker, plan: n },
        score: Points { red: n },
        events: vec![n; n.into()],
        camera: n,
        frames: n,
        zone: Value::new(n),
    }
}

pub fn table(n: u8) -> Rows {
    let (game, mut rows, mut team) = (game(n), Rows::new(), Rows::new());
    team.insert("walker", game.team.walker);
    team.insert_local("plan", Value::new(game.team.plan));
    rows.insert("team", team);
    rows.insert("score", Value::with_kind("Score", game.score));
    rows.insert("log", Value::new(game.events));
    rows.insert_local("camera", Value::new(game.camera));
    rows.insert("zone", game.zone);
    rows
}

pub fn held(memory: &impl Memory) -> Held {
    memory.hold().unwrap()
}

pub fn sent(memory: &impl Memory) -> Held {
    Held::from_bytes(&held(memory).to_bytes().unwrap()).unwrap()
}

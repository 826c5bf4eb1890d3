//! The state that rolls back, and the level that every side starts with.

use std::collections::BTreeMap;

use memory_hitscan::Hitscan;
use memory_rapier3d::rapier::control::{DynamicRayCastVehicleController as Car, WheelTuning};
use memory_rapier3d::rapier::parry::utils::Array2;
use memory_rapier3d::{Focus, Memory, Near, World, rapier::prelude::*};
use memory_rewind::{Participant, Tick};
use serde::{Deserialize, Serialize};

use crate::hud::{self, Hud};

/// The most ticks that any player's shot may be judged in the past.
pub const MAX_REACH: u32 = 40;
/// Whose stick also steers the car.
pub const DRIVER: Participant = 0;

#[derive(Memory)]
pub struct Game {
    pub world: World,
    pub hitscan: Hitscan,
    pub car: Car,
    pub players: BTreeMap<Participant, Player>,
    /// Each with the tick at which it bursts.
    pub grenades: Vec<(Tick, RigidBodyHandle)>,
    /// It differs from side to side, so the fields above never depend on it.
    pub hud: Hud,
}

#[derive(Serialize, Deserialize)]
pub struct Player {
    pub body: RigidBodyHandle,
    pub collider: ColliderHandle,
    /// The velocity that the player wants. Gravity has the vertical part.
    pub velocity: Vector,
    pub is_grounded: bool,
    pub life: u32,
    pub respawns_at: Option<Tick>,
    /// How many ticks back this player's shots may be judged.
    pub reach: u64,
}

impl Player {
    pub const SHAPE: Capsule = Capsule {
        segment: Segment {
            a: Vector::new(0.0, -0.5, 0.0),
            b: Vector::new(0.0, 0.5, 0.0),
        },
        radius: 0.4,
    };

    /// Where a player starts each life.
    pub fn home(player: Participant) -> Vector {
        Vector::new((player % 4) as Real * 10.0 - 15.0, 1.0, 2.0)
    }
}

impl Game {
    /// With no level. A guest that starts so is sent the whole world.
    pub fn empty(hud: Hud) -> Self {
        Self {
            world: World::new(),
            hitscan: Hitscan::new(MAX_REACH as usize + 1),
            car: Car::new(RigidBodyHandle::invalid()),
            players: BTreeMap::new(),
            grenades: Vec::new(),
            hud,
        }
    }

    /// A walled yard with a car, and 300 props in 100 stacks.
    pub fn new(hud: Hud) -> Self {
        let mut game = Self::empty(hud);
        let world = &mut game.world;
        for inward in [Vector::Y, Vector::X, -Vector::X, Vector::Z, -Vector::Z] {
            let wall = ColliderBuilder::cuboid(30.0, 30.0, 30.0);
            world.insert_collider(wall.translation(Vector::Y * 30.0 - inward * 60.0), None);
        }
        for prop in 0..300 {
            let [x, y, z] = [prop / 30, prop % 3, prop / 3 % 10].map(|place| place as Real);
            let place = Vector::new(x * 5.0 - 22.5, y * 0.6 + 0.3, z * 5.0 - 20.5);
            let body = RigidBodyBuilder::dynamic().translation(place);
            world.insert(body, ColliderBuilder::cuboid(0.3, 0.3, 0.3).density(40.0));
        }
        // The props come to rest, so that their contacts are a part of the level and need not travel.
        (0..120).for_each(|_| world.step());
        game.car = add_car(world);
        game
    }

    /// Starts a player's first life, or the next.
    pub fn spawn(&mut self, id: Participant) {
        let (life, reach) = self
            .remove(id)
            .map_or((0, 0), |old| (old.life + 1, old.reach));
        hud::renew(&mut self.hud, id, true);
        let body = RigidBodyBuilder::kinematic_position_based().translation(Player::home(id));
        let shape = ColliderBuilder::new(SharedShape::new(Player::SHAPE));
        let (body, collider) = self.world.insert(body, shape);
        let player = Player {
            body,
            collider,
            velocity: Vector::ZERO,
            is_grounded: false,
            life,
            respawns_at: None,
            reach,
        };
        self.players.insert(id, player);
    }

    pub fn remove(&mut self, id: Participant) -> Option<Player> {
        let player = self.players.remove(&id)?;
        self.world.remove_body(player.body);
        hud::renew(&mut self.hud, id, false);
        Some(player)
    }

    /// What a guest predicts: all that it may shoot at, steer or be hurt by. The props join in where
    /// those can reach them.
    pub fn focus(&self, me: Participant) -> Focus {
        let players = self.players.values().map(|player| player.body);
        let grenades = self.grenades.iter().map(|(_, grenade)| *grenade);
        let car = (me == DRIVER).then_some(self.car.chassis);
        players.chain(grenades).chain(car).map(Near::Body).collect()
    }

    pub fn place(&self, player: Participant) -> Option<Vector> {
        let player = self.players.get(&player)?;
        Some(self.world.bodies[player.body].translation())
    }
}

/// A strip of sand along a wall, with 16 heights in each row.
pub fn dune(heights: &[u8]) -> ColliderBuilder {
    let columns = heights.len() / 16;
    let heights = heights[..16 * columns]
        .iter()
        .map(|it| Real::from(*it) / 255.0);
    let heights = Array2::new(16, columns, heights.collect());
    let dune = ColliderBuilder::heightfield(heights, Vector::new(56.0, 0.1, 5.0));
    dune.translation(Vector::Z * -27.0)
}

fn add_car(world: &mut World) -> Car {
    let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, 0.7, -8.0));
    let chassis = ColliderBuilder::cuboid(1.0, 0.2, 0.6).density(200.0);
    let mut car = Car::new(world.insert(body.can_sleep(false), chassis).0);
    let tuning = WheelTuning {
        suspension_stiffness: 100.0,
        suspension_damping: 10.0,
        ..Default::default()
    };
    for (x, z) in [(0.8, 0.5), (0.8, -0.5), (-0.8, 0.5), (-0.8, -0.5)] {
        car.add_wheel(
            Vector::new(x, -0.1, z),
            -Vector::Y,
            Vector::Z,
            0.3,
            0.15,
            &tuning,
        );
    }
    car
}

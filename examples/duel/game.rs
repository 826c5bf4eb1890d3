//! The game: two fighters jump through one-way platforms and shoot at each other.

use std::collections::BTreeMap;
use std::sync::mpsc::channel;

use memory_rapier2d::rapier::prelude::*;
use memory_rapier2d::{Memory, World};
use memory_rewind::{Step, Tick};
use serde::{Deserialize, Serialize};

/// Ticks between two shots of one fighter, and ticks that a shot flies.
const RELOAD: Tick = 20;
const RANGE: Tick = 90;

/// All that rolls back.
#[derive(Memory)]
pub struct Duel {
    pub physics: World,
    pub fighters: [Fighter; 2],
    /// By the tick that fired it, and its owner.
    shots: BTreeMap<(Tick, usize), RigidBodyHandle>,
    platforms: Platforms,
    /// Each peer has its own, and their digests still agree.
    #[memory(local)]
    camera: Camera,
}

#[derive(Serialize, Deserialize)]
pub struct Fighter {
    pub body: RigidBodyHandle,
    pub wounds: u32,
    loaded_at: Tick,
}

#[derive(Serialize, Deserialize)]
struct Platforms(Vec<ColliderHandle>);

#[derive(Serialize, Deserialize)]
struct Camera {
    follows: usize,
    at: Vector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Left, still or right: -1, 0 or 1.
    pub run: i8,
    pub jump: bool,
    pub fire: bool,
}

/// The effect of a shot that has hit this fighter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ouch(pub usize);

impl PhysicsHooks for Platforms {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let is_first = self.0.contains(&context.collider1);
        context.update_as_oneway_platform(if is_first { Vector::Y } else { -Vector::Y }, 0.1);
    }
}

impl Duel {
    /// The game at tick 0, with the camera on `player`.
    pub fn new(player: usize) -> Self {
        let mut physics = World::new();
        let slab = |x, y, half_width, half_height| {
            ColliderBuilder::cuboid(half_width, half_height).translation(Vector::new(x, y))
        };
        physics.insert_collider(slab(0.0, -1.0, 10.0, 1.0), None);
        for x in [-9.0, 9.0] {
            physics.insert_collider(slab(x, 10.0, 1.0, 10.0), None);
        }
        let platforms = [(-4.0, 2.0), (4.0, 2.0), (0.0, 4.0)].map(|(x, y)| {
            let platform = slab(x, y, 2.0, 0.1).active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
            physics.insert_collider(platform, None)
        });
        let dynamic = |x, y| RigidBodyBuilder::dynamic().translation(Vector::new(x, y));
        let fighters = [-4.0, 4.0].map(|x| {
            let body = dynamic(x, 0.7).lock_rotations().can_sleep(false);
            Fighter {
                body: physics.insert(body, ColliderBuilder::capsule_y(0.3, 0.4)).0,
                wounds: 0,
                loaded_at: 0,
            }
        });
        for y in [4.5, 5.2, 5.9] {
            physics.insert(dynamic(0.0, y), ColliderBuilder::cuboid(0.3, 0.3));
        }
        Self {
            physics,
            fighters,
            shots: BTreeMap::new(),
            platforms: Platforms(platforms.into()),
            camera: Camera {
                follows: player,
                at: Vector::ZERO,
            },
        }
    }

    /// Runs one frame. A player who has disconnected stands still.
    pub fn advance(&mut self, inputs: &[Option<Input>], step: &mut Step<Ouch>) {
        for (player, input) in inputs.iter().enumerate().take(2) {
            self.act(player, input.unwrap_or_default(), step.tick());
        }

        let (sender, events) = channel();
        let collector = ChannelEventCollector::new(sender, channel().0, channel().0);
        self.physics.step_with_events(&self.platforms, &collector);

        let body_of = |collider| self.physics.colliders.get(collider)?.parent();
        let touches: Vec<_> = (events.try_iter().filter(|event| event.started()))
            .map(|event| [event.collider1(), event.collider2()].map(body_of))
            .collect();
        self.shots.retain(|&(fired, owner), &mut shot| {
            let target = &mut self.fighters[1 - owner];
            let pair = [Some(shot), Some(target.body)];
            let has_hit = (touches.iter()).any(|touch| pair.iter().all(|one| touch.contains(one)));
            if has_hit {
                target.wounds += 1;
                step.emit(Ouch(1 - owner));
            }
            let flies_on = !has_hit && step.tick() < fired + RANGE;
            if !flies_on {
                self.physics.remove_body(shot);
            }
            flies_on
        });

        self.camera.at = self.camera.at.lerp(self.place_of(self.camera.follows), 0.1);
    }

    fn act(&mut self, player: usize, input: Input, tick: Tick) {
        let (place, target) = (self.place_of(player), self.place_of(1 - player));
        let fighter = &mut self.fighters[player];
        let body = self.physics.body_mut(fighter.body).expect("fighters stay");
        let rise = body.linvel().y;
        let jumps = input.jump && rise.abs() < 0.01;
        let velocity = Vector::new(4.0 * f32::from(input.run), if jumps { 7.5 } else { rise });
        body.set_linvel(velocity, true);

        if input.fire && tick >= fighter.loaded_at {
            fighter.loaded_at = tick + RELOAD;
            let aim = (target - place).normalize_or(Vector::X);
            let shot = RigidBodyBuilder::dynamic().translation(place + aim);
            let ball = ColliderBuilder::ball(0.15).active_events(ActiveEvents::COLLISION_EVENTS);
            let (shot, _) = self.physics.insert(shot.linvel(aim * 16.0), ball);
            self.shots.insert((tick, player), shot);
        }
    }

    fn place_of(&self, player: usize) -> Vector {
        self.physics.bodies[self.fighters[player].body].translation()
    }
}

//! A game whose inputs spawn, despawn, tie, push, move, scale and disable at random.
//! It acts in the order of its
//! queries, as a careless game would.

use std::collections::BTreeMap;

use bevy_ggrs::RollbackFrameCount;
use bevy_ggrs::ggrs::Frame;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::rapier::dynamics::JointAxis;
use super::*;

/// The game's own name for an entity, on which peers agree.
#[derive(Component, Clone, Copy, Hash, Serialize, Deserialize)]
pub struct Tag(pub u64);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Walker(usize);

/// The thing that was the oldest as this one came.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Elder(#[entities] Entity);

/// The sticks of this frame, from either kind of input. The first is a host's, and all guests share
/// the second.
#[derive(Resource, Clone, Copy, Default)]
pub struct Sticks(pub [u8; 2]);

/// The sticks of each frame's last run.
#[derive(Resource, Clone, Default)]
pub struct Script(pub BTreeMap<Frame, Sticks>);

/// Moves an entity to another table, and so to another place in each query.
#[derive(Component)]
struct Unrelated;

#[derive(Resource, Clone, Copy, Default, Hash, PartialEq, Debug, Serialize, Deserialize)]
pub struct State {
    tags: u64,
    /// Depends on every collision and ray, on the entities that they name, and on their order.
    score: u64,
}

/// For each frame, what each of its runs ended with: the state, and the numbers of bodies and joints.
#[derive(Resource, Default)]
pub struct Runs(pub BTreeMap<Frame, Vec<(State, [usize; 2])>>);

/// The game as bevy_ggrs alone would have it.
pub fn game(seed: u64, plugin: PhysicsPlugin) -> App {
    let mut app = app(plugin);
    app.rollback_resource_with_copy::<State>()
        .checksum_resource_with_hash::<State>()
        .rollback_component_with_copy::<Tag>()
        .checksum_component_with_hash::<Tag>()
        .roll_back::<Elder>();
    with_rules(
        app,
        seed,
        |inputs: Res<PlayerInputs<Config>>, mut sticks: ResMut<Sticks>| {
            sticks.0 = [0, 1].map(|player| inputs[player].0.stick);
        },
    )
}

/// The same for every kind of match, with so many players at this machine.
pub fn game_for_matches(seed: u64, seats: usize) -> App {
    let mut app = app_for_matches();
    let play = move |mut controls: ResMut<Controls<Pad>>, seed: Res<Seed>, time: Res<Time>| {
        let frame = (time.elapsed_secs() * 60.0) as Frame;
        (0..seats).for_each(|seat| controls.set(seat, seed.pad(frame, seat)));
    };
    app.add_plugins(PhysicsPlugin::default())
        .roll_back_resource::<State>()
        .roll_back::<Tag>()
        .roll_back::<Walker>()
        .roll_back::<Elder>()
        .add_systems(PreUpdate, play.in_set(PhysicsSystems::Input));
    keep_log::<CollisionEffect>(&mut app);
    with_rules(
        app,
        seed,
        |inputs: Res<Inputs<Pad>>, mut sticks: ResMut<Sticks>| {
            sticks.0 = [0; 2];
            (inputs.iter()).for_each(|(player, pad)| sticks.0[player.min(1) as usize] ^= pad.stick);
        },
    )
}

/// The same with no plugin that could go back, played to the end of `script`.
pub fn oracle_of(script: &Script, last: Frame) -> App {
    let mut app = app_without_ggrs();
    app.add_plugins(PhysicsPlugin::default());
    let script = script.clone();
    let read = move |frame: Res<RollbackFrameCount>, mut sticks: ResMut<Sticks>| {
        *sticks = script.0[&frame.0];
    };
    let mut app = with_rules(app, 0, read);
    spawn_level(&mut app);
    run_to(&mut app, last);
    app
}

fn with_rules<M>(mut app: App, seed: u64, read: impl IntoSystem<(), (), M>) -> App {
    let before = (read, tally, act::<0>, push, walk).chain();
    let after = (tally, act::<1>, push, note_run).chain();
    app.insert_resource(Seed(seed))
        .init_resource::<State>()
        .init_resource::<Sticks>()
        .init_resource::<Script>()
        .init_resource::<Runs>()
        .configure_sets(GgrsSchedule, PhysicsSystems::Step.run_if(is_unpaused))
        .add_systems(GgrsSchedule, before.in_set(PhysicsSystems::BeforeStep))
        .add_systems(GgrsSchedule, after.in_set(PhysicsSystems::AfterStep));
    app
}

pub fn spawn_level(app: &mut App) {
    spawn(app, ground());
    // Enough sleepers that holds skip records. They hover, since a first contact would wake them.
    for place in 0..150 {
        let body = RigidBodyBuilder::dynamic().translation(at(14.0 + 1.5 * place as f32, 0.8));
        spawn(
            app,
            Body::new(body.sleeping(true))
                .collider(block(0.5, 0.5))
                .scenery(),
        );
    }
    let gate = ColliderBuilder::ball(2.0).sensor(true);
    spawn(
        app,
        Body::new(RigidBodyBuilder::fixed())
            .collider(gate)
            .scenery(),
    );
    for player in 0..2 {
        let body = RigidBodyBuilder::kinematic_position_based();
        let body = body.translation(at(2.4 * player as f32 - 1.2, 0.52));
        spawn(
            app,
            (
                Walker(player),
                ControlledBy(player as u64),
                Body::new(body).collider(ColliderBuilder::ball(0.5)),
            ),
        );
    }
    for tag in 1..=5 {
        spawn(app, (Tag(1000 * tag), ball(0.0, 1.1 * tag as f32 - 0.6)));
    }
}

/// What one peer does and the other does not: it spawns other things, and shuffles the queries.
pub fn clutter(app: &mut App) {
    let shuffle = |mut commands: Commands,
                   all: Query<(Entity, Has<Unrelated>), With<Body>>,
                   mut count: Local<u64>| {
        *count += 1;
        let mut rng = Rng::with_seed(*count);
        commands.spawn((Unrelated, Transform::default()));
        for (entity, has) in all.iter().filter(|_| rng.bool()) {
            match has {
                true => commands.entity(entity).remove::<Unrelated>(),
                false => commands.entity(entity).insert(Unrelated),
            };
        }
    };
    app.world_mut().spawn_batch((0..17).map(|_| Unrelated));
    app.add_systems(Update, shuffle);
}

fn mix(parts: [u64; 3]) -> Rng {
    Rng::with_seed(
        parts
            .into_iter()
            .fold(1, |seed, part| Rng::with_seed(seed ^ part).u64(..)),
    )
}

fn both(sticks: &Sticks) -> u64 {
    u16::from_be_bytes(sticks.0).into()
}

/// Pauses are mispredicted too.
fn is_unpaused(inputs: Res<Sticks>) -> bool {
    both(&inputs) % 16 != 1
}

fn fresh(rng: &mut Rng) -> Body {
    let body = thrown(
        rng.f32() * 16.0 - 4.0,
        0.4 + rng.f32() * 2.0,
        rng.f32() * 10.0 - 3.0,
    );
    match rng.bool() {
        true => body.collider(block(0.3, 0.3).translation(at(0.5, 0.0))),
        false => body,
    }
}

fn act<const PHASE: u64>(
    mut commands: Commands,
    mut physics: ResMut<Physics>,
    mut state: ResMut<State>,
    inputs: Res<Sticks>,
    frame: Res<RollbackFrameCount>,
    tagged: Query<(Entity, &Tag, Has<Body>, Has<Disabled>)>,
    mut transforms: Query<&mut Transform>,
) {
    let seed = both(&inputs) << 32 | (frame.0 as u64) << 1 | PHASE;
    let sorted = BTreeMap::from_iter(
        tagged
            .iter()
            .filter(|(_, _, has_body, _)| *has_body)
            .map(|(entity, tag, ..)| (tag.0, entity)),
    );
    let rope = RopeJointBuilder::new(3.0);

    let mut rng = mix([seed, 0, 0]);
    for _ in 0..rng.usize(..8).saturating_sub(5) {
        state.tags += 1;
        let (mut new, kick) = (
            commands.spawn((Tag(state.tags), fresh(&mut rng))),
            rng.f32(),
        );
        new.with_body(move |body| body.apply_impulse(at(0.0, kick), true));
        if let Some(elder) = sorted.values().next() {
            new.insert(Elder(*elder));
        }
        let new = new.id();
        if let Some(other) = sorted.values().next().filter(|_| rng.u8(..4) == 0) {
            physics.tie(new, *other, rope);
        }
    }
    for (entity, tag, has_body, is_disabled) in &tagged {
        let mut rng = mix([seed, tag.0, 1]);
        let next = sorted.range(tag.0 + 1..).next().map(|(_, next)| *next);
        match (rng.u8(..100), next.filter(|_| has_body)) {
            (0, _) => commands.entity(entity).despawn(),
            (1, _) => commands.entity(entity).despawn_rollback(),
            (2, _) => _ = commands.entity(entity).remove::<Body>(),
            (3, _) => _ = commands.entity(entity).insert(fresh(&mut rng)),
            (4, _) => commands
                .entity(entity)
                .insert(fresh(&mut rng))
                .despawn_rollback(),
            (5..9, Some(next)) => physics.tie(entity, next, rope),
            (9..20, Some(next)) => _ = physics.untie(next, entity),
            (20..60, Some(next)) => {
                if let Some(joint) = physics.joint_mut(entity, next) {
                    joint.set_limits(JointAxis::LinX, [0.0, 2.0 + rng.f32()]);
                }
            }
            (60..62, _) if !is_disabled => _ = commands.entity(entity).insert(Disabled),
            (60..80, _) if is_disabled => _ = commands.entity(entity).remove::<Disabled>(),
            (80..82, _) if !is_disabled => {
                transforms.get_mut(entity).unwrap().translation.y += rng.f32();
            }
            (82, _) if !is_disabled => {
                transforms.get_mut(entity).unwrap().scale = Vec3::splat(0.7 + 0.6 * rng.f32());
            }
            // It begins at its `Transform`.
            (83..90, _) if !has_body => {
                let body = Body::new(RigidBodyBuilder::dynamic()).collider(block(0.3, 0.3));
                commands.entity(entity).insert(body);
            }
            _ => {}
        }
    }
}

fn push(
    mut physics: ResMut<Physics>,
    inputs: Res<Sticks>,
    frame: Res<RollbackFrameCount>,
    tagged: Query<(Entity, &Tag)>,
) {
    for (entity, tag) in &tagged {
        let mut rng = mix([both(&inputs), tag.0, frame.0 as u64]);
        match rng.u8(..8) {
            0..3 => {
                _ = physics
                    .body_mut(entity)
                    .map(|body| body.apply_impulse(at(rng.f32() - 0.5, 0.1), true))
            }
            3..5 => {
                _ = physics
                    .collider_mut(entity, 0)
                    .map(|collider| collider.set_friction(rng.f32()))
            }
            _ => {}
        }
    }
}

/// Both press towards the middle, where they push the same balls.
fn walk(mut physics: ResMut<Physics>, inputs: Res<Sticks>, walkers: Query<(Entity, &Walker)>) {
    for (entity, Walker(player)) in &walkers {
        let speed = (f32::from(inputs.0[*player]) / 255.0 - 0.3) * [0.2, -0.2][*player];
        physics
            .move_character(entity, &default(), at(speed, -0.05), default())
            .unwrap();
    }
}

fn tally(
    physics: Res<Physics>,
    mut state: ResMut<State>,
    tags: Query<&Tag>,
    elders: Query<&Elder>,
    placed: Query<(Entity, &Transform, &GlobalTransform), With<Rollback>>,
    inputs: Res<Sticks>,
) {
    // A paused step leaves what was written for the end of the frame.
    let is_settled = is_unpaused(inputs);
    for (entity, transform, global) in &placed {
        if let Some(body) = physics.body(entity).filter(|_| is_settled) {
            assert_eq!(transform.with_scale(Vec3::ONE), body.position().to_bevy());
            assert_eq!(*global, GlobalTransform::from(*transform));
        }
        let parts = [transform.translation.y, transform.scale.x].map(|it| it.to_bits().into());
        state.score ^= mix([parts[0], parts[1], 3]).u64(..);
    }
    let elders = tags.iter_many(elders.iter().map(|elder| elder.0));
    state.score ^= elders.map(|tag| tag.0).sum::<u64>();

    let ray = Ray::new(at(-9.0, 0.7), Vector::X);
    let seen = physics.cast_ray(&ray, 99.0, true, QueryFilter::only_dynamic());
    let named = physics
        .collisions()
        .flat_map(|collision| collision.entities);
    for entity in named.chain(seen.map(|hit| hit.entity)) {
        assert_ne!(entity, Entity::PLACEHOLDER);
        let tag = tags.get(entity).map_or(0, |tag| tag.0);
        state.score = mix([state.score, tag, 2]).u64(..);
    }
}

fn note_run(
    physics: Res<Physics>,
    state: Res<State>,
    frame: Res<RollbackFrameCount>,
    mut runs: ResMut<Runs>,
    (sticks, mut script): (Res<Sticks>, ResMut<Script>),
) {
    script.0.insert(frame.0, *sticks);
    let counts = [
        physics.world().bodies.len(),
        physics.world().impulse_joints.len(),
    ];
    runs.0.entry(frame.0).or_default().push((*state, counts));
}

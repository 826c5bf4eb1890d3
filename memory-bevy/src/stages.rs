//! Where a match stands, and the stages in which each part of the plugin follows it.
//!
//! An app can have the physics of both dimensions, which know nothing of each other. So what runs a
//! match names neither, and only runs these stages, to which each dimension adds its systems.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bevy::ecs::system::BoxedSystem;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::Tick;

#[derive(Clone, Copy)]
pub enum Stage {
    /// Sets [`Now::is_loading`].
    Check,
    End,
    /// Puts what is left of the last match's level back as it began.
    Reset,
    Begin,
    /// Comes before `Enter` if other systems of the app have run.
    Outside,
    /// Takes in what was done outside the frames.
    Enter,
    /// After the first `Enter` of a match.
    Begun,
    BeforeFrame,
    EndFrame,
    AfterFrame,
    /// The physics answers a request of bevy_ggrs.
    Save,
    Load,
    /// Copies the game's components and resources into their rows.
    Gather,
    /// Inserts them all, and only then removes the others, which an insertion may have required.
    Scatter,
    Prune,
    /// Lists which entity has which body, for a hold.
    List,
    /// Moves the physics into its rows.
    Lend,
    Return,
    /// Matches the entities with the bodies of a world that has taken a tick.
    Rejoin,
    /// Writes the `Transform`s of a world that has gone back.
    Place,
    /// Adds the local players' bodies to the focus.
    Focus,
    /// Names the entities in a guest's desync reports.
    Name,
    /// It must be the last of these.
    Output,
}

/// Each stage's systems, and whether each is initialized. An update runs some fifty stages, for
/// which Bevy's schedules took longer than the systems did.
#[derive(Resource, Default)]
struct Systems([Vec<(BoxedSystem, bool)>; Stage::Output as usize + 1]);

impl Stage {
    /// The systems run in the order in which they were added, on the thread that updates the app.
    pub fn add<M>(self, app: &mut App, system: impl IntoSystem<(), (), M>) {
        let mut systems = app.world_mut().get_resource_or_init::<Systems>();
        systems.0[self as usize].push((Box::new(IntoSystem::into_system(system)), false));
    }

    pub fn run(self, world: &mut World) {
        let mut systems = std::mem::take(&mut world.resource_mut::<Systems>().0[self as usize]);
        for (system, is_initialized) in &mut systems {
            // Not before, so that its queries get the default filters of every plugin.
            if !std::mem::replace(is_initialized, true) {
                system.initialize(world);
            }
            system
                .run((), world)
                .expect("the plugin's resources are there");
        }
        world.resource_mut::<Systems>().0[self as usize] = systems;
    }
}

/// What runs the frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    Alone,
    Ggrs,
    Host,
    Guest,
    Replay,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Outside,
    Frame,
    /// The entities are being put as an earlier frame had them.
    Restoring,
}

#[derive(Resource, Clone, Copy, Default)]
pub struct Now {
    /// None between matches.
    pub core: Option<Core>,
    /// The frame at which the game stands, or that is being played.
    pub frame: Frame,
    /// The last frame that is known never to change.
    pub last_final: Frame,
    pub phase: Phase,
    /// Whether other systems of the app have run since the last frame.
    pub was_outside: bool,
    /// Whether a load is about to write the `Transform`s of all that has moved.
    pub is_going_back: bool,
    /// Whether a new body waits for its meshes.
    pub is_loading: bool,
    /// Whether the frame is a guest's, that will be thrown away.
    pub is_prediction: bool,
    /// Whether that prediction leaves out what is far.
    pub is_narrow: bool,
    /// Whether the frame only leads to the goal of a seek.
    pub is_seeking: bool,
    /// How often the game has been put at a frame that is not of its own past.
    pub jumps: u64,
}

impl Now {
    /// Whether nothing replays the frames, so that the game may change the physics at any time.
    pub fn is_alone(&self) -> bool {
        self.core == Some(Core::Alone)
    }

    /// Whether a frame can be taken back, as no scenery can.
    pub fn goes_back(&self) -> bool {
        matches!(self.core, Some(Core::Ggrs | Core::Host | Core::Guest))
    }
}

/// Raised by `end_session`, which has only the physics to hand.
#[derive(Resource, Clone, Default)]
pub struct Over(pub Arc<AtomicBool>);

/// The times to draw in this update, in frames.
#[derive(Resource, Clone, Copy, Default)]
pub struct Times {
    pub present: f64,
    /// For a body that a prediction leaves out.
    pub past: f64,
}

pub fn tick(frame: Frame) -> Tick {
    frame.unsigned_abs().into()
}

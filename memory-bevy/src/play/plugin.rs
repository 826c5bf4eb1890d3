use std::fmt;
use std::marker::PhantomData;

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::prelude::*;
use bevy_ggrs::ggrs::Config;
use bevy_ggrs::{AdvanceWorld, AdvanceWorldSystems, GgrsSchedule, ReadInputs};

use super::game::{Origin, note_level};
use super::inputs::{Controls, Inputs, PlayerInput, give_to_ggrs, take_from_ggrs};
use super::sides::{Nearby, Repairs};
use super::{matches, recording};
use crate::course::{self, Chosen, RunFrames};
use crate::stages::{Now, Stage};

/// Runs one game alone, under bevy_ggrs, as a host or a guest, or from a replay. `I` is the input
/// of one player in one frame.
///
/// Nothing moves until the game inserts a [`Match`](crate::Match), or a `Session` of bevy_ggrs.
pub struct MatchPlugin<I> {
    add_ggrs: fn(&mut App),
    input: PhantomData<fn(I)>,
}

impl<I> Default for MatchPlugin<I> {
    fn default() -> Self {
        Self {
            add_ggrs: |_| {},
            input: PhantomData,
        }
    }
}

impl<I: PlayerInput> MatchPlugin<I> {
    /// Carries the [`Controls`] and the [`Inputs`] through a `Session<C>` too. Add `GgrsPlugin<C>`
    /// beside it, and no system to `ReadInputs`.
    ///
    /// GGRS needs the input to be `Copy`.
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use bevy_ggrs::prelude::*;
    /// use memory_bevy::{Input, dim3::*};
    ///
    /// #[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    /// struct Pad(i8);
    ///
    /// impl Input for Pad {
    ///     fn without_presses(&self) -> Self {
    ///         *self
    ///     }
    /// }
    ///
    /// type Config = GgrsConfig<Pad>;
    ///
    /// // A SyncTest session replays and checks every frame, to find what you forgot to register.
    /// let session = SessionBuilder::<Config>::new().start_synctest_session()?;
    /// App::new()
    ///     .add_plugins((MinimalPlugins, GgrsPlugin::<Config>::default()))
    ///     .add_plugins(PhysicsPlugin::default())
    ///     .add_plugins(MatchPlugin::<Pad>::default().with_ggrs::<Config>())
    ///     .insert_resource(Session::SyncTest(session))
    ///     .update();
    /// Ok::<(), BevyError>(())
    /// ```
    ///
    /// A game that is only ever played between peers needs no `MatchPlugin`. It can use bevy_ggrs's
    /// own `ReadInputs`, `PlayerInputs` and `rollback_component_with_copy`. State that is
    /// registered that way reaches no guest or replay, and
    /// [`OnlyWithGgrs`](crate::PhysicsError::OnlyWithGgrs) is reported if you begin a match or a
    /// recording that needs it.
    #[must_use]
    pub fn with_ggrs<C: Config<Input = I>>(mut self) -> Self {
        self.add_ggrs = |app| {
            let take = take_from_ggrs::<C>.in_set(AdvanceWorldSystems::First);
            app.add_systems(ReadInputs, give_to_ggrs::<C>)
                .add_systems(AdvanceWorld, take);
        };
        self
    }
}

impl<I: PlayerInput> Plugin for MatchPlugin<I> {
    fn build(&self, app: &mut App) {
        course::add(app);
        (self.add_ggrs)(app);
        app.insert_resource(Chosen)
            .init_resource::<Controls<I>>()
            .init_resource::<Inputs<I>>()
            .init_resource::<Nearby>()
            .init_resource::<Origin>()
            .init_resource::<Repairs>()
            .add_systems(
                PreUpdate,
                matches::run::<I>.in_set(RunFrames).ambiguous_with_all(),
            )
            // As bevy_ggrs has it: two systems without an order may run otherwise on each side.
            .edit_schedule(GgrsSchedule, |schedule| {
                schedule.set_build_settings(ScheduleBuildSettings {
                    ambiguity_detection: LogLevel::Error,
                    ..schedule.get_build_settings()
                });
            });
        Stage::Begun.add(app, note_level);
        Stage::BeforeFrame.add(app, recording::before_frame::<I>);
        Stage::AfterFrame.add(app, recording::after_frame::<I>);
        Stage::Output.add(app, recording::write_final::<I>);
        Stage::End.add(app, recording::finish::<I>);
        Stage::End.add(app, forget_players::<I>);
    }
}

fn forget_players<I: PlayerInput>(mut controls: ResMut<Controls<I>>, now: Res<Now>) {
    if now.core.is_some() {
        controls.clear();
    }
}

impl<I> fmt::Debug for MatchPlugin<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MatchPlugin").finish_non_exhaustive()
    }
}

//! Writes the frames of any kind of match to a replay file, as they become final.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::memory_core;
use memory_rewind::replay::{RecordOptions, Recorder};
use memory_rewind::{Held, Participant};

use super::game::hold;
use super::inputs::{Inputs, PlayerInput};
use crate::stages::{Core, Now, tick};
use crate::{PhysicsError, course};

type File = Box<dyn Write + Send + Sync>;

/// Records the match to a replay file, for as long as it is a resource.
///
/// Insert it before or during a match of any kind. The file is finished when the resource is
/// removed, when the match ends, or when the app exits.
///
/// In a match that runs alone, a change from outside `GgrsSchedule` is recorded as a whole new
/// state. So a game that makes such a change in every update gets a large file.
///
/// ```
/// use bevy::prelude::*;
/// use memory_bevy::dim3::*;
/// use memory_bevy::memory_rewind::replay::{RecordOptions, Replay};
/// use std::fs::File;
///
/// type Pad = (); // Your input.
///
/// fn record(mut commands: Commands) -> Result {
///     // A first seek plays up to this many frames.
///     let options = RecordOptions::default().interval(300);
///     let file = File::create_new("match.replay")?;
///     commands.insert_resource(Recording::<Pad>::new(file, options)?);
///     Ok(())
/// }
///
/// /// Spawn the level too, as for any match.
/// fn watch(mut commands: Commands) -> Result {
///     let replay = Replay::open(File::open("match.replay")?, &default())?;
///     commands.insert_resource(Match::<Pad>::replay(replay));
///     Ok(())
/// }
///
/// fn go_back_five_seconds(mut own: ResMut<Match<Pad>>) {
///     if let Some(playback) = own.as_replay() {
///         playback.seek(playback.frame().saturating_sub(300));
///     }
/// }
/// ```
#[derive(Resource)]
pub struct Recording<I: PlayerInput> {
    /// Present until the file is finished.
    recorder: Option<Recorder<Vec<(Participant, I)>, File>>,
    /// The latest run of each frame that is not final.
    open: BTreeMap<Frame, Run<I>>,
    /// The last frame that was written, and how it ended.
    written: Option<(Frame, Held)>,
    /// How the frame that is being played began.
    began: Option<Held>,
    /// None until its first frame.
    seen: Option<Now>,
}

struct Run<I> {
    began: Held,
    inputs: Vec<(Participant, I)>,
    ended: Held,
}

impl<I: PlayerInput> Recording<I> {
    /// Starts a file. It is written about once a second.
    pub fn new(
        file: impl Write + Send + Sync + 'static,
        options: RecordOptions,
    ) -> Result<Self, memory_core::Error> {
        Ok(Self {
            recorder: Some(Recorder::new(Box::new(file) as File, options)?),
            open: default(),
            written: None,
            began: None,
            seen: None,
        })
    }

    /// Finishes the file, as dropping it does, and says whether that worked.
    pub fn finish(mut self) -> Result<(), memory_core::Error> {
        self.close()
    }

    fn close(&mut self) -> Result<(), memory_core::Error> {
        // What a host has run stands, once no late input can come.
        if let Some(now) = self.seen.filter(|now| now.core == Some(Core::Host)) {
            self.write_up_to(now.frame)?;
        }
        match (self.recorder.take(), &self.written) {
            (Some(recorder), Some((_, ended))) => recorder.finish_with(ended).map(drop),
            (Some(_), None) => Err(memory_core::Error::Other(
                "it has no frame, since no match of a `MatchPlugin` with its type of input has made \
                 one final"
                    .into(),
            )),
            (None, _) => Ok(()),
        }
    }

    fn write_up_to(&mut self, last: Frame) -> Result<(), memory_core::Error> {
        while let Some(first) = self.open.first_entry().filter(|it| *it.key() <= last)
            && let Some(recorder) = &mut self.recorder
        {
            let (frame, run) = first.remove_entry();
            match &self.written {
                Some((last, _)) if frame <= *last => continue,
                Some((_, ended)) if ended.digest() != run.began.digest() => recorder.jump(ended),
                _ => {}
            }
            if let Err(error) = recorder.record(tick(frame - 1), &run.began, &run.inputs) {
                self.open.clear();
                return Err(error);
            }
            self.written = Some((frame, run.ended));
        }
        Ok(())
    }

    /// How `frame` ended, if nothing can have changed the game since.
    fn end_of(&self, now: &Now) -> Option<Held> {
        let written = self.written.as_ref().filter(|(last, _)| *last == now.frame);
        let ended = (self.open.get(&now.frame).map(|run| &run.ended)).or(written.map(|it| &it.1));
        let follows = self.seen.is_some_and(|seen| seen.jumps == now.jumps);
        ended.filter(|_| follows && !now.is_alone()).cloned()
    }
}

impl<I: PlayerInput> Drop for Recording<I> {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            error!("{}", PhysicsError::Recording(error));
        }
    }
}

impl<I: PlayerInput> fmt::Debug for Recording<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = self.written.as_ref().map(|(frame, _)| frame);
        (f.debug_struct("Recording").field("written", &written)).finish_non_exhaustive()
    }
}

/// Runs `work` if there is a recording, and ends one for which it fails.
fn with_recording<I: PlayerInput>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut Recording<I>, Now) -> Result<(), memory_core::Error>,
) {
    let now = *world.resource::<Now>();
    let work = |world: &mut World, mut own: Mut<Recording<I>>| work(world, &mut own, now);
    if let Some(Err(error)) = world.try_resource_scope(work) {
        world.remove_resource::<Recording<I>>();
        PhysicsError::Recording(error).report(world);
    }
}

pub fn before_frame<I: PlayerInput>(world: &mut World) {
    with_recording::<I>(world, |world, recording, now| {
        if now.is_prediction || now.is_seeking {
            return Ok(());
        }
        let began = recording.end_of(&now).map_or_else(|| hold(world), Ok)?;
        match recording.seen.replace(now) {
            None if matches!(now.core, Some(Core::Alone | Core::Ggrs)) => {
                course::expect_nothing_of_its_own(world);
            }
            Some(seen) if seen.jumps != now.jumps => recording.open.clear(),
            _ => {}
        }
        recording.began = Some(began);
        Ok(())
    });
}

pub fn after_frame<I: PlayerInput>(world: &mut World) {
    with_recording::<I>(world, |world, recording, now| {
        if let Some(began) = recording.began.take() {
            let run = Run {
                began,
                inputs: world.resource::<Inputs<I>>().0.clone(),
                ended: hold(world)?,
            };
            recording.open.split_off(&now.frame);
            recording.open.insert(now.frame, run);
            recording.seen = Some(now);
        }
        Ok(())
    });
}

pub fn write_final<I: PlayerInput>(world: &mut World) {
    with_recording::<I>(world, |_, recording, now| {
        // A guest that was put right has not run the frames that it now counts as final.
        match recording.seen.is_some_and(|seen| seen.jumps == now.jumps) {
            true => recording.write_up_to(now.last_final),
            false => Ok(()),
        }
    });
}

/// One that has had no frame is for the next match.
pub fn finish<I: PlayerInput>(world: &mut World) {
    let has_begun = |recording: &Recording<I>| recording.seen.is_some();
    if world.get_resource().is_some_and(has_begun)
        && let Some(Err(error)) = world
            .remove_resource::<Recording<I>>()
            .map(Recording::finish)
    {
        PhysicsError::Recording(error).report(world);
    }
}

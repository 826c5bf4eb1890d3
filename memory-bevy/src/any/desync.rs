//! Desync reports that name entities.

use bevy::ecs::entity::EntityIndexSet;
use bevy::prelude::*;
use bevy_ggrs::SyncTestMismatch;
use memory_rewind::memory_core;
use memory_rewind::{Checksum, Desync, Held, History, Row, Tick};

use super::adapter::World;
use super::frames::Saved;
use super::physics::Physics;
use super::rapier::{ColliderHandle, DIM, ImpulseJointHandle, RigidBodyHandle};
use super::roster::Roster;
use crate::DesyncReport;
use crate::play::Repairs;
use crate::stages::tick;

impl Physics {
    /// Sets this peer's recent confirmed frames aside, to find the cause of a desync. Later calls
    /// in the same session return the same frames.
    ///
    /// Turn on GGRS's `with_desync_detection_mode`, and call this on each peer at a
    /// `GgrsEvent::DesyncDetected`. One peer then needs the other's [bytes](History::to_bytes) for
    /// [`explain`](Self::explain). GGRS carries no such messages, so use a channel of your own, or
    /// a file. `memory-inspect diff` compares two such files after the game, but names only
    /// handles, not entities.
    ///
    /// The evidence goes back as far as [`keep_frames`](super::PhysicsPlugin::keep_frames) says. A
    /// lockstep session and a spectator save no frames, so they have none.
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use bevy_ggrs::prelude::*;
    /// use memory_bevy::{History, dim3::*};
    ///
    /// fn watch(
    ///     mut session: ResMut<Session<GgrsConfig<u8>>>,
    ///     mut physics: ResMut<Physics>,
    /// ) -> Result {
    ///     let Session::P2P(session) = &mut *session else { return Ok(()) };
    ///     for event in session.events() {
    ///         match event {
    ///             GgrsEvent::DesyncDetected { .. } => {
    ///                 std::fs::write("ours.history", physics.evidence().to_bytes()?)?
    ///             }
    ///             other => info!("{other:?}"),
    ///         }
    ///     }
    ///     Ok(())
    /// }
    ///
    /// fn explain(physics: Res<Physics>) -> Result {
    ///     let theirs = History::from_bytes(&std::fs::read("theirs.history")?)?;
    ///     match physics.explain(&theirs)? {
    ///         Some(report) => error!("{report}"),
    ///         None => error!("the physics agrees, so another part of the checksum differs"),
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn evidence(&mut self) -> History {
        let frames = self.final_frames();
        let Some(session) = &mut self.session else {
            return History::new(0);
        };
        let (frames, _) = session
            .evidence
            .get_or_insert_with(|| (frames, self.roster.clone()));
        let mut history = History::new(frames.len());
        for saved in frames {
            history.insert(tick(saved.frame), saved.held.clone());
        }
        history
    }

    /// Finds where this peer parted from the one that sent its [`evidence`](Self::evidence).
    ///
    /// `None` means that the physics agrees, so some other part of the checksum differs. Call it
    /// before the session ends, which drops the frames.
    pub fn explain(&self, theirs: &History) -> Result<Option<DesyncReport>, memory_core::Error> {
        match self
            .session
            .as_ref()
            .and_then(|session| session.evidence.as_ref())
        {
            Some((frames, roster)) => compare(frames, roster, theirs.iter()),
            // Their evidence may overtake the checksum that would have told this peer.
            None => compare(&self.final_frames(), &self.roster, theirs.iter()),
        }
    }

    fn final_frames(&self) -> Vec<Saved> {
        let last = self.session.as_ref().map(|session| session.last_final);
        let frames = self.frames.latest_run();
        frames
            .filter(|saved| Some(saved.frame) <= last)
            .cloned()
            .collect()
    }
}

/// Compares the last two runs of a SyncTest session. That stops at a mismatch, and reports it again
/// at every frame's time.
pub fn explain_mismatch(
    _: On<SyncTestMismatch>,
    mut physics: ResMut<Physics>,
    mut reports: MessageWriter<DesyncReport>,
) {
    let Some(session) = &mut physics.session else {
        return;
    };
    if std::mem::replace(&mut session.has_mismatched, true) {
        return;
    }
    let latest = Vec::from_iter(physics.frames.latest_run().cloned());
    match compare(&latest, &physics.roster, ticks(physics.frames.run_before())) {
        Ok(Some(report)) => {
            error!("the physics differs between a replay and the run before it: {report}");
            reports.write(report);
        }
        Ok(None) => {
            warn!("the physics is the same in both runs: another part of the checksum differs")
        }
        Err(error) => error!("the two runs of the physics could not be compared: {error}"),
    }
}

fn ticks<'a>(
    frames: impl IntoIterator<Item = &'a Saved>,
) -> impl Iterator<Item = (Tick, &'a Held)> {
    frames
        .into_iter()
        .map(|saved| (tick(saved.frame), &saved.held))
}

fn compare<'a>(
    ours: &'a [Saved],
    roster: &Roster,
    theirs: impl Iterator<Item = (Tick, &'a Held)>,
) -> Result<Option<DesyncReport>, memory_core::Error> {
    let Some(desync) = Desync::find(&World::new(), Checksum::Bytes, ticks(ours), theirs)? else {
        return Ok(None);
    };
    // The body may have gone since, and its handle may be another's.
    let saved = ours.iter().find(|saved| tick(saved.frame) == desync.tick);
    let mut roster = roster.clone();
    roster.undo(saved.expect("the tick is one of ours").roster, |_| None);
    let world = World::build(&desync.left)?;
    let mut report = DesyncReport::new(desync);
    name_entities(&mut report, &[], &world, &roster);
    Ok(Some(report))
}

/// A guest keeps no roster of the tick, so it names the entities that still have those bodies.
pub fn name_repairs(physics: Res<Physics>, mut repairs: ResMut<Repairs>) {
    for report in &mut repairs.0 {
        name_entities(report, &[WORLD_ROW], &physics.world, &physics.roster);
    }
}

/// The id of the world's row in a tick of the whole game.
pub const WORLD_ROW: &str = if DIM == 2 { "physics2d" } else { "physics3d" };

fn name_entities(report: &mut DesyncReport, row: &[&str], world: &World, roster: &Roster) {
    let mut entities = EntityIndexSet::from_iter(report.entities.iter().copied());
    let differences = report.desync.diff.differences().iter().cloned();
    let named = differences.map(|mut difference| {
        let bodies = bodies_in(&difference.subject, world).filter(|_| difference.row == row);
        let names = Vec::from_iter(bodies.filter_map(|body| roster.get(body)).map(|member| {
            entities.insert(member.entity);
            match &member.name {
                Some(name) => format!("entity {} {:?}", member.entity, name.as_str()),
                None => format!("entity {}", member.entity),
            }
        }));
        if !names.is_empty() {
            difference.subject = format!("{} ({})", names.join(" and "), difference.subject);
        }
        difference
    });
    report.desync.diff = named.collect();
    report.entities = entities.into_iter().collect();
}

/// The bodies behind one of the adapter's subjects, such as `contact pair of colliders 3v0 and 5v0`.
fn bodies_in(subject: &str, world: &World) -> impl Iterator<Item = RigidBodyHandle> {
    let handles = subject.split(' ').filter_map(|word| {
        let (index, generation) = word.split_once('v')?;
        Some((index.parse().ok()?, generation.parse().ok()?))
    });
    handles.flat_map(move |(index, generation)| match subject.split(' ').next() {
        Some("body" | "multibody") => vec![RigidBodyHandle::from_raw_parts(index, generation)],
        Some("collider" | "contact" | "sensor") => {
            let collider = world
                .colliders
                .get(ColliderHandle::from_raw_parts(index, generation));
            Vec::from_iter(collider.and_then(|collider| collider.parent()))
        }
        Some("joint") => {
            let joint = world
                .impulse_joints
                .get(ImpulseJointHandle::from_raw_parts(index, generation));
            joint.map_or(Vec::new(), |joint| vec![joint.body1(), joint.body2()])
        }
        _ => Vec::new(),
    })
}

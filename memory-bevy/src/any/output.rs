//! What the rest of the app gets, once an update: the poses to draw, and messages.

use bevy::prelude::*;

use super::effects::CollisionEffect;
use super::physics::Physics;
use super::roster::Member;
use super::tree::{Tree, with_layer};
use crate::PhysicsError;
use crate::geometry::carry;
use crate::ledger::Ledger;
use crate::stages::{Core, Now, Times};

pub fn draw(
    mut physics: ResMut<Physics>,
    mut tree: Tree,
    ledger: Res<Ledger>,
    (now, times, time): (Res<Now>, Res<Times>, Res<Time<Virtual>>),
) {
    let physics = &mut *physics;
    let Some(session) = &mut physics.session else {
        return;
    };
    session.last_final = now.last_final;
    if std::mem::replace(&mut session.jumps, now.jumps) != now.jumps {
        physics
            .ended
            .extend(physics.once.start_over(now.last_final));
        // A seek is no correction, and its frames are not to be seen.
        if now.core == Some(Core::Replay) {
            physics.motion.clear(&mut physics.roster, now.frame);
        }
    }
    let earliest = physics.frames.earliest().map(|saved| saved.frame);
    physics
        .roster
        .forget_before(earliest.unwrap_or(now.last_final));

    let horizon = physics.frames.last_up_to(now.last_final);
    let when = (*times, time.delta(), horizon.unwrap_or(now.last_final));
    let scan = &mut physics.scan;
    let has_run = scan
        .since
        .is_newer_than(scan.drawn_at, tree.ticks.this_run());
    scan.drawn_at = tree.ticks.this_run();
    scan.sorted.retain(|entity, sorted| {
        if let Some(member) = physics.roster.of(*entity).filter(|_| has_run) {
            let new = |present: &Transform| with_layer(*present, *sorted);
            if tree.get(*entity) == Some(member.fit.local(&member.shown.pose)) {
                tree.set(*entity, member.fit.parent.is_some(), new);
            }
        }
        ledger.rank(*entity).is_some()
    });
    let draw = |member: &mut Member, pose| {
        let own = scan
            .sorted
            .get(&member.entity)
            .copied()
            .unwrap_or(member.fit.layer);
        let [written, drawn] =
            [member.written(), member.fit.local(&pose)].map(|it| with_layer(it, own));
        member.shown.is_drawn = true;
        (member.shown.track.iter_mut()).for_each(|track| track.drawn = pose);
        tree.set(member.entity, member.fit.parent.is_some(), |present| {
            if *present == written {
                return drawn;
            }
            // What the game has written stays until a frame takes it in.
            scan.overdrawn.insert(member.entity);
            carry(present, &written, &drawn)
        });
    };
    (physics.motion).draw(when, &physics.world, &mut physics.roster, draw);
}

pub fn write_messages(
    mut physics: ResMut<Physics>,
    mut effects: MessageWriter<CollisionEffect>,
    mut errors: MessageWriter<PhysicsError>,
    ledger: Res<Ledger>,
) {
    let physics = &mut *physics;
    errors.write_batch(physics.errors.drain(..));
    effects.write_batch(physics.ended.drain(..));
    if let Some(session) = &physics.session {
        effects.write_batch(physics.once.drain(session.last_final, Some(&ledger)));
    }
}

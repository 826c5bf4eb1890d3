//! Makes a tick of a world: of the records that changed, or of all where most of it moves.
//!
//! 1. `tracker/` gives the records that may have changed. After `DerefMut`, that is all of them.
//! 2. The pager's `Draft` walks the sets with serde, encodes those records, and keeps the ones that
//!    differ from the base. It is generic over `plans.rs`, so that the code for each record is
//!    compiled as one piece.
//! 3. Rapier's serializer sorts two maps. Their lists are derived from the last tick's instead
//!    (`tick/pairs.rs`, `tick/joint_places.rs`).
//!
//! Where three quarters of a world move, or it is tiny, a tick is *whole*: it has no base, and
//! nothing is compared (`tracker/load.rs`). With `parallel`, its parts are written side by side.

mod plans;

mod sets;

mod verify;

use std::sync::{Arc, OnceLock};

use crate::adapter::pager::{Changes, Draft, Filter, Sheet};
use memory_core::adapter::Section;
use memory_core::adapter::records::Paged;
use memory_core::{Error, Held};

use self::plans::Colliders;
use super::internals::broad_phase;
use super::internals::lists::List;
use super::internals::quarantine::Quarantined;
use super::internals::reach::Large;
use super::internals::records::RefuseCustom;
use super::report::{HoldReport, Reason};
use super::sets::SetRefs;
use super::state::AdapterState;
use super::threads::Threads;
use super::tick::layout::{held, layout, place};
use super::tick::pairs::{self, Unsorted};
use super::tick::unserialized::Unserialized;
use super::tracker::{ChangesSinceHold, Load};
use crate::KIND;
use crate::rapier::prelude::*;

/// Makes the sets the last tick, which no game will take.
pub fn hold(refs: SetRefs<'_>, state: &mut AdapterState) -> Result<(), Error> {
    hold_with(
        refs,
        Quarantined::default(),
        (Load::of(refs), Written::default()),
        state,
    )
    .map(drop)
}

/// What threads have written of a tick. Its sheets have all of it, or there are none.
#[derive(Default)]
pub struct Written {
    sheets: Vec<Sheet>,
    pairs: Option<Unsorted>,
}

/// Every record of a large world that is awake, written side by side. For any other it gives none.
pub fn in_parallel(
    refs: SetRefs<'_>,
    load: Load,
    pipeline: &PhysicsPipeline,
    sheet: impl Fn(usize) -> Sheet,
) -> Written {
    let threads = Threads::of(pipeline, refs.records());
    if threads.count == 1 || !matches!(load, Load::Whole(_)) {
        return Written::default();
    }
    // Parts are uneven, since the last slots of a set are mostly free. So there are more than threads.
    let (count, pairs) = (2 * threads.count, OnceLock::new());
    let mut parts = Vec::from_iter((0..count).map(|part| (sheet(part), Ok(()))));
    threads.each(&mut parts, &|part, (sheet, result)| {
        if part == 0 {
            pairs.get_or_init(|| Unsorted::of(refs.broad_phase));
        }
        let draft = Draft::whole(sheet, layout(), part, count);
        *result = sets::write::<RefuseCustom>(draft, refs, true);
    });
    // One thread will meet the error again, and deal with it.
    let sheets = parts
        .into_iter()
        .map(|(sheet, result)| result.map(|()| sheet));
    Written {
        sheets: sheets.collect::<Result<_, _>>().unwrap_or_default(),
        pairs: pairs.into_inner().flatten(),
    }
}

/// `written` is what [`in_parallel`] gave.
pub fn hold_with(
    refs: SetRefs<'_>,
    quarantined: Quarantined,
    (load, written): (Load, Written),
    state: &mut AdapterState,
) -> Result<(Held, HoldReport), Error> {
    let may_have_put_off_work = state.tracker.is_exposed() && state.engine_caches.has_run(refs);
    let joints_edited = state.tracker.joints_edited();
    let mut unserialized =
        Unserialized::of(refs, quarantined, may_have_put_off_work, joints_edited)?;
    let since = (state.tracker).before_hold(refs, state.previous.as_ref(), load);
    unserialized.soft = state.tracker.keep_soft(refs, &since);
    unserialized.seconds_stepped = state.seconds_stepped;
    let since_if_shared = (!matches!(load, Load::Whole(_))).then_some(&since);
    let (tick, encoded_bytes) = write::<RefuseCustom>(refs, state, since_if_shared, written)
        .or_else(|error| {
            if !matches!(error, Error::Encode(_)) {
                return Err(error);
            }
            unserialized.keep_custom_workspaces(refs);
            write::<()>(refs, state, since_if_shared, Written::default())
        })?;
    let report = HoldReport {
        encoded_bytes,
        full_because: since.full_because().map(Reason),
    };
    unserialized.watched =
        (state.tracker).watch_list(refs, &since, (state.previous.as_ref(), &tick));
    unserialized.tick = unserialized.joints.is_some().then(|| tick.clone());
    state.previous = Some(tick.clone());
    state.tracker.after_hold(refs, since, &unserialized);
    state.shapes.release();
    Ok((Held::from_paged(KIND, tick, Arc::new(unserialized)), report))
}

/// The tick, and how many bytes were encoded for it. Without `since` it shares no record.
fn write<F: Filter + Default>(
    refs: SetRefs<'_>,
    state: &mut AdapterState,
    since: Option<&ChangesSinceHold>,
    written: Written,
) -> Result<(Paged, usize), Error> {
    let (mut sheets, clone) = (written.sheets, written.pairs);
    let (previous, shapes) = (state.previous.as_ref(), &mut state.shapes);
    let share = &mut |slot| Some(shapes.share(Colliders(refs.colliders).shape(slot)?));
    let joint_places = since.and_then(ChangesSinceHold::joint_places);
    let first = if sheets.is_empty() {
        let mut sheet = state.pager.sheet(layout(), 0);
        let draft = match since.map(ChangesSinceHold::suspects) {
            Some(suspects) => Draft::changes(
                &mut sheet,
                layout(),
                Changes {
                    previous,
                    suspects,
                    share,
                },
            ),
            None => Draft::whole(&mut sheet, layout(), 0, 1),
        };
        sets::write::<F>(draft, refs, joint_places.is_none())?;
        sheet
    } else {
        sheets.remove(0)
    };
    let encoded = first.encoded() + sheets.iter().map(Sheet::encoded).sum::<usize>();
    let base = (previous, since.is_some());
    let mut tick = (state.pager).finish(layout(), (first, sheets), base, share)?;
    if let Some(section) = joint_places {
        tick.give(place(List::JointPlaces), section.clone());
    }

    let clone = (since.is_none()).then(|| clone.or_else(|| Unsorted::of(refs.broad_phase)));
    match clone.flatten() {
        Some(clone) => tick.give_late(place(List::Pairs), clone),
        None => {
            let followed = (since.zip(previous))
                .and_then(|(since, previous)| follow_pairs(refs, since, [previous, &tick]));
            let new = followed.unwrap_or_else(|| {
                let all = broad_phase::pairs(&mut state.picker, refs.broad_phase);
                pairs::cut(all, &held(&tick, List::Pairs).section())
            });
            tick.give(place(List::Pairs), new);
        }
    }
    if cfg!(feature = "verify") {
        verify::check(&tick, refs, share)?;
    }
    Ok((tick, encoded))
}

/// The pairs of the second of the `ticks`, if they follow from those of the first.
fn follow_pairs(
    refs: SetRefs<'_>,
    since: &ChangesSinceHold,
    ticks: [&Paged; 2],
) -> Option<Section> {
    let (updates, old) = (since.updates?, held(ticks[0], List::Pairs));
    if updates <= 1 {
        let [then, now] = ticks.map(|tick| held(tick, List::Partners));
        return Some(pairs::after_update(&old.section(), then, now, since.frame));
    }
    let map = BroadPhaseBvh::fields().pair_map(refs.broad_phase)?;
    Some(pairs::after_updates(
        &old.section(),
        map,
        updates,
        since.frame,
    ))
}

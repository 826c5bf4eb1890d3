//! Carries pending joint edits in portable bytes.
//!
//! Rapier queues joint edits for the next step, in fields that serde skips. `Debug` shows them,
//! but only making the edits can queue them again. So the receiver undoes the edits in the
//! serialized fields, and makes them once more through Rapier's own calls. The writer rehearses
//! that first, and refuses a tick for which it does not give back the very same sets.

mod impulse;
mod lost;
mod multibody;

use memory_core::{Error, codec};
use serde::{Deserialize, Serialize};

use super::pick::UNEXPECTED;
use super::quarantine::Quarantined;
use super::reach::Large;
use crate::adapter::decode::words::Id;
use crate::rapier::prelude::*;
use impulse::IslandEvent;
pub use lost::has_lost_an_edit;

pub const REMEDY: &str = "hold straight after a step, before the edits of the next tick";

/// What portable bytes carry beside the image, in bincode's format. The quarantine report follows
/// it unless that is empty, and there are no bytes at all if both are.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Pending {
    /// `island_events`.
    events: Vec<IslandEvent>,
    /// `modified_joints`.
    modified: Vec<Id>,
    /// `all_joints_modified`.
    all_modified: bool,
    /// The multibodies' `island_chain_events`.
    chains: Vec<Id>,
}

/// The `Debug` output of both sets without their lists, so its cost does not grow with them.
fn debug_text(impulse: &ImpulseJointSet, multibody: &MultibodyJointSet) -> String {
    let impulse = ImpulseJointSet::fields().without_lists(impulse);
    let multibody = MultibodyJointSet::fields().without_lists(multibody);
    format!("{impulse:?}{multibody:?}")
}

/// The text of the last field of that name in a `Debug` output, up to `end`.
fn field<'a>(text: &'a str, name: &str, end: char) -> Option<&'a str> {
    Some(text.rsplit_once(name)?.1.split_once(end)?.0)
}

fn ids(text: &str) -> Vec<Id> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let numbers: Vec<u32> = words.filter_map(|word| word.parse().ok()).collect();
    numbers.as_chunks().0.to_vec()
}

/// What two sets of joints have queued for the next step.
pub struct Queued {
    /// Anything but the joints that were lent.
    pub has_more: bool,
    /// Those that `get_mut` lent.
    pub lent: Vec<ImpulseJointHandle>,
    /// This stays the same while `get_mut` of a live joint is the only way in which one is reached.
    pub unlisted: u32,
}

impl Queued {
    pub fn of(impulse: &ImpulseJointSet, multibody: &MultibodyJointSet) -> Self {
        let text = debug_text(impulse, multibody);
        let list = |name| field(&text, name, ']').expect(UNEXPECTED);
        let word = |name| field(&text, name, ',').expect(UNEXPECTED);
        let lent = ids(list(" modified_joints: ["));
        let epoch: u32 = word(" assembly_epoch: ").parse().expect(UNEXPECTED);
        let handle =
            |[slot, generation]: &Id| ImpulseJointHandle::from_raw_parts(*slot, *generation);
        Self {
            has_more: [" island_events: [", " island_chain_events: ["].map(list) != [""; 2]
                || word(" all_joints_modified: ") != "false"
                || text.matches(" to_join: {}").count() != 2,
            unlisted: epoch.wrapping_sub(lent.len() as u32),
            lent: lent.iter().map(handle).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_more && self.lent.is_empty()
    }
}

impl Pending {
    fn of(impulse: &ImpulseJointSet, multibody: &MultibodyJointSet) -> Option<Self> {
        let text = debug_text(impulse, multibody);
        let events = field(&text, " island_events: [", ']')?
            .split("handle:")
            .skip(1);
        let events = events.map(|event| match ids(event)[..] {
            [joint] => Some(IslandEvent {
                joint,
                bodies: None,
            }),
            [joint, a, b] => Some(IslandEvent {
                joint,
                bodies: Some([a, b]),
            }),
            _ => None,
        });
        let mut modified = ids(field(&text, " modified_joints: [", ']')?);
        // A step ignores those that are gone.
        modified.retain(|id| impulse.contains(ImpulseJointHandle::from_raw_parts(id[0], id[1])));
        Some(Self {
            events: events.collect::<Option<_>>()?,
            modified,
            all_modified: field(&text, " all_joints_modified: ", ',')?.parse().ok()?,
            chains: ids(field(&text, " island_chain_events: [", ']')?),
        })
    }

    /// Sets with the serialized fields of these, and with `self` queued in them.
    fn requeue(
        &self,
        impulse: &ImpulseJointSet,
        multibody: &MultibodyJointSet,
    ) -> Option<(ImpulseJointSet, MultibodyJointSet)> {
        let mut new = (
            impulse::requeue(impulse, &self.events)?,
            multibody::requeue(multibody, &self.chains)?,
        );
        for [index, generation] in &self.modified {
            new.0.get_mut(
                ImpulseJointHandle::from_raw_parts(*index, *generation),
                false,
            )?;
        }
        if self.all_modified {
            let _ = new.0.iter_mut();
        }
        let same_bytes =
            codec::encode_sorted(&new).ok()? == codec::encode_sorted(&(impulse, multibody)).ok()?;
        (same_bytes && Self::of(&new.0, &new.1)? == *self).then_some(new)
    }
}

pub fn pack(impulse: &ImpulseJointSet, multibody: &MultibodyJointSet) -> Result<Vec<u8>, Error> {
    match Pending::of(impulse, multibody) {
        Some(pending) if pending == Pending::default() => Ok(Vec::new()),
        Some(pending) if pending.requeue(impulse, multibody).is_some() => codec::encode(&pending),
        _ => Err(Error::NotPortable {
            cause: "joint edits are pending that cannot be made again, such as a removal after an \
                    insertion, or a change to an existing multibody"
                .into(),
            remedy: REMEDY.into(),
        }),
    }
}

/// Adds `report` to what [`pack`] gave.
pub fn with_report(mut bytes: Vec<u8>, report: &Quarantined) -> Result<Vec<u8>, Error> {
    if !report.is_empty() {
        if bytes.is_empty() {
            bytes = codec::encode(&Pending::default())?;
        }
        bytes.extend(codec::encode(report)?);
    }
    Ok(bytes)
}

fn split(bytes: &[u8]) -> Result<(Pending, Quarantined), Error> {
    if bytes.is_empty() {
        return Ok(Default::default());
    }
    let alone = codec::decode(bytes).map(|pending| (pending, Quarantined::default()));
    alone.or_else(|_| codec::decode(bytes))
}

/// The report that [`with_report`] added.
pub fn report(bytes: &[u8]) -> Result<Quarantined, Error> {
    Ok(split(bytes)?.1)
}

pub fn unpack(
    bytes: &[u8],
    impulse: &mut ImpulseJointSet,
    multibody: &mut MultibodyJointSet,
) -> Result<(), Error> {
    let (pending, _) = split(bytes)?;
    if pending != Pending::default() {
        let new = pending.requeue(impulse, multibody);
        let unfit = || Error::Decode("the pending joint edits do not fit the joints".into());
        (*impulse, *multibody) = new.ok_or_else(unfit)?;
    }
    Ok(())
}

//! What serde loses of soft bodies: parts of their set, and of their own contact pairs.
//!
//! | Skipped | Where | Here |
//! |---|---|---|
//! | Pending edits, marks of tears, warm starts, the index of attachments | `SoftBodySet` | Cloned |
//! | `candidates` | A pair of two deformable colliders | Cloned |
//! | `soft`, the warm starts of vertices | A pair of a deformable collider and another | Cloned |
//! | `soft_self` | `NarrowPhase` | Dropped. A step writes it for each body that it solves |
//!
//! Only the solver reads `soft`, and only on the pairs of a soft body's own colliders. So it may be
//! left on any other pair, which Rapier clears before it reuses it.

use std::sync::Arc;

use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// Ticks share each clone for as long as it is true.
#[derive(Default)]
pub struct SoftState {
    /// The set as it was after its last edit, unless it is empty.
    pub set: Option<Arc<SoftBodySet>>,
    /// For each of its bodies in turn, what steps have made of it since.
    pub newer: Vec<Option<Arc<SoftBody>>>,
    /// By the number of the pair, and without the manifolds, which the image has.
    pub pairs: Vec<(u32, Arc<PairContacts>)>,
    /// The set may have edits that the next step applies.
    pub is_edited: bool,
}

impl SoftState {
    /// The set as the tick has it, unless it is empty.
    pub fn to_set(&self) -> Option<SoftBodySet> {
        let mut set = SoftBodySet::clone(self.set.as_ref()?);
        for ((_, body), newer) in set.iter_mut().zip(&self.newer) {
            if let Some(newer) = newer {
                body.clone_from(newer);
            }
        }
        Some(set)
    }
}

/// The entry of [`SoftState::pairs`] for that pair, if it needs one.
#[inline]
pub fn keep_pair(refs: SetRefs<'_>, number: u32) -> Option<(u32, Arc<PairContacts>)> {
    let edges = refs.narrow_phase.contact_graph().raw_graph().raw_edges();
    let pair = &edges.get(number as usize)?.weight;
    let mesh = |collider| refs.colliders.get(collider)?.deformable_mesh_ref();
    // The pair of a removed collider stays until the next step, whose events show it.
    let is_soft = pair.soft().is_some()
        || (!refs.soft_bodies.is_empty()
            && (mesh(pair.collider1).is_some() || mesh(pair.collider2).is_some()));
    is_soft.then(|| (number, without_manifolds(&pair.contacts)))
}

fn without_manifolds(contacts: &PairContacts) -> Arc<PairContacts> {
    let mut contacts = contacts.clone();
    if let PairContacts::Rigid(rigid) = &mut contacts {
        rigid.manifolds = Vec::new();
    }
    Arc::new(contacts)
}

//! What the game's `visible` and `entity_visible` rules hide from a client.
//!
//! A rule is lent only its own struct, which has no `skip` field. So its answer changes only when
//! the entity does, and the scene already lists the entities that have changed.

use smallvec::SmallVec;

use crate::ids::{EntityKey, FieldId, FieldKey};
use crate::node::EntityNode;
use crate::schema::Layout;
use crate::{Error, Participant, Scene};

/// What one client may not see of one entity. The default hides nothing.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Veil {
    /// All of it, and that it exists.
    pub entity: bool,
    pub fields: SmallVec<[FieldId; 2]>,
}

impl Veil {
    pub fn of(layout: &Layout, key: EntityKey, node: &EntityNode, client: Participant) -> Self {
        let mut veil = Self::default();
        for instance in &node.instances {
            let (described, object) = (&layout.structs[instance.owner], &*instance.object);
            let rule = described.entity_visible.as_ref();
            let hides_all = rule.is_some_and(|rule| !rule(object, client));
            // The values of no entity cannot disappear together, so there the struct hides itself.
            if hides_all && key != EntityKey::GLOBAL {
                return Self {
                    entity: true,
                    ..Self::default()
                };
            }
            veil.fields
                .extend(described.fields.iter().copied().filter(|id| {
                    let rule = layout.fields[*id].visible.as_ref();
                    hides_all || rule.is_some_and(|rule| !rule(object, client))
                }));
        }
        veil
    }

    /// For the entity as it is now, which clients may not have been told.
    pub fn in_scene(scene: &Scene, key: EntityKey, client: Participant) -> Self {
        let node = scene.layout.has_rules.then(|| scene.nodes.get(&key));
        node.flatten().map_or_else(Self::default, |node| {
            Self::of(&scene.layout, key, node, client)
        })
    }

    pub fn hides(&self, id: FieldId) -> bool {
        self.entity || self.fields.contains(&id)
    }

    /// Hides what either of the two does. It equals `other` if that hides all that this one does.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = other.clone();
        both.entity |= self.entity;
        both.fields.extend(
            self.fields
                .iter()
                .copied()
                .filter(|id| !other.fields.contains(id)),
        );
        both
    }
}

/// Fails if the scene hides this field from `client`, or the entity that has it.
pub(super) fn expect_visible(
    scene: &Scene,
    client: Participant,
    (key, id): FieldKey,
) -> Result<(), Error> {
    let veil = Veil::in_scene(scene, key, client);
    if !veil.hides(id) {
        return Ok(());
    }
    Err(Error::Hidden {
        entity: key.entity(),
        field: (!veil.entity).then(|| scene.layout.fields[id].path.clone()),
    })
}

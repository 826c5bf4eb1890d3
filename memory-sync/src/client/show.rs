//! Makes an entity of the scene what the server said, with the unanswered writes on top.

use crate::data::{ReplicaEntity, differing};
use crate::ids::EntityKey;
use crate::node::Instance;
use crate::schema::StructLayout;
use crate::writes::Writes;
use crate::{Change, Scene, Sender};

/// A client's struct exists while the server has the counterpart of any of its fields.
pub(super) fn has_any(described: &StructLayout, replicated: &ReplicaEntity) -> bool {
    described
        .fields
        .iter()
        .any(|id| replicated.get(*id).is_some())
}

pub(super) fn show(
    scene: &mut Scene,
    key: EntityKey,
    replicated: Option<&ReplicaEntity>,
    writes: &mut Writes,
    changes: &mut Vec<Change>,
) {
    let before = changes.len();
    let (shown, birth) = (
        scene.lives.get(key),
        replicated.map(|replicated| replicated.birth),
    );
    // What the game attached before it joined has no birth yet, and stays.
    if birth.is_none() || shown.is_some() && shown != birth {
        let gone = scene.nodes.remove(&key).and(key.entity());
        changes.extend(gone.map(Change::Despawned));
    }
    if shown != birth {
        scene.set_life(key, birth);
    }
    if let Some(replicated) = replicated {
        if shown.is_none() {
            writes.adopt(key, replicated.birth);
        }
        show_node(scene, key, replicated, writes, changes);
    }
    if changes.len() > before {
        scene.touch_image(key);
    }
}

fn show_node(
    scene: &mut Scene,
    key: EntityKey,
    replicated: &ReplicaEntity,
    writes: &mut Writes,
    changes: &mut Vec<Change>,
) {
    let (layout, entity) = (&*scene.layout, key.entity());
    let node = scene
        .nodes
        .or_default_then(key, || changes.extend(entity.map(Change::Spawned)));
    let mut show_instance = |instance: &mut Instance, changed: &mut dyn FnMut(&'static str)| {
        let described = &layout.structs[instance.owner];
        for (&id, default) in described.fields.iter().zip(&described.defaults) {
            let field = &layout.fields[id];
            if field.synced {
                let shown = replicated
                    .get(id)
                    .map(|cell| writes.shown((key, id), replicated.birth, cell));
                if instance.put_valid(layout, id, shown.as_deref().unwrap_or(default)) {
                    changed(field.name);
                }
            }
        }
    };
    node.instances.retain_mut(|instance| {
        let described = &layout.structs[instance.owner];
        let (name, sender) = (described.name, Sender::Server);
        if described.has_synced && !has_any(described, replicated) {
            changes.push(Change::Detached { entity, name });
            return false;
        }
        show_instance(instance, &mut |field| {
            changes.push(Change::Field {
                entity,
                name,
                field,
                sender,
            })
        });
        true
    });
    for (id, _) in &replicated.cells {
        let owner = layout.fields[*id].owner;
        if node.get(owner).is_none() {
            let mut instance = Instance::new(layout, owner);
            show_instance(&mut instance, &mut |_| {});
            node.insert(instance);
            changes.push(Change::Attached {
                entity,
                name: layout.structs[owner].name,
            });
        }
    }
    if node.attributes != replicated.attributes {
        let names = differing(&node.attributes, &replicated.attributes);
        changes.extend(names.map(|(name, _)| Change::Attribute {
            entity,
            name: name.to_owned(),
        }));
        node.attributes = replicated.attributes.clone();
    }
}

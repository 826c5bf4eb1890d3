//! The colliders that a body gets from the meshes of its entity and of that one's descendants.

use bevy::asset::{RecursiveDependencyLoadState, UntypedAssetId};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};

use super::body::Body;
use super::mesh_shape::NoCollider;
use super::rapier::Collider;
use super::tree::Tree;
use crate::geometry::apply;

type Looks = (
    Option<&'static Mesh3d>,
    Option<&'static Mesh2d>,
    Option<&'static WorldAssetRoot>,
    Option<&'static DynamicWorldRoot>,
    Option<&'static WorldInstance>,
    Has<Disabled>,
);

#[derive(SystemParam)]
pub struct Meshes<'w, 's> {
    looks: Query<'w, 's, Looks, (Without<NoCollider>, Allow<Disabled>)>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    scenes: Option<Res<'w, Assets<WorldAsset>>>,
    dynamic_scenes: Option<Res<'w, Assets<DynamicWorld>>>,
    spawner: Option<Res<'w, WorldInstanceSpawner>>,
    server: Option<Res<'w, AssetServer>>,
}

enum Lack {
    Loading,
    Failed(String),
}

/// A mesh, and the `Transform`s that lead from it up to the body.
type Found<'a> = (&'a Mesh, Vec<Transform>);

impl Meshes<'_, '_> {
    pub fn are_loading(&self, tree: &Tree, entity: Entity, body: &Body) -> bool {
        body.0.meshes.is_some() && matches!(self.find(tree, entity), Err(Lack::Loading))
    }

    pub fn colliders(
        &self,
        tree: &Tree,
        entity: Entity,
        body: &Body,
        scale: Vec3,
    ) -> Result<Vec<Collider>, String> {
        let Some((shape, like)) = &body.0.meshes else {
            return Ok(Vec::new());
        };
        let found = self.find(tree, entity).map_err(|lack| match lack {
            Lack::Loading => {
                "they were not loaded and spawned yet, and a frame cannot wait: spawn \
                              the body before the match, or give it a loaded `Mesh` of its own"
                    .to_owned()
            }
            Lack::Failed(cause) => cause,
        })?;
        if found.is_empty() {
            return Err("neither it nor a descendant has a `Mesh3d` or a `Mesh2d`".into());
        }
        let collider = |(mesh, path): Found| {
            let place = |point| scale * path.iter().fold(point, |point, it| apply(it, point));
            let mut collider = like.clone();
            collider.set_shape(shape.shape(mesh, place)?);
            Ok(collider)
        };
        found.into_iter().map(collider).collect()
    }

    /// Each entity's own mesh comes before those of its children, in their order.
    fn find(&self, tree: &Tree, root: Entity) -> Result<Vec<Found<'_>>, Lack> {
        let (mut found, mut waiting) = (Vec::new(), vec![(root, Vec::new())]);
        while let Some((entity, path)) = waiting.pop() {
            let Ok((solid, flat, scene, dynamic, instance, is_disabled)) = self.looks.get(entity)
            else {
                continue;
            };
            if is_disabled && instance.is_none() && (scene.is_some() || dynamic.is_some()) {
                return Err(Lack::Failed(
                    "Bevy spawns no scene on an entity that is `Disabled`".into(),
                ));
            }
            let spawner = self.spawner.as_ref().zip(instance);
            if !spawner.is_some_and(|(spawner, instance)| spawner.instance_is_ready(**instance)) {
                scene.map_or(Ok(()), |it| Err(self.lack_of_scene(&self.scenes, &it.0)))?;
                dynamic.map_or(Ok(()), |it| {
                    Err(self.lack_of_scene(&self.dynamic_scenes, &it.0))
                })?;
            }
            if let Some(handle) = solid.map(|it| &it.0).or(flat.map(|it| &it.0)) {
                let mesh = self.meshes.as_ref().and_then(|meshes| meshes.get(handle));
                found.push((mesh.ok_or_else(|| self.lack(handle.into()))?, path.clone()));
            }
            let children = tree.children.get(entity).into_iter().flatten().rev();
            for child in children.filter(|child| !tree.has_body(**child)) {
                let path = tree.get(*child).into_iter().chain(path.iter().copied());
                waiting.push((*child, path.collect()));
            }
        }
        Ok(found)
    }

    fn lack_of_scene<A: Asset>(&self, scenes: &Option<Res<Assets<A>>>, handle: &Handle<A>) -> Lack {
        match scenes.as_ref().filter(|_| self.spawner.is_some()) {
            Some(scenes) if scenes.contains(handle) => Lack::Loading,
            Some(_) => self.lack(handle.into()),
            None => Lack::Failed("the app has no plugin that spawns scenes".into()),
        }
    }

    /// Why an asset is not there.
    fn lack(&self, id: UntypedAssetId) -> Lack {
        let server = self.server.as_ref();
        match server.and_then(|server| server.get_recursive_dependency_load_state(id)) {
            Some(RecursiveDependencyLoadState::Loading) => Lack::Loading,
            Some(RecursiveDependencyLoadState::Failed(error)) => Lack::Failed(error.to_string()),
            _ => Lack::Failed("one of its handles leads to no asset".into()),
        }
    }
}

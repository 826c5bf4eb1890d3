//! The components and resources that roll back under every core.

use std::any::TypeId;

use bevy::ecs::entity::EntityMapper;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryFilter;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ggrs::{Rollback, RollbackDespawned};
use memory_rewind::memory_core;
use memory_rewind::{Participant, Value};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::bodiless::{self, Bodiless};
use super::tables::Tables;
use crate::geometry::{Numbers, from_numbers, to_numbers};
use crate::ledger::{IsScenery, Kind, Ledger, Rank};
use crate::stages::Stage;

/// Says which player's input moves an entity. It rolls back by itself.
///
/// A guest predicts only what is near the bodies of its own player. While it has none, it predicts
/// the whole world.
///
/// Put it on each player's body. A guest draws the bodies that it does not predict a little in the
/// past.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ControlledBy(pub Participant);

/// Registers what a game's logic keeps from one frame to the next, for every kind of match.
///
/// A registered type rolls back, counts in the checksum, reaches a guest that joins late, and is in
/// a replay. It is stored by serde, so [`Value`] must accept it, which rules out a few types such
/// as a `HashMap`. Register the same types on every side.
///
/// Register each component and resource that your logic reads or writes, markers too. `Body`,
/// `Transform`, `ChildOf`, `Disabled` and [`ControlledBy`] are registered already. A parent reaches
/// other sides only if it has `Rollback` or is scenery. A `Local`, a message and the filters
/// `Added` and `Changed` do not roll back, so do not rely on them in `GgrsSchedule`.
///
/// # Meshes, sprites and cameras
///
/// A rollback, a host or a replay may spawn an entity anew. It then has only the registered
/// components, and only those children that roll back themselves. So add an entity's mesh or sprite
/// in `Update`, to each entity that has `Added<YourMarker>`. If you use `Disabled`, give that query
/// `Allow<Disabled>`. Let a camera follow a player, and do not make it a child.
///
/// The `Transform` of a `Rollback` entity rolls back even if the entity has no body. What `Update`
/// writes to such a `Transform`, as to spin a coin, is only drawn, unless the game runs alone.
pub trait RollBackApp {
    /// Registers a component, for each entity that has `Rollback` or is scenery. One that is only
    /// on scenery and never changes need not be registered.
    ///
    /// Mark a field that has an `Entity` with `#[entities]`, and it keeps naming the same thing on
    /// every side. The entity that it names must have `Rollback` or be scenery too. Serde needs
    /// Bevy's feature `serialize` for such a field.
    fn roll_back<C: Component + Clone + Serialize + DeserializeOwned>(&mut self) -> &mut Self;

    /// Registers a resource, in the same way. One that has `#[entities]` must derive `MapEntities`.
    ///
    /// A guest gets the host's value as it joins, so a resource can carry a choice from the host's
    /// menu.
    fn roll_back_resource<R: Resource + Clone + Serialize + DeserializeOwned>(
        &mut self,
    ) -> &mut Self;
}

impl RollBackApp for App {
    fn roll_back<C: Component + Clone + Serialize + DeserializeOwned>(&mut self) -> &mut Self {
        if let Some(id) = new_row::<C, Vec<(Rank, C)>>(self) {
            add_components::<C, C, ()>(self, id, stored, restored);
        }
        self
    }

    fn roll_back_resource<R: Resource + Clone + Serialize + DeserializeOwned>(
        &mut self,
    ) -> &mut Self {
        let Some(id) = new_row::<R, Option<R>>(self) else {
            return self;
        };
        let own = id.clone();
        let gather = move |resource: Option<Res<R>>, mut tables: ResMut<Tables>, names: Names| {
            tables.has_any |= resource.is_some();
            let value = resource.map(|it| stored(&*it, &names)).transpose();
            fill(&mut tables, &own, value);
        };
        let scatter = move |mut commands: Commands, mut tables: ResMut<Tables>, names: Names| {
            match content::<Option<R>>(&mut tables, &id) {
                Some(value) => commands.insert_resource(restored(value, &names)),
                None => commands.remove_resource::<R>(),
            }
        };
        self.add_observer(Tables::stir::<Add, R>);
        Stage::Gather.add(self, gather);
        Stage::Scatter.add(self, scatter);
        self
    }
}

/// Registers what the plugin rolls back for every game.
pub fn add_own(app: &mut App) {
    app.roll_back::<ControlledBy>()
        .add_observer(Tables::stir::<Add, (Rollback, IsScenery)>)
        .add_observer(Tables::stir::<Remove, RollbackDespawned>);
    let id = new_row::<Disabled, Vec<(Rank, ())>>(app).expect("it has no serde");
    add_components::<Disabled, (), ()>(app, id, |_, _| Ok(()), |(), _| Disabled);
    // An entity may get a body later, which begins there.
    bodiless::add(app);
    if let Some(id) = new_row::<Transform, Vec<(Rank, Numbers)>>(app) {
        let (store, load) = (|it: &_, _: &Names| Ok(to_numbers(it)), from_numbers);
        add_components::<Transform, _, Bodiless>(app, id, store, move |it, _| load(it));
    }
}

#[derive(Resource, Default)]
struct Registered(HashSet<TypeId>);

/// Adds the row that holds `T` as a `V`, unless `T` has one.
fn new_row<T: 'static, V>(app: &mut App) -> Option<String>
where
    V: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let world = app.world_mut();
    // The plugin has its own way to hold a `Transform`.
    let is_own = TypeId::of::<V>() == TypeId::of::<Vec<(Rank, Transform)>>();
    if is_own || !(world.get_resource_or_init::<Registered>().0).insert(TypeId::of::<T>()) {
        return None;
    }
    let mut tables = world.get_resource_or_init::<Tables>();
    let mut id = ShortName::of::<T>().to_string();
    while tables.game().contains(&id) {
        id.push('\'');
    }
    tables.has_any = true;
    tables.game().insert(id.clone(), Value::new(V::default()));
    Some(id)
}

fn add_components<C: Component, S, F: QueryFilter + 'static>(
    app: &mut App,
    id: String,
    store: impl Fn(&C, &Names) -> Result<S, memory_core::Error> + Send + Sync + 'static,
    load: impl Fn(&S, &Names) -> C + Send + Sync + 'static,
) where
    S: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    type All<'w, 's, C, F> = Query<'w, 's, (Entity, &'static C), (F, Allow<Disabled>)>;

    let own = id.clone();
    let gather = move |all: All<C, F>, mut tables: ResMut<Tables>, names: Names| {
        let ranked = all.iter().filter_map(|(entity, component)| {
            let rank = names.ledger.rank(entity)?;
            Some(store(component, &names).map(|stored| (rank, stored)))
        });
        let mut list: Result<Vec<_>, _> = ranked.collect();
        if let Ok(list) = &mut list {
            tables.has_any |= !list.is_empty();
            list.sort_unstable_by_key(|(rank, _)| *rank);
        }
        fill(&mut tables, &own, list);
    };
    let own = id.clone();
    let scatter = move |mut commands: Commands, mut tables: ResMut<Tables>, names: Names| {
        let list = content::<Vec<(Rank, S)>>(&mut tables, &own).iter();
        let placed = list
            .filter_map(|(rank, stored)| Some((names.ledger.entity(*rank)?, load(stored, &names))));
        commands.try_insert_batch(Vec::from_iter(placed));
    };
    let prune =
        move |mut commands: Commands, all: All<C, F>, mut tables: ResMut<Tables>, names: Names| {
            let list = content::<Vec<(Rank, S)>>(&mut tables, &id);
            for (entity, _) in &all {
                if let Some(rank) = names.ledger.rank(entity)
                    && list.binary_search_by_key(&rank, |(rank, _)| *rank).is_err()
                {
                    commands.entity(entity).try_remove::<C>();
                }
            }
        };
    app.add_observer(Tables::stir::<Add, C>);
    Stage::Gather.add(app, gather);
    Stage::Scatter.add(app, scatter);
    Stage::Prune.add(app, prune);
}

fn content<'a, V>(tables: &'a mut Tables, id: &str) -> &'a mut V
where
    V: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    (tables.game().value_mut(id)).expect("a take has checked the rows")
}

fn fill<V>(tables: &mut Tables, id: &str, value: Result<V, memory_core::Error>)
where
    V: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    match value {
        Ok(value) => *content(tables, id) = value,
        Err(error) => tables.error = Some(error),
    }
}

/// Turns entities into their ranks and back. A rank is stored as an `Entity` with its bits.
#[derive(SystemParam)]
struct Names<'w, 's> {
    ledger: Res<'w, Ledger>,
    alive: Query<'w, 's, (), Allow<Disabled>>,
}

/// The lower half of a stored entity says what it is: 2 and 3 are the kinds of rank, whose number is
/// the upper half. Bevy forbids 0, and has 1 for its placeholder.
const FIRST_KIND: u64 = 2;
const GONE: u64 = 4;

fn stored<C: Component + Clone>(component: &C, names: &Names) -> Result<C, memory_core::Error> {
    let (mut component, mut stranger) = (component.clone(), None);
    let code = |entity| match names.ledger.rank(entity) {
        _ if entity == Entity::PLACEHOLDER => entity,
        _ if !names.alive.contains(entity) => Entity::from_bits(GONE),
        Some(Rank(kind, number)) => Entity::from_bits(number << 32 | (FIRST_KIND + kind as u64)),
        None => *stranger.insert(entity),
    };
    C::map_entities(&mut component, &mut Mapper(code));
    stranger.map_or(Ok(component), |entity| {
        Err(memory_core::Error::Inexact {
            cause: format!(
                "`{}` names entity {entity}, which other sides do not know",
                ShortName::of::<C>()
            ),
            remedy:
                "give that entity `Rollback`, or keep it in a component that does not roll back"
                    .into(),
        })
    })
}

fn restored<C: Component + Clone>(component: &C, names: &Names) -> C {
    let mut component = component.clone();
    let entity = |code: Entity| {
        let (tag, number) = (code.to_bits() & u64::from(u32::MAX), code.to_bits() >> 32);
        let kind = Kind::BOTH
            .into_iter()
            .find(|kind| FIRST_KIND + *kind as u64 == tag);
        let entity = kind.and_then(|kind| names.ledger.entity(Rank(kind, number)));
        match code == Entity::PLACEHOLDER {
            true => code,
            false => entity.unwrap_or(names.ledger.gone),
        }
    };
    C::map_entities(&mut component, &mut Mapper(entity));
    component
}

struct Mapper<F>(F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for Mapper<F> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        (self.0)(source)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

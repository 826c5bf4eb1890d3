//! Runs every accessor on one small world. After a change of Rapier's release, this test lists
//! those that no longer fit.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::adapter::pager::{Picker, Visit, walk};
use memory_core::Error;
use serde::Serialize;

use super::graph::{Graph, SENSOR_BYTES};
use super::lists::List;
use super::reach::Large;
use super::records::NONE;
use super::{broad_phase, islands, pending, ranks, records, sets, validate};
use crate::adapter::decode::words::words;
use crate::adapter::sets::set_refs;
use crate::rapier::prelude::*;

/// After three steps: a ground, a ball on it within a sensor, a ball tied to that, an arm, and two
/// bodies that were removed. Then the rope's ends are to be woken, and the first ball is edited.
fn probe() -> (PhysicsWorld, RigidBodyHandle) {
    let mut world = PhysicsWorld::new();
    let at =
        |x: Real, y: Real| RigidBodyBuilder::dynamic().translation(Vector::X * x + Vector::Y * y);
    let ball = ColliderBuilder::ball;
    let (ground, _) = world.insert(RigidBodyBuilder::fixed(), ball(1.0));
    let (first, _) = world.insert(at(0.0, 1.49), ball(0.5));
    let (second, _) = world.insert(at(5.0, 1.5), ball(0.5));
    let (arm, _) = world.insert(at(-5.0, 0.0), ball(0.5));
    world.insert_collider(ball(0.1).sensor(true).translation(Vector::Y * 1.5), None);
    let rope = world.insert_impulse_joint(first, second, RopeJointBuilder::new(9.0));
    world.insert_multibody_joint(
        ground,
        arm,
        FixedJointBuilder::new().local_anchor1(Vector::X * -5.0),
    );
    for body in [(); 2].map(|()| world.insert_body(at(0.0, 9.0))) {
        world.remove_body(body);
    }
    (0..3).for_each(|_| world.step());
    world.impulse_joints.get_mut(rope, true);
    world.bodies[first].user_data = 1;
    (world, first)
}

/// The paths of all the fields of a value, and those of its lists.
#[derive(Default)]
struct Paths {
    path: Vec<&'static str>,
    fields: Vec<String>,
    lists: Vec<String>,
}

impl Paths {
    fn of(value: &impl Serialize) -> Self {
        let mut paths = Self::default();
        walk(&mut paths, value).unwrap();
        paths
    }
}

impl Visit for Paths {
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        self.path.push(name);
        self.fields.push(self.path.join("."));
        walk(self, value)?;
        self.path.pop();
        Ok(())
    }

    fn list<I>(&mut self, _: I, _: usize) -> Result<(), Error> {
        self.lists.push(self.path.join("."));
        Ok(())
    }
}

#[test]
fn every_private_name_still_fits() {
    let (world, first) = probe();
    let (picker, mut broken) = (&mut Picker::default(), Vec::new());
    macro_rules! check {
        ($name:expr, $holds:expr) => {
            if !catch_unwind(AssertUnwindSafe(|| $holds)).unwrap_or(false) {
                broken.push($name.to_string());
            }
        };
    }
    let (ball, phase) = (&world.bodies[first], &world.narrow_phase);
    let collider = &world.colliders[ball.colliders()[0]];

    let lists = Paths::of(&world).lists;
    for list in List::ALL {
        let name = format!("{}.{}", list.set(), list.path().join("."));
        check!(name, lists.contains(&name));
    }
    macro_rules! reached {
        ($($set:ty),*) => {$(
            for (path, is_reached) in <$set>::fields().lists() {
                let is_a_map = [List::Pairs, List::JointPlaces].iter().any(|map| map.path() == path);
                let is_a_set = matches!(path, ["to_wake_up" | "to_join"]);
                check!(format!("the place of {}", path.join(".")), is_reached != (is_a_map || is_a_set));
            }
        )*};
    }
    reached!(
        IslandManager,
        BroadPhaseBvh,
        NarrowPhase,
        RigidBodySet,
        ColliderSet,
        ImpulseJointSet,
        MultibodyJointSet
    );
    check!("the map of joints", {
        let (mut own, mut other) = (world.islands.clone(), IslandManager::new());
        IslandManager::fields().swap_maps(&mut own, &mut other);
        [own, other].map(|set| super::pick::items(picker, &set, List::JointPlaces, 0..9).len())
            == [0, 20]
    });
    check!("Queued", {
        let mut joints = world.impulse_joints.clone();
        let of = |joints: &_| pending::Queued::of(joints, &world.multibody_joints);
        let before = of(&joints);
        joints.get_mut(before.lent[0], false);
        let lent = of(&joints);
        joints.map_attached_joints_mut(first, |_, _, _, _| {});
        let mapped = of(&joints);
        joints.remove(before.lent[0], false);
        (lent.lent.len(), lent.unlisted, lent.has_more) == (2, before.unlisted, false)
            && mapped.unlisted != before.unlisted
            && of(&joints).has_more
    });
    check!("multibodies", {
        let (set, arm) = (
            &world.multibody_joints,
            RigidBodyHandle::from_raw_parts(3, 0),
        );
        let slot = sets::multibody_of(picker, set, arm).unwrap();
        sets::multibodies(set)
            .get_unknown_gen(slot)
            .unwrap()
            .0
            .num_links()
            == 2
    });
    check!(
        "own_handle",
        (world.impulse_joints.iter()).all(|(own, joint)| records::own_handle(picker, joint) == own)
    );
    check!("is_recast", {
        let mut off = ball.clone();
        off.set_enabled(false);
        !records::is_recast(picker, ball) && records::is_recast(picker, &off)
    });
    check!(
        "pair_map",
        BroadPhaseBvh::fields()
            .pair_map(&world.broad_phase)
            .unwrap()
            .len()
            == 2
    );
    check!(
        "modified bodies",
        world
            .bodies
            .list::<RigidBodyHandle>(List::ModifiedBodies)
            .contains(&first)
    );
    check!(
        "modified colliders",
        world
            .colliders
            .list::<ColliderHandle>(List::ModifiedColliders)
            .is_empty()
    );

    let place = world
        .islands
        .active_bodies()
        .position(|body| body == first)
        .unwrap() as u32;
    let island = world
        .islands
        .persistent_island_of(&world.bodies, first)
        .unwrap();
    check!(
        "places",
        matches!(records::places(picker, ball), [[0, a], [b, _]] if (a, b) == (place, island))
    );
    check!(
        "places_in",
        records::places_in(&memory_core::codec::encode(ball).unwrap())
            == records::places(picker, ball)
    );
    check!(
        "is_flagged",
        records::is_flagged(picker, ball) && !records::is_flagged(picker, collider)
    );
    for (name, ranks, paths) in [
        ("body", ranks::OF_BODY, Paths::of(ball)),
        ("collider", ranks::OF_ATTACHED_COLLIDER, Paths::of(collider)),
    ] {
        for (start, _) in ranks {
            check!(
                format!("{name}.{start}"),
                paths.fields.iter().any(|field| field.starts_with(start))
            );
        }
    }

    check!(
        "removals",
        sets::removals(picker, &world.bodies) == (2, Some(5))
            && sets::removals(picker, &world.colliders).0 == 0
    );
    check!(
        "next_free",
        [5, 0].map(|slot| sets::next_free(picker, &world.bodies, List::Bodies, slot))
            == [Some(4), None]
    );
    check!(
        "has_had_soft_bodies",
        !sets::has_had_soft_bodies(picker, &world.soft_bodies)
    );
    check!(
        "joint_changes",
        sets::joint_changes(picker, &world.impulse_joints, &world.multibody_joints) == [0, 1]
    );
    check!(
        "to_wake_up",
        sets::to_wake_up(picker, set_refs!(world)).len() == 2
    );
    check!(
        "without_caches",
        sets::without_caches(&mut phase.clone())
            .contact_pairs()
            .count()
            == 1
    );

    for graph in [Graph::Contacts, Graph::Sensors] {
        check!(format!("{:?}", graph.lists()), {
            let at = graph.node_of(picker, phase, 1).unwrap();
            let (node, links) = (
                graph.node(picker, phase, at).unwrap(),
                graph.links(picker, phase, 0).unwrap(),
            );
            node.collider == [1, 0]
                && node.first.contains(&0)
                && links.nodes.contains(&at)
                && links.next == [NONE; 2]
        });
    }
    check!("each_solved", {
        let mut all = Vec::new();
        super::solver::each_solved(picker, phase, |pair, at| all.push((pair, at)));
        all == [(0, Some(0))]
    });
    check!("solver_graph_valid", {
        let (mut phase, valid) = (
            phase.clone(),
            super::pick::only!("NarrowPhase": "solver_graph_valid"),
        );
        std::mem::take(super::solver::are_valid(&mut phase))
            && picker.pick(&phase, valid).unwrap() == [0]
    });
    let sensors = phase.intersection_graph().raw_graph().raw_edges();
    check!(
        "SENSOR_BYTES",
        picker.pick(&sensors[0], ()).unwrap().len() == SENSOR_BYTES
    );

    for (list, expected) in islands::BOTH.into_iter().zip([(3, 0), (3, 1)]) {
        check!(format!("{list:?}"), {
            let all = islands::read(
                list,
                islands::encode(picker, &world.islands, list, &[0, 1, 2, 3, 4]),
            );
            all.fold((0, 0), |sum, one| {
                (sum.0 + one.members.len(), sum.1 + one.contacts.len())
            }) == expected
        });
    }
    check!("joint_keys", {
        let own = islands::encode(picker, &world.islands, List::Islands, &[island]);
        let own = islands::read(List::Islands, own).next().unwrap();
        let rope = world.impulse_joints.iter().next().unwrap().0;
        own.joint_keys().eq([islands::JointKey::of(rope)])
    });
    check!(
        "contact_places",
        islands::contact_places(&world.islands) == [(island, 0)]
    );
    check!(
        "due",
        !islands::due(picker, &world.islands, &world.bodies).anything
            && islands::due(picker, &IslandManager::new(), &world.bodies).anything
    );

    for (list, _, bytes) in super::flat::lists(set_refs!(world)) {
        check!(
            format!("the memory of {list:?}"),
            match list.set() {
                "islands" => super::pick::items(picker, &world.islands, list, 0..99) == bytes,
                "broad_phase" =>
                    super::pick::items(picker, &world.broad_phase, list, 0..99) == bytes,
                _ => super::pick::items(picker, phase, list, 0..99) == bytes,
            }
        );
    }
    let broad = &world.broad_phase;
    check!(
        "leaves",
        super::flat::are_leaves(
            super::flat::leaves(broad),
            super::pick::items(picker, broad, List::TreeLeaves, 0..99)
        )
    );
    check!("frame", broad_phase::frame(picker, broad) == 3);
    check!(
        "pairs",
        broad_phase::pairs(picker, broad)
            .iter()
            .map(|pair| words(pair))
            .eq([[0, 0, 1, 0, 1], [1, 0, 4, 0, 1]])
    );
    check!("partners", {
        let bytes = super::pick::items(picker, broad, List::Partners, 1..2);
        let mut copy = Default::default();
        broad_phase::write_partners(&mut copy, bytes);
        copy == broad.list::<broad_phase::Partners>(List::Partners)[1] && copy.1.len() == 2
    });
    check!(
        "moved_leaves",
        broad_phase::moved_leaves(broad).all(|slot| slot < 5)
    );
    check!(
        "optimizer",
        broad_phase::optimizer(picker, &BroadPhaseBvh::new()) == [0; 2]
    );
    check!(
        "is_stranded, is_put_off",
        !broad_phase::is_stranded(broad) && !broad_phase::is_put_off(broad)
    );
    check!("validate", validate::world(set_refs!(world)).is_ok());
    check!(
        "pending",
        pending::pack(&world.impulse_joints, &world.multibody_joints)
            .is_ok_and(|bytes| !bytes.is_empty())
    );
    check!("has_lost_an_edit", {
        let mut cut = probe().0;
        cut.remove_body(first);
        let lost = [&world, &cut].map(|world| pending::has_lost_an_edit(set_refs!(world)).unwrap());
        lost == [false, true]
    });
    check!("witness", {
        let mut world = probe().0;
        let sets = &mut (&mut world).into();
        let seals = super::witness::Seals::set(sets);
        super::witness::Witness::of(picker, set_refs!(sets));
        seals.lift(sets)
    });
    check!("lull", {
        let mut world = probe().0;
        world.step();
        let island = records::places(picker, &world.bodies[first])[1][0];
        let awake = |world: &PhysicsWorld| world.islands.num_active_bodies();
        let before = awake(&world);
        super::lull::lull(picker, &mut world, &[island], |_| false);
        world.bodies[first].set_linvel(Vector::X, true);
        let sets = (&mut world.bodies, &world.islands);
        super::lull::forget_pushes(picker, sets, false, |_, _| true);
        world.step();
        let lulled = awake(&world);
        world.wake_up(first, true);
        validate::world(set_refs!(world)).is_ok() && [lulled + 2, awake(&world)] == [before; 2]
    });
    assert_eq!(broken, [""; 0], "these no longer fit Rapier");
}

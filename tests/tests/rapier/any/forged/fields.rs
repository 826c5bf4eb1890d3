//! One test for each check in the adapter's `internals/validate/`, which forges just its field.

use std::sync::LazyLock;

use super::super::common::*;
use super::super::dim::forgery::{Field, Forgery, Original, steady, try_everything, voxels};

static STEADY: LazyLock<Original> = LazyLock::new(|| Original::of(&steady()));

const HUGE: u64 = 0xffff_fff0;
const NONE: u64 = u32::MAX as u64;

fn field(path: &str, number: usize) -> &'static Field {
    &STEADY.named(path)[number]
}

fn last(path: &str) -> &'static Field {
    STEADY.named(path).last().unwrap()
}

fn honest(field: &Field) -> u64 {
    STEADY.forgery.clone().get(field)
}

/// The first field of that path whose honest number `fits`.
fn field_where(path: &str, fits: impl Fn(u64) -> bool) -> &'static Field {
    let mut all = STEADY.named(path).iter();
    all.find(|field| fits(honest(field))).unwrap()
}

fn forged(forge: impl FnOnce(&mut Forgery)) -> Held {
    let mut forgery = STEADY.forgery.clone();
    forge(&mut forgery);
    forgery.received()
}

/// By a receiver that decodes all of it, and by one that decodes what differs and is unchanged.
#[track_caller]
fn assert_refused(cause: &str, forge: impl FnOnce(&mut Forgery)) {
    let forged = forged(forge);
    let whole = World::new().take(&forged).unwrap_err();
    for error in [whole, try_everything(&forged, &STEADY.held).unwrap_err()] {
        assert!(
            matches!(&error, Error::Decode(text) if text.contains(cause)),
            "{error}"
        );
    }
}

/// Tests that each put a number into a field, and expect an error with a cause.
macro_rules! refused {
    ($($name:ident: $field:expr => $number:expr, $cause:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_refused($cause, |forgery| forgery.set($field, $number));
        }
    )*};
}

const PLACE: &str = "manifolds.data.graph_pos";
const LEAVES: &str = "`broad_phase.tree.leaf_node_indices`";
const ASTRAY: &str = "has a branch that leads nowhere";
const DISAGREE: &str = "`narrow_phase.solver_contact_graph` and the manifolds";
const MATRIX: &str = "has a matrix whose size";

/// A path in the half of the tree's root that is a branch.
fn of_branch(name: &str) -> &'static Field {
    let is_branch = honest(field("tree.nodes.left.data", 0)) & 0xffff > 1;
    let side = if is_branch { "left" } else { "right" };
    field(&format!("tree.nodes.{side}.{name}"), 0)
}

refused! {
    a_body_of_a_soft_body_is_refused:
        field("value.soft_body.index", 1) => 0, "`bodies.soft_body`";
    a_collider_on_two_bodies_is_refused:
        field("value.colliders.index", 1) => 0, "`bodies.colliders` names slot 0 twice";
    a_place_beyond_all_bodies_is_refused:
        field("ids.active_set_id", 1) => HUGE, "`bodies.active_set_id`";

    a_circle_of_joints_is_refused:
        field("joint_graph.graph.edges.next.0", 0) => 0, "`impulse_joints.joint_graph`";
    a_circle_of_links_is_refused:
        field("connectivity_graph.graph.edges.next.0", 0) => 0, "connectivity_graph`";
    a_circle_of_contacts_is_refused:
        field("contact_graph.graph.edges.next.0", 0) => 0, "`narrow_phase.contact_graph`";
    a_circle_of_sensors_is_refused:
        field("intersection_graph.graph.edges.next.0", 0) => 0, "intersection_graph`";

    a_wrong_count_of_groups_is_refused:
        field("islands.islands.n", 0) => HUGE, "free list of `islands.islands`";
    a_free_group_beyond_all_is_refused:
        field("islands.free_islands", 0) => HUGE, "free list of `islands.islands`";
    a_wrong_count_of_islands_is_refused:
        field("persistent.islands.n", 0) => HUGE, "free list of `islands.persistent.islands`";
    a_free_island_beyond_all_is_refused:
        field("persistent.free_islands", 0) => HUGE, "free list of `islands.persistent.islands`";
    a_member_beyond_all_bodies_is_refused:
        field("persistent.islands.v.bodies.index", 0) => HUGE, "`islands.persistent.islands` names";
    a_body_that_is_awake_twice_is_refused:
        field("islands.islands.v.bodies.index", 0)
            => honest(field("islands.islands.v.bodies.index", 1)), "twice";

    a_branch_back_to_the_root_is_refused: of_branch("children") => 0, ASTRAY;
    a_branch_beyond_the_tree_is_refused: of_branch("children") => HUGE, ASTRAY;
    a_wrong_count_of_leaves_is_refused: of_branch("data") => 5000, "wrong count of leaves";
    a_leaf_beyond_the_tree_is_refused: field("tree.leaf_node_indices.v", 0) => HUGE, LEAVES;
    a_wrong_count_of_places_is_refused: field("tree.leaf_node_indices.n", 0) => 1, LEAVES;
    a_wrong_parent_is_refused: field("tree.parents", 1) => HUGE, "`broad_phase.tree.parents`";
    a_circle_in_a_mesh_is_refused:
        field("shape.bvh.nodes.left.children", 0) => 0, "the tree of a shape";
    a_circle_in_a_compound_is_refused:
        last("shape.bvh.nodes.left.data") => 2, "the tree of a shape";
    a_circle_in_voxels_is_refused:
        field("chunk_bvh.nodes.left.data", 0) => 2, "the tree of a shape";

    an_entry_for_a_missing_pair_is_refused:
        field("buckets.edge", 0) => HUGE, "names pair 4294967280, which is missing";
    an_entry_for_another_manifold_is_refused: field("buckets.manifold", 0) => 1, DISAGREE;
    an_entry_that_its_manifold_does_not_know_is_refused:
        field_where(PLACE, |place| place != NONE) => NONE, DISAGREE;
    a_manifold_with_the_place_of_another_is_refused:
        field_where(PLACE, |place| place != NONE && place != 0) => 0, DISAGREE;
    a_contact_with_a_body_beyond_all_is_refused:
        field("manifolds.data.solver_body_ids.0", 0) => HUGE, "`narrow_phase.solver_body_ids`";

    // In 3D, each of these sizes times the other overflows to the right number of values.
    a_mass_matrix_whose_size_overflows_is_refused:
        field("value.augmented_mass.1", 0) => 1 << 63 | 8, MATRIX;
    a_second_mass_matrix_whose_size_overflows_is_refused:
        field("value.acc_augmented_mass.2", 0) => 1 << 63 | 8, MATRIX;
    factors_whose_size_overflows_are_refused:
        field("value.inv_augmented_mass.lu.1", 0) => 1 << 63 | 8, MATRIX;
    a_jacobian_whose_size_overflows_is_refused:
        field("body_jacobians.2", 0) => 1 << 63 | 8, MATRIX;
    a_buffer_whose_size_overflows_is_refused: field("i_coriolis_dt.2", 0) => 1 << 63 | 8, MATRIX;
    linear_terms_of_a_wrong_size_are_refused: field("coriolis_v.2", 0) => u64::MAX, MATRIX;
    angular_terms_of_a_wrong_size_are_refused: field("coriolis_w.2", 0) => u64::MAX, MATRIX;
    more_locked_axes_than_there_are_is_refused:
        field("links.joint.data.locked_axes", 1) => 0xff, "`locked_axes`";
    more_degrees_of_freedom_than_velocities_is_refused: field("value.ndofs", 0) => 9, "`ndofs`";
    a_link_that_is_its_own_parent_is_refused:
        field("links.parent_internal_id", 1) => 1, "not in order";
    a_link_with_the_number_of_another_is_refused: field("links.internal_id", 1) => 2, "not in order";
    a_link_whose_columns_overflow_is_refused:
        field("links.assembly_id", 1) => u64::MAX, "`assembly_id`";
    a_link_among_the_columns_of_the_root_is_refused:
        field("links.assembly_id", 1) => 1, "`assembly_id`";
    a_multibody_beyond_any_solver_is_refused: field("value.solver_id", 1) => HUGE, "`solver_id`";
    a_coupling_whose_row_overflows_is_refused: field("couplings.dof2", 0) => u64::MAX, "`couplings`";
    a_kinematic_row_past_the_end_is_refused:
        field("first_to_remove", 1) => 1000, "`multibody_joints.augmented_mass_indices`";
}

#[test]
fn a_stale_kinematic_row_that_a_step_would_use_is_refused() {
    // The last body is the last link of the multibody that sleeps.
    assert_refused("`multibody_joints.augmented_mass_indices`", |forgery| {
        let ndofs = honest(field("value.ndofs", 1));
        forgery.set(field("first_to_remove", 1), ndofs + 1);
        forgery.set(last("activation.sleeping"), 0);
    });
}

#[test]
fn a_root_with_more_degrees_of_freedom_than_its_multibody_is_refused() {
    assert_refused("`ndofs`", |forgery| {
        forgery.set(field("value.ndofs", 0), 1);
        forgery.set(field("value.velocities.1", 0), 1);
        let ndofs = honest(field("value.ndofs", 0)) as usize;
        for number in (1..ndofs).rev() {
            forgery.repeat(field("value.velocities.0.item", number), 0);
        }
    });
}

#[test]
fn a_collider_of_a_soft_body_is_refused() {
    assert_refused("`colliders.deformable_mesh_ref`", |forgery| {
        let some = [&[1][..], &[0; 16]].concat();
        forgery.replace(field("deformable_mesh_ref.tag", 0), &some);
    });
}

#[test]
fn a_place_for_a_leaf_that_the_tree_lacks_is_refused() {
    assert_refused(LEAVES, |forgery| {
        let vacant = field_where("tree.leaf_node_indices.v.tag", |tag| tag == 0);
        forgery.replace(vacant, &[&[1][..], &HUGE.to_le_bytes()].concat());
    });
}

#[test]
fn more_parents_than_nodes_are_refused() {
    assert_refused("`broad_phase.tree.parents`", |forgery| {
        forgery.repeat(last("tree.parents.item"), 2);
    });
}

#[test]
fn a_free_node_that_is_in_the_tree_or_beyond_it_is_refused() {
    for node in [1, HUGE as u32] {
        assert_refused("`broad_phase.tree.free_wide_nodes`", |forgery| {
            let list = forgery.section("broad_phase.tree.free_wide_nodes");
            let len = list.len() - 8;
            list[len] = 1;
            list.extend(node.to_le_bytes());
        });
    }
}

#[test]
fn a_tree_that_would_overflow_the_stack_is_refused() {
    const NODES: u32 = 5000;
    let half = |below: u32, leaves: u32| {
        let corner = [0; 4 * DIM];
        [
            &corner[..],
            &below.to_le_bytes(),
            &corner,
            &leaves.to_le_bytes(),
        ]
        .concat()
    };
    assert_refused("more than 4096 levels", |forgery| {
        let chain = (0..NODES).flat_map(|node| [half(0, 1), half(node + 1, NODES - node)]);
        let bytes = u64::from(NODES).to_le_bytes().into_iter();
        *forgery.section("broad_phase.tree.nodes") = bytes.chain(chain.flatten()).collect();
    });
}

#[test]
fn a_circle_in_a_part_of_a_compound_is_refused() {
    let mut world = World::new();
    let part = (Pose::IDENTITY, voxels(0.0).shape);
    world.insert_collider(ColliderBuilder::compound(vec![part]), None);
    let original = Original::of(&world);
    let mut forgery = original.forgery.clone();
    forgery.set(&original.named("chunk_bvh.nodes.left.data")[0], 2);
    let error = World::new().take(&forgery.received()).unwrap_err();
    assert!(error.to_string().contains("the tree of a shape"), "{error}");
}

#[test]
fn a_list_for_a_colour_that_does_not_exist_is_refused() {
    assert_refused("one list for each colour", |forgery| {
        forgery.repeat(last("buckets.item"), 2);
    });
}

#[test]
fn a_second_entry_for_one_manifold_is_refused() {
    assert_refused(DISAGREE, |forgery| {
        let start = field("buckets.edge", 0).bytes.start;
        let mut items = STEADY.named("buckets.item").iter();
        forgery.repeat(items.find(|it| it.bytes.start == start).unwrap(), 2);
    });
}

/// The number of a pair that the solver works on, and the item of its one manifold.
fn solved() -> (usize, &'static Field) {
    let number = honest(field("buckets.edge", 0)) as usize;
    let pair = field("contact_graph.graph.edges.item", number);
    let mut manifolds = STEADY.named("contacts.manifolds.item").iter();
    let manifold = manifolds.find(|one| pair.bytes.contains(&one.bytes.start));
    (number, manifold.unwrap())
}

fn span(bytes: std::ops::Range<usize>) -> Field {
    let any = field("buckets.edge", 0).clone();
    Field { bytes, ..any }
}

#[test]
fn an_entry_for_a_soft_pair_is_refused() {
    let (number, _) = solved();
    // The links of the edge come after its contacts.
    let start = field("weight.contacts.tag", number).bytes.start;
    let end = field("contact_graph.graph.edges.next.0", number);
    assert_refused("missing or soft", |forgery| {
        forgery.replace(&span(start..end.bytes.start), &[1, 0, 0, 0, 1]);
    });
}

#[test]
fn clusters_for_a_pair_of_one_manifold_are_refused() {
    let (_, manifold) = solved();
    assert_refused("`narrow_phase.solver_clusters`", |forgery| {
        let clusters = [&1u64.to_le_bytes()[..], forgery.bytes(manifold).unwrap()].concat();
        let end = manifold.bytes.end;
        forgery.replace(&span(end..end + 8), &clusters);
    });
}

/// `detect_collisions` leaves such a manifold in an honest world.
#[test]
fn an_entry_for_a_manifold_without_contacts_is_dropped_by_the_next_step() {
    let (number, manifold) = solved();
    let contacts = STEADY.named("manifolds.data.solver_contacts.item").iter();
    let own = contacts.filter(|one| manifold.bytes.contains(&one.bytes.start));
    let forged = forged(|forgery| own.rev().for_each(|one| _ = forgery.repeat(one, 0)));
    let mut world = taken(&forged);
    let pair = world.contact_pairs().nth(number).unwrap();
    assert!(!pair.has_any_active_contact());
    world.step();
    let after = Original::of(&world);
    let [before, after] = [&*STEADY, &after].map(|tick| tick.named("buckets.edge").len());
    assert_eq!(after, before - 1);
}

//! The lists in Rapier's sets that this crate knows by name.

macro_rules! lists {
    ($($(#[$doc:meta])* $name:ident = $set:literal $(. $field:literal)+;)*) => {
        /// One list, which is one section of a tick.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum List {
            $($(#[$doc])* $name),*
        }

        impl List {
            pub const ALL: [Self; [$($set),*].len()] = [$(Self::$name),*];

            /// The field of `PhysicsWorld` that has it.
            pub fn set(self) -> &'static str {
                [$($set),*][self as usize]
            }

            /// The fields that lead from there to it.
            pub fn path(self) -> &'static [&'static str] {
                const PATHS: &[&[&str]] = &[$(&[$($field),+]),*];
                PATHS[self as usize]
            }
        }
    };
}

lists! {
    /// The bodies that are awake, and each group of them that fell asleep together.
    Groups = "islands" . "islands" . "v";
    /// Each island's bodies, and the contacts and joints that link them.
    Islands = "islands" . "persistent" . "islands" . "v";
    /// The vacant places among those.
    FreeIslands = "islands" . "persistent" . "free_islands";
    /// For each contact pair, its island and its place there.
    ContactPlaces = "islands" . "persistent" . "contact_link_locs";
    /// The same for each joint.
    JointPlaces = "islands" . "persistent" . "joint_link_locs";

    TreeNodes = "broad_phase" . "tree" . "nodes";
    TreeParents = "broad_phase" . "tree" . "parents";
    TreeLeaves = "broad_phase" . "tree" . "leaf_node_indices" . "v";
    /// The colliders whose boxes overlap, sorted.
    Pairs = "broad_phase" . "pairs";
    /// The same by collider.
    Partners = "broad_phase" . "pair_adjacency" . "data";
    /// The colliders whose boxes the last update changed.
    UpdatedLeaves = "broad_phase" . "prev_updated_leaves";
    /// Those whose boxes were set since.
    SetBoxes = "broad_phase" . "pending_set_aabb";

    ContactNodes = "narrow_phase" . "contact_graph" . "graph" . "nodes";
    Contacts = "narrow_phase" . "contact_graph" . "graph" . "edges";
    SensorNodes = "narrow_phase" . "intersection_graph" . "graph" . "nodes";
    Sensors = "narrow_phase" . "intersection_graph" . "graph" . "edges";
    /// For each collider, its node in each of the two graphs.
    NodePlaces = "narrow_phase" . "graph_indices" . "data";
    /// For each body, the solver's colours that its contacts have.
    Colours = "narrow_phase" . "body_solver_color_masks";
    /// For each contact pair, whether the solver wants it.
    Hints = "narrow_phase" . "pair_solver_hints";
    Buckets = "narrow_phase" . "solver_contact_graph" . "buckets";
    /// For each contact pair, its place among those that report forces.
    ForcePlaces = "narrow_phase" . "force_event_pos";

    Bodies = "bodies" . "bodies" . "items";
    ModifiedBodies = "bodies" . "modified_bodies";

    Colliders = "colliders" . "colliders" . "items";
    ModifiedColliders = "colliders" . "modified_colliders";
    RemovedColliders = "colliders" . "removed_colliders";

    JointNodes = "impulse_joints" . "joint_graph" . "graph" . "nodes";
    Joints = "impulse_joints" . "joint_graph" . "graph" . "edges";
    Multibodies = "multibody_joints" . "multibodies" . "items";
    SoftBodies = "soft_bodies" . "bodies" . "items";
}

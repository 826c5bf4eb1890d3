//! The debug view.

use bevy::gizmos::GizmoPlugin;

use super::*;

#[test]
fn colliders_joints_and_contacts_are_drawn_and_each_can_be_switched_off() {
    let lines = |choose: fn(&mut PhysicsGizmos)| {
        let mut app = alone(default());
        app.add_plugins(AssetPlugin::default())
            .init_asset::<Mesh>()
            .init_asset::<bevy::mesh::skinning::SkinnedMeshInverseBindposes>()
            .add_plugins((GizmoPlugin, PhysicsGizmosPlugin));
        choose(
            app.world_mut()
                .resource_mut::<GizmoConfigStore>()
                .config_mut()
                .1,
        );
        spawn(&mut app, ground());
        let [a, b] = [0.0, 2.0].map(|x| spawn(&mut app, ball(x, 0.5)));
        physics_of(app.world_mut()).tie(a, b, hinge().local_anchor1(at(2.0, 0.0)));
        run_to(&mut app, 5);
        let gizmos = app.world().resource::<Assets<GizmoAsset>>().iter();
        gizmos
            .map(|(_, gizmo)| gizmo.buffer().list_positions.len())
            .sum::<usize>()
    };
    let all = lines(|_| {});
    let parts: [fn(&mut PhysicsGizmos); 3] = [
        |it| it.colliders = false,
        |it| it.joints = false,
        |it| it.contacts = false,
    ];
    let parts = parts.map(|switch_off| all - lines(switch_off));
    assert!(
        parts.iter().all(|part| *part > 0) && parts.iter().sum::<usize>() == all,
        "{parts:?}"
    );
}

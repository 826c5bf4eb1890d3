use memory_rapier2d::{Error, Memory, World, rapier::prelude::*};

fn main() -> Result<(), Error> {
    let mut world = World::new();
    let (ball, _) = world.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.5));
    let start = world.hold()?;
    for kick in [0.0, 5.0, 0.0] {
        world.take(&start)?;
        let body = world.body_mut(ball).unwrap();
        body.set_linvel(Vector::Y * kick, true);
        (0..60).for_each(|_| world.step());
        let height = world.bodies[ball].translation().y;
        println!("height {height:.2}, digest {:x}", world.hold()?.digest());
    }
    Ok(())
}

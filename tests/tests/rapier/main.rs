//! The Rapier adapters against plain Rapier that never went back. Each topic in `any/` runs in
//! both dimensions.

#![allow(clippy::duplicate_mod, dropping_copy_types)]

macro_rules! dimension {
    ($name:ident) => {
        #[path = "any"]
        mod $name {
            use memory_tests::$name as dim;

            mod caches;
            mod common;
            mod desync;
            mod forged;
            mod golden;
            mod joints;
            mod laws;
            mod loans;
            mod narrow;
            mod portable;
            mod quarantine;
            mod random;
            mod records;
            mod replay;
            mod reuse;
            mod rows;
            mod sharing;
            mod soft;
            mod tracking;
            mod traps;
            mod view;
        }
    };
}
dimension!(d2);
dimension!(d3);

#[test]
fn a_tick_of_the_other_dimension_is_refused_by_name() {
    use memory_rapier3d::{Held, Memory, World};
    use memory_tests::d3::{game::image, scenes::stacks};

    let flat = memory_rapier2d::World::new().hold().unwrap();
    let mut world = World::from(stacks(5));
    let before = image(&world);
    for held in [Held::from_bytes(&flat.to_bytes().unwrap()).unwrap(), flat] {
        let message = world.take(&held).unwrap_err().to_string();
        assert!(
            message.contains("rapier2d") && message.contains("rapier3d"),
            "{message}"
        );
    }
    assert!(image(&world) == before);
}

#[test]
fn two_types_of_one_name_are_not_mixed_up() {
    use memory_core::{Error, Held, Memory, Rows, Value};
    mod a {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct State(pub u32);
    }
    mod b {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct State(pub f32);
    }

    let mut rows = Rows::new();
    rows.insert("a", Value::new(a::State(1)));
    rows.insert("b", Value::new(b::State(2.0)));
    let held = rows.hold().unwrap();
    rows.remove("a");
    let from_bytes = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    assert!(matches!(rows.take(&from_bytes), Err(Error::Row { .. })));
    rows.insert("b", Value::new(a::State(3)));
    rows.take(&held).unwrap();
    assert_eq!(rows.value::<a::State>("a").unwrap().0, 1);
    assert_eq!(rows.value::<b::State>("b").unwrap().0, 2.0);
}

#[test]
fn a_vehicle_comes_back_with_the_world() {
    use memory_rapier3d::rapier::control::{DynamicRayCastVehicleController as Car, WheelTuning};
    use memory_rapier3d::{Memory, Rows, Value, World, rapier::prelude::*};
    use memory_tests::d3::{game::motion, scenes};

    let build = || {
        let mut world = scenes::ground();
        let (chassis, _) = world.insert(
            scenes::dynamic(Vector::Y * 0.5),
            scenes::block(1.0, 0.2, 0.6),
        );
        let mut car = Car::new(chassis);
        for (x, z) in [(0.8, 0.5), (0.8, -0.5), (-0.8, 0.5), (-0.8, -0.5)] {
            car.add_wheel(
                Vector::new(x, -0.1, z),
                -Vector::Y,
                Vector::Z,
                0.3,
                0.15,
                &WheelTuning::default(),
            );
        }
        (world, car)
    };
    let drive = |world: &mut PhysicsWorld, car: &mut Car, steering| {
        (
            car.wheels_mut()[0].engine_force,
            car.wheels_mut()[0].steering,
        ) = (3.0, steering);
        let filter = QueryFilter::exclude_dynamic();
        let dispatcher = world.narrow_phase.query_dispatcher();
        let queries = world.broad_phase.as_query_pipeline_mut(
            dispatcher,
            &mut world.bodies,
            &mut world.colliders,
            filter,
        );
        car.update_vehicle(world.integration_parameters.dt, queries);
        world.step();
    };
    let ((world, car), (mut oracle, mut true_car)) = (build(), build());
    let mut rows = Rows::new();
    rows.insert("physics", World::from(world));
    rows.insert("car", Value::new(car));
    for _ in 0..60 {
        let held = rows.hold().unwrap();
        for steering in [-0.5, 0.2] {
            rows.take(&held).unwrap();
            let (world, car) = rows
                .get_pair_mut::<World, Value<Car>>("physics", "car")
                .unwrap();
            drive(world, car, steering);
        }
        drive(&mut oracle, &mut true_car, 0.2);
    }
    assert!(motion(rows.get::<World>("physics").unwrap()) == motion(&oracle));
    let spun = rows.value::<Car>("car").unwrap().wheels()[0].rotation;
    assert!(spun != 0.0 && spun == true_car.wheels()[0].rotation);
}

//! A tick costs the records that changed, wherever they lie and however long they go on changing.

use super::common::*;
use super::dim::levels;

fn settled(mut world: PhysicsWorld) -> World {
    steps(&mut world, 60);
    let world = World::from(world);
    world.hold().unwrap();
    world
}

/// The heap that a step, a hold and a digest add while the tick is kept, on average.
fn kept_a_tick(world: &mut World, ticks: usize) -> i64 {
    let mut kept = Vec::with_capacity(ticks);
    let added = allocation_counter::measure(|| {
        for _ in 0..ticks {
            world.step();
            kept.push(world.hold().unwrap());
            kept[kept.len() - 1].digest();
        }
    });
    added.bytes_current / ticks as i64
}

#[test]
fn movers_among_sleepers_cost_what_they_cost_side_by_side() {
    let [together, apart] = [scenes::sleepy, levels::scattered].map(|build| {
        let mut world = settled(build(950, 50));
        kept_a_tick(&mut world, 2);
        let kept = kept_a_tick(&mut world, 30);
        (kept, world.last_hold().unwrap().encoded_bytes)
    });
    assert!(
        2 * apart.0 < 3 * together.0 && 2 * apart.1 < 3 * together.1,
        "{apart:?} against {together:?}"
    );
}

#[test]
fn a_long_run_of_changes_leaves_no_chain() {
    let mut world = settled(levels::scattered(950, 5));
    let mut play = |ticks: std::ops::Range<usize>| {
        for tick in ticks {
            // Another sleeper each time, so that records that changed once pile up if they can.
            let sleeper = body_in(&world, 1 + tick * 37 % 950);
            world.body_mut(sleeper).unwrap().user_data = tick as u128;
            world.step();
            world.hold().unwrap().digest();
        }
    };
    play(0..200);
    let grown = allocation_counter::measure(|| play(200..800)).bytes_current;
    let size = image(&world).len() as i64;
    assert!(
        grown < size / 20,
        "{grown} bytes more, in a world of {size}"
    );
    assert!(kept_a_tick(&mut world, 10) < size / 20);
}

#[test]
fn a_world_at_rest_after_a_busy_spell_keeps_no_busy_tick_alive() {
    let mut world = World::from(scenes::sleepy(300, 0));
    let busy = allocation_counter::measure(|| {
        for _ in 0..5 {
            world.step();
            world.hold().unwrap();
        }
    });
    assert_eq!(world.islands.num_active_bodies(), 300);
    let calm = allocation_counter::measure(|| {
        for _ in 0..150 {
            world.step();
            world.hold().unwrap();
        }
    });
    assert_eq!(world.islands.num_active_bodies(), 0);
    assert!(
        calm.bytes_current < busy.bytes_current / 10,
        "{calm:?} after {busy:?}"
    );
    assert!(kept_a_tick(&mut world, 20) < image(&world).len() as i64 / 40);
}

#[test]
fn a_tick_from_a_delta_does_not_keep_its_base_alive() {
    let mut world = World::from(scenes::stacks(300));
    steps(&mut world, 5);
    let (start, mut kept) = (world.hold().unwrap(), None);
    let heap = allocation_counter::measure(|| {
        let mut world = taken(&start);
        let base = world.hold().unwrap();
        world.step();
        let delta = world.hold().unwrap().delta_from(&base).unwrap();
        kept = Some(Held::from_delta(&base, &delta).unwrap());
    });
    let size = kept.unwrap().image().unwrap().len() as i64;
    assert!(heap.bytes_current < 2 * size, "{heap:?} for {size}");
}

#[test]
fn a_busy_tick_makes_its_pages_without_copying_them() {
    let mut world = World::from(scenes::stacks(300));
    steps(&mut world, 5);
    let held = world.hold().unwrap();
    let heap = allocation_counter::measure(|| _ = held.sections());
    assert!(
        heap.bytes_total < image(&world).len() as u64 / 3,
        "{heap:?}"
    );
}

#[test]
fn a_delta_between_busy_ticks_carries_a_shape_that_alone_differs() {
    let [base, held] = [0.5, 0.6].map(|radius| {
        let mut world = World::new();
        world.insert_collider(ColliderBuilder::ball(radius).mass(1.0), None);
        world.hold().unwrap()
    });
    let read = Held::from_delta(&base, &held.delta_from(&base).unwrap()).unwrap();
    assert!(read.image().unwrap() == held.image().unwrap());
}

#[test]
fn one_body_with_most_of_the_colliders_makes_a_world_busy() {
    let mut world = World::from(scenes::sleepy(100, 0));
    let raft = world.insert_body(dynamic(Vector::Y * 900.0));
    for index in 0..1000 {
        let plank = ColliderBuilder::ball(0.1).translation(Vector::X * index as Real);
        world.insert_collider(plank, Some(raft));
    }
    for _ in 0..70 {
        world.step();
        world.hold().unwrap();
    }
    let reason = world.last_hold().unwrap().full_because.unwrap();
    assert!(world.islands.num_active_bodies() == 1 && reason.to_string().contains("half of"));
}

#[test]
fn ticks_of_every_form_take_each_other() {
    // Tiny, whole, compared and followed: each is taken by a world that was last in each form.
    let builds: [fn() -> PhysicsWorld; 4] = [
        || levels::tiny(10),
        || scenes::churn(60, 1),
        || scenes::sleepy(60, 90),
        || levels::scattered(200, 10),
    ];
    let worlds = || builds.map(|build| settled(build()));
    for (mut source, build) in worlds().into_iter().zip(builds) {
        source.step();
        let held = source.hold().unwrap();
        for (index, mut world) in worlds().into_iter().enumerate() {
            let mut oracle = Oracle(settled(build()).into_inner());
            oracle.step();
            steps(&mut world, index % 2);
            world.take(&held).unwrap();
            assert!(world.hold().unwrap().digest() == held.digest() || !bytes_are_stable());
            assert_same_future(&mut world, &mut oracle, 3);
            assert!(world.hold().unwrap().image().unwrap() == image(&world));
        }
    }
}

#[cfg(feature = "parallel")]
#[test]
fn any_number_of_threads_give_the_same_bytes() {
    let all = [1, 2, 3].map(|threads| {
        let mut world = World::from(scenes::stacks(2000));
        (world.physics_pipeline.configure_thread_pool(threads)).unwrap();
        steps(&mut world, 3);
        let held = world.hold().unwrap();
        let digest = held.digest();
        assert!(held.image().unwrap() == image(&world));
        world.remove_body(body_in(&world, 7));
        steps(&mut world, 2);
        world.take(&held).unwrap();
        assert!(held.image().unwrap() == image(&world));
        (digest, held.to_bytes().unwrap())
    });
    assert!(all[0] == all[1] && all[0] == all[2]);
}

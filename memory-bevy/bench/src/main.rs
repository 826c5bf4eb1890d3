//! What the plugin and bevy_ggrs add to the holds, takes and steps of a rollback.
//!
//! Each contender does what one update of a SyncTest session with a check distance of 7 does: a
//! take, eight steps and seven holds. They take turns, in a random order.

use std::time::{Duration, Instant};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{
    LoadWorld, LoadWorldSystems, LocalInputs, RollbackFrameCount, SaveWorld, SaveWorldSystems,
};
use memory_bevy::memory_rewind::{Held, History, Memory};
use memory_tests::d3::catalogue::WARM_UP;

type Config = GgrsConfig<u8>;

const DISTANCE: u64 = 7;
const ROUNDS: usize = 180;
/// The scene's bodies are the ground, the cubes and then these.
const BALLS: usize = 250;

/// With `threads`, its schedules keep Bevy's default executor.
fn app(threads: bool) -> App {
    let session = SessionBuilder::<Config>::new().with_check_distance(DISTANCE as usize);
    let read = |mut commands: Commands| {
        commands.insert_resource(LocalInputs::<Config>([(0, 0), (1, 0)].into()));
    };
    let mut app = App::new();
    app.add_plugins(MinimalPlugins)
        .add_plugins(GgrsPlugin::<Config>::default())
        .init_schedule(GgrsSchedule)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_nanos(
            16_666_667,
        )))
        .insert_resource(Session::SyncTest(
            session.start_synctest_session().expect("it is valid"),
        ))
        .add_systems(ReadInputs, read);
    if !threads {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
    // The first update has no time in it.
    app.update();
    app
}

/// bevy_ggrs with that many `Rollback` entities, and no physics.
fn ggrs_alone(threads: bool, entities: usize) -> App {
    let mut app = app(threads);
    for _ in 0..entities {
        app.world_mut().spawn((Rollback, Transform::default()));
    }
    app
}

/// The calls that the plugin makes, with no Bevy.
struct Direct<W> {
    world: W,
    step: fn(&mut W),
    history: History,
    frame: u64,
    /// Whether it takes each digest too, as the checksum needs.
    is_digested: bool,
}

impl<W: Memory> Direct<W> {
    fn update(&mut self) {
        let from = if self.frame > DISTANCE {
            self.frame - DISTANCE
        } else {
            self.frame
        };
        if from < self.frame {
            self.history
                .take(from, &mut self.world)
                .expect("it is kept");
        }
        for frame in from..=self.frame {
            if frame > from || from == self.frame {
                let held = self.history.hold(frame, &self.world).expect("it holds");
                std::hint::black_box(self.is_digested.then(|| held.digest()));
            }
            (self.step)(&mut self.world);
        }
        self.frame += 1;
    }
}

/// The control: three systems on the main thread that make the direct calls and nothing else.
fn bare_systems<W: Memory + 'static>(threads: bool, direct: Direct<W>) -> App {
    let save = |direct: NonSendMut<Direct<W>>, frame: Res<RollbackFrameCount>| {
        let Direct { history, world, .. } = direct.into_inner();
        history.hold(frame.0 as u64, world).expect("it holds");
    };
    let load = |direct: NonSendMut<Direct<W>>, frame: Res<RollbackFrameCount>| {
        let Direct { history, world, .. } = direct.into_inner();
        history.take(frame.0 as u64, world).expect("it is kept");
    };
    let step = |mut direct: NonSendMut<Direct<W>>| (direct.step)(&mut direct.world);
    let mut app = ggrs_alone(threads, BALLS);
    app.insert_non_send(direct)
        .add_systems(SaveWorld, save.before(SaveWorldSystems::Checksum))
        .add_systems(LoadWorld, load.after(LoadWorldSystems::Mapping))
        .add_systems(GgrsSchedule, step);
    app
}

fn quantiles(samples: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4])
}

/// Prints a row. `apps` have the cubes as scenery, and as bodies.
fn race<W: Memory + 'static>(
    name: &str,
    threads: bool,
    bodies: usize,
    worlds: [W; 3],
    step: fn(&mut W),
    apps: [App; 2],
    held: fn(&App, i32) -> Option<Held>,
) {
    let [mut plain, mut digested, bare] = worlds.map(|world| Direct {
        world,
        step,
        history: History::new(16),
        frame: 0,
        is_digested: false,
    });
    digested.is_digested = true;
    let mut bare = bare_systems(threads, bare);
    let [mut scenery, mut all] = apps;
    let [mut ggrs_few, mut ggrs_all] = [BALLS, bodies].map(|count| ggrs_alone(threads, count));
    let mut contenders: [&mut dyn FnMut(); 7] = [
        &mut || plain.update(),
        &mut || digested.update(),
        &mut || scenery.update(),
        &mut || all.update(),
        &mut || ggrs_few.update(),
        &mut || ggrs_all.update(),
        &mut || bare.update(),
    ];
    let mut rng = fastrand::Rng::with_seed(0);
    let rounds = (0..(WARM_UP + 2 * DISTANCE) as usize + ROUNDS).map(|_| {
        let (mut times, mut order) = ([0.0; 7], [0, 1, 2, 3, 4, 5, 6]);
        rng.shuffle(&mut order);
        for who in order {
            let start = Instant::now();
            contenders[who]();
            times[who] = start.elapsed().as_secs_f64() * 1e6;
        }
        times
    });
    let rounds = Vec::from_iter(rounds);
    let rounds = &rounds[rounds.len() - ROUNDS..];

    let last = plain.frame - 1;
    let kept = [&scenery, &all].map(|app| {
        assert_eq!(
            app.world().resource::<RollbackFrameCount>().0 as u64,
            plain.frame
        );
        held(app, last as i32)
    });
    let control = bare.world().non_send::<Direct<W>>().history.get(last);
    for ours in kept.iter().map(Option::as_ref).chain([control]) {
        let [ours, theirs] =
            [ours, plain.history.get(last)].map(|held| held.expect("it is kept").digest());
        assert_eq!(ours, theirs, "the contenders have played different games");
    }

    let micros = |who: usize| quantiles(rounds.iter().map(|times| times[who]))[1];
    // What `who` takes beyond the direct calls and bevy_ggrs alone, as a share of those calls.
    let added = |who: usize, ggrs: Option<usize>| {
        let added = |times: &[f64; 7]| times[who] - ggrs.map_or(0.0, |ggrs| times[ggrs]) - times[0];
        let [low, median, high] =
            quantiles(rounds.iter().map(|times| 100.0 * added(times) / times[0]));
        format!("{median:.0}% ({low:.0} to {high:.0})")
    };
    println!(
        "| {name} | {:.0} | {} | {} | {} | {} | {:.0} | {:.0} |",
        micros(0),
        added(1, None),
        added(6, Some(4)),
        added(2, Some(4)),
        added(3, Some(5)),
        micros(4),
        micros(5),
    );
}

macro_rules! measure {
    ($threads:ident, $label:literal, $dim:ident, $scenes:ident, $adapter:ident) => {
        for cubes in [memory_tests::$scenes::catalogue::CUBES, 20_000] {
            use memory_bevy::$dim::{Body, Physics, PhysicsPlugin, $adapter::World};

            let scene = memory_tests::$scenes::catalogue::Scene::Sleepy(cubes);
            let name = format!("{}/{}", $label, scene.name());
            if std::env::args().nth(1).is_some_and(|only| only != name) {
                continue;
            }
            let built = scene.build();
            let with_plugin = |scenery: usize| {
                let mut app = app($threads);
                app.add_plugins(PhysicsPlugin::default());
                for (slot, (_, body)) in built.bodies.iter().enumerate() {
                    let collider = built.colliders[body.colliders()[0]].clone();
                    let body = Body::new(body.clone()).collider(collider);
                    match slot < scenery {
                        true => app.world_mut().spawn(body.scenery()),
                        false => app.world_mut().spawn(body),
                    };
                }
                app
            };
            let apps = [1 + cubes, 0].map(with_plugin);
            let worlds = [(); 3].map(|()| World::from(scene.build()));
            race(
                &name,
                $threads,
                built.bodies.len(),
                worlds,
                World::step,
                apps,
                |app, frame| app.world().resource::<Physics>().held(frame).cloned(),
            );
        }
    };
}

fn main() {
    println!("What each adds to the direct calls: medians, and quartiles in brackets.");
    for (threads, title) in [
        (false, "On one thread"),
        (true, "With Bevy's default executor"),
    ] {
        println!(
            "\n{title}:\n\n| Scene | Direct calls, µs | Digests alone | Bare systems \
             | Plugin, cubes as scenery | Plugin, cubes as bodies \
             | bevy_ggrs, cubes as scenery, µs | bevy_ggrs, cubes as bodies, µs |"
        );
        println!("|---|{}", "--:|".repeat(7));
        measure!(threads, "3d", dim3, d3, memory_rapier3d);
        measure!(threads, "2d", dim2, d2, memory_rapier2d);
    }
}

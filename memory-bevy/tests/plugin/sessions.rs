//! Apps, GGRS sessions for them, and a network in memory.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_ggrs::ggrs::{self, DesyncDetection, Frame, NonBlockingSocket};
use bevy_ggrs::prelude::*;
use bevy_ggrs::{
    AdvanceWorld, ConfirmedFrameCount, LoadWorld, LocalInputs, LocalPlayers, RollbackFrameCount,
    SaveWorld,
};
use memory_bevy::{DesyncReport, Input, MatchPlugin, PhysicsError};
use serde::{Deserialize, Serialize};

pub type Config = GgrsConfig<Pad, usize>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    pub stick: u8,
    pub fires: bool,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let fires = false;
        Self { fires, ..*self }
    }
}

/// How many updates an app has in a second, and how many it owes.
#[derive(Resource)]
struct Pace(f64, f64);

pub fn set_rate(app: &mut App, rate: f64) -> &mut App {
    let update = Duration::from_nanos((1e9 / rate).ceil() as u64);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(update))
        .insert_resource(Pace(rate, 0.0))
}

/// Runs the updates of a sixtieth of a second.
pub fn pass(app: &mut App) {
    let mut pace = app.world_mut().resource_mut::<Pace>();
    let due = pace.1 + pace.0 / 60.0;
    pace.1 = due.fract();
    (0..due as usize).for_each(|_| app.update());
}

/// Decides the inputs.
#[derive(Resource, Default)]
pub struct Seed(pub u64);

/// All that an app has been told of one kind.
#[derive(Resource)]
pub struct Log<T>(pub Vec<T>);

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

pub fn log<T: Send + Sync + 'static>(app: &App) -> &[T] {
    &app.world().resource::<Log<T>>().0
}

pub fn keep_log<T: Message>(app: &mut App) {
    app.add_message::<T>();
    let keep = |mut messages: ResMut<Messages<T>>, mut log: ResMut<Log<T>>| {
        log.0.extend(messages.drain());
    };
    app.init_resource::<Log<T>>().add_systems(Last, keep);
}

/// An app in which each update lasts one frame.
pub fn bare_app() -> App {
    bare_app_with(default())
}

pub fn bare_app_with(ggrs: GgrsPlugin<Config>) -> App {
    let mut app = app_without_ggrs();
    app.add_plugins(ggrs).add_systems(ReadInputs, read_inputs);
    app
}

/// One that can play every kind of match.
pub fn app_for_matches() -> App {
    let mut app = app_without_ggrs();
    let matches = MatchPlugin::<Pad>::default().with_ggrs::<Config>();
    app.add_plugins((matches, GgrsPlugin::<Config>::default()));
    app
}

pub fn app_without_ggrs() -> App {
    let mut app = App::new();
    set_rate(&mut app, 60.0)
        .add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin))
        .init_resource::<Seed>()
        .init_resource::<Log<SyncTestMismatch>>()
        .add_observer(
            |event: On<SyncTestMismatch>, mut log: ResMut<Log<SyncTestMismatch>>| {
                log.0.push(event.clone());
            },
        );
    keep_log::<PhysicsError>(&mut app);
    keep_log::<DesyncReport>(&mut app);
    app
}

impl Seed {
    /// Each input lasts two frames, so half of the predictions hold.
    pub fn pad(&self, frame: Frame, player: usize) -> Pad {
        let seed = self.0 << 32 | (frame as u64 / 2) << 1 | player as u64;
        let stick = fastrand::Rng::with_seed(seed).u8(..);
        Pad { stick, ..default() }
    }
}

fn read_inputs(
    mut commands: Commands,
    players: Res<LocalPlayers>,
    frame: Res<RollbackFrameCount>,
    seed: Res<Seed>,
) {
    let input = |player: usize| (player, seed.pad(frame.0, player));
    let inputs = players.0.iter().copied().map(input).collect();
    commands.insert_resource(LocalInputs::<Config>(inputs));
}

pub fn frame(app: &App) -> Frame {
    app.world().resource::<RollbackFrameCount>().0
}

pub fn confirmed(app: &App) -> Frame {
    app.world().resource::<ConfirmedFrameCount>().0
}

/// Starts a session that goes back `distance` frames at each frame. With 0 it never does.
pub fn sync_test(app: &mut App, distance: usize) {
    let builder = SessionBuilder::<Config>::new().with_check_distance(distance);
    app.insert_resource(Session::SyncTest(builder.start_synctest_session().unwrap()));
}

#[track_caller]
pub fn assert_untroubled(app: &App) {
    let reports = log::<DesyncReport>(app);
    assert!(reports.is_empty(), "{}", reports[0]);
    let (errors, mismatches) = (log::<PhysicsError>(app), log::<SyncTestMismatch>(app));
    assert!(
        errors.is_empty() && mismatches.is_empty(),
        "{errors:?} {mismatches:?}"
    );
}

#[track_caller]
pub fn run_to(app: &mut App, last: Frame) {
    while frame(app) < last {
        app.update();
        assert_untroubled(app);
    }
}

/// Makes GGRS's requests by hand, as bevy_ggrs would run them. No frame is ever confirmed.
pub trait Requests {
    fn save(&mut self) -> &mut Self;
    fn load(&mut self, frame: Frame) -> &mut Self;
    /// Advances by one frame, and does not save.
    fn advance(&mut self) -> &mut Self;
    /// Advances by one frame, in which `act` is done before the step, and saves.
    fn play(&mut self, act: impl FnOnce(&mut World) + Send + Sync + 'static) -> &mut Self;
    /// Runs the output, as the end of an update does.
    fn show(&mut self) -> &mut Self;

    fn wait(&mut self, frames: usize) -> &mut Self {
        (0..frames).fold(self, |app, _| app.play(|_| {}))
    }
}

pub type Action = Box<dyn FnOnce(&mut World) + Send + Sync>;

#[derive(Resource, Default)]
struct Act(Option<Action>);

/// Prepares an app for [`Requests`].
pub fn by_hand(mut app: App) -> App {
    let act = |world: &mut World| {
        if let Some(act) = world.resource_mut::<Act>().0.take() {
            act(world);
        }
    };
    app.init_resource::<Act>()
        .init_resource::<RollbackFrameRate>()
        .add_systems(
            GgrsSchedule,
            act.in_set(memory_bevy::PhysicsSystems::BeforeStep),
        )
        // The real driver would find no session, and count from 0 again.
        .configure_sets(PreUpdate, bevy_ggrs::RunGgrsSystems.run_if(|| false))
        .insert_resource(ConfirmedFrameCount(-1))
        // So that what is drawn catches up with the frames.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )));
    app.world_mut()
        .remove_resource::<bevy_ggrs::MaxPredictionWindow>();
    app.update();
    app
}

impl Requests for App {
    fn save(&mut self) -> &mut Self {
        self.world_mut().run_schedule(SaveWorld);
        self
    }

    fn load(&mut self, frame: Frame) -> &mut Self {
        self.insert_resource(RollbackFrameCount(frame));
        self.world_mut().run_schedule(LoadWorld);
        self
    }

    fn advance(&mut self) -> &mut Self {
        self.insert_resource(RollbackFrameCount(frame(self) + 1));
        self.world_mut().run_schedule(AdvanceWorld);
        self
    }

    fn play(&mut self, act: impl FnOnce(&mut World) + Send + Sync + 'static) -> &mut Self {
        self.insert_resource(Act(Some(Box::new(act))));
        self.advance().save()
    }

    fn show(&mut self) -> &mut Self {
        self.update();
        self
    }
}

/// Packets on their way to each of three apps, with the round in which they arrive and the sender.
#[derive(Default)]
struct Wire {
    round: usize,
    to: [VecDeque<(usize, usize, ggrs::Message)>; 3],
}

struct Socket {
    wire: Arc<Mutex<Wire>>,
    own: usize,
    lag: usize,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &ggrs::Message, peer: &usize) {
        let wire = &mut *self.wire.lock().unwrap();
        wire.to[*peer].push_back((wire.round + self.lag, self.own, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, ggrs::Message)> {
        let wire = &mut *self.wire.lock().unwrap();
        let due = || wire.to[self.own].pop_front_if(|(round, ..)| *round <= wire.round);
        std::iter::from_fn(due)
            .map(|(_, from, message)| (from, message))
            .collect()
    }
}

/// Apps in one P2P session. The first two play.
pub struct Peers<const N: usize> {
    pub apps: [App; N],
    wire: Arc<Mutex<Wire>>,
}

fn builder() -> SessionBuilder<Config> {
    SessionBuilder::new().with_disconnect_timeout(Duration::from_secs(3600))
}

fn player(own: usize) -> SessionBuilder<Config> {
    let builder = builder().add_player(PlayerType::Local, own).unwrap();
    builder
        .add_player(PlayerType::Remote(1 - own), 1 - own)
        .unwrap()
}

impl Peers<2> {
    /// What peer `n` sends takes `lags[n]` frames.
    pub fn new(mut apps: [App; 2], lags: [usize; 2], is_sparse: bool) -> Self {
        let wire = Arc::<Mutex<Wire>>::default();
        for (own, app) in apps.iter_mut().enumerate() {
            let session = player(own)
                .with_sparse_saving_mode(is_sparse)
                .with_desync_detection_mode(DesyncDetection::On { interval: 1 });
            let (wire, lag) = (wire.clone(), lags[own]);
            let session = session.start_p2p_session(Socket { wire, own, lag });
            app.insert_resource(Session::P2P(session.unwrap()));
        }
        Self { apps, wire }
    }
}

impl Peers<3> {
    /// Two that never predict, and a spectator of the first.
    pub fn lockstep(mut apps: [App; 3]) -> Self {
        let wire = Arc::<Mutex<Wire>>::default();
        let socket = |own| Socket {
            wire: wire.clone(),
            own,
            lag: 1,
        };
        let host = player(0).add_player(PlayerType::Spectator(2), 2).unwrap();
        for (own, builder) in [host, player(1)].into_iter().enumerate() {
            let session = builder
                .with_max_prediction_window(0)
                .start_p2p_session(socket(own));
            apps[own].insert_resource(Session::P2P(session.unwrap()));
        }
        apps[2].insert_resource(Session::Spectator(
            builder().start_spectator_session(0, socket(2)),
        ));
        Self { apps, wire }
    }
}

impl<const N: usize> Peers<N> {
    /// Updates all, and says for each whether GGRS has found a desync.
    pub fn round(&mut self) -> [bool; N] {
        let mut wire = self.wire.lock().unwrap();
        wire.round += 1;
        assert!(wire.round < 2000, "the session is stuck");
        drop(wire);
        self.apps.each_mut().map(|app| {
            pass(app);
            assert_untroubled(app);
            let mut session = app.world_mut().resource_mut::<Session<Config>>();
            let Session::P2P(session) = &mut *session else {
                return false;
            };
            session
                .events()
                .any(|event| matches!(event, GgrsEvent::DesyncDetected { .. }))
        })
    }
}

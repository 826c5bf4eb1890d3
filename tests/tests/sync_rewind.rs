//! `memory-sync` in a table beside a Rapier world, under both cores of `memory-rewind`.

use memory_rapier3d::World;
use memory_rapier3d::rapier::prelude::Vector;
use memory_rewind::{
    InputLoop, InputOptions, InputRules, MessageId, Participant, Stamped, Step, Timeline,
    TimelineOptions, TimelineRules,
};
use memory_sync::{Client, Memory, Rows, Server, SyncOptions, Synced, Tick};
use memory_tests::d3::scenes;

type Host = Server<(Board, chime)>;

#[derive(Default, Synced)]
#[sync(server, counterpart = BoardView)]
struct Board {
    #[sync]
    height: f32,
    #[sync(list, writable)]
    log: Vec<String>,
}

#[derive(Default, Synced)]
#[sync(client)]
struct BoardView {
    #[sync]
    height: f32,
    #[sync(list)]
    log: Vec<String>,
}

#[memory_sync::function]
fn chime(heard: &mut Vec<Tick>, tick: Tick, #[sync(approximate)] _height: f32) {
    heard.push(tick);
}

const TICKS: Tick = 40;

/// The ticks on which the player kicks the top cube.
const KICKS: [Tick; 4] = [3, 4, 17, 25];

fn host(rows: &mut Rows) -> &mut Host {
    rows.get_mut("sync").unwrap()
}

fn kick(rows: &mut Rows, tick: Tick) {
    let world = rows.get_mut::<World>("physics").unwrap();
    let top = scenes::body_in(world, 5);
    world
        .body_mut(top)
        .unwrap()
        .apply_impulse(Vector::Y * 4.0, true);
    host(rows)
        .edit::<Board>(None)
        .unwrap()
        .push_log(format!("kick {tick}"))
        .unwrap();
}

struct Rules;

impl Rules {
    fn play(rows: &mut Rows, tick: Tick) {
        let (world, host) = rows.get_pair_mut::<World, Host>("physics", "sync").unwrap();
        host.begin_frame(tick).into_result().unwrap();
        world.step();
        let height = world.bodies[scenes::body_in(world, 5)].translation().y;
        host.edit::<Board>(None)
            .unwrap()
            .set_height(height)
            .unwrap();
        chime::call(host, tick, height).unwrap();
    }
}

impl InputRules for Rules {
    type World = Rows;
    type Input = bool;
    type Effect = ();

    fn step(
        &mut self,
        rows: &mut Rows,
        _: f32,
        inputs: &[(Participant, bool)],
        step: &mut Step<()>,
    ) {
        if inputs[0].1 {
            kick(rows, step.tick());
        }
        Self::play(rows, step.tick());
    }
}

impl TimelineRules for Rules {
    type World = Rows;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Rows, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, rows: &mut Rows, _: Participant, (): &(), step: &mut Step<()>) {
        kick(rows, step.tick());
    }

    fn step(&mut self, rows: &mut Rows, step: &mut Step<()>) {
        Self::play(rows, step.tick());
    }
}

/// A client, and the chimes that it and the server have heard.
struct Audience {
    client: Client<(BoardView, chime)>,
    heard: [Vec<Tick>; 2],
}

impl Audience {
    fn new() -> (Self, Rows) {
        let mut server = Host::new(SyncOptions::default()).unwrap();
        Board::default().attach(&mut server, None).unwrap();
        let mut client = Client::new(SyncOptions::default()).unwrap();
        client.receive(&server.join(1).unwrap()[0]).unwrap();
        let mut rows = Rows::new();
        rows.insert("physics", World::from(scenes::stacks(5)));
        rows.insert("sync", server);
        (
            Self {
                client,
                heard: Default::default(),
            },
            rows,
        )
    }

    /// Trades one frame's packets. The client says a line at tick 18, which replays pass over.
    fn trade(&mut self, rows: &mut Rows, tick: Tick) {
        let server = host(rows);
        server.run_calls(&mut self.heard[0]);
        for (_, packet) in server.flush() {
            self.client.receive(&packet).unwrap();
        }
        self.client.begin_frame(tick).into_result().unwrap();
        self.client.run_calls(&mut self.heard[1]);
        if tick == 18 {
            self.client
                .edit::<BoardView>(None)
                .unwrap()
                .push_log("bravo".into())
                .unwrap();
        }
        for packet in self.client.flush() {
            server.receive(1, &packet).unwrap();
        }
    }

    /// Compares with a game that had every kick on time, and no rewind core.
    fn assert_saw_the_true_game(&self, rows: &Rows, ticks: Tick) {
        let (_, mut truth) = Self::new();
        for tick in 0..ticks {
            if KICKS.contains(&tick) {
                kick(&mut truth, tick);
            }
            Rules::play(&mut truth, tick);
        }
        let physics = |rows: &Rows| {
            rows.get::<World>("physics")
                .unwrap()
                .hold()
                .unwrap()
                .digest()
        };
        assert_eq!(physics(rows), physics(&truth));
        let board = self.client.get::<BoardView>(None).unwrap();
        assert_eq!(
            board.height(),
            host(&mut truth).get::<Board>(None).unwrap().height()
        );
        let mut log = board.log().clone();
        assert_eq!(log.extract_if(.., |line| line == "bravo").count(), 1);
        assert_eq!(log, KICKS.map(|tick| format!("kick {tick}")));
        let once: Vec<_> = (0..ticks).collect();
        assert_eq!(self.heard, [once.clone(), once]);
    }
}

#[test]
fn a_call_fires_once_under_the_input_loop() {
    for check in [false, true] {
        let (mut audience, rows) = Audience::new();
        let mut game =
            InputLoop::new(rows, Rules, [0], InputOptions::default().check(check)).unwrap();
        for tick in 0..TICKS {
            if let Some(late) = tick.checked_sub(5) {
                game.supply(0, late, KICKS.contains(&late)).unwrap();
            }
            game.advance(tick).unwrap();
            audience.trade(game.world_untracked(), tick);
        }
        assert!(game.counts().replayed >= 30);
        audience.assert_saw_the_true_game(game.world(), TICKS);
    }
}

#[test]
fn a_call_fires_once_under_the_timeline() {
    for fast in [false, true] {
        let (mut audience, rows) = Audience::new();
        let options = TimelineOptions::server(memory_rewind::Settings::default()).fast(fast);
        let mut game = Timeline::new(rows, Rules, options).unwrap();
        for clock in 0..TICKS {
            if let Some(tick) = clock.checked_sub(5).filter(|tick| KICKS.contains(tick)) {
                let id = MessageId {
                    sender: 0,
                    number: tick,
                };
                game.post(Stamped {
                    id,
                    tick,
                    message: (),
                })
                .unwrap();
            }
            game.advance().unwrap();
            audience.trade(game.world_untracked(), clock);
        }
        assert!(game.counts().replayed >= 5);
        audience.assert_saw_the_true_game(game.world(), game.tick());
    }
}

//! A copy with a sync client joins again from a tick that is older than all of its own.

use memory_core::{Memory, Tick};
use memory_rewind::{Participant, Step, Timeline, TimelineOptions, TimelineRules};
use memory_sync::{Client, ClientId, Server, Settings, Synced};

#[derive(Default, Synced)]
#[sync(server, counterpart = Visits)]
struct Log {
    #[sync(list, writable)]
    ticks: Vec<Tick>,
}

#[derive(Default, Synced)]
#[sync(client)]
struct Visits {
    #[sync(list)]
    ticks: Vec<Tick>,
}

#[memory_sync::function(requestable)]
fn knock(heard: &mut Vec<Tick>, tick: Tick) {
    heard.push(tick);
}

#[derive(Memory)]
struct Game {
    score: u8,
    #[memory(local)]
    steps: Vec<Tick>,
    sync: Client<(Visits, knock)>,
}

struct Rules;

impl TimelineRules for Rules {
    type World = Game;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Game, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, _: &mut Game, _: Participant, (): &(), _: &mut Step<()>) {}

    fn step(&mut self, game: &mut Game, step: &mut Step<()>) {
        let tick = step.tick();
        game.steps.push(tick);
        game.sync.begin_frame(tick).into_result().unwrap();
        if let Ok(mut visits) = game.sync.edit::<Visits>(None) {
            visits.push_ticks(tick).unwrap();
            // A replay is told that it has asked already.
            _ = knock::request(&mut game.sync, tick);
        }
    }
}

fn timeline(options: TimelineOptions) -> Timeline<Rules> {
    let (steps, sync) = (Vec::new(), Client::new(Settings::default()).unwrap());
    let game = Game {
        score: 0,
        steps,
        sync,
    };
    Timeline::new(game, Rules, options).unwrap()
}

#[test]
fn no_write_is_lost_and_no_request_runs_twice() {
    const GUEST: ClientId = ClientId(1);
    let settings = memory_rewind::Settings::default();
    for lead in [0, 1, 2, 4, 9] {
        let mut host = timeline(TimelineOptions::server(settings));
        let mut copy = timeline(TimelineOptions::client(settings));
        let (mut server, mut heard) = (
            Server::<(Log, knock)>::new(Settings::default()).unwrap(),
            Vec::<Tick>::new(),
        );
        Log::default().attach(&mut server, None).unwrap();
        let mut down = server.join(GUEST).unwrap();
        for frame in 0..80 {
            if frame == 40 {
                (lead..40).for_each(|_| host.advance().unwrap());
                let (held, welcome) = host.welcome().unwrap();
                copy.join(&held, welcome).unwrap();
                copy.set_clock(40);
                copy.settle().unwrap();
            }
            let client = &mut copy.world_untracked().sync;
            for packet in down {
                client.receive(&packet).unwrap();
            }
            for packet in client.flush() {
                server.receive(GUEST, &packet).unwrap();
            }
            server.begin_frame(frame).into_result().unwrap();
            server.run_calls(&mut heard);
            down = Vec::from_iter(server.flush().into_iter().map(|(_, packet)| packet));
            copy.advance().unwrap();
        }
        let each_once = |ticks: &[Tick]| ticks.len() > 60 && (0..).zip(ticks).all(|(a, b)| a == *b);
        let written = server.get::<Log>(None).unwrap().ticks();
        for ticks in [written, &heard, &copy.world().steps] {
            assert!(each_once(ticks), "lead {lead}: {ticks:?}");
        }
    }
}

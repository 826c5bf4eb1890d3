//! A guest with a sync client joins again from a tick that is older than all of its own.

use memory_core::{Memory, Tick};
use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::{Participant, Step, TimelineRules};
use memory_sync::{Client, Server, SyncOptions, Synced};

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

fn game() -> Game {
    let (score, steps) = (0, Vec::new());
    let sync = Client::new(SyncOptions::default()).unwrap();
    Game { score, steps, sync }
}

#[test]
fn no_write_is_lost_and_no_request_runs_twice() {
    for away in [1, 5, 30] {
        // A guest that comes back is given the world of its first join, while the host keeps that.
        let options = || SessionOptions::new("log").keep(400);
        let mut host = Host::new(game(), Rules, options()).unwrap();
        let mut guest = Guest::new(game(), Rules, options()).unwrap();
        let mut server = Server::<(Log, knock)>::new(SyncOptions::default()).unwrap();
        Log::default().attach(&mut server, None).unwrap();
        let (mut down, mut heard) = (server.join(1).unwrap(), Vec::<Tick>::new());
        for frame in 0..250 {
            if frame == 100 {
                host.dismiss(1);
            } else if frame == 101 + away {
                guest.reconnect();
            }
            let client = &mut guest.timeline_mut().world_untracked().sync;
            for packet in down {
                client.receive(&packet).unwrap();
            }
            for packet in client.flush() {
                server.receive(1, &packet).unwrap();
            }
            server.begin_frame(frame).into_result().unwrap();
            server.run_calls(&mut heard);
            down = Vec::from_iter(server.flush().into_iter().map(|(_, packet)| packet));

            guest
                .packets()
                .for_each(|packet| host.receive(1, &packet.bytes));
            host.advance().unwrap();
            host.packets()
                .for_each(|(_, packet)| guest.receive(&packet.bytes));
            let is_away = (100..101 + away).contains(&frame);
            assert!(guest.advance().is_ok() || is_away);
        }
        assert_eq!(guest.figures().joins, 2);
        let written = server.get::<Log>(None).unwrap().ticks();
        for ticks in [written, &heard, &guest.timeline().world().steps] {
            let each_once = (ticks[0]..).zip(ticks).all(|(due, tick)| due == *tick);
            assert!(ticks.len() > 200 && each_once, "away for {away}: {ticks:?}");
        }
    }
}

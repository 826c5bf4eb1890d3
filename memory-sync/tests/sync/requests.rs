//! Calls that a client asks for.

use memory_sync::{Client, Error, Memory, Participant, Scene, Sender, SyncOptions};

use crate::pair::{ME, Pair};

type Log = Vec<(Sender, String)>;
type Talk = (say, wave, nod, decree);

#[memory_sync::function(requestable, check = may_say)]
fn say(log: &mut Log, #[sync(sender)] from: Sender, text: String) {
    log.push((from, text));
}

fn may_say(scene: &Scene, from: Participant, text: &str) -> Result<(), String> {
    match scene.attribute(None, "muted") {
        Some(_) => Err(format!("{from} may not say {text}")),
        None => Ok(()),
    }
}

#[memory_sync::function(requestable, check = |_, _, hand, _| if *hand < 2 { Ok(()) } else { Err("no such hand".into()) })]
fn wave(waves: &mut Vec<u8>, hand: u8, #[sync(approximate)] _height: f32) {
    waves.push(hand);
}

#[memory_sync::function(requestable)]
fn nod(_: &mut ()) {}

#[memory_sync::function]
fn decree(_: &mut ()) {}

fn pair(settings: &str) -> Pair<Talk, Talk> {
    Pair::new(settings, |_| {})
}

fn causes(pair: &mut Pair<Talk, Talk>) -> Vec<String> {
    pair.errors
        .drain(..)
        .map(|error| error.cause().to_string())
        .collect()
}

#[test]
fn a_request_runs_everywhere_with_its_sender() {
    let mut pair = pair("{}");
    let mut other = Client::<Talk>::new(SyncOptions::default()).unwrap();
    other.receive(&pair.server.join(2).unwrap()[0]).unwrap();
    say::request(&mut pair.client, "hello".into()).unwrap();
    assert_eq!(pair.client.run_calls(&mut Log::new()), 0);
    pair.server.receive(ME, &pair.client.flush()[0]).unwrap();
    pair.server.begin_frame(9).into_result().unwrap();
    say::call(&mut pair.server, "welcome".into()).unwrap();

    let mut logs = [Log::new(), Log::new(), Log::new()];
    pair.server.run_calls(&mut logs[0]);
    for (to, packet) in pair.server.flush() {
        let client = if to == ME {
            &mut pair.client
        } else {
            &mut other
        };
        client.receive(&packet).unwrap();
        client.begin_frame(9).into_result().unwrap();
        client.run_calls(&mut logs[to as usize]);
    }
    for log in logs {
        assert_eq!(
            log,
            [
                (Sender::Client(ME), "hello".into()),
                (Sender::Server, "welcome".into())
            ]
        );
    }
}

#[test]
fn a_request_that_fails_its_check_runs_nowhere() {
    let mut pair = pair("{}");
    pair.server.set_attribute(None, "muted", true).unwrap();
    say::request(&mut pair.client, "boo".into()).unwrap();
    wave::request(&mut pair.client, 2, 0.0).unwrap();
    wave::request(&mut pair.client, 1, 0.0).unwrap();
    pair.frames(2);
    assert_eq!(
        causes(&mut pair),
        [
            "the value for `say` was rejected: 1 may not say boo",
            "the value for `wave` was rejected: no such hand"
        ]
    );
    assert_eq!(pair.server.run_calls(&mut Log::new()), 0);
    assert_eq!(pair.client.run_calls(&mut Log::new()), 0);
    assert_eq!(pair.client.run_calls(&mut Vec::<u8>::new()), 1);
}

#[test]
fn a_bad_request_is_refused_by_name() {
    // The functions are numbered by name: decree, nod, say, wave.
    let as_the_server = [&[2 << 3 | 6, 12][..], &[0; 12]].concat();
    let too_long = [
        &[2 << 3 | 6, 0xe0, 0x07, 0xd8, 3, 0, 0, 0, 0, 0, 0][..],
        &[b'a'; 984],
    ]
    .concat();
    for (packet, cause) in [
        (&[6, 0][..], "not marked `requestable`, such as `decree`"),
        (&[9 << 3 | 6, 0], "function id 9 is unknown"),
        (&[1 << 3 | 6, 1, 7], "not a value for `nod`"),
        (&as_the_server, "not a value for `say`"),
        (&too_long, "`max_packet_bytes`"),
    ] {
        let mut pair = pair(r#"{"max_packet_bytes": 1024}"#);
        pair.server.receive(ME, &[packet, &[2]].concat()).unwrap();
        pair.frames(2);
        let causes = causes(&mut pair);
        assert!(
            matches!(&causes[..], [one] if one.contains(cause)),
            "{causes:?}"
        );
    }
}

#[test]
fn a_request_that_the_server_could_not_pass_on_fails_at_once() {
    let mut pair = pair(r#"{"max_packet_bytes": 1024}"#);
    assert!(matches!(
        say::request(&mut pair.client, "a".repeat(973)),
        Err(Error::Limit { .. })
    ));
    say::request(&mut pair.client, "a".repeat(972)).unwrap();
    pair.frames(2);
    assert_eq!(pair.client.run_calls(&mut Log::new()), 1);
}

#[test]
fn each_request_runs_once_however_either_side_goes_back() {
    let mut pair = pair("{}");
    let (client, server) = (pair.client.hold().unwrap(), pair.server.hold().unwrap());
    let first = pair.tick;
    for hands in [&[0, 0][..], &[], &[1, 1]] {
        pair.client.take(&client).unwrap();
        pair.server.take(&server).unwrap();
        pair.tick = first;
        for hand in hands {
            wave::request(&mut pair.client, *hand, 1.0).unwrap();
        }
        pair.frames(4);
    }
    pair.frames(2);
    let mut waves = [Vec::<u8>::new(), Vec::new()];
    pair.server.run_calls(&mut waves[0]);
    pair.client.run_calls(&mut waves[1]);
    assert_eq!(waves, [[0, 0, 1, 1]; 2]);
}

#[test]
fn a_burst_from_before_the_join_arrives_whole_and_in_order() {
    let mut pair = pair("{}");
    pair.client = Client::new(SyncOptions::default()).unwrap();
    let lines = Vec::from_iter((0..100).map(|line| (Sender::Client(ME), line.to_string())));
    for (_, line) in &lines {
        say::request(&mut pair.client, line.clone()).unwrap();
    }
    assert_eq!(pair.frames(2), 0);
    pair.server.leave(ME);
    pair.client
        .receive(&pair.server.join(ME).unwrap()[0])
        .unwrap();
    pair.frames(20);
    let mut log = Log::new();
    pair.client.run_calls(&mut log);
    assert_eq!((log, pair.errors), (lines, Vec::new()));
}

#[test]
fn requests_that_a_broken_connection_lost_hold_up_no_others() {
    let mut pair = pair("{}");
    (0..17).for_each(|_| nod::request(&mut pair.client).unwrap());
    assert_eq!(pair.client.flush().len(), 16);
    pair.server.leave(ME);
    pair.client
        .receive(&pair.server.join(ME).unwrap()[0])
        .unwrap();
    pair.frames(4);
    assert_eq!(pair.client.run_calls(&mut ()), 1);
}

#[test]
fn a_flood_of_requests_leaves_room_for_the_server() {
    let mut pair = pair(r#"{"max_queued_calls": 40}"#);
    let mut nods = (2..).map(|number| [1 << 3 | 6, 0, number]);
    for (refused, cause) in [
        (4, "too many unanswered requests"),
        (16, "`max_queued_calls`"),
    ] {
        for packet in nods.by_ref().take(20) {
            pair.server.receive(ME, &packet).unwrap();
        }
        pair.frames(1);
        let causes = causes(&mut pair);
        assert!(
            causes.len() == refused && causes[0].contains(cause),
            "{causes:?}"
        );
    }
    (0..20).for_each(|_| decree::call(&mut pair.server).unwrap());

    (0..40).for_each(|_| nod::request(&mut pair.client).unwrap());
    assert!(matches!(
        nod::request(&mut pair.client),
        Err(Error::Limit { .. })
    ));
}

#[test]
fn requests_that_nobody_runs_are_limited_in_bytes() {
    let mut pair = pair(r#"{"max_packet_bytes": 1024, "max_queued_bytes": 4096}"#);
    (0..5).for_each(|_| say::request(&mut pair.client, "a".repeat(900)).unwrap());
    pair.frames(6);
    assert_eq!(
        causes(&mut pair),
        ["past the limit `max_queued_bytes` of 4096"; 3]
    );
}

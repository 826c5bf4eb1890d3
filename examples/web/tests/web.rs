//! What the page drives, compiled for this machine. `tests/pages/game.test.mjs` has the page itself.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use memory_web::{Client, Demo};
use serde_json::Value;
use tungstenite::Message;

fn play(demo: &mut Demo, seconds: usize) -> Vec<Value> {
    let frame = |_| serde_json::from_str(&demo.update(1000.0 / 60.0).unwrap()).unwrap();
    (0..60 * seconds).map(frame).collect()
}

fn all_of<'a>(frames: &'a [Value], side: usize, list: &str) -> Vec<&'a Value> {
    let lists = frames
        .iter()
        .map(|frame| frame[side][list].as_array().unwrap());
    lists.flatten().collect()
}

#[test]
fn the_three_sides_agree_at_every_setting_of_the_page() {
    let (mut demo, mut tick) = (Demo::new().unwrap(), 0);
    for (lag, loss, has_focus) in [
        (0.0, 0.0, false),
        (300.0, 0.3, false),
        (80.0, 0.05, true),
        (300.0, 0.3, true),
        (0.0, 0.3, false),
    ] {
        demo.set_link(lag, loss);
        demo.set_focus(has_focus);
        let frames = play(&mut demo, 25);
        for frame in &frames {
            assert!((1..3).all(|side| frame[side]["digest"] == frame[0]["digest"]));
        }
        let reached = frames.last().unwrap()[0]["digest"][0].as_u64().unwrap();
        assert!(reached > tick + 1200, "{lag} {loss}: {reached}");
        tick = reached;
        for side in 1..3 {
            assert!(all_of(&frames, side, "desyncs").is_empty());
            assert!(all_of(&frames, side, "rollbacks").len() > 10);
            let bodies = all_of(&frames[300..], side, "bodies");
            assert_eq!(bodies.iter().any(|it| it["isLeftOut"] == true), has_focus);
        }
    }
    assert_ne!(play(&mut demo, 1)[0][0]["score"], Value::from([0, 0]));
}

#[test]
fn a_fault_is_named_and_repaired() {
    let mut demo = Demo::new().unwrap();
    demo.set_link(50.0, 0.0);
    play(&mut demo, 2);
    demo.make_fault();
    let frames = play(&mut demo, 4);
    let [report] = all_of(&frames, 1, "desyncs")[..] else {
        panic!("there is not one report");
    };
    assert!(report.as_str().unwrap().contains("body"), "{report}");
    assert!(frames.last().unwrap()[1]["agreed"].as_u64() > Some(300));
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_client_joins_the_host_over_a_websocket_beside_connections_that_make_no_sense() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_web-host"));
    command.args(["--game-port", "0"]).stdout(Stdio::piped());
    let mut host = Running(command.spawn().unwrap());
    let mut lines = BufReader::new(host.0.stdout.take().unwrap()).lines();
    let url = lines.next().unwrap().unwrap().replace("Hosting at ", "");
    let connect = || TcpStream::connect(url.trim_start_matches("ws://")).unwrap();

    let _silent = connect();
    connect().write_all(b"no handshake\r\n\r\n").unwrap();
    let (mut noisy, _) = tungstenite::client(&url, connect()).unwrap();
    noisy.send(Message::binary(vec![255; 100])).unwrap();
    assert!(lines.next().unwrap().unwrap().starts_with("Refused"));

    let (mut socket, _) = tungstenite::client(&url, connect()).unwrap();
    (socket
        .get_ref()
        .set_read_timeout(Some(Duration::from_secs(20))))
    .unwrap();
    let mut client = Client::new().unwrap();
    // The host sends a packet in each tick, which is this loop's clock.
    let has_played = (0..3000).any(|_| {
        while let Some(packet) = client.packet() {
            socket.send(Message::binary(packet)).unwrap();
        }
        client.receive(&socket.read().unwrap().into_data());
        let frame: Value = serde_json::from_str(&client.update(1000.0 / 60.0).unwrap()).unwrap();
        assert_eq!(frame[0]["desyncs"], Value::from([0; 0]));
        let mut bodies = frame[0]["bodies"].as_array().unwrap().iter();
        bodies.any(|body| body["player"] == 3) && frame[0]["agreed"].as_u64() > Some(120)
    });
    assert!(has_played);
    drop(socket);
    let left = lines.find(|line| line.as_ref().unwrap().starts_with("Left"));
    assert_eq!(left.unwrap().unwrap(), "Left(3, Disconnected)");
}

use memory_sync::{Change, Error, Sender, SyncOptions};

use crate::game::*;

#[test]
fn a_write_shows_at_once_and_reaches_the_server_and_the_others() {
    let mut net = Net::new(2);
    net.client(0)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_title("Meads".into())
        .unwrap();
    net.frames(1);
    let sender = Sender::Client(0);
    assert_eq!(
        net.changes,
        [Change::Field {
            entity: Some(BOOK),
            name: "Book",
            field: "title",
            sender
        }]
    );
    assert_eq!(
        net.client(0).get::<BookView>(BOOK).unwrap().title(),
        "Meads"
    );
    net.frames(1);
    assert_eq!(net.peers[0].changes, []);
    assert_eq!(
        net.client(1).get::<BookView>(BOOK).unwrap().title(),
        "Meads"
    );
}

#[test]
fn a_write_to_a_field_of_the_server_is_refused_and_put_right() {
    let mut net = Net::new(2);
    net.client(1)
        .edit::<Flame>(TORCH)
        .unwrap()
        .set_lit(true)
        .unwrap();
    net.client(1)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_page(3)
        .unwrap();
    net.frames(2);
    let expected = "refused a packet from client 1: \
        only the server may write `Torch.lit`, which is not marked `writable`";
    assert_eq!(
        net.errors.iter().map(Error::to_string).collect::<Vec<_>>(),
        [expected]
    );
    assert!(!net.server.get::<Torch>(TORCH).unwrap().lit());
    assert!(!net.client(1).get::<Flame>(TORCH).unwrap().lit());
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 3);
}

#[test]
fn the_check_sees_the_struct_the_client_and_the_value() {
    let mut net = Net::new(2);
    net.server
        .edit::<Book>(BOOK)
        .unwrap()
        .set_locked_for(Some(1))
        .unwrap();
    for (client, title, after) in [
        (1, "Mine", "Ales"),
        (0, "Mine!", "Ales"),
        (0, "Mine", "Mine"),
    ] {
        net.client(client)
            .edit::<BookView>(BOOK)
            .unwrap()
            .set_title(title.into())
            .unwrap();
        net.frames(2);
        assert_eq!(
            net.client(client).get::<BookView>(BOOK).unwrap().title(),
            after
        );
    }
    assert_eq!(net.errors.len(), 2);
    assert!(
        net.errors[0]
            .to_string()
            .ends_with("`Book.title` was rejected: no shouting, and not for you")
    );
}

#[test]
fn clients_add_to_a_list_at_once_but_cannot_replace_it() {
    let mut net = Net::new(2);
    for (client, line) in [(1, "b"), (0, "a"), (0, ""), (1, "c")] {
        net.client(client)
            .edit::<ChatView>(None)
            .unwrap()
            .push_lines(line.into())
            .unwrap();
    }
    net.frames(2);
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .set_lines(Vec::new())
        .unwrap();
    net.assert_converges();
    assert_eq!(
        net.server.get::<Chat>(None).unwrap().lines(),
        &["a", "b", "c"]
    );
    let causes: Vec<_> = net.errors.iter().map(Error::cause).collect();
    assert!(
        matches!(causes[..], [Error::Rejected { .. }, Error::NoRight(_)]),
        "{causes:?}"
    );
}

#[test]
fn a_throttled_writer_never_sees_its_value_jump_back() {
    let mut net = Net::new(1);
    let mut received = Vec::new();
    for frame in 1..30 {
        if frame <= 8 {
            net.client(0)
                .edit::<BookView>(BOOK)
                .unwrap()
                .set_page(frame)
                .unwrap();
        }
        net.frames(1);
        assert_eq!(
            net.client(0).get::<BookView>(BOOK).unwrap().page(),
            frame.min(8)
        );
        received.extend(
            net.changes
                .first()
                .map(|_| net.server.get::<Book>(BOOK).unwrap().page()),
        );
    }
    assert_eq!(received, [1, 4, 7, 8]);
}

#[test]
fn the_same_value_set_every_tick_is_sent_once() {
    let mut net = Net::new(1);
    let mut packets = 0;
    for frame in 0..100 {
        net.client(0)
            .edit::<BookView>(BOOK)
            .unwrap()
            .set_title("Same".into())
            .unwrap();
        let before = net.peers[0].up.len();
        net.flush();
        packets += net.peers[0].up.len() - before;
        net.begin(|all| if frame % 4 == 3 { all } else { 0 });
        assert_eq!(net.client(0).get::<BookView>(BOOK).unwrap().title(), "Same");
    }
    assert_eq!(packets, 1);
}

#[test]
fn a_client_holds_back_what_would_overflow_the_servers_queue() {
    let mut net = Net::with(
        SyncOptions::from_json(r#"{"max_queued_packets": 8}"#).unwrap(),
        1,
    );
    let lines: Vec<_> = (0..30).map(|line| line.to_string()).collect();
    for line in &lines {
        net.client(0)
            .edit::<ChatView>(None)
            .unwrap()
            .push_lines(line.clone())
            .unwrap();
    }
    net.assert_converges();
    assert_eq!(net.server.get::<Chat>(None).unwrap().lines(), &lines);
}

#[test]
fn a_client_holds_back_by_bytes_too_so_that_no_write_overtakes_a_long_one() {
    let settings = r#"{"max_packet_bytes": 2000, "max_queued_bytes": 3000}"#;
    let mut net = Net::with(SyncOptions::from_json(settings).unwrap(), 1);
    let lines = [1900, 1901, 1].map(|len| "x".repeat(len));
    for line in &lines {
        let mut chat = net.client(0).edit::<ChatView>(None).unwrap();
        chat.push_lines(line.clone()).unwrap();
    }
    net.assert_converges();
    assert_eq!(net.server.get::<Chat>(None).unwrap().lines(), &lines);
}

//! Bad packets, spelled out byte by byte.

use memory_sync::{Error, Memory, Sender, SyncOptions};

use crate::game::*;

/// The server's fields have their ids in order of name.
const PAGE: u8 = 1 << 3;
const TITLE: u8 = 3 << 3;
const LINES: u8 = 5 << 3;
const TREE: u8 = 6 << 3;
const HEAT: u8 = 8 << 3;
const LIT: u8 = 9 << 3;

/// A record that sets the book's page to 9.
const GOOD: [u8; 6] = [PAGE, 3, 9, 0, 0, 0];

/// A client's packet. Its schema had the number 1.
fn up(record: &[u8], number: u8) -> Vec<u8> {
    [record, &[number]].concat()
}

fn deep_tree() -> Vec<u8> {
    [&[TREE | 1, 3, 0xa0, 0x06][..], &[1, 0, 0, 0].repeat(200)].concat()
}

#[test]
fn the_server_names_the_client_and_the_cause_and_applies_the_other_packets() {
    let cases: [(&[u8], &str); 19] = [
        (&[], "it is truncated"),
        (&GOOD[..5], "it is truncated"),
        (&[PAGE, 3, 1, 0, 0, 0, 2, 0], "bytes are left over"),
        (&[0xff; 12], "a number is too long"),
        (&[PAGE, 0x83, 0, 9, 0, 0, 0], "a number is too long"),
        (&[PAGE, 0x83], "it is truncated"),
        (&[PAGE, 100, 1, 0, 0, 0], "entity 99 is unknown"),
        (&[PAGE, 2, 1, 0, 0, 0], "entity 1 has no `Book` attached"),
        (&[15 << 3, 3, 1, 0, 0, 0], "field id 15 is unknown"),
        (&[10 << 3 | 4, 3], "field id 10 is unknown"),
        (
            &[PAGE | 1, 3, 1, 7],
            "not a value for `Book.page`: it is a `u32`",
        ),
        (
            &[TITLE | 1, 3, 8, 255, 255, 255, 255, 255, 255, 255, 127],
            "a length is greater",
        ),
        (&deep_tree(), "`max_nesting` of 128"),
        (
            &[HEAT, 2, 0, 0, 0, 0],
            "only the server may write `Torch.heat`",
        ),
        (&[PAGE | 5, 3], "only the server may remove `Book.page`"),
        (
            &[LINES | 2, 0, 2, 0],
            "only the server may replace items of `Chat.lines`",
        ),
        (&[1 << 3 | 7, 2], "only the server may spawn or despawn"),
        (
            &[2 << 3 | 7, 2, 1, b'a', 0],
            "only the server may change an attribute",
        ),
        (&[1 << 3 | 6, 1, 60], "only the server may call a function"),
    ];
    for (at, (record, cause)) in cases.into_iter().enumerate() {
        let [mut net, mut spared] = [Net::new(2), Net::new(2)];
        // The first six cannot be read, so they use up no number.
        net.peers[1].up.extend(match at < 6 {
            true => [record.to_vec(), up(&GOOD, 2)],
            false => [up(record, 2), up(&GOOD, 3)],
        });
        spared.peers[1].up.push_back(up(&GOOD, 2));
        net.frames(1);
        spared.frames(1);
        assert_eq!(net.errors.len(), 1, "{cause}");
        let error = net.errors[0].to_string();
        assert!(
            error.starts_with("refused a packet from client 1: ") && error.contains(cause),
            "{error}"
        );
        assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 9);
        assert_eq!(
            net.server.hold().unwrap().digest(),
            spared.server.hold().unwrap().digest()
        );
    }
}

#[test]
fn a_client_applies_no_part_of_a_bad_packet_and_all_of_the_next() {
    let cases: [(&[u8], &str); 11] = [
        (&[], "it is truncated"),
        (&[HEAT, 2, 0], "it is truncated"),
        (&[HEAT, 100, 0, 0, 0, 0], "entity 99 is unknown"),
        (&[15 << 3, 2, 0, 0, 0, 0], "field id 15 is unknown"),
        (&[9 << 3 | 6, 0], "function id 9 is unknown"),
        (
            &[1 << 3 | 6, 2, 0, 0],
            "not a value for `note`: it takes `(u8)`",
        ),
        (&[LIT | 1, 3, 1, 7], "not a value for `Flame.lit`"),
        (&[LIT | 4, 3], "not a value for `Flame.lit`"),
        (&[2 << 3 | 7, 3, 1, b'a', 1, 9], "not a value for `a`"),
        (&[1 << 3 | 7, 0], "an entity id is missing"),
        (&deep_tree(), "`max_nesting` of 128"),
    ];
    // Sets the hour, spawns entity 4, despawns the plot's field, sets an attribute, plays a note.
    let sound = [
        &[4 << 3 | 1, 0, 1, 5, 7, 5, TREE | 5, 3][..],
        &[2 << 3 | 7, 2, 1, b'a', 5, 0, 0, 0, 0, 1],
        &[1 << 3 | 6, 1, 60],
    ];
    for (record, cause) in cases {
        let mut net = Net::new(1);
        let mut expected = view(net.client(0));
        let bad = [&numbered(2)[..], &[6], &sound.concat(), record].concat();
        // The good packet has every entity looked at again.
        let good = [
            &numbered(3)[..],
            &[3],
            &GOOD,
            &[HEAT, 2, 0, 0, 0, 0],
            &[LINES | 2, 0, 1, 0],
        ]
        .concat();
        net.peers[0].down.extend([bad, good]);
        net.begin(|all| all);
        assert_eq!(net.errors.len(), 1, "{cause}");
        let error = net.errors[0].to_string();
        assert!(
            error.starts_with("refused a packet from the server: ") && error.contains(cause),
            "{error}"
        );
        expected
            .get_mut(&Some(BOOK))
            .unwrap()
            .book
            .as_mut()
            .unwrap()
            .1 = 9;
        assert_eq!(view(net.client(0)), expected);
        assert_eq!(net.client(0).run_calls(&mut Vec::<u8>::new()), 0);
        net.assert_converges();
    }
}

#[test]
fn a_client_recovers_from_a_damaged_first_synchronization() {
    let mut net = Net::new(0);
    net.join();
    net.peers[0].down[0].truncate(40);
    net.assert_converges();
    assert_eq!(
        net.errors,
        [Error::Packet {
            sender: Sender::Server,
            cause: Error::Truncated.into()
        }]
    );
}

#[test]
fn a_client_cannot_have_the_scene_resent_every_tick() {
    let mut net = Net::new(1);
    let frame = |_: &u32| {
        net.peers[0].up.push_back(vec![8 << 3 | 7]);
        net.frames(1) > 500
    };
    assert_eq!((0..120).filter(frame).count(), 2);
}

#[test]
fn a_stranger_and_a_client_that_has_shown_no_schema_are_refused() {
    let mut net = Net::new(0);
    let error = net.server.receive(4, &GOOD).unwrap_err();
    assert_eq!(error.cause(), &Error::UnknownClient(4));
    net.join();
    net.peers[0].up.push_back(up(&GOOD, 2));
    net.frames(1);
    assert!(
        net.errors[0]
            .to_string()
            .ends_with("it came before the client's schema")
    );
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 0);
}

#[test]
fn one_sender_cannot_fill_more_than_its_own_queue() {
    let json = r#"{"max_packet_bytes": 2000, "max_queued_bytes": 3000, "max_queued_packets": 4}"#;
    let mut net = Net::with(SyncOptions::from_json(json).unwrap(), 2);
    let limit = |result: Result<(), Error>| match result.as_ref().map_err(Error::cause) {
        Err(Error::Limit { name, .. }) => *name,
        _ => "",
    };
    let sizes = [2001, 2000, 1001, 1, 1, 1, 1];
    let expected = [
        "max_packet_bytes",
        "",
        "max_queued_bytes",
        "",
        "",
        "",
        "max_queued_packets",
    ];
    assert_eq!(
        sizes.map(|size| limit(net.server.receive(0, &vec![0; size]))),
        expected
    );
    assert_eq!(
        sizes.map(|size| limit(net.client(0).receive(&vec![0; size]))),
        expected
    );
    net.server.receive(1, &up(&GOOD, 2)).unwrap();
    net.peers.truncate(1);
    net.begin(|all| all);
    net.server.leave(1);
    net.assert_converges();
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 9);
}

#[test]
fn a_client_recovers_from_a_packet_that_met_a_full_queue() {
    let mut net = Net::with(
        SyncOptions::from_json(r#"{"max_queued_packets": 1}"#).unwrap(),
        1,
    );
    for heat in [1.0, 2.0] {
        net.server
            .edit::<Torch>(TORCH)
            .unwrap()
            .set_heat(heat)
            .unwrap();
        net.flush();
    }
    net.assert_converges();
    assert_eq!(net.errors.len(), 1);
}

#[test]
fn a_client_whose_schema_was_damaged_is_asked_for_it_again() {
    let mut net = Net::new(0);
    net.join();
    net.frames(1);
    net.flush();
    net.peers[0].up[0].truncate(20);
    net.frames(4);
    net.client(0)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_page(4)
        .unwrap();
    net.frames(3);
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().page(), 4);
}

#[test]
fn a_client_can_take_back_only_its_own_writes() {
    let mut net = Net::new(2);
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("mine".into())
        .unwrap();
    net.frames(2);
    // Another client tries, and so does a new one with the writer's id.
    net.server.leave(0);
    net.peers[0].client = GameClient::new(SyncOptions::default()).unwrap();
    net.peers[0].down = net.server.join(0).unwrap().into();
    net.frames(3);
    for peer in &mut net.peers {
        peer.up.push_back(up(&[7 << 3 | 7, 0], 2));
    }
    net.frames(3);
    assert_eq!(net.server.get::<Chat>(None).unwrap().lines(), &["mine"]);
}

#[test]
fn a_huge_number_sizes_nothing() {
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    // What comes before the number and after it, and whether the packet is sound.
    let down: [(&[u8], &[u8], bool); 6] = [
        (&[], &GOOD, false),               // the count of records
        (&[1, 10 << 3 | 7], &[0], true),   // an epoch
        (&[1, TITLE | 1, 3], &[], false),  // the length of a value
        (&[1, LINES | 2, 0], &[0], true),  // the items to drop
        (&[1, 3 << 3 | 7], &[], true),     // an acknowledgement
        (&[1, 9 << 3 | 7, 50], &[], true), // the birth of a new entity
    ];
    let up: [(&[u8], &[u8], bool); 5] = [
        (&[TITLE | 1, 3], &[], false), // the length of a value
        (&GOOD, &[], false),           // the number of the packet
        (&up(&GOOD, 2), &[], false),   // the birth of the entity
        (&[7 << 3 | 7], &[2], true),   // the write to take back
        (&[11 << 3 | 7], &[], false),  // the last packet that was sent
    ];
    for (at, (before, after, is_sound)) in down.iter().chain(&up).enumerate() {
        let (mut net, packet) = (Net::new(1), [before, &huge[..], after].concat());
        match at < down.len() {
            true => net.peers[0]
                .down
                .push_back([&numbered(2)[..], &packet].concat()),
            false => net.peers[0].up.push_back(packet),
        }
        let used = allocation_counter::measure(|| net.begin(|all| all));
        assert!(used.bytes_total < 20_000, "case {at}: {used:?}");
        assert_eq!(net.errors.is_empty(), *is_sound, "case {at}");
    }
}

#[test]
fn the_cause_of_a_refused_packet_is_its_source() {
    let mut server = GameServer::new(SyncOptions::default()).unwrap();
    let error: Error = server.receive(4, &GOOD).unwrap_err();
    let cause = "client 4 has not joined";
    assert_eq!(
        error.to_string(),
        format!("refused a packet from client 4: {cause}")
    );
    let source = std::error::Error::source(&error).unwrap();
    assert_eq!(source.downcast_ref(), Some(error.cause()));
}

use memory_sync::{Change, Client, Entity, Error, Server, SyncOptions, Synced};

use crate::game::*;

#[test]
fn one_call_gives_a_late_client_the_whole_scene() {
    let mut net = Net::new(0);
    net.server
        .edit::<Chat>(None)
        .unwrap()
        .push_lines("first".into())
        .unwrap();
    net.server.detach::<Book>(BOOK);
    net.server.spawn(Entity(77));
    net.server
        .set_attribute(Entity(77), "owner", TORCH)
        .unwrap();
    net.join();
    assert!(!net.client(0).is_joined());
    net.begin(|all| all);
    assert!(net.client(0).is_joined());
    assert_eq!(view(&net.peers[0].client), view(&net.server));
}

#[test]
fn a_scene_larger_than_a_packet_appears_all_at_once() {
    let mut net = Net::with(
        SyncOptions::from_json(r#"{"max_packet_bytes": 2000}"#).unwrap(),
        0,
    );
    for number in 10..500 {
        Torch::default()
            .attach(&mut net.server, Entity(number))
            .unwrap();
        net.server
            .edit::<Chat>(None)
            .unwrap()
            .push_lines(format!("line {number}"))
            .unwrap();
    }
    net.join();
    assert!(net.peers[0].down.len() > 5);
    while let Some(packet) = net.peers[0].down.front() {
        assert!(packet.len() <= 2000);
        assert_eq!(net.client(0).entities().len(), 0);
        net.begin(|all| all.min(1));
    }
    assert_eq!(net.client(0).iter::<Flame>().count(), 491);
    net.assert_converges();
}

#[test]
fn entities_and_structs_that_come_and_go_follow() {
    let mut net = Net::new(1);
    let (new, name) = (Entity(3), "PlotView");
    Plot::default().attach(&mut net.server, new).unwrap();
    net.server.despawn(TORCH);
    net.server.detach::<Plot>(BOOK);
    net.frames(1);
    let expected = [
        Change::Despawned(TORCH),
        Change::Detached {
            entity: Some(BOOK),
            name,
        },
        Change::Spawned(new),
        Change::Attached {
            entity: Some(new),
            name,
        },
    ];
    assert_eq!(net.peers[0].changes, expected);
    net.assert_converges();
}

#[test]
fn a_client_attaches_its_own_values_but_cannot_invent_the_servers() {
    let mut net = Net::new(1);
    let client = net.client(0);
    Bookmark { page: 4 }.attach(client, BOOK).unwrap();
    Flame {
        lit: true,
        flicker: 7,
        sound: None,
    }
    .attach(client, TORCH)
    .unwrap();
    let flame = client.get::<Flame>(TORCH).unwrap();
    assert_eq!((flame.lit(), flame.flicker()), (false, 7));
    assert!(matches!(
        Flame::default().attach(client, BOOK),
        Err(Error::NotAttached { .. })
    ));
    assert_eq!(
        Bookmark::default().attach(client, Entity(9)),
        Err(Error::UnknownEntity(Entity(9)))
    );
    assert!(client.detach::<Gauge>(TORCH));
    net.assert_converges();
    assert_eq!(net.client(0).get::<Bookmark>(BOOK).unwrap().page(), 4);
}

#[test]
fn what_a_client_set_before_joining_is_its_first_synchronization() {
    let mut net = Net::new(1);
    net.join();
    BookView::default().attach(net.client(1), BOOK).unwrap();
    net.client(1)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_page(12)
        .unwrap();
    net.assert_converges();
    let book = net.server.get::<Book>(BOOK).unwrap();
    assert_eq!((book.page(), &**book.title()), (12, "Ales"));
    assert_eq!(net.errors, []);
}

#[test]
fn a_client_that_left_can_join_again() {
    let mut net = Net::new(1);
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("bye".into())
        .unwrap();
    net.frames(3);
    assert!(net.server.leave(0));
    net.server.despawn(TORCH);
    assert_eq!(net.frames(1), 0);
    net.peers[0].down = net.server.join(0).unwrap().into();
    net.frames(1);
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("back".into())
        .unwrap();
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .set_hour(3)
        .unwrap();
    net.frames(2);
    assert_eq!(net.client(0).get::<ChatView>(None).unwrap().hour(), 0);
    net.assert_converges();
    assert_eq!(
        net.server.get::<Chat>(None).unwrap().lines(),
        &["bye", "back"]
    );
}

#[derive(Default, Synced)]
#[sync(server, counterpart = LobbyView)]
struct Lobby {
    #[sync(list, send_first = last_two)]
    log: Vec<u32>,
    #[sync(send_first = |wall| wall.len(), writable, receive_first = |len: u8| Ok("+".repeat(len.into())))]
    wall: String,
}

fn last_two(log: &[u32]) -> Vec<u32> {
    log[log.len().saturating_sub(2)..].to_vec()
}

#[derive(Default, Synced)]
#[sync(client)]
struct LobbyView {
    #[sync(list)]
    log: Vec<u32>,
    #[sync(receive_first = |len: usize| Ok("#".repeat(len)), send_first = |wall| wall.len() as u8)]
    wall: String,
}

#[test]
fn a_field_can_supply_all_four_halves() {
    let mut server = Server::<Lobby>::new(SyncOptions::default()).unwrap();
    let mut client = Client::<LobbyView>::new(SyncOptions::default()).unwrap();
    Lobby {
        log: vec![1, 2, 3, 4],
        wall: "abc".into(),
    }
    .attach(&mut server, None)
    .unwrap();
    LobbyView::default().attach(&mut client, TORCH).unwrap();
    Lobby::default().attach(&mut server, TORCH).unwrap();
    client
        .edit::<LobbyView>(TORCH)
        .unwrap()
        .set_wall("hello".into())
        .unwrap();

    client.receive(&server.join(1).unwrap()[0]).unwrap();
    server.edit::<Lobby>(None).unwrap().push_log(5).unwrap();
    client.receive(&server.flush()[0].1).unwrap();
    client.begin_frame(0).into_result().unwrap();
    let lobby = client.get::<LobbyView>(None).unwrap();
    assert_eq!((&**lobby.log(), &**lobby.wall()), (&[3, 4, 5][..], "###"));

    for packet in client.flush() {
        server.receive(1, &packet).unwrap();
    }
    server.begin_frame(0).into_result().unwrap();
    assert_eq!(server.get::<Lobby>(TORCH).unwrap().wall(), "+++++");
}

/// A server whose scene takes several packets.
fn crowded(settings: &str) -> Net {
    let mut net = Net::with(SyncOptions::from_json(settings).unwrap(), 0);
    for number in 10..1500 {
        Torch::default()
            .attach(&mut net.server, Entity(number))
            .unwrap();
    }
    net.join();
    assert!(net.peers[0].down.len() > 5);
    net
}

#[test]
fn a_packet_refused_behind_the_welcome_is_asked_for_again() {
    let mut net = crowded(r#"{"max_packet_bytes": 2000, "max_queued_packets": 4}"#);
    let packets = std::mem::take(&mut net.peers[0].down);
    let refused = packets
        .iter()
        .filter(|packet| net.client(0).receive(packet).is_err());
    assert!(refused.count() > 0);
    for _ in 0..30 {
        net.begin(|all| all.min(1));
        net.flush();
    }
    assert!(net.client(0).is_joined());
}

#[test]
fn a_client_cut_off_while_joining_is_still_put_right() {
    let mut net = crowded(r#"{"max_packet_bytes": 2000}"#);
    net.begin(|all| all.min(1));
    assert!(!net.client(0).flush().is_empty());
    assert!(net.server.leave(0));
    net.peers[0].down = net.server.join(0).unwrap().into();
    net.frames(2);
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .set_hour(3)
        .unwrap();
    net.frames(4);
    assert_eq!(net.client(0).get::<ChatView>(None).unwrap().hour(), 0);
}

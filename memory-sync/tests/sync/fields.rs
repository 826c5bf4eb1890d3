use memory_sync::{Attribute, Change, Entity, Error, Memory, Sender, SyncOptions};

use crate::game::*;

#[test]
fn one_struct_feeds_two_counterparts_and_keeps_its_own_fields() {
    let mut net = Net::new(1);
    let mut torch = net.server.edit::<Torch>(TORCH).unwrap();
    torch.set_lit(true).unwrap();
    torch.set_heat(0.5).unwrap();
    assert!(torch.lit());
    net.frames(1);
    assert!(net.client(0).get::<Flame>(TORCH).unwrap().lit());
    assert_eq!(net.client(0).get::<Gauge>(TORCH).unwrap().heat(), 0.5);
    let changed = |name, field| Change::Field {
        entity: Some(TORCH),
        name,
        field,
        sender: Sender::Server,
    };
    assert_eq!(
        net.peers[0].changes,
        [changed("Flame", "lit"), changed("Gauge", "heat")]
    );

    net.server
        .edit::<Torch>(TORCH)
        .unwrap()
        .set_times_lit(9)
        .unwrap();
    Secret { word: "ale".into() }
        .attach(&mut net.server, TORCH)
        .unwrap();
    net.client(0)
        .edit::<Flame>(TORCH)
        .unwrap()
        .set_flicker(3)
        .unwrap();
    assert_eq!(net.frames(2), 0);
    assert_eq!(net.client(0).get::<Flame>(TORCH).unwrap().flicker(), 3);
}

#[test]
fn a_packet_waits_for_the_start_of_a_frame() {
    let mut net = Net::new(1);
    for heat in [1.0, 2.0, 3.0] {
        net.server
            .edit::<Torch>(TORCH)
            .unwrap()
            .set_heat(heat)
            .unwrap();
        let (_, packet) = net.server.flush().remove(0);
        net.client(0).receive(&packet).unwrap();
    }
    assert_eq!(net.client(0).get::<Gauge>(TORCH).unwrap().heat(), 0.0);
    net.frames(1);
    assert_eq!(net.client(0).get::<Gauge>(TORCH).unwrap().heat(), 3.0);
}

#[test]
fn a_changed_f32_costs_at_most_12_bytes_and_an_unchanged_one_nothing() {
    // The number of a packet, and the count of its records.
    const HEADER: usize = 4;
    let mut net = Net::new(1);
    for (entity, bytes) in [(Entity(5), 6), (Entity(9_999), 7), (Entity(u32::MAX), 10)] {
        Torch::default().attach(&mut net.server, entity).unwrap();
        net.frames(1);
        net.server
            .edit::<Torch>(entity)
            .unwrap()
            .set_heat(f32::NAN)
            .unwrap();
        assert_eq!(net.frames(1), HEADER + bytes);
        net.server
            .edit::<Torch>(entity)
            .unwrap()
            .set_heat(f32::NAN)
            .unwrap();
        assert_eq!(net.frames(1), 0);
    }
    net.assert_converges();
}

/// The values of `fuel` that a client sees while the server counts from 1 to 12.
fn fuel_seen(settings: SyncOptions) -> Vec<u32> {
    let mut net = Net::with(settings, 1);
    let frame = |fuel: u32| {
        if fuel <= 12 {
            net.server
                .edit::<Torch>(TORCH)
                .unwrap()
                .set_fuel(fuel)
                .unwrap();
        }
        let sent = net.frames(1) > 0;
        sent.then(|| net.client(0).get::<Gauge>(TORCH).unwrap().fuel())
    };
    (1..40).filter_map(frame).collect()
}

#[test]
fn a_throttle_spaces_the_sends_and_the_last_value_goes_out() {
    assert_eq!(fuel_seen(SyncOptions::default()), [1, 6, 11, 12]);
}

#[test]
fn a_setting_replaces_the_throttle_of_a_field() {
    let settings = SyncOptions::from_json(r#"{"throttles": {"Torch.fuel": 8}}"#).unwrap();
    assert_eq!(fuel_seen(settings), [1, 9, 12]);
}

#[test]
fn a_list_sends_only_what_was_added() {
    let mut net = Net::new(1);
    let mut lines: Vec<_> = (0..1000).map(|line| format!("line {line}")).collect();
    net.server
        .edit::<Chat>(None)
        .unwrap()
        .set_lines(lines.clone())
        .unwrap();
    assert!(net.frames(1) > 10_000);
    net.server
        .edit::<Chat>(None)
        .unwrap()
        .push_lines("hello".into())
        .unwrap();
    assert_eq!(net.frames(1), 22);
    lines.extend(["hello".into(), "again".into()]);
    net.server
        .edit::<Chat>(None)
        .unwrap()
        .set_lines(lines.clone())
        .unwrap();
    assert_eq!(net.frames(1), 22);
    assert_eq!(net.client(0).get::<ChatView>(None).unwrap().lines(), &lines);
}

#[test]
fn a_lazy_field_travels_only_to_a_client_that_asked() {
    let mut net = Net::new(2);
    net.server
        .edit::<Book>(BOOK)
        .unwrap()
        .set_text("long ".repeat(10_000))
        .unwrap();
    assert_eq!(net.frames(1), 0);
    net.join();
    assert!(net.peers[2].down.iter().map(Vec::len).sum::<usize>() < 2000);

    net.client(0).edit::<BookView>(BOOK).unwrap().fetch_text();
    net.frames(3);
    assert_eq!(
        net.client(0)
            .get::<BookView>(BOOK)
            .unwrap()
            .text()
            .unwrap()
            .len(),
        50_000
    );
    net.server
        .edit::<Book>(BOOK)
        .unwrap()
        .set_text("short".into())
        .unwrap();
    net.frames(1);
    assert_eq!(
        net.client(0).get::<BookView>(BOOK).unwrap().text().unwrap(),
        "short"
    );
    assert_eq!(net.client(1).get::<BookView>(BOOK).unwrap().text(), None);
}

#[test]
fn attributes_are_added_changed_and_removed() {
    let mut net = Net::new(1);
    net.server.set_attribute(TORCH, "colour", "blue").unwrap();
    net.server.set_attribute(None, "rain", 0.25).unwrap();
    net.frames(1);
    assert_eq!(
        net.client(0).attribute(TORCH, "colour"),
        Some(&"blue".into())
    );
    assert_eq!(
        net.client(0).attribute(None, "rain"),
        Some(&Attribute::Float(0.25))
    );
    net.server.set_attribute(None, "rain", false).unwrap();
    assert_eq!(
        net.server.remove_attribute(TORCH, "colour"),
        Some("blue".into())
    );
    net.frames(1);
    assert_eq!(net.client(0).attributes(TORCH).count(), 0);
    assert_eq!(net.client(0).attribute(None, "rain"), Some(&false.into()));
    assert_eq!(
        net.server.set_attribute(Entity(9), "x", 1),
        Err(Error::UnknownEntity(Entity(9)))
    );
}

#[test]
fn a_setter_that_fails_changes_nothing() {
    let settings = SyncOptions::from_json(r#"{"max_packet_bytes": 2000, "max_list_bytes": 100}"#);
    let mut net = Net::with(settings.unwrap(), 1);
    let before = net.server.hold().unwrap().digest();
    let past = |name, limit| Err(Error::Limit { name, limit });
    let long = "x".repeat(2000);
    assert_eq!(
        net.server
            .edit::<Book>(BOOK)
            .unwrap()
            .set_title(long.clone()),
        past("max_packet_bytes", 2000)
    );
    assert_eq!(
        net.server.set_attribute(None, &long, 1),
        past("max_packet_bytes", 2000)
    );
    assert_eq!(
        net.server
            .edit::<Chat>(None)
            .unwrap()
            .push_lines("x".repeat(100)),
        past("max_list_bytes", 100)
    );
    let tree = (0..200).fold(Tree::Leaf, |tree, _| Tree::Stem(tree.into()));
    let error = Plot { tree }
        .attach(&mut net.server, Entity(9))
        .unwrap_err();
    assert!(error.to_string().contains("max_nesting"), "{error}");
    assert!(
        net.client(0)
            .edit::<BookView>(BOOK)
            .unwrap()
            .set_title(long)
            .is_err()
    );
    assert_eq!(net.server.hold().unwrap().digest(), before);
    assert_eq!(net.frames(2), 0);
}

#[test]
fn misuse_is_named() {
    let mut net = Net::new(1);
    let text = |error: Option<Error>| error.unwrap().to_string();
    assert_eq!(
        text(net.server.edit::<Book>(TORCH).err()),
        "entity 1 has no `Book` attached"
    );
    assert_eq!(
        text(net.server.edit::<Book>(None).err()),
        "the scene has no `Book` attached"
    );
    assert_eq!(
        text(net.server.edit::<Book>(Entity(8)).err()),
        "entity 8 is unknown"
    );
    assert!(text(net.server.join(0).err()).starts_with("client 0 has already joined"));
    let mut small = memory_sync::Server::<Torch>::new(SyncOptions::default()).unwrap();
    assert!(
        text(Book::default().attach(&mut small, None).err())
            .starts_with("`Book` is not in the schema")
    );
    assert!(text(note::call(&mut small, 1).err()).starts_with("`note` is not in the schema"));
}

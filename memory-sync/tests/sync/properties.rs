//! Seeded games. The oracle is a plain map that rolls back by being cloned.

use std::collections::BTreeMap;

use fastrand::Rng;
use memory_sync::{Entity, Error, Held, Memory, SyncOptions, Tick};

use crate::game::*;

fn text(random: &mut Rng) -> String {
    random
        .alphabetic()
        .to_string()
        .repeat(random.usize(1..4).pow(3))
}

fn place(random: &mut Rng) -> Option<Entity> {
    let numbers = [0, 1, 2, 14, 15, 300, u32::MAX];
    numbers
        .get(random.usize(..=numbers.len()))
        .copied()
        .map(Entity)
}

/// Makes one random change to the server, and the same to `model`.
pub fn play(server: &mut GameServer, model: &mut View, random: &mut Rng) {
    let at = place(random);
    let mut shown = model.remove(&at).unwrap_or_default();
    let mut exists = at.is_none_or(|entity| server.contains(entity));
    let (number, text) = (random.u32(..4), text(random));
    match random.u8(..16) {
        0 => {
            Torch {
                fuel: number,
                ..Torch::default()
            }
            .attach(server, at)
            .unwrap();
            (shown.torch, exists) = (Some((false, 0, number)), true);
        }
        1 => {
            Book {
                text: text.clone(),
                ..Book::default()
            }
            .attach(server, at)
            .unwrap();
            (shown.book, exists) = (Some((String::new(), 0, Some(text), Some(Vec::new()))), true);
        }
        2 => {
            let lines = vec![text; random.usize(..70)];
            Chat {
                lines: lines.clone(),
                hour: 1,
            }
            .attach(server, at)
            .unwrap();
            (shown.chat, exists) = (Some((lines, 1)), true);
        }
        3 => exists = at.map(|entity| server.despawn(entity)).is_none(),
        4 if number < 2 => shown.torch = shown.torch.filter(|_| !server.detach::<Torch>(at)),
        4 => shown.book = shown.book.filter(|_| !server.detach::<Book>(at)),
        5 if exists => {
            server
                .set_attribute(at, &number.to_string(), &*text)
                .unwrap();
            shown.attributes.insert(number.to_string(), text.into());
        }
        6 => {
            server.remove_attribute(at, &number.to_string());
            shown.attributes.remove(&number.to_string());
        }
        7..10 => {
            if let Ok(mut torch) = server.edit::<Torch>(at) {
                let (lit, heat) = (random.bool(), random.f32());
                torch
                    .set_lit(lit)
                    .and(torch.set_heat(heat))
                    .and(torch.set_fuel(number))
                    .unwrap();
                torch.set_times_lit(torch.times_lit() + 1).unwrap();
                shown.torch = Some((lit, heat.to_bits(), number));
            }
        }
        10..13 => {
            if let Ok(mut book) = server.edit::<Book>(at) {
                book.set_text(text.clone())
                    .and(book.set_page(number))
                    .and(book.push_notes(7))
                    .unwrap();
                if let Some((_, page, old, Some(notes))) = &mut shown.book {
                    (*page, *old) = (number, Some(text));
                    notes.push(7);
                }
            }
        }
        _ => {
            if let Ok(mut chat) = server.edit::<Chat>(at) {
                let lines = &mut shown.chat.get_or_insert_default().0;
                if number == 0 {
                    let keep = random.usize(..=chat.lines().len());
                    chat.set_lines(chat.lines()[..keep].to_vec()).unwrap();
                    lines.truncate(keep);
                }
                chat.push_lines(text.clone()).unwrap();
                lines.push(text);
            }
        }
    }
    if exists {
        model.insert(at, shown);
    }
}

fn small_packets() -> SyncOptions {
    SyncOptions::from_json(r#"{"max_packet_bytes": 1600}"#).unwrap()
}

#[test]
fn after_sets_joins_spawns_removals_and_rollbacks_every_side_equals_the_model() {
    for seed in 0..100 {
        let (mut net, mut random) = (Net::with(small_packets(), 1), Rng::with_seed(seed));
        let mut model = view(&net.server);
        let mut past: Vec<(Held, View)> = Vec::new();
        for _ in 0..80 {
            match random.u8(..10) {
                0 if net.peers.len() < 4 => net.join(),
                1 | 2 if !past.is_empty() => {
                    let (held, then) = &past[random.usize(..past.len())];
                    net.server.take(held).unwrap();
                    assert_eq!(net.server.hold().unwrap().digest(), held.digest());
                    model = then.clone();
                }
                3..6 => past.push((net.server.hold().unwrap(), model.clone())),
                _ => {}
            }
            (0..random.u8(..8)).for_each(|_| play(&mut net.server, &mut model, &mut random));
            assert_eq!(view(&net.server), model, "seed {seed}");
            net.flush();
            net.begin(|all| random.usize(..=all));
        }
        net.assert_converges();
        assert_eq!(
            (view(&net.server), &net.errors[..]),
            (model, &[][..]),
            "seed {seed}"
        );
    }
}

fn meddle(client: &mut GameClient, random: &mut Rng) {
    let (at, text) = (place(random), text(random));
    let result = match random.u8(..8) {
        0 => client
            .edit::<Flame>(at)
            .and_then(|mut flame| flame.set_lit(true)),
        1 => client
            .edit::<BookView>(at)
            .and_then(|mut book| book.set_text(text)),
        2 => client
            .edit::<BookView>(at)
            .and_then(|mut book| book.set_title(text + ["", "!"][random.usize(..2)])),
        3 => client
            .edit::<BookView>(at)
            .and_then(|mut book| book.set_page(random.u32(..3))),
        4 => client
            .edit::<BookView>(at)
            .and_then(|mut book| book.push_notes(random.u16(..3))),
        5 => client
            .edit::<BookView>(at)
            .map(|mut book| book.fetch_notes()),
        _ => client
            .edit::<ChatView>(at)
            .and_then(|mut chat| chat.push_lines(text)),
    };
    assert!(matches!(
        result,
        Ok(()) | Err(Error::UnknownEntity(_) | Error::NotAttached { .. })
    ));
}

#[test]
fn clients_converge_through_writes_damaged_packets_and_rollbacks_on_every_side() {
    for seed in 0..100 {
        let (mut net, mut random) = (Net::with(small_packets(), 2), Rng::with_seed(seed));
        let mut past: Vec<Vec<Held>> = vec![Vec::new(); 4];
        for _ in 0..80 {
            if net.peers.len() < 3 && random.u8(..20) == 0 {
                net.join();
            }
            let clients = net
                .peers
                .iter_mut()
                .map(|peer| &mut peer.client as &mut dyn Memory);
            for (side, past) in clients.chain([&mut net.server as _]).zip(&mut past) {
                match random
                    .choice(past.iter().rev().take(8))
                    .filter(|_| random.u8(..6) == 0)
                {
                    Some(held) if held.kind() == side.hold().unwrap().kind() => {
                        side.take(held).unwrap()
                    }
                    _ => past.push(side.hold().unwrap()),
                }
            }
            (0..random.u8(..4)).for_each(|_| play(&mut net.server, &mut View::new(), &mut random));
            for peer in &mut net.peers {
                (0..random.u8(..6)).for_each(|_| meddle(&mut peer.client, &mut random));
                for packet in peer.up.iter_mut().chain(&mut peer.down) {
                    if seed % 2 == 0 && random.u8(..60) == 0 && packet.len() > 1 {
                        packet.truncate(random.usize(1..packet.len()));
                    }
                }
            }
            net.flush();
            net.begin(|all| random.usize(..=all));
        }
        // A first synchronization is repeated at most once in 60 ticks.
        net.frames(130);
        net.assert_converges();
    }
}

/// What a client does in one tick: a line to say, a title to set and a page to turn to.
type Deed = (Option<u8>, Option<u8>, Option<u32>);

fn deed(random: &mut Rng) -> Deed {
    let mut maybe = || random.bool().then(|| random.u8(..3));
    (maybe(), maybe(), maybe().map(|page| u32::from(page) + 1))
}

fn act(client: &mut GameClient, tick: Tick, (line, title, page): Deed) {
    client.begin_frame(tick).into_result().unwrap();
    let mut chat = client.edit::<ChatView>(None).unwrap();
    line.into_iter()
        .for_each(|line| chat.push_lines(line.to_string()).unwrap());
    let mut book = client.edit::<BookView>(BOOK).unwrap();
    title
        .into_iter()
        .for_each(|title| book.set_title(title.to_string()).unwrap());
    page.into_iter()
        .for_each(|page| book.set_page(page).unwrap());
}

#[test]
fn the_server_ends_with_just_the_writes_of_a_clients_last_timeline() {
    for seed in 0..400 {
        let (mut net, mut random) = (Net::new(1), Rng::with_seed(seed));
        let mut deeds: BTreeMap<Tick, Deed> = BTreeMap::new();
        let (mut client_past, mut server_past) = (BTreeMap::new(), BTreeMap::new());
        let first = net.tick + 1;
        for tick in first..first + random.u64(2..30) {
            server_past.insert(tick, net.server.hold().unwrap());
            client_past.insert(tick, net.client(0).hold().unwrap());
            net.begin(|all| random.usize(..=all));
            act(
                net.client(0),
                tick,
                *deeds.entry(tick).or_insert(deed(&mut random)),
            );
            for _ in 0..random.u8(..3) {
                let from = tick.saturating_sub(random.u64(..6)).max(first);
                deeds.insert(random.u64(from..=tick), deed(&mut random));
                net.client(0).take(&client_past[&from]).unwrap();
                for tick in from..=tick {
                    client_past.insert(tick, net.client(0).hold().unwrap());
                    act(net.client(0), tick, deeds[&tick]);
                }
            }
            if random.bool() {
                let from = tick.saturating_sub(random.u64(..6)).max(first);
                net.server.take(&server_past[&from]).unwrap();
                (from..=tick).for_each(|tick| drop(net.server.begin_frame(tick)));
            }
            net.flush();
        }
        net.assert_converges();

        let book = net.server.get::<Book>(BOOK).unwrap();
        let title = deeds.values().rev().find_map(|deed| deed.1);
        assert_eq!(
            *book.title(),
            title.map_or("Ales".into(), |title| title.to_string()),
            "seed {seed}"
        );
        assert_eq!(
            book.page(),
            deeds.values().rev().find_map(|deed| deed.2).unwrap_or(0),
            "seed {seed}"
        );
        // A line that a replay adds arrives after those already sent, so the order may differ.
        let mut said: Vec<_> = deeds
            .values()
            .filter_map(|deed| Some(deed.0?.to_string()))
            .collect();
        let mut lines = net.server.get::<Chat>(None).unwrap().lines().clone();
        said.sort();
        lines.sort();
        assert_eq!(lines, said, "seed {seed}");
    }
}

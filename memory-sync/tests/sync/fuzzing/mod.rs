//! A quick, seeded run of the fuzz target, on damaged copies of real packets.

mod harness;

use fastrand::Rng;
use memory_sync::memory_core::adapter::{Page, Section};
use memory_sync::{Held, Memory};

use crate::game::*;
use crate::properties::play;

/// Packets to the server, and packets to a client.
fn real_packets(random: &mut Rng) -> [Vec<Vec<u8>>; 2] {
    let mut net = Net::new(0);
    net.join();
    let mut down: Vec<_> = net.peers[0].down.clone().into();
    net.begin(|all| all);
    let (client, tree) = (
        net.client(0),
        Tree::Crown([(1, Tree::Stem(Tree::Leaf.into()))].into()),
    );
    let held = client.hold().unwrap();
    client
        .edit::<PlotView>(BOOK)
        .unwrap()
        .set_tree(tree)
        .unwrap();
    client
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("hello".into())
        .unwrap();
    let mut book = client.edit::<BookView>(BOOK).unwrap();
    book.set_title("Title".into())
        .and(book.set_page(2))
        .and(book.push_notes(3))
        .unwrap();
    book.fetch_text();
    burst::request(client, TORCH, 1.5).unwrap();
    let mut up = client.flush();
    client.take(&held).unwrap();
    up.extend(client.flush());
    // The harness adds the numbers.
    up.iter_mut().for_each(|packet| _ = packet.pop());
    for _ in 0..30 {
        play(&mut net.server, &mut View::new(), random);
        note::call(&mut net.server, 60).unwrap();
        down.extend(net.server.flush().into_iter().map(|(_, packet)| packet));
    }
    [up, down]
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.u8(..3) {
        let at = random.usize(..=bytes.len());
        match (random.u8(..5), bytes.get_mut(at)) {
            (0, _) => bytes.truncate(at),
            (1 | 2, Some(byte)) => *byte ^= 1 << random.u8(..8),
            (3, Some(byte)) => *byte = random.u8(..),
            _ => bytes.insert(at, random.u8(..)),
        }
    }
}

#[test]
fn damaged_packets_never_panic_or_half_apply() {
    let mut random = Rng::with_seed(1);
    let real = real_packets(&mut random);
    for side in (0..1500).map(|round| round % 2) {
        let mut input = vec![side as u8];
        for _ in 0..12 {
            let mut packet = random.choice(&real[side]).unwrap().clone();
            damage(&mut packet, &mut random);
            input.extend((packet.len() as u16).to_le_bytes());
            input.extend(packet);
        }
        harness::feed(&input);
    }
}

#[test]
fn a_damaged_image_never_panics_or_half_applies() {
    let (mut random, mut server) = (Rng::with_seed(2), Net::new(0).server);
    (0..200).for_each(|_| play(&mut server, &mut View::new(), &mut random));
    let good = server.hold().unwrap();
    let mut refused = 0;
    for _ in 0..5000 {
        let mut sections = good.sections().to_vec();
        let [at, other] = [(); 2].map(|()| random.usize(..sections.len()));
        let mut pages = sections[at].pages().to_vec();
        let page = random.usize(..pages.len());
        let mut bytes = pages[page].bytes().to_vec();
        damage(&mut bytes, &mut random);
        pages[page] = Page::new(bytes);
        sections[at] = Section::new("damaged", pages);
        match random.u8(..10) {
            0 => sections.swap(at, other),
            1 => drop(sections.remove(other)),
            _ => {}
        }
        if server
            .take(&Held::from_sections("sync-server", sections, None))
            .is_ok()
        {
            server.take(&good).unwrap();
        } else {
            refused += 1;
        }
        assert_eq!(server.hold().unwrap().digest(), good.digest());
    }
    assert!(refused > 1000);
}

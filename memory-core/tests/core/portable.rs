use fastrand::Rng;
use memory_core::adapter::{Content, Engine, Page, Section, Shared};
use memory_core::portable::{Header, ReadOptions, WriteOptions};
use memory_core::{Error, Held, Memory, Rows};
use xxhash_rust::xxh3::xxh3_128;

use crate::forge::Forged;
use crate::samples::{self, Blob, Toy};
use crate::{mutate, seeds};

fn assert_same(read: &Held, held: &Held) {
    assert_eq!((read.kind(), read.digest()), (held.kind(), held.digest()));
    assert_eq!((read.image(), read.engine()), (held.image(), held.engine()));
    assert!(read.notes().eq(held.notes()));
    assert_eq!(read.to_bytes(), held.to_bytes());
}

fn of_page(page: Page) -> Held {
    Held::from_sections("toy", vec![Section::new("image", vec![page])], None)
}

#[test]
fn every_kind_comes_back_from_bytes() {
    for held in (0..3).flat_map(samples::all) {
        assert_same(&Held::from_bytes(&held.to_bytes().unwrap()).unwrap(), &held);
    }
}

#[test]
fn a_delta_between_any_two_ticks_loses_nothing() {
    let all: Vec<_> = (0..4).flat_map(samples::all).collect();
    for base in &all {
        let received = Held::from_bytes(&base.to_bytes().unwrap()).unwrap();
        for held in &all {
            let delta = held.delta_from(base).unwrap();
            assert_same(&Held::from_delta(base, &delta).unwrap(), held);
            assert_same(&Held::from_delta(&received, &delta).unwrap(), held);
        }
    }
}

#[test]
fn a_chain_of_random_deltas_loses_nothing() {
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let mut image: Vec<u8> = (0..rng.usize(..10_000)).map(|_| rng.u8(..)).collect();
        let mut sent = Held::new("plain", &[]);
        let mut received = sent.clone();
        for _ in 0..8 {
            let next = Held::new("plain", &image);
            received = Held::from_delta(&received, &next.delta_from(&sent).unwrap()).unwrap();
            assert!(received.image().unwrap() == image, "seed {seed}");
            sent = next;
            mutate(&mut rng, &mut image);
        }
    }
}

#[test]
fn a_tick_from_a_delta_shares_the_pages_that_did_not_change() {
    let base = Held::from_bytes(&samples::paged(1).to_bytes().unwrap()).unwrap();
    let held = Held::from_delta(&base, &samples::paged(2).delta_from(&base).unwrap()).unwrap();
    let [old, new] = [&base, &held].map(|held| held.sections()[0].pages());
    assert!(new[1].is(&old[1]) && !new[2].is(&old[2]));
}

#[test]
fn the_header_describes_the_bytes() {
    let (base, held) = (samples::paged(1), samples::paged(2));
    let options = WriteOptions::default().key([1; 32]);
    let bytes = held.delta_from_with(&base, &options).unwrap();
    let header = Header::read(&bytes).unwrap();
    assert_eq!((header.version, header.length), (1, bytes.len() as u64));
    assert_eq!((header.keyed, &*header.kind), (true, "toy"));
    assert_eq!(header.digest, held.digest());
    assert_eq!(header.base, Some(base.digest()));
    assert_eq!(header.engine, Some(samples::engine()));
}

#[test]
fn the_digest_is_the_specified_one() {
    let hash = |parts: &[&[u8]]| xxh3_128(&parts.concat()).to_le_bytes();
    let number = |number: u64| number.to_le_bytes();
    let text = |text: &str| [&number(text.len() as u64), text.as_bytes()].concat();
    let uses = hash(&[&number(2), &hash(&[b"shape"])]);
    let section = hash(&[&hash(&[&hash(&[b"ab"]), &uses])]);
    let row = hash(&[&text("toy"), &number(0), &number(1), &section]);
    let note = [&number(1)[..], &text("n"), &text("5")].concat();
    let table = hash(&[&text("rows"), &note, &number(0), &text("id"), &row]);

    let page = Page::with_shared(b"ab".to_vec(), [Shared::new(Blob(b"shape".to_vec()))]);
    let mut rows = Rows::new();
    rows.insert("id", Toy(of_page(page)));
    let held = rows.hold().unwrap().with_note("n", &5).unwrap();
    assert_eq!(held.digest().to_le_bytes(), table);
}

#[test]
fn equal_shared_parts_are_written_once() {
    let parts = (0..50).map(|_| Shared::new(Blob(vec![9; 100])));
    let bytes = of_page(Page::with_shared(Vec::new(), parts)).to_bytes();
    assert_eq!(Forged::open(&bytes.unwrap()).streams[1], [9; 100]);
}

#[test]
fn a_part_that_was_left_out_keeps_the_digest_and_is_named_when_needed() {
    let held = samples::paged(1);
    let options = WriteOptions::default().without_shapes_of(&samples::paged(0));
    let read = Held::from_bytes(&held.to_bytes_with(&options).unwrap()).unwrap();
    assert_eq!(read.digest(), held.digest());
    let id = xxh3_128(&[0; 20]);
    assert_eq!(read.image(), Err(Error::MissingShape { id }));
    assert_eq!(read.to_bytes(), Err(Error::MissingShape { id }));
}

#[test]
fn a_part_without_bytes_is_refused_even_if_the_base_has_it() {
    struct Opaque;
    impl Content for Opaque {
        fn encode(&self) -> Result<Vec<u8>, Error> {
            Err(Error::Other("no bytes".into()))
        }
    }
    let held = of_page(Page::with_shared(vec![1], [Shared::new(Opaque)]));
    let without = WriteOptions::default().without_shapes_of(&held);
    for result in [held.to_bytes_with(&without), held.delta_from(&held)] {
        assert_eq!(result, Err(Error::Other("no bytes".into())));
    }
}

#[test]
fn another_build_is_allowed_only_on_request_and_with_the_same_layout() {
    let bytes = samples::paged(1).to_bytes().unwrap();
    let accepted = |change: fn(&mut Engine)| {
        let mut own = samples::engine();
        change(&mut own);
        let strict = ReadOptions::default();
        [strict.clone(), strict.allow_other_build()].map(|options| {
            let held = Held::from_bytes_with(&bytes, &options).unwrap();
            assert_eq!(held.received().unwrap().bytes(), b"beside");
            held.received().unwrap().expect_engine(&own).is_ok()
        })
    };
    assert_eq!(accepted(|own| own.features = "x".into()), [true, true]);
    assert_eq!(accepted(|own| own.version = "2".into()), [false, true]);
    assert_eq!(accepted(|own| own.behaviour = 1), [false, true]);
    assert_eq!(accepted(|own| own.layout = 1), [false, false]);
    assert_eq!(accepted(|own| own.dimension = 3), [false, false]);
    assert_eq!(accepted(|own| own.scalar = "f64".into()), [false, false]);
}

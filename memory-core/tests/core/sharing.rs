//! Ticks of a value share the pages that did not change.

use std::cell::RefCell;

use memory_core::{Error, Held, History, Memory, Value};
use serde::{Deserialize, Serialize};

/// 200 kB in which no two pages are alike.
fn large() -> Value<Vec<u64>> {
    Value::new((0..25_000).collect())
}

/// The bytes that `ticks` keep alive, with what the thread keeps for them.
fn kept(ticks: u64, mut step: impl FnMut(u64) -> Held) -> i64 {
    let mut history = History::new(1000);
    let hold_all = || (0..ticks).for_each(|tick| history.insert(tick, step(tick)));
    allocation_counter::measure(hold_all).bytes_current
}

#[test]
fn a_thousand_ticks_of_an_unchanged_value_keep_one_copy() {
    let value = large();
    let bytes = kept(1000, |_| value.hold().unwrap());
    println!("unchanged value: {bytes} bytes");
    assert!((200_000..600_000).contains(&bytes), "{bytes}");
}

#[test]
fn a_value_of_which_one_part_changes_shares_its_other_pages() {
    let mut value = large();
    let bytes = kept(1000, |tick| {
        value[12_345] = tick;
        value.hold().unwrap()
    });
    println!("one page changed: {bytes} bytes");
    assert!(bytes < 7_000_000, "{bytes}");

    let before = value.hold().unwrap();
    value[0] += 1;
    let after = value.hold().unwrap();
    let [before, after] = [&before, &after].map(|held| held.sections()[0].pages());
    let is_shared = Vec::from_iter(before.iter().zip(after).map(|(a, b)| a.is(b)));
    assert_eq!(is_shared, [vec![false], vec![true; 48]].concat());
}

#[test]
fn ticks_that_are_dropped_leave_next_to_nothing_behind() {
    let hold_all = || (0..20_000u64).for_each(|n| drop(Value::new(n).hold().unwrap()));
    let bytes = allocation_counter::measure(hold_all).bytes_current;
    println!("left behind: {bytes} bytes");
    assert!(bytes < 50_000, "{bytes}");
    let value = large();
    let bytes = allocation_counter::measure(|| drop(value.hold())).bytes_current;
    assert!(bytes < 50_000, "{bytes}");
}

#[test]
fn sharing_changes_neither_digests_nor_bytes() {
    // Zeros repeat a page within one tick.
    for list in [vec![], vec![0; 2047], large().into_inner()] {
        let plain = Held::encode("value<Vec<u64>>", &list).unwrap();
        let value = Value::new(list);
        for held in [value.hold().unwrap(), value.hold().unwrap()] {
            assert_eq!(held.digest(), plain.digest());
            assert!(held.image() == plain.image());
        }
    }
}

#[test]
fn bytes_that_were_held_before_are_checked_again() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Byte(u8),
    }
    let _same_bytes = Value::new(7u8).hold().unwrap();
    let held = Value::new(Untagged::Byte(7)).hold();
    assert!(matches!(held, Err(Error::Inexact { .. })), "{held:?}");
}

#[test]
fn a_value_can_be_held_while_its_thread_ends() {
    struct HoldsWhenDropped(std::sync::mpsc::Sender<bool>);
    impl Drop for HoldsWhenDropped {
        fn drop(&mut self) {
            self.0.send(Value::new(1).hold().is_ok()).unwrap();
        }
    }
    thread_local!(static LAST: RefCell<Option<HoldsWhenDropped>> = const { RefCell::new(None) });
    let (sender, receiver) = std::sync::mpsc::channel();
    let thread = std::thread::spawn(|| {
        LAST.set(Some(HoldsWhenDropped(sender)));
        Value::new(1).hold().unwrap();
    });
    thread.join().unwrap();
    assert_eq!(receiver.recv(), Ok(true));
}

#[test]
fn an_adapter_of_plain_bytes_or_of_records_shares_the_pages_that_did_not_change() {
    use memory_core::adapter::Section;
    let shared = |old: &Held, new: &Held| {
        let [old, new] = [old, new].map(|held| held.sections()[0].pages());
        Vec::from_iter(old.iter().zip(new).map(|(old, new)| old.is(new)))
    };
    let mut image = Vec::from_iter((0..3 * 4096).map(|at| (at / 100) as u8));
    let old = Held::new("plain", &image);
    image[5000] ^= 1;
    assert_eq!(
        shared(&old, &Held::new("plain", &image)),
        [true, false, true]
    );

    let mut rng = fastrand::Rng::with_seed(0);
    let mut record = || Vec::from_iter((0..200).map(|_| rng.u8(..)));
    let mut records = Vec::from_iter((0..40).map(|_| record()));
    let hold = |records: &[Vec<u8>]| {
        Held::from_sections("records", vec![Section::of_records("all", records)], None)
    };
    let old = hold(&records);
    records[17].push(1);
    let new = hold(&records);
    assert_eq!(shared(&old, &new), [true, false, true]);
    assert_eq!(new.image().unwrap(), records.concat());
    // The records behind the one that grew are lined up again.
    let delta = new.delta_from(&old).unwrap();
    assert!(delta.len() < 300, "{}", delta.len());
    assert_eq!(
        Held::from_delta(&old, &delta).unwrap().digest(),
        new.digest()
    );

    // The same bytes, cut elsewhere.
    let byte = records[0].pop().unwrap();
    records[1].insert(0, byte);
    assert_eq!(shared(&new, &hold(&records)), [false, true, true]);
}

#[test]
fn a_section_may_have_empty_records_or_none() {
    let cases: [&[&[u8]]; 4] = [&[], &[&[]], &[&[], &[1, 2], &[]], &[&[3], &[], &[1, 2, 4]]];
    let ticks = cases.map(|records| {
        let section = memory_core::adapter::Section::of_records("all", records);
        Held::from_sections("records", vec![section], None)
    });
    for (held, records) in ticks.iter().zip(cases) {
        for base in &ticks {
            let copy = Held::from_delta(base, &held.delta_from(base).unwrap()).unwrap();
            assert_eq!(copy.image().unwrap(), records.concat());
        }
    }
}

//! Replay files: as they come, damaged, and with edited records whose checks are made right.

#![no_main]

use std::sync::LazyLock;

use memory_core::replay::{RecordOptions, Replay};
use memory_fuzz::matches::{assert_playable, record, records, seal};
use memory_fuzz::{edit, options};

static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| record(RecordOptions::default()).0);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [place, tag, copy, edits @ ..] = input else {
        return;
    };
    let (mut damaged, mut records) = (FILE.clone(), records(&FILE));
    edit(&mut damaged, edits);
    let at = usize::from(*place) % records.len();
    if let Some(other) = records.get(usize::from(*copy)) {
        records.insert(at, other.clone());
    }
    if *tag < 10 {
        records[at].0 = *tag;
    }
    edit(&mut records[at].1, edits);
    for bytes in [input, &damaged, &seal(&records)] {
        if let Ok(replay) = Replay::read(bytes, &options()) {
            assert_playable(&replay);
        }
    }
});

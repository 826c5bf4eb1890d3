//! A Rapier tick that is forged past both the hash and the digest, in both dimensions. It is taken,
//! and then edited, stepped and queried. Run it under AddressSanitizer.
//!
//! The input is a byte that chooses the world and the way to forge it, three that are the plan of
//! the game, and then the edits.

#![no_main]

use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

/// Rapier may panic on a forged world. libFuzzer's hook would count that as a finding.
fn ignoring_panics(work: impl FnOnce()) {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let _ = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(hook);
}

macro_rules! dimension {
    ($dim:ident) => {
        fn $dim(choice: u8, plan: &[u8], edits: &[u8]) {
            use memory_tests::$dim::adapter::{Memory, World};
            use memory_tests::$dim::forgery::{
                Original, lively, play, sample, steady, try_everything,
            };

            static ORIGINALS: LazyLock<[Original; 3]> =
                LazyLock::new(|| [steady(), lively(), sample()].map(|world| Original::of(&world)));
            let original = &ORIGINALS[[0, 0, 1, 2][usize::from(choice % 4)]];
            let way = choice / 4 % 16;
            let forged = if way == 15 {
                let mut forgery = original.forgery.clone();
                let mut parts: Vec<_> = forgery.parts().collect();
                // Each five bytes are a part, and an edit of its bytes.
                for [part, edit @ ..] in edits.as_chunks::<5>().0 {
                    let part = usize::from(*part) % parts.len();
                    memory_fuzz::edit(parts[part], edit);
                }
                forgery.received()
            } else {
                original.edited(edits).received()
            };
            if way >= 14 {
                let _ = try_everything(&forged, &original.held);
            }
            let mut world = World::new();
            // A receiver with the honest tick decodes only the pages that differ.
            if way % 4 == 3 {
                world.take(&original.held).unwrap();
            }
            if world.take(&forged).is_ok() {
                ignoring_panics(|| play(&mut world, plan));
            }
        }
    };
}
dimension!(d2);
dimension!(d3);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(([choice, plan @ ..], edits)) = input.split_first_chunk::<4>() {
        [d3, d2][usize::from(choice / 128)](*choice, plan, edits);
    }
});

//! The sections, shapes and pending edits of a Rapier tick, past both the hash and the digest:
//! `diff`, `take` and `hold`, in both dimensions.

#![no_main]

use std::sync::LazyLock;

macro_rules! dimension {
    ($dim:ident) => {
        fn $dim(edits: &[u8]) {
            use memory_tests::$dim::adapter::{Held, Memory};
            use memory_tests::$dim::forgery::{Forgery, sample, try_everything};

            static HONEST: LazyLock<(Forgery, Held)> = LazyLock::new(|| {
                let world = sample();
                (Forgery::of(&world).unwrap(), world.hold().unwrap())
            });
            let mut forgery = HONEST.0.clone();
            let mut parts: Vec<_> = forgery.parts().collect();
            // Each five bytes are a part, and an edit of it.
            for [part, edit @ ..] in edits.as_chunks::<5>().0 {
                let part = usize::from(*part) % parts.len();
                memory_fuzz::edit(parts[part], edit);
            }
            let _ = try_everything(&forgery.received(), &HONEST.1);
        }
    };
}
dimension!(d2);
dimension!(d3);

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input {
    [0..128, edits @ ..] => d3(edits),
    [_, edits @ ..] => d2(edits),
    [] => {}
});

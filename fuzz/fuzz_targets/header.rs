//! The header and the compressed streams: as they come, and with the length and hash made right.

#![no_main]

use memory_core::portable::Header;
use memory_fuzz::{edit, forge, options, original};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, edits @ ..] = input else { return };
    let (bytes, base) = original(*choice);
    let mut body = bytes[..bytes.len() - 16].to_vec();
    edit(&mut body, edits);
    for bytes in [input, &forge::seal(body)] {
        let header = Header::read(bytes);
        if let Ok(held) = forge::read(bytes, base, &options()) {
            assert_eq!(header.unwrap().digest, held.digest());
        }
    }
});

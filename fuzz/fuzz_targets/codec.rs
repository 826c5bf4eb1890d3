//! The codec against bincode: both accept the same bytes, and read the same value.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    memory_fuzz::every::assert_read_as_bincode(input);
});

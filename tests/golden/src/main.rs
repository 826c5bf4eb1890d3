//! `golden write OUT` plays the scenes, and writes their ticks and digests into a folder.
//! `golden resume IN OUT` takes the ticks in one folder, and writes the digests that they reach.

#![forbid(unsafe_code)]

#[cfg(target_family = "wasm")]
mod mailbox;

#[cfg(target_family = "wasm")]
fn main() {
    use memory_core::codec;

    let ticks: Option<_> = codec::decode(&mailbox::receive()).expect("the host wrote files");
    let files = memory_golden::run(ticks.as_ref()).map_err(|error| error.to_string());
    mailbox::send(&codec::encode(&files).expect("files are plain bytes"));
}

#[cfg(not(target_family = "wasm"))]
fn main() -> memory_golden::Result<()> {
    use std::{fs, path::Path};

    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (ticks, out) = match &arguments[..] {
        [verb, out] if verb == "write" => (None, out),
        [verb, from, out] if verb == "resume" => (Some(memory_golden::read(from.as_ref())?), out),
        _ => return Err("usage: golden write OUT | golden resume IN OUT".into()),
    };
    let files = memory_golden::run(ticks.as_ref())?;
    fs::create_dir_all(out)?;
    for (name, content) in files {
        fs::write(Path::new(out).join(name), content)?;
    }
    Ok(())
}

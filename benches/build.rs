//! `src/scenes` is a link to `tests/src`, since `cargo package` accepts no dependency on an
//! unpublished package. Where git wrote the link as a plain file, the folder is read where it lies.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=src/scenes");
    println!("cargo::rustc-check-cfg=cfg(without_links)");
    if !Path::new("src/scenes").is_dir() {
        println!("cargo::rustc-cfg=without_links");
    }
}

//! `src/adapter` is a link to the folder in `memory-rapier3d`, which Cargo copies into the package.
//! Git on Windows writes a link as a plain file, and the folder is then read where it lies.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=src/adapter");
    println!("cargo::rustc-check-cfg=cfg(without_links)");
    if !Path::new("src/adapter").is_dir() {
        println!("cargo::rustc-cfg=without_links");
    }
}

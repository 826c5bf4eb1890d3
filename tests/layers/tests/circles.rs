//! Each crate's files stand in layers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memory_layers::circles;

#[test]
fn no_crate_has_an_import_circle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |file: &Path| std::fs::read_to_string(workspace.join(file)).ok();
    // The 2D adapter has the files of the 3D one.
    let roots = [
        "memory-bevy/src/lib.rs",
        "memory-core/src/lib.rs",
        "memory-core/derive/src/lib.rs",
        "memory-hitscan/src/lib.rs",
        "memory-inspect/src/main.rs",
        "memory-rapier3d/src/lib.rs",
        "memory-rewind/src/lib.rs",
        "memory-sync/src/lib.rs",
        "memory-sync/derive/src/lib.rs",
        "memory-viewer/src/lib.rs",
    ];
    let found = Vec::from_iter(roots.iter().flat_map(|root| circles(root.as_ref(), &read)));
    assert!(found.is_empty(), "these import each other: {found:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_a_plain_path() {
    let find = |b: &str| {
        let read = |file: &Path| match file.to_str()? {
            "lib.rs" => Some("mod a; mod b; pub use a::A;".into()),
            "a.rs" => Some("pub struct A(super::b::B);".into()),
            "b.rs" => Some(b.into()),
            _ => None,
        };
        Vec::from_iter(circles("lib.rs".as_ref(), &read))
    };
    let both = BTreeSet::from(["a.rs", "b.rs"].map(PathBuf::from));
    assert_eq!(find("use crate::{A}; pub struct B;"), [both]);
    assert!(
        find("use std::fmt; pub struct B; #[cfg(test)] mod tests { use crate::A; }").is_empty()
    );
}

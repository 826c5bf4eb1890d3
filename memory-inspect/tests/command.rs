//! The command, run as its users run it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use memory_core::adapter::{Engine, Live};
use memory_core::portable::WriteOptions;
use memory_core::{Held, Memory, Rows, Value};
use memory_rapier3d::{World, rapier::prelude::*};
use serde_json::json;

/// A folder of one test's own.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("inspect-{name}"));
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.join(name), bytes).unwrap();
    }

    fn store(&self, name: &str, held: &Held) {
        self.write(name, held.to_bytes().unwrap());
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memory-inspect"));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    /// Asserts the exit code, and that either stream has the words.
    #[track_caller]
    fn expect(&self, line: &str, code: i32, words: &str) {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{said}");
        assert!(said.contains(words), "{said}");
    }

    fn json(&self, line: &str) -> serde_json::Value {
        let output = self.command(line).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn world(speed: Real) -> World {
    let mut world = World::new();
    world.insert(
        RigidBodyBuilder::fixed(),
        ColliderBuilder::cuboid(9.0, 1.0, 9.0),
    );
    let ball = RigidBodyBuilder::dynamic().translation(Vector::Y * 1.4);
    let (ball, _) = world.insert(ball, ColliderBuilder::ball(0.5));
    world.step();
    world
        .body_mut(ball)
        .unwrap()
        .set_linvel(Vector::X * speed, true);
    world
}

fn tick(speed: Real) -> Held {
    world(speed).hold().unwrap()
}

/// Both dimensions and a value, in nested tables.
fn table(speed: Real) -> Held {
    let (mut rows, mut inner) = (Rows::new(), Rows::new());
    let mut flat = memory_rapier2d::World::new();
    flat.set_gravity([0.0, speed]);
    inner.insert("flat", flat);
    inner.insert("solid", world(speed));
    rows.insert("physics", inner);
    rows.insert("score", Value::new(speed as u8));
    rows.hold().unwrap().with_note("map", &[4, 2]).unwrap()
}

#[test]
fn usage_is_explained() {
    let folder = Folder::new("usage");
    folder.expect("--help", 0, "Exit codes");
    folder.expect("diff --help", 0, "--base");
    folder.expect("--version", 0, env!("CARGO_PKG_VERSION"));
    folder.expect("", 2, "Usage");
    folder.expect("diff one", 2, "<B>");
}

#[test]
fn info_gives_the_header_the_counts_and_the_space() {
    let (folder, held) = (Folder::new("info"), tick(1.0));
    folder.store("a", &held);
    folder.expect("info a", 0, "2, 0 asleep");
    let info = folder.json("info a");
    assert_eq!(info["digest"], format!("{:032x}", held.digest()));
    assert_eq!(info["engine"]["dimension"], 3);
    let world = &info["memories"][0];
    assert_eq!(world["counts"]["contact_pairs"], 1);
    let parts = world["space"].as_array().unwrap().iter();
    let sizes: Vec<_> = parts.map(|part| part["bytes"].as_u64().unwrap()).collect();
    assert!(sizes.is_sorted_by(|a, b| a >= b));
    assert_eq!(
        sizes.iter().sum::<u64>(),
        held.image().unwrap().len() as u64
    );

    folder.store("table", &table(1.0));
    let info = folder.json("info table");
    assert_eq!(info["memories"][0]["notes"], json!({ "map": [4, 2] }));
    assert_eq!(info["memories"][3]["row"], json!(["physics", "solid"]));
}

#[test]
fn verify_takes_each_world_and_skips_other_kinds() {
    let folder = Folder::new("verify");
    folder.store("a", &table(1.0));
    folder.expect("verify a", 0, "a: ok");
    let all = &folder.json("verify a")["memories"];
    let outcomes = [0, 1, 2].map(|index| all[index]["outcome"].clone());
    assert_eq!(outcomes, ["taken", "taken", "skipped"]);
}

#[test]
fn diff_names_fields_in_both_dimensions_and_bytes_elsewhere() {
    let folder = Folder::new("diff");
    folder.store("a", &table(1.0));
    folder.store("b", &table(2.0));
    folder.expect("diff a a", 0, "no difference");
    folder.expect("diff a b", 1, "row physics/flat, gravity");
    folder.expect(
        "diff a b",
        1,
        "row physics/solid, body 1v0, vels.linvel[0]: 1.0 vs 2.0",
    );
    folder.expect("diff a b", 1, "row score, image, byte 0: 0x01 vs 0x02");
    let diff = folder.json("diff a b");
    assert_eq!(diff["equal"], false);
    assert_eq!(diff["differences"][0]["right"], "2.0");
}

#[test]
fn a_damaged_file_is_a_no_and_an_unreadable_one_is_trouble() {
    let (folder, mut bytes) = (Folder::new("damage"), tick(1.0).to_bytes().unwrap());
    folder.write("good", &bytes);
    folder.write("short", &bytes[..200]);
    bytes[200] ^= 1;
    folder.write("flipped", &bytes);
    folder.write("empty", []);
    for (name, words) in [
        ("short", "truncated"),
        ("flipped", "damaged"),
        ("empty", "are empty"),
    ] {
        folder.expect(&format!("verify {name}"), 1, words);
        folder.expect(&format!("info {name}"), 1, words);
        folder.expect(&format!("diff good {name}"), 2, words);
    }
    folder.expect("verify absent", 2, "absent: ");
    folder.expect("verify .", 2, ".: ");
    folder.expect("verify good --base flipped", 2, "flipped: ");
    folder.expect("verify good --max-bytes 9", 2, "--max-bytes");
    folder.expect("verify good --max-decompressed 9", 2, "--max-decompressed");
    assert!(folder.json("verify absent")["error"].is_string());
}

#[test]
fn a_delta_finds_its_base() {
    let (folder, [a, b, c]) = (Folder::new("delta"), [1.0, 2.0, 3.0].map(tick));
    folder.store("a", &a);
    folder.write("b", b.delta_from(&a).unwrap());
    folder.write("c", c.delta_from(&b).unwrap());
    folder.expect("info b", 0, "not opened");
    folder.expect("verify c --base a", 2, &format!("{:032x}", b.digest()));
    folder.expect("verify c --base a --base b", 0, "taken");
    folder.expect("diff a b", 1, "1.0 vs 2.0");
}

#[test]
fn a_keyed_file_needs_its_key() {
    let (folder, options) = (Folder::new("key"), WriteOptions::default().key([0x1f; 32]));
    folder.write("a", tick(1.0).to_bytes_with(&options).unwrap());
    folder.store("unkeyed", &tick(1.0));
    folder.write("raw", [0x1f; 32]);
    folder.write("hex", "1f".repeat(32) + "\n");
    folder.write("wrong", [0; 32]);
    folder.write("odd", "1".repeat(63));
    folder.expect("info a", 0, "nothing was checked");
    folder.expect("verify a", 2, "--key-file");
    folder.expect("verify a --key-file raw", 0, "taken");
    folder.expect("--key-file hex verify a", 0, "taken");
    folder.expect("verify a --key-file wrong", 1, "the key is wrong");
    folder.expect("verify unkeyed --key-file raw", 1, "without one");
    folder.expect("verify a --key-file odd", 2, "64 hex digits");
}

#[test]
fn shapes_that_were_left_out_come_from_the_level() {
    let (folder, level) = (Folder::new("level"), table(1.0));
    let options = WriteOptions::default().without_shapes_of(&level);
    folder.store("level", &level);
    folder.store("bare", &World::new().hold().unwrap());
    folder.write("a", tick(1.0).to_bytes_with(&options).unwrap());
    folder.store("b", &tick(2.0));
    folder.expect("info a", 0, "2 distinct, 2 left out");
    folder.expect("verify a", 0, "skipped: shape");
    folder.expect("verify a --level level", 0, "taken");
    folder.expect("verify a --level bare", 1, "failed: shape");
    folder.expect("diff a b", 1, "1.0 vs 2.0");
}

#[test]
fn another_build_is_opened_only_on_request() {
    struct Build(Engine);
    impl Live for Build {
        fn engine(&self) -> Option<Engine> {
            Some(self.0.clone())
        }
    }
    let (folder, held) = (Folder::new("build"), tick(1.0));
    let mut engine = held.engine().unwrap();
    engine.behaviour ^= 1;
    let build = Arc::new(Build(engine));
    folder.store(
        "a",
        &Held::from_sections("rapier3d", held.sections().into(), Some(build)),
    );
    folder.store("b", &tick(2.0));
    folder.expect("info a", 0, "not counted");
    folder.expect("verify a", 1, "--allow-other-build");
    folder.expect("verify a --allow-other-build", 0, "taken");
    folder.expect("diff a b", 1, "compared as bytes");
    folder.expect("diff a b --allow-other-build", 1, "1.0 vs 2.0");
}

#[test]
fn a_name_in_a_file_cannot_steer_the_terminal() {
    let folder = Folder::new("escape");
    folder.store("a", &Held::new("\x1b[2J", &[]));
    folder.expect("info a", 0, "\\u{1b}[2J");
}

#[test]
fn a_closed_pipe_changes_no_answer() {
    let folder = Folder::new("pipe");
    folder.store("a", &tick(1.0));
    folder.store("b", &tick(2.0));
    for (line, code) in [("info a", 0), ("diff a b --json", 1), ("info absent", 2)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = folder.command(line);
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
}

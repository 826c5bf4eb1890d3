//! The command, run as its users run it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use memory_core::adapter::{Engine, Live};
use memory_core::portable::WriteOptions;
use memory_core::replay::{RecordOptions, Recorder};
use memory_core::{Checksum, Desync, Held, History, Memory, Rows, Tick, Value};
use memory_rapier3d::{World, rapier::prelude::*};
use serde_json::json;

/// A folder of one test's own.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("inspect-{name}"));
        // An earlier run has left its files.
        _ = std::fs::remove_dir_all(&path);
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

/// A ball that is given `input` as its speed at tick 7, and is `nudged` at tick 3.
fn ticks(input: Real, nudged: bool) -> Vec<(Tick, Held, Real)> {
    let (mut world, mut ticks) = (world(1.0), Vec::new());
    for tick in 0..12 {
        let ball = world.bodies.iter().last().unwrap().0;
        if nudged && tick == 3 {
            world.body_mut(ball).unwrap().set_linvel(Vector::Y, true);
        }
        let input = if tick == 7 { input } else { 0.0 };
        ticks.push((tick, world.hold().unwrap(), input));
        (world.body_mut(ball).unwrap()).apply_impulse(Vector::X * input, true);
        world.step();
    }
    ticks
}

/// The last of `ticks` is only the state in which the match ended.
fn replay(ticks: &[(Tick, Held, Real)], options: RecordOptions) -> Vec<u8> {
    let ((_, ended, _), ticks) = ticks.split_last().unwrap();
    let mut recorder = Recorder::new(Vec::new(), options.interval(5)).unwrap();
    for (tick, held, input) in ticks {
        recorder.record(*tick, held, input).unwrap();
    }
    recorder.finish_with(ended).unwrap()
}

#[test]
fn a_replay_is_described_and_verified_whole_or_cut_off() {
    let folder = Folder::new("replay");
    let mut bytes = replay(&ticks(1.0, false), RecordOptions::default());
    folder.write("a", &bytes);
    folder.write("cut", &bytes[..bytes.len() - 40]);
    folder.write("start", &bytes[..10]);
    bytes[200] ^= 1;
    folder.write("flipped", &bytes);
    folder.expect("info a", 0, "11, 0 to 10");
    let info = folder.json("info a");
    assert_eq!(info["keyframes"][2]["tick"], 10);
    assert_eq!(info["memories"][0]["counts"]["bodies"], 2);
    folder.expect("verify a", 0, "tick 10, rapier3d: taken\na: ok, 11 ticks\n");
    folder.expect("verify cut", 0, "11 ticks, then it is cut off");
    folder.expect("info start", 0, "cut off");
    folder.expect("verify flipped", 1, "damaged");
    folder.expect("verify a --max-decompressed 9", 2, "--max-decompressed");
    folder.expect("verify a --base a", 2, "it is a replay, not a tick");
}

#[test]
fn a_keyframe_is_extracted_with_the_key_and_overwrites_nothing() {
    let (folder, ticks) = (Folder::new("extract"), ticks(1.0, false));
    let (key, level) = ([3; 32], tick(1.0));
    let options = RecordOptions::default().key(key).without_shapes_of(&level);
    folder.write("a", replay(&ticks, options));
    folder.write("key", key);
    let write = WriteOptions::default().key(key);
    folder.write("level", level.to_bytes_with(&write).unwrap());
    let _ = std::fs::remove_file(folder.0.join("out"));
    folder.expect("info a", 0, "nothing was checked");
    folder.expect("extract a 7 out", 2, "--key-file");
    folder.expect(
        "extract a 12 out --key-file key",
        2,
        "does not have tick 12",
    );
    folder.expect("extract level 0 out --key-file key", 2, "not a replay");
    folder.expect("extract a 7 out --key-file key", 2, "--level");
    folder.expect(
        "extract a 7 out --key-file key --level level",
        0,
        "out: tick 5",
    );
    folder.expect("extract a 0 out --key-file key --level level", 2, "out: ");
    let digest = format!("taken\nout: ok, digest {:032x}", ticks[5].1.digest());
    folder.expect("verify out --key-file key", 0, &digest);
}

#[test]
fn two_replays_part_at_the_first_tick_whose_inputs_or_digests_differ() {
    let folder = Folder::new("replays");
    let write = |name, ticks: &[_]| folder.write(name, replay(ticks, RecordOptions::default()));
    write("a", &ticks(1.0, false));
    write("early", &ticks(1.0, false)[..4]);
    write("late", &ticks(1.0, false)[6..]);
    write("input", &ticks(2.0, false));
    write("nudged", &ticks(2.0, true));
    write("last", &ticks(1.0, true)[..4]);
    folder.store("tick", &tick(1.0));
    folder.expect("diff early a", 0, "3 ticks that both have, from 0 to 2");
    folder.expect("diff early last", 1, "tick 3 is the first that differs");
    folder.expect("diff a late", 0, "5 ticks that both have, from 6 to 10");
    folder.expect("diff early late", 2, "no tick in common");
    folder.expect(
        "diff a input",
        1,
        "tick 7 is the first that differs, in its inputs",
    );
    folder.expect(
        "diff a nudged",
        1,
        "tick 3 is the first that differs, in its digests",
    );
    let diff = folder.json("diff a nudged");
    assert_eq!(diff["keyframe"], 5);
    assert_eq!(diff["differences"][0]["subject"], "body 1v0");
    folder.expect("diff a tick", 2, "it is a tick, not a replay");
}

#[test]
fn two_histories_are_compared_and_a_report_is_opened() {
    let folder = Folder::new("desync");
    let [ours, theirs] = [false, true].map(|nudged| {
        let mut history = History::new(12);
        (ticks(1.0, nudged).into_iter()).for_each(|(tick, held, _)| history.insert(tick, held));
        history
    });
    let desync = Desync::find(&World::new(), Checksum::Bytes, ours.iter(), theirs.iter());
    folder.write("report", desync.unwrap().unwrap().to_bytes().unwrap());
    folder.write("ours", ours.to_bytes().unwrap());
    folder.write("theirs", theirs.to_bytes().unwrap());
    let words = "tick 3 is the first that differs; tick 2 agrees\nthe motion or the game's own state differs\nbody 1v0, vels";
    folder.expect("info report", 0, words);
    folder.expect("diff ours theirs", 1, words);
    folder.expect("diff ours ours", 0, "no difference");
    folder.expect("info ours", 0, "12, 0 to 11");
    folder.expect("verify ours", 0, "tick 11, rapier3d: taken");
    folder.expect("verify report", 0, "row right (rapier3d): taken");
    folder.expect("diff report report", 2, "`info`");
    assert_eq!(folder.json("info report")["desync"]["motion_differs_at"], 3);
    let _ = std::fs::remove_file(folder.0.join("out"));
    folder.expect("extract ours 4 out", 0, "out: tick 4");
}

#[test]
fn histories_that_differ_only_in_bookkeeping_are_told_apart_from_those_that_move_otherwise() {
    let folder = Folder::new("bookkeeping");
    for (name, touch, score) in [("a", false, 0), ("touched", true, 0), ("scored", false, 1)] {
        let (mut game, mut world, mut history) = (Rows::new(), world(1.0), History::new(1));
        world.step();
        if touch {
            let (body, _) = world.bodies.iter().next().unwrap();
            world.body_mut(body);
        }
        game.insert("physics", world);
        game.insert("score", Value::new(score));
        history.hold(0, &game).unwrap();
        folder.write(name, history.to_bytes().unwrap());
    }
    folder.expect("diff a touched", 1, "only bookkeeping");
    folder.expect(
        "diff a scored",
        1,
        "the motion or the game's own state differs",
    );
}

#[test]
fn view_writes_a_page_and_overwrites_nothing_else() {
    let folder = Folder::new("view");
    let read = |name: &str| std::fs::read_to_string(folder.0.join(name)).unwrap();
    folder.store("a", &table(1.0));
    folder.write("delta", table(2.0).delta_from(&table(1.0)).unwrap());
    folder.write("notes", "my notes");
    folder.write("a.html", "");
    folder.expect("view a", 0, "wrote a.html");
    let alone = read("a.html");
    folder.expect("view a delta", 0, "wrote a.html");
    assert!(read("a.html").contains("vels.linvel") && !alone.contains("vels.linvel"));
    assert_eq!(
        folder.json("view a --out b.html"),
        json!({ "page": "b.html" })
    );

    folder.expect("view a --out notes", 2, "it exists, and is no page");
    assert_eq!(read("notes"), "my notes");
    folder.expect("view a --out missing/a.html", 2, "missing/a.html");
    folder.expect("view notes", 1, "do not start with");
    folder.expect("view delta", 2, "--base");
    folder.write("history", History::new(1).to_bytes().unwrap());
    folder.expect("view a history", 2, "it is a history, not a tick");
    assert!(!folder.0.join("notes.html").exists());

    let lean = WriteOptions::default().without_shapes_of(&table(1.0));
    folder.write("lean", table(2.0).to_bytes_with(&lean).unwrap());
    folder.expect("view lean", 1, "--level");
    folder.expect("view lean --level a", 0, "wrote lean.html");
}

#[test]
fn info_shows_the_header_of_a_replay() {
    let folder = Folder::new("header");
    let options = RecordOptions::default().header(&json!({ "map": "harbour" }));
    let recorder = Recorder::<(), _>::new(Vec::new(), options).unwrap();
    folder.write("replay", recorder.finish().unwrap());
    folder.expect("info replay", 0, r#"{"map":"harbour"}"#);
    assert_eq!(folder.json("info replay")["header"]["map"], "harbour");
}

//! The tutorial shows these very files, and each of its steps runs.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

fn page() -> String {
    include_str!("../../../docs/tutorial.md").replace('\r', "")
}

fn run(program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    let output = command
        .args(arguments)
        .current_dir(env!("CARGO_TARGET_TMPDIR"));
    let output = output.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_blocks_of_the_page_add_up_to_the_files() {
    let (page, mut files) = (page(), BTreeMap::<_, Vec<_>>::new());
    let parts = Vec::from_iter(page.split("```"));
    for pair in parts.chunks_exact(2) {
        if let Some(code) = pair[1].strip_prefix("rust\n") {
            let file = pair[0].rsplit('`').find(|word| word.starts_with("src/"));
            files.entry(file.unwrap()).or_default().push(code);
        }
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert_eq!(
        files.len(),
        1 + root.join("src/bin").read_dir().unwrap().count()
    );
    for (file, blocks) in files {
        let text = std::fs::read_to_string(root.join(file)).unwrap();
        assert_eq!(blocks.join("\n"), text.replace('\r', ""), "{file}");
    }
}

#[test]
fn a_world_goes_back() {
    let printed = run(env!("CARGO_BIN_EXE_back"), &[]);
    let lines = Vec::from_iter(printed.lines());
    assert!(lines[0] == lines[2] && lines[0] != lines[1], "{printed}");
}

#[test]
fn the_page_has_what_the_other_programs_print() {
    for program in [env!("CARGO_BIN_EXE_state"), env!("CARGO_BIN_EXE_desync")] {
        let printed = run(program, &[]);
        let start = Vec::from_iter(printed.lines().take(3)).join("\n");
        assert!(page().contains(&format!("```text\n{start}\n")), "{printed}");
    }
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Gives `guest` the address of a host, which must see it join and leave and never differ.
fn with_a_host(guest: impl FnOnce(&str)) {
    let mut host = Command::new(env!("CARGO_BIN_EXE_host"));
    let mut host = Killed(
        host.arg("127.0.0.1:0")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut lines = BufReader::new(host.0.stdout.take().unwrap()).lines();
    let mut line = || lines.next().unwrap().unwrap();
    guest(line().strip_prefix("listening at ").unwrap());
    for event in ["Arrived", "Joined", "Left"] {
        let line = line();
        assert!(line.starts_with(event), "{line}");
    }
}

#[test]
fn a_bot_joins_and_scores() {
    with_a_host(|address| {
        let printed = run(env!("CARGO_BIN_EXE_bot"), &[address]);
        assert_eq!(printed.matches("Final").count(), 5, "{printed}");
    });
}

/// util-linux's `script` gives the program a terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_player_is_drawn_and_steers() {
    use std::io::Write;
    with_a_host(|address| {
        let play = format!("'{}' {address}", env!("CARGO_BIN_EXE_play"));
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &play, "/dev/null"]);
        let script = script.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut script = Killed(script.spawn().unwrap());
        let mut keys = script.0.stdin.take().unwrap();
        let mut rows = BufReader::new(script.0.stdout.take().unwrap()).lines();
        let mut places = rows
            .by_ref()
            .take(50_000)
            .filter_map(|row| row.unwrap().find('@'));
        assert!(places.next().unwrap() >= 24);
        keys.write_all(b"\x1b[D").unwrap();
        assert!(
            places.any(|column| column < 3),
            "the left arrow takes it to the wall"
        );
        keys.write_all(b"q").unwrap();
        rows.for_each(drop);
        assert!(script.0.wait().unwrap().success());
    });
}

//! What a command has to say, for people and for programs.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use memory_core::{Desync, Error};
use serde_json::{Value, json};

/// The exit codes, as `cmp` and `diff` have them.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Yes = 0,
    No = 1,
    Trouble = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn new(status: Status, path: &Path, cause: impl Display) -> Self {
        let message = format!("{}: {cause}", path.display());
        Self { status, message }
    }

    /// For a file that is only a means to the answer.
    pub fn into_trouble(self) -> Self {
        let status = Status::Trouble;
        Self { status, ..self }
    }
}

pub struct Report {
    pub status: Status,
    pub lines: Vec<String>,
    pub json: Value,
    /// For standard error.
    pub complaints: Vec<String>,
}

impl Report {
    pub fn new(yes: bool, lines: Vec<String>, json: Value) -> Self {
        Self {
            status: if yes { Status::Yes } else { Status::No },
            lines,
            json,
            complaints: Vec::new(),
        }
    }

    pub fn print(&self, out: &mut impl Write, as_json: bool) -> io::Result<()> {
        if as_json {
            writeln!(out, "{:#}", self.json)?;
        } else {
            for line in &self.lines {
                writeln!(out, "{}", printable(line))?;
            }
        }
        out.flush()
    }
}

impl From<Failure> for Report {
    fn from(Failure { status, message }: Failure) -> Self {
        Self {
            status,
            lines: Vec::new(),
            json: json!({ "error": message }),
            complaints: vec![message],
        }
    }
}

pub fn lines(text: &impl Display) -> Vec<String> {
    text.to_string().lines().map(String::from).collect()
}

pub fn findings(desync: &Desync) -> Value {
    json!({
        "tick": desync.tick,
        "agreed": desync.agreed,
        "motion_differs_at": desync.motion_differs_at,
        "digests": [hex(desync.left.digest()), hex(desync.right.digest())],
        "differences": desync.diff,
    })
}

/// Names come from the file, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for char in text.chars() {
        if char.is_control() {
            printable.extend(char.escape_default());
        } else {
            printable.push(char);
        }
    }
    printable
}

/// JSON's numbers cannot carry 128 bits.
pub fn hex(hash: u128) -> String {
    format!("{hash:032x}")
}

/// What to call the memory at a path of row ids.
pub fn title(path: &[&str], kind: &str) -> String {
    match path {
        [] => kind.to_owned(),
        _ => format!("row {} ({kind})", path.join("/")),
    }
}

/// The message of `error`, in the terms of the command line.
pub fn explain(error: &Error) -> String {
    match error {
        Error::MissingShape { id } => format!(
            "shape {} was left out: give a tick that has it with --level",
            hex(*id)
        ),
        Error::Row { id, cause } => format!("row `{id}`: {}", explain(cause)),
        _ => (error.to_string()).replace("`ReadOptions::allow_other_build`", "--allow-other-build"),
    }
}

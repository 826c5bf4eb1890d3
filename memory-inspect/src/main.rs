#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arguments;
mod diff;
mod extract;
mod files;
mod info;
mod judge;
mod report;
mod verify;
mod view;
mod worlds;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;

use files::Files;
use report::{Failure, Report, Status};

fn run(command: &str, arguments: &ArgMatches) -> Result<Report, Failure> {
    let path = |name| arguments.get_one::<PathBuf>(name).expect("it is required");
    let mut files = Files::new(arguments)?;
    match command {
        "info" => info::run(&files, path("FILE")),
        "verify" => verify::run(&files, path("FILE")),
        "extract" => {
            let tick = *arguments.get_one("TICK").expect("it is required");
            extract::run(&files, path("FILE"), tick, path("OUT")).map_err(Failure::into_trouble)
        }
        "view" => {
            let given = |name| arguments.get_one::<PathBuf>(name).map(PathBuf::as_path);
            view::run(&mut files, (path("FILE"), given("OTHER")), given("out"))
        }
        _ => diff::run(&mut files, path("A"), path("B")).map_err(Failure::into_trouble),
    }
}

fn main() -> ExitCode {
    let matches = arguments::command().get_matches();
    let (command, arguments) = matches.subcommand().expect("it is required");
    let report = run(command, arguments).unwrap_or_else(Report::from);
    for complaint in &report.complaints {
        complain(complaint);
    }
    match report.print(&mut io::stdout().lock(), arguments.get_flag("json")) {
        // A reader such as `head` has seen enough, which changes nothing about the answer.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format!("cannot write the output: {error}"));
            Status::Trouble.into()
        }
        _ => report.status.into(),
    }
}

fn complain(message: &str) {
    // Unlike `eprintln!`, this does not panic if nobody listens.
    let _ = writeln!(
        io::stderr(),
        "memory-inspect: {}",
        report::printable(message)
    );
}

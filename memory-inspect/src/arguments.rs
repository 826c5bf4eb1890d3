//! The command line.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

const EXIT_CODES: &str = "Exit codes:
  0  the file is sound, or the ticks are equal
  1  the file is not sound, or the ticks differ
  2  no answer: bad usage, an unreadable file, a missing key or base, or a limit";

pub fn command() -> Command {
    let file = |name| Arg::new(name).value_parser(value_parser!(PathBuf));
    let option = |name, help| Arg::new(name).long(name).help(help).global(true);
    let flag = |name, help| option(name, help).action(ArgAction::SetTrue);
    let path = |name, help| {
        let option = option(name, help).value_name("FILE");
        option.value_parser(value_parser!(PathBuf))
    };
    let limit = |name, help| {
        let option = option(name, help).value_name("N");
        option.value_parser(value_parser!(usize))
    };
    let tick = |name| {
        let help = "A tick, a delta, a replay, a history or a desync report";
        file(name).required(true).help(help)
    };
    let base = path(
        "base",
        "The base of a delta; repeat it for a chain, earliest first",
    );
    // Clap keeps only one side's values of a global option that is on both sides of a subcommand.
    let base = base.action(ArgAction::Append).global(false);
    let subcommand = |name, about| {
        let command = Command::new(name).about(about);
        command.arg(&base).after_help(EXIT_CODES)
    };
    Command::new("memory-inspect")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXIT_CODES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            subcommand(
                "info",
                "Shows the header, the counts, and what takes the space",
            )
            .arg(tick("FILE")),
            subcommand(
                "verify",
                "Checks the bytes, and takes each Rapier world in them",
            )
            .arg(tick("FILE")),
            subcommand(
                "diff",
                "Lists how two ticks differ, or finds where two replays or histories part",
            )
            .args([tick("A"), tick("B")]),
            subcommand(
                "view",
                "Writes a page that draws a file, or two over each other",
            )
            .args([
                tick("FILE"),
                file("OTHER").help("Another tick, history or replay, to compare it with"),
                path("out", "Where to write the page [default: FILE.html]").global(false),
            ]),
            subcommand(
                "extract",
                "Writes a keyframe of a replay, or a tick of a history, as a tick",
            )
            .args([
                tick("FILE").help("A replay or a history"),
                Arg::new("TICK")
                    .required(true)
                    .value_parser(value_parser!(u64))
                    .help("Which tick; of a replay, the last keyframe up to it is written"),
                tick("OUT").help("A file that does not exist yet"),
            ]),
        ])
        .args([
            flag("json", "Prints one JSON object"),
            path(
                "key-file",
                "The key of keyed files: 32 bytes, or 64 hex digits",
            ),
            path("level", "A tick that has the shapes which were left out"),
            flag(
                "allow-other-build",
                "Opens worlds of another Rapier build with the same layout",
            ),
            limit(
                "max-bytes",
                "The longest file, or record of a replay [default: 512 MiB]",
            ),
            limit(
                "max-decompressed",
                "The most bytes a tick may take once read [default: 1 GiB]",
            ),
            limit("max-nesting", "The deepest nesting [default: 128]"),
        ])
}

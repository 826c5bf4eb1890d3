//! The command line.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

const EXIT_CODES: &str = "Exit codes:
  0  the file is sound, or the ticks are equal
  1  the file is not sound, or the ticks differ
  2  no answer: bad usage, an unreadable file, a missing key or base, or a limit";

const OVERVIEW: &str = "\
The kind of each file is recognized by its content. `memory-inspect COMMAND --help`
says what a command does with each kind, and lists its exit codes and JSON fields.

Errors go to standard error. A closed pipe ends the output quietly and leaves the
exit code as it is. Control characters in names are escaped.

The command is built with the adapters' default features. For ticks from a build
with `fem`, whose layout differs, install it with
`--features memory-rapier2d/fem,memory-rapier3d/fem`.";

const INFO: &str = "\
What it shows:
  A tick     The header, and for each row its digest, notes and shapes, and the
             sections that take the most space. For a Rapier world, also the motion
             digest and the numbers of bodies, colliders, joints and contact pairs.
  A replay   Its header, ticks and keyframes, whether it is cut off, and its first tick.
  A history  Its ticks, and the first of them.
  A report   The findings, and both sides.

For a delta without its base, it prints only the header. It does the same for a keyed
file without its key, and checks nothing. A world has no counts if this build cannot
restore it, or if its shapes were left out and --level does not supply them.

Exit codes:
  0  the file was described, even if only in part
  1  it is damaged, is of no known kind, has another format version or another key
  2  bad usage, an unreadable file, or past a limit

JSON fields:
  A tick     version, kind, length, keyed, digest, base, engine, and either memories or
             not_opened, which is the reason
  A history  The same, and ticks, with count, first and last
  A report   The same as a tick, and desync, with tick, agreed, motion_differs_at,
             digests and differences
  A replay   kind, length, keyed, the game's header if it has one, ticks, cut_off,
             memories, and keyframes: a list of tick, jump and bytes
  memories   A list of row, kind, digest, notes, shapes and space. A row of a table
             also has engine, and a world has counts or not_counted";

const VERIFY: &str = "\
What it checks:
  A tick     The length, the hash or key, the structure and the digest. It then takes
             (restores) each Rapier world into a new one, but does not step it.
  A replay   Every record, and each keyframe as a tick. Only the game can play a
             replay: to check its steps, call `Replay::verify` there.
  A history  Each tick.
  A report   Both sides.

A world is `skipped` if its shapes were left out and there is no --level. So is a row
of another kind, such as a `Value`. A world has `failed` if this build cannot take it,
or if --level lacks its shapes.

A replay that is cut off after its first 8 bytes counts as sound, and the output says
that it is cut off. To save what you can of a damaged replay, cut a copy at the offset
that the error names.

Without a key, it finds accidental damage but not forgeries.

Exit codes:
  0  the file is sound, even if rows were skipped
  1  it is damaged, is of no known kind, has another format version or another key,
     or a world has failed
  2  bad usage, an unreadable file, past a limit, a keyed file without its key, or a
     delta without its base, whose digest the error names

JSON fields:
  Any file   ok, and memories: a list of row, kind, outcome (taken, skipped or failed)
             and reason. In a history or a replay, each also has its tick
  A tick     Also digest
  A history  Also ticks, which is their number
  A replay   Also ticks and cut_off
  A report   Also tick";

const DIFF: &str = "\
What it compares:
  Ticks      It lists what differs, the most telling difference first: the row, the
             body, collider, joint or contact pair, the field, and both values. It
             prints 20, with at least one for each row. --json has them all.
             A also serves as a base for B.
  Histories  It explains the first tick that differs, as a desync report does.
  Replays    It names the first tick whose digests or inputs differ, and compares the
             first keyframe that both have and that differs.

Of histories and replays, it compares the ticks that both files have, and the state in
which a replay ended. To read a desync report, use `info`.

A world that cannot be opened is compared as bytes, with a warning. For a row of another
kind, such as a `Value`, it gives the first byte that differs, since only your program
knows the type. To name the fields, call `Memory::diff` in your game, or write a desync
report, which carries the names.

Exit codes:
  0  they are equal
  1  they differ
  2  no answer: bad usage, a damaged or unreadable file, a missing or wrong key, a
     missing base, past a limit, files of different kinds, or no tick in common

JSON fields:
  Ticks                  equal, digests, and differences: a list of row, subject, field,
                         left and right
  Histories that differ  equal, tick, agreed, motion_differs_at, digests and differences
  Replays that differ    equal, tick, in (digests or inputs), and values, with both in
                         hex. If a keyframe differs, also keyframe and differences
  Either, if they agree  equal, ticks (their number), first and last";

const VIEW: &str = "\
The page is one HTML file that needs no network. It overwrites only another such page,
or an empty file.

What it draws:
  A tick     Its worlds, and the digests of its other rows.
  A history  The same, with a slider through the ticks.
  A report   Both sides over each other. The camera is on the first body that differs,
             and the differences are listed beside it.
  A replay   Up to 60 of its keyframes, evenly spread. Only the game can play the ticks
             between them, with memory-viewer's `Page::replay`.
  Two files  Two ticks, histories or replays over each other, as in a report. The page
             opens at the first tick that differs, and the slider marks each tick whose
             digests differ. For replays it names that tick, and opens at the first
             keyframe that differs.

Exit codes:
  0  the page was written, even if the two files differ
  1  a file is damaged or cannot be drawn, or two replays have no keyframe in common
  2  bad usage, an unreadable file, a missing key or base, past a limit, or a page that
     cannot be written

JSON fields:
  page, the path that it wrote";

const EXTRACT: &str = "\
It never overwrites a file. The tick that it writes has all its shapes, so it needs
--level if some were left out. With --key-file, the tick is keyed too.

Exit codes:
  0  the tick was written
  2  it was not, for any reason

JSON fields:
  tick and digest, of the tick that it wrote";

/// Ends the long help of every command.
const COMMON: &str = "\
In JSON, a hash is a string of 32 hex digits. A row is a list of ids, outermost first,
and is empty outside a table. If the command fails, as on a file that cannot be read,
the only field is error. Later releases may add fields.

With --key-file, every file must have been written with that key.";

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
    let subcommand = |name, about, reference: &str| {
        let long_help = format!("{reference}\n\n{COMMON}");
        let command = Command::new(name).about(about).arg(&base);
        command.after_help(EXIT_CODES).after_long_help(long_help)
    };
    Command::new("memory-inspect")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXIT_CODES)
        .after_long_help(format!("{OVERVIEW}\n\n{EXIT_CODES}"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            subcommand(
                "info",
                "Shows the header, the counts, and what takes the space",
                INFO,
            )
            .arg(tick("FILE")),
            subcommand(
                "verify",
                "Checks the bytes, and takes each Rapier world in them",
                VERIFY,
            )
            .arg(tick("FILE")),
            subcommand(
                "diff",
                "Lists how two ticks differ, or finds where two replays or histories part",
                DIFF,
            )
            .args([tick("A"), tick("B")]),
            subcommand(
                "view",
                "Writes a page that draws a file, or two over each other",
                VIEW,
            )
            .args([
                tick("FILE"),
                file("OTHER").help("Another tick, history or replay, to compare it with"),
                path("out", "Where to write the page [default: FILE.html]").global(false),
            ]),
            subcommand(
                "extract",
                "Writes a keyframe of a replay, or a tick of a history, as a tick",
                EXTRACT,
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

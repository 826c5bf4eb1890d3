//! Each side's figures.

use memory_rewind::Tick;

use crate::rules::Cue;
use crate::sides::{FRAME, Hosting, Visiting};

pub fn print(hosting: &Hosting, guests: &[Visiting], tick: Tick) {
    let count = |is: fn(&&Cue) -> bool| hosting.cues.iter().filter(is).count();
    println!(
        "\n{} hits, {} bursts, {} deaths and {} lines of chat",
        count(|cue| matches!(cue, Cue::Hit(_))),
        count(|cue| matches!(cue, Cue::Burst)),
        count(|cue| matches!(cue, Cue::Died(_))),
        hosting.chat.len(),
    );

    println!(
        "\nside     round trip  kB sent  kB received  rewinds  replayed  digest at tick {tick}"
    );
    let ours = hosting.host.guests().map(|(id, figures)| {
        (
            format!("host/{id}"),
            figures,
            hosting.host.timeline().counts(),
            hosting.digests.get(&tick).copied(),
        )
    });
    let theirs = guests.iter().map(|side| {
        (
            format!("guest {}", side.id),
            side.guest.figures(),
            side.guest.timeline().counts(),
            side.guest.timeline().digest(tick),
        )
    });
    for (name, figures, counts, digest) in ours.chain(theirs) {
        println!(
            "{name:8} {:7.0} ms {:8} {:12} {:8} {:9}  {:032x}",
            figures.round_trip / 0.06,
            figures.bytes_sent / 1000,
            figures.bytes_received / 1000,
            counts.rewinds,
            counts.replayed,
            digest.unwrap_or_default(),
        );
    }

    println!(
        "\nguest  joins  joined in  repairs      acts  on time  hits shown  taken back  bytes a tick"
    );
    for side in guests {
        let figures = side.guest.figures();
        println!(
            "{:5} {:6} {:8.1} s {:8} {:9} {:7.1}% {:11} {:11} {:13}",
            side.id,
            figures.joins,
            (FRAME * side.waited).as_secs_f64(),
            figures.repairs,
            figures.messages,
            100.0 - 100.0 * figures.late as f64 / figures.messages.max(1) as f64,
            side.hits,
            side.cancelled,
            side.bytes * 144 / 60 / u64::from(side.played.max(1)),
        );
    }
    println!(
        "Acts are messages and changes of input. The bytes are all that was sent to the guest in play, with the headers of IP, UDP and renet.\n"
    );
}

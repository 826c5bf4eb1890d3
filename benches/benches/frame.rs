//! `cargo bench --bench frame [-- WORD...]`: a guest's whole frame, in plain steps of its world.
//!
//! It measures the rows whose names have one of the words, such as `3d/pens`.

#![forbid(unsafe_code)]

use memory_benches::{d2, d3, scenes};

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    println!(
        "| Scene | Round trip, ms | Ticks ahead | Step, ms | Focus | No focus | Holding | `clone` | Within 5 cm |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    macro_rules! rows {
        ($dim:ident, $name:literal) => {
            let (pens, crowd) = (
                scenes::$dim::matches::Match::Pens(40),
                scenes::$dim::matches::Match::Crowd(64),
            );
            for (scene, level, round_trip, acts) in [
                ("pens", pens, 5, true),
                ("pens", pens, 15, true),
                ("pens", pens, 31, true),
                ("crowd", crowd, 12, true),
                ("pens, nobody acts", pens, 15, false),
                ("crowd, nobody acts", crowd, 12, false),
            ] {
                let name = format!("{}/{scene}", $name);
                if !words.is_empty() && !words.iter().any(|word| name.contains(word)) {
                    continue;
                }
                let row = $dim::guest::measure(level, round_trip, acts);
                let steps = [&row.focus, &row.whole, &row.held, &row.clone];
                let steps = steps.map(|frames| format!("{:.1}", row.in_steps(frames)));
                println!(
                    "| {name} | {:.0} | {} | {:.2} | {} | {:.1}% of {} |",
                    round_trip as f64 * 1e3 / 60.0,
                    row.ahead,
                    row.step.median() / 1e3,
                    steps.join(" | "),
                    row.errors.part_within(0.05) * 100.0,
                    row.errors.len(),
                );
            }
        };
    }
    rows!(d3, "3d");
    rows!(d2, "2d");
}

//! The figures as Markdown tables.

use crate::figures::{Figures, Frames, Samples};

type Column = (&'static str, fn(&Figures) -> String);

fn time(samples: &Samples) -> String {
    format!("{:.0}", samples.median())
}

fn size(bytes: f64) -> String {
    match bytes {
        ..1e4 => format!("{:.1} KB", bytes / 1e3),
        ..1e6 => format!("{:.0} KB", bytes / 1e3),
        _ => format!("{:.1} MB", bytes / 1e6),
    }
}

/// The median and the quartiles.
fn spread(ratios: &Samples) -> String {
    let [low, median, high] = [0.25, 0.5, 0.75].map(|part| ratios.quantile(part));
    let digits = if median < 10.0 { 2 } else { 1 };
    format!("{median:.digits$}× ({low:.digits$}–{high:.digits$})")
}

fn ratio(figures: &Figures, peer: usize, part: fn(&Frames) -> &Samples) -> String {
    spread(&part(&figures.frames[peer]).with(part(&figures.frames[0]), |peer, ours| peer / ours))
}

fn each(figures: &Figures, part: fn(&Frames) -> &Samples) -> String {
    figures
        .frames
        .each_ref()
        .map(|frames| time(part(frames)))
        .join(" / ")
}

fn per_body(figures: &Figures, samples: &Samples) -> String {
    format!("{:.0}", samples.median() * 1e3 / figures.bodies as f64)
}

fn table(title: &str, rows: &[&Figures], columns: &[Column]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut lines = vec![
        std::iter::once("Scene")
            .chain(columns.iter().map(|column| column.0))
            .map(String::from)
            .collect::<Vec<_>>(),
    ];
    for row in rows {
        lines.push(
            std::iter::once(row.name.clone())
                .chain(columns.iter().map(|column| column.1(row)))
                .collect(),
        );
    }
    let width = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..=columns.len()).map(width).collect();
    lines.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let lines = lines.iter().map(|line| {
        let cells = line
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    });
    format!("### {title}\n\n{}\n", lines.collect::<String>())
}

/// All the tables.
pub fn tables(all: &[Figures]) -> String {
    let all: Vec<_> = all.iter().collect();
    let stacks: Vec<_> = all
        .iter()
        .copied()
        .filter(|row| row.name.contains("stacks"))
        .collect();
    let tables = [
        table(
            "Times faster than the peer: median (quartiles)",
            &all,
            &[
                ("Frame, bincode", |f| spread(&f.frame_ratio(1))),
                ("Frame, clone", |f| spread(&f.frame_ratio(2))),
                ("Hold, bincode", |f| ratio(f, 1, |frames| &frames.hold)),
                ("Hold, clone", |f| ratio(f, 2, |frames| &frames.hold)),
                ("Take, bincode", |f| ratio(f, 1, |frames| &frames.take)),
                ("Take, clone", |f| ratio(f, 2, |frames| &frames.take)),
            ],
        ),
        table(
            "Microseconds: ours / bincode / clone",
            &all,
            &[
                ("Awake", |f| format!("{} of {}", f.awake, f.bodies)),
                ("Hold", |f| each(f, |frames| &frames.hold)),
                ("Take", |f| each(f, |frames| &frames.take)),
                ("Frame", |f| each(f, |frames| &frames.frame)),
                ("Eight steps", |f| each(f, |frames| &frames.steps)),
                ("Digest: ours / peers", |f| {
                    format!(
                        "{} / {}",
                        time(&f.travel.digest),
                        time(&f.travel.peer_digest)
                    )
                }),
            ],
        ),
        table(
            "Nanoseconds a body",
            &stacks,
            &[
                ("Hold", |f| per_body(f, &f.frames[0].hold)),
                ("Take", |f| per_body(f, &f.frames[0].take)),
                ("memcpy of the image", |f| per_body(f, &f.travel.memcpy)),
            ],
        ),
        table(
            "Memory: ours / bincode / clone",
            &all,
            &[
                ("Image", |f| size(f.heap.image as f64)),
                ("Heap of 16 ticks, in images", |f| {
                    f.heap
                        .kept
                        .map(|kept| format!("{:.2}", kept as f64 / f.heap.image as f64))
                        .join(" / ")
                }),
                ("Our buffers, in images", |f| {
                    format!("{:.2}", f.heap.buffers[0] as f64 / f.heap.image as f64)
                }),
                ("Largest allocation in a hold", |f| {
                    f.heap.largest.map(|bytes| size(bytes as f64)).join(" / ")
                }),
            ],
        ),
        table(
            "Portable bytes: size, and microseconds to write / read",
            &all,
            &[
                ("Whole", |f| {
                    format!(
                        "{}, {} / {}",
                        size(f.travel.bytes_size.median()),
                        time(&f.travel.to_bytes),
                        time(&f.travel.from_bytes)
                    )
                }),
                ("bincode, then LZ4", |f| {
                    format!(
                        "{}, {}",
                        size(f.travel.peer_size.median()),
                        time(&f.travel.peer_bytes)
                    )
                }),
                ("Delta", |f| {
                    format!(
                        "{}, {} / {}",
                        size(f.travel.delta_size.median()),
                        time(&f.travel.delta),
                        time(&f.travel.from_delta)
                    )
                }),
                ("Delta of image", |f| {
                    format!("1/{:.0}", f.image as f64 / f.travel.delta_size.median())
                }),
                ("Times faster than bincode's hold", |f| {
                    format!(
                        "{:.2}×",
                        f.frames[1].hold.median() / f.travel.delta.median()
                    )
                }),
            ],
        ),
    ];
    tables.concat()
}

//! The figures as Markdown tables.

use crate::figures::{Figures, Frames, Samples};

type Column<'a> = (&'static str, &'a dyn Fn(&Figures) -> String);

fn time(samples: &Samples) -> String {
    let digits = usize::from(samples.median() < 20.0);
    format!("{:.digits$}", samples.median())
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

fn ratio(figures: &Figures, baseline: usize, part: fn(&Frames) -> &Samples) -> String {
    against(&figures.frames[baseline], &figures.frames[0], part)
}

fn each(figures: &Figures, part: fn(&Frames) -> &Samples) -> String {
    figures
        .frames
        .each_ref()
        .map(|frames| time(part(frames)))
        .join(" / ")
}

/// How many times as long `slow` takes as `fast`, frame by frame.
fn against(slow: &Frames, fast: &Frames, part: fn(&Frames) -> &Samples) -> String {
    spread(&part(slow).with(part(fast), |slow, fast| slow / fast))
}

fn table(title: &str, rows: &[&Figures], columns: &[Column<'_>]) -> String {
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
    let those = |wanted: &dyn Fn(&Figures) -> bool| {
        all.iter()
            .copied()
            .filter(|row| wanted(row))
            .collect::<Vec<_>>()
    };
    fn base(figures: &Figures) -> &(String, Frames) {
        figures.base.as_ref().expect("a row with a base")
    }
    let over_base = |f: &Figures, part: fn(&Figures) -> f64| {
        let row = all.iter().find(|row| row.name == base(f).0);
        row.map_or("-".into(), |base| format!("{:.2}×", part(f) / part(base)))
    };
    fn one_thread(figures: &Figures) -> &Frames {
        figures.one_thread.as_ref().expect("a row with threads")
    }
    fn view(figures: &Figures) -> &Frames {
        figures.view.as_ref().expect("a row with a view")
    }
    fn box2d(figures: &Figures) -> &Frames {
        figures.box2d.as_ref().expect("a row with Box2D")
    }
    let tables = [
        table(
            "Times faster than the baseline: median (quartiles)",
            &all,
            &[
                ("Frame, bincode", &|f| spread(&f.frame_ratio(1))),
                ("Frame, clone", &|f| spread(&f.frame_ratio(2))),
                ("Hold, bincode", &|f| ratio(f, 1, |frames| &frames.hold)),
                ("Hold, clone", &|f| ratio(f, 2, |frames| &frames.hold)),
                ("Take, bincode", &|f| ratio(f, 1, |frames| &frames.take)),
                ("Take, clone", &|f| ratio(f, 2, |frames| &frames.take)),
            ],
        ),
        table(
            "Microseconds: ours / bincode / clone",
            &all,
            &[
                ("Awake", &|f| format!("{} of {}", f.awake, f.bodies)),
                ("Hold", &|f| each(f, |frames| &frames.hold)),
                ("Take", &|f| each(f, |frames| &frames.take)),
                ("Frame", &|f| each(f, |frames| &frames.frame)),
                ("Eight steps", &|f| each(f, |frames| &frames.steps)),
                ("Frame with its steps", &|f| each(f, |frames| &frames.whole)),
                ("Our frame, in its steps", &|f| {
                    let ours = &f.frames[0];
                    spread(&ours.frame.with(&ours.steps, |frame, steps| frame / steps))
                }),
                ("Digest: ours / baselines", &|f| {
                    format!(
                        "{} / {}",
                        time(&f.travel.digest),
                        time(&f.travel.baseline_digest)
                    )
                }),
            ],
        ),
        table(
            "Ours, against the scene that it adds to",
            &those(&|f| f.base.is_some()),
            &[
                ("That scene", &|f| base(f).0.clone()),
                ("Frame", &|f| {
                    against(&f.frames[0], &base(f).1, |frames| &frames.frame)
                }),
                ("Hold", &|f| {
                    against(&f.frames[0], &base(f).1, |frames| &frames.hold)
                }),
                ("Take", &|f| {
                    against(&f.frames[0], &base(f).1, |frames| &frames.take)
                }),
                ("Steps", &|f| {
                    against(&f.frames[0], &base(f).1, |frames| &frames.steps)
                }),
                ("Digest", &|f| over_base(f, |f| f.travel.digest.median())),
                ("Heap of 16 ticks", &|f| {
                    over_base(f, |f| f.heap.kept[0] as f64)
                }),
            ],
        ),
        table(
            "Times faster than on a pool of one thread",
            &those(&|f| f.one_thread.is_some()),
            &[
                ("Frame", &|f| {
                    against(one_thread(f), &f.frames[0], |frames| &frames.frame)
                }),
                ("Hold", &|f| {
                    against(one_thread(f), &f.frames[0], |frames| &frames.hold)
                }),
                ("Take", &|f| {
                    against(one_thread(f), &f.frames[0], |frames| &frames.take)
                }),
            ],
        ),
        table(
            "Views, against a `World`",
            &those(&|f| f.view.is_some()),
            &[
                ("Hold", &|f| {
                    against(view(f), &f.frames[0], |frames| &frames.hold)
                }),
                ("Take", &|f| {
                    against(view(f), &f.frames[0], |frames| &frames.take)
                }),
                ("Steps", &|f| {
                    against(view(f), &f.frames[0], |frames| &frames.steps)
                }),
            ],
        ),
        table(
            "Times faster than Box2D",
            &those(&|f| f.box2d.is_some()),
            &[
                ("Frame", &|f| {
                    against(box2d(f), &f.frames[0], |frames| &frames.frame)
                }),
                ("Hold", &|f| {
                    against(box2d(f), &f.frames[0], |frames| &frames.hold)
                }),
                ("Take", &|f| {
                    against(box2d(f), &f.frames[0], |frames| &frames.take)
                }),
                ("Its frame and its steps, µs", &|f| {
                    format!("{} and {}", time(&box2d(f).frame), time(&box2d(f).steps))
                }),
            ],
        ),
        table(
            "Memory: ours / bincode / clone",
            &all,
            &[
                ("Image", &|f| size(f.heap.image as f64)),
                ("Heap of 16 ticks, in images", &|f| {
                    f.heap
                        .kept
                        .map(|kept| format!("{:.2}", kept as f64 / f.heap.image as f64))
                        .join(" / ")
                }),
                ("Our further tick", &|f| size(f.heap.tick as f64)),
                ("Our buffers, in images", &|f| {
                    format!("{:.2}", f.heap.buffers[0] as f64 / f.heap.image as f64)
                }),
                ("Largest allocation in a hold", &|f| {
                    f.heap.largest.map(|bytes| size(bytes as f64)).join(" / ")
                }),
            ],
        ),
        table(
            "Portable bytes: size, and microseconds to write / read",
            &those(&|f| !f.travel.delta.is_empty()),
            &[
                ("Whole", &|f| {
                    format!(
                        "{}, {} / {}",
                        size(f.travel.bytes_size.median()),
                        time(&f.travel.to_bytes),
                        time(&f.travel.from_bytes)
                    )
                }),
                ("bincode, then LZ4", &|f| {
                    format!(
                        "{}, {}",
                        size(f.travel.baseline_size.median()),
                        time(&f.travel.baseline_bytes)
                    )
                }),
                ("Delta", &|f| {
                    format!(
                        "{}, {} / {}",
                        size(f.travel.delta_size.median()),
                        time(&f.travel.delta),
                        time(&f.travel.from_delta)
                    )
                }),
                ("Delta of image", &|f| {
                    format!("1/{:.0}", f.image as f64 / f.travel.delta_size.median())
                }),
                ("Times faster than bincode's hold", &|f| {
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

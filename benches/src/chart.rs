//! The time of a rollback frame against the number of sleepers, as an SVG that reads on light and
//! dark pages.

use crate::figures::Figures;

/// Mid tones, which stand out from white and from black.
const SERIES: [(&str, &str); 3] = [
    ("rewind-memory", "#1f9e6e"),
    ("bincode", "#d9772b"),
    ("clone", "#5b8bd9"),
];
const TEXT: &str = "#7d8590";
/// The edges of the plot.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 560.0;
const TOP: f64 = 70.0;
const BOTTOM: f64 = 330.0;

/// A line for each contender through the unedited `sleepy` scenes in 3D, if there are two or more.
pub fn svg(all: &[Figures]) -> Option<String> {
    let is_wanted =
        |row: &&Figures| row.name.starts_with("3d/sleepy") && !row.name.contains("edited");
    let rows: Vec<_> = all.iter().filter(is_wanted).collect();
    let [_, .., last] = rows[..] else {
        return None;
    };
    let sleepers = |row: &Figures| row.bodies - row.awake;
    let millis = |row: &Figures, who: usize| row.frames[who].whole.median() / 1e3;
    let slowest = (0..SERIES.len())
        .map(|who| millis(last, who))
        .fold(0.0, f64::max);
    let x = |row: &Figures| LEFT + (RIGHT - LEFT) * sleepers(row) as f64 / sleepers(last) as f64;
    let y = |millis: f64| BOTTOM - (BOTTOM - TOP) * millis / slowest;

    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 380" width="760" height="380" font-family="sans-serif" font-size="13" fill="{TEXT}">"#),
        r#"<text x="0" y="18" font-size="15" font-weight="bold">Going back seven ticks and playing eight, physics included</text>"#.into(),
        format!(r#"<text x="0" y="38">{} balls roll, in 3D. Lower is better.</text>"#, last.awake),
        format!(r#"<text x="{}" y="372" text-anchor="middle">Sleeping bodies</text>"#, (LEFT + RIGHT) / 2.0),
    ];
    for mark in (0..=slowest as usize).step_by(50) {
        let y = y(mark as f64);
        lines.push(format!(
            r#"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="{TEXT}" stroke-opacity="0.3"/><text x="{}" y="{y:.1}" dy="4" text-anchor="end">{mark} ms</text>"#,
            LEFT - 6.0
        ));
    }
    for row in &rows {
        lines.push(format!(
            r#"<text x="{:.1}" y="350" text-anchor="middle">{}</text>"#,
            x(row),
            sleepers(row)
        ));
    }
    for (who, (name, colour)) in SERIES.into_iter().enumerate() {
        let points: Vec<_> = rows
            .iter()
            .map(|row| (x(row), y(millis(row, who))))
            .collect();
        let path: Vec<_> = points
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        lines.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="3"/>"#,
            path.join(" ")
        ));
        lines.extend(
            points.iter().map(|(x, y)| {
                format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"/>"#)
            }),
        );
        let time = millis(last, who);
        lines.push(format!(
            r#"<text x="{}" y="{:.1}" dy="4" fill="{colour}" font-weight="bold">{name}: {time:.1} ms</text>"#,
            RIGHT + 10.0,
            y(time)
        ));
    }
    Some(lines.join("\n") + "\n</svg>\n")
}

//! The time of a rollback frame, as an SVG that reads on light and dark pages.

use crate::figures::Figures;

const LEFT: usize = 150;
const BARS: f64 = 460.0;
const ROW: usize = 46;
const TOP: usize = 62;
/// Mid tones, which stand out from white and from black.
const SERIES: [(&str, &str); 3] = [
    ("rewind-memory", "#1f9e6e"),
    ("bincode", "#d9772b"),
    ("clone", "#5b8bd9"),
];
const TEXT: &str = "#7d8590";

/// A group of bars a scene, each scaled to its slowest.
pub fn svg(all: &[Figures]) -> String {
    let height = TOP + ROW * all.len();
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" width="760" height="{height}" font-family="sans-serif" font-size="11" fill="{TEXT}">"#),
        r#"<text x="0" y="18" font-size="15" font-weight="bold">One rollback frame: a take and eight holds. Shorter is better.</text>"#.into(),
    ];
    for (index, (name, colour)) in SERIES.iter().enumerate() {
        let x = LEFT + 140 * index;
        lines.push(format!(r#"<rect x="{x}" y="34" width="12" height="12" fill="{colour}"/><text x="{}" y="44" font-size="13">{name}</text>"#, x + 18));
    }
    for (row, figures) in all.iter().enumerate() {
        let top = TOP + ROW * row;
        let times = figures
            .frames
            .each_ref()
            .map(|frames| frames.frame.median());
        let slowest = times.into_iter().fold(0.0, f64::max);
        lines.push(format!(
            r#"<text x="0" y="{}" font-size="13">{}</text>"#,
            top + 22,
            figures.name
        ));
        for (who, (time, (_, colour))) in times.into_iter().zip(SERIES).enumerate() {
            let (y, width) = (top + 12 * who, BARS * time / slowest);
            lines.push(format!(
                r#"<rect x="{LEFT}" y="{y}" width="{width:.1}" height="10" fill="{colour}"/><text x="{:.1}" y="{}">{:.2} ms</text>"#,
                LEFT as f64 + width + 6.0,
                y + 9,
                time / 1e3,
            ));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

//! The time of a rollback frame in three scenes, as an SVG that reads on light and dark pages.

use crate::figures::Figures;

/// Mid tones, which stand out from white and from black.
const SERIES: [(&str, &str); 3] = [
    ("rewind-memory", "#1f9e6e"),
    ("bincode", "#d9772b"),
    ("clone", "#5b8bd9"),
];
const TEXT: &str = "#7d8590";
const SCENES: [(&str, &str); 3] = [
    ("3d/scattered", "250 balls that roll among 4,750 sleepers"),
    ("3d/crowd", "64 walkers that shove through 4,096 crates"),
    ("3d/tiny-50", "50 bodies, all awake"),
];
/// Where the bars begin, the length of each scene's longest, and the height of a scene.
const LEFT: f64 = 110.0;
const WIDTH: f64 = 560.0;
const HEIGHT: usize = 104;

/// A bar for each contender in each of the scenes, if all were measured. Each has its own scale.
pub fn svg(all: &[Figures]) -> Option<String> {
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 370" width="760" height="370" font-family="sans-serif" font-size="13" fill="{TEXT}">"#),
        r#"<text x="0" y="18" font-size="15" font-weight="bold">Going back seven ticks and playing eight, in 3D</text>"#.into(),
        r#"<text x="0" y="38">The pale part is the physics, and the rest is the rollback. Each scene has its own scale.</text>"#.into(),
    ];
    for (index, (name, title)) in SCENES.into_iter().enumerate() {
        let (row, top) = (
            all.iter().find(|row| row.name == name)?,
            72 + index * HEIGHT,
        );
        let whole = row.frames.each_ref().map(|frames| frames.whole.median());
        let scale = WIDTH / whole.into_iter().fold(0.0, f64::max);
        lines.push(format!(
            r#"<text x="0" y="{top}" font-weight="bold">{title}</text>"#
        ));
        for (who, (name, colour)) in SERIES.into_iter().enumerate() {
            let (y, millis) = (top + 10 + who * 22, whole[who] / 1e3);
            let steps = row.frames[who].steps.median() * scale;
            let (middle, end) = (LEFT + steps, LEFT + whole[who] * scale);
            lines.push(format!(
                r#"<g fill="{colour}"><text x="0" y="{y}" dy="13">{name}</text><path d="M{LEFT} {y}H{middle:.1}v17H{LEFT}z" opacity="0.4"/><path d="M{middle:.1} {y}H{end:.1}v17H{middle:.1}z"/><text x="{end:.1}" y="{y}" dx="8" dy="13" font-weight="bold">{millis:.1} ms</text></g>"#
            ));
        }
    }
    Some(lines.join("\n") + "\n</svg>\n")
}

//! The steady ratios as an SVG chart, whose columns start at 1x on a logarithmic scale.

use crate::report::Row;

const HEIGHT: f64 = 290.0;
/// Where the scale ends and begins. The title stands above it, and the names below.
const TOP: f64 = 36.0;
const BOTTOM: f64 = 196.0;
const LEFT: usize = 48;
const PITCH: usize = 17;
/// Room for the title.
const LEAST_COLUMNS: usize = 20;

/// Gives nothing if no row has a ratio.
pub fn draw(rows: &[Row]) -> Option<String> {
    let mut columns: Vec<_> =
        rows.iter().filter_map(|row| Some((row.label(), row.ratio()?.steady))).collect();
    columns.sort_by(|a, b| b.1.total_cmp(&a.1));
    let low = columns.last()?.1.log2().floor().min(0.0);
    let high = columns.first()?.1.log2().ceil().max(1.0);
    let y = |ratio: f64| BOTTOM - (ratio.log2() - low) / (high - low) * (BOTTOM - TOP);
    let text = |x: usize, y: f64, degrees: i32, anchor: &str, words: &str| {
        let place = format!("translate({x} {y:.1}) rotate({degrees})");
        format!(r#"<text transform="{place}" text-anchor="{anchor}">{words}</text>"#)
    };
    let right = LEFT + PITCH * columns.len().max(LEAST_COLUMNS);
    let rule = |ratio: f64, colour: &str| {
        format!(r#"<path d="M{LEFT} {:.1}H{right}" stroke="{colour}"/>"#, y(ratio))
    };

    let mut parts = vec![
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text((LEFT + right) / 2, 22.0, 0, "middle", "Lockstep's steady speed over the best peer's"),
    ];
    for tick in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        parts.push(rule(tick, "gainsboro"));
        parts.push(text(LEFT - 6, y(tick) + 4.0, 0, "end", &format!("{tick}x")));
    }
    for (index, (label, ratio)) in columns.iter().enumerate() {
        let x = LEFT + PITCH * index + 3;
        let (start, length) = (y(ratio.max(1.0)), (y(*ratio) - y(1.0)).abs());
        let colour = if *ratio < 1.0 { "chocolate" } else { "steelblue" };
        parts.extend([
            format!(
                r#"<rect x="{x}" y="{start:.1}" width="12" height="{length:.1}" fill="{colour}"/>"#
            ),
            text(x + 10, BOTTOM + 8.0, -60, "end", label),
        ]);
    }
    parts.push(rule(1.0, "black"));
    let size = format!(r#"width="{}" height="{HEIGHT}""#, right + 12);
    let font = r#"font-family="sans-serif" font-size="11""#;
    let body = parts.join("\n");
    Some(format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {font}>\n{body}\n</svg>\n"))
}

//! The steady ratios as an SVG chart, whose bars start at 1x on a logarithmic scale.

use crate::report::Row;

const WIDTH: f64 = 640.0;
/// Where the scale begins and ends. Names stand to its left, and ratios to its right.
const LEFT: f64 = 130.0;
const RIGHT: f64 = 570.0;
const TOP: usize = 36;
const PITCH: usize = 18;

/// Gives nothing if no row has a ratio.
pub fn draw(rows: &[Row]) -> Option<String> {
    let mut bars: Vec<_> =
        rows.iter().filter_map(|row| Some((row.label(), row.ratio()?.steady))).collect();
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    let low = bars.last()?.1.log2().floor().min(0.0);
    let high = bars.first()?.1.log2().ceil().max(1.0);
    let x = |ratio: f64| LEFT + (ratio.log2() - low) / (high - low) * (RIGHT - LEFT);
    let text = |x: f64, y: usize, anchor: &str, words: &str| {
        format!(r#"<text x="{x:.1}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
    };
    let bottom = TOP + PITCH * bars.len();
    let rule = |ratio: f64, colour: &str| {
        format!(r#"<path d="M{:.1} {TOP}V{bottom}" stroke="{colour}"/>"#, x(ratio))
    };

    let mut parts = vec![
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(WIDTH / 2.0, 22, "middle", "Lockstep's steady speed over the best peer's"),
    ];
    for tick in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        parts.push(rule(tick, "gainsboro"));
        parts.push(text(x(tick), bottom + 16, "middle", &format!("{tick}x")));
    }
    for (index, (label, ratio)) in bars.iter().enumerate() {
        let y = TOP + PITCH * index + 3;
        let (start, length) = (x(ratio.min(1.0)), (x(*ratio) - x(1.0)).abs());
        let colour = if *ratio < 1.0 { "chocolate" } else { "steelblue" };
        parts.extend([
            text(LEFT - 10.0, y + 10, "end", label),
            format!(
                r#"<rect x="{start:.1}" y="{y}" width="{length:.1}" height="12" fill="{colour}"/>"#
            ),
            text(WIDTH - 14.0, y + 10, "end", &format!("{ratio:.2}x")),
        ]);
    }
    parts.push(rule(1.0, "black"));
    let size = format!(r#"width="{WIDTH}" height="{}""#, bottom + 28);
    let font = r#"font-family="sans-serif" font-size="12""#;
    let body = parts.join("\n");
    Some(format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {font}>\n{body}\n</svg>\n"))
}

//! The digits of C's four float conversions.

/// `%f`, `%e`, `%g` or `%a` of a value that is not negative, without a sign or `0x`.
pub fn digits(value: f64, letter: u8, precision: Option<usize>, alternate: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let places = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match letter {
        b'f' => (format!("{value:.places$}"), None),
        b'e' => scientific(value, places),
        b'a' => hexadecimal(value, precision),
        _ => general(value, places.max(1)),
    };
    if !mantissa.contains('.') {
        mantissa.push('.');
    }
    let is_shortest = letter == b'g' && !alternate || letter == b'a' && precision.is_none();
    let mantissa = if is_shortest { mantissa.trim_end_matches('0') } else { &mantissa };
    let mantissa = if alternate { mantissa } else { mantissa.trim_end_matches('.') };
    match exponent {
        Some(exponent) if letter == b'a' => format!("{mantissa}p{exponent:+}"),
        Some(exponent) => format!("{mantissa}e{exponent:+03}"),
        None => mantissa.into(),
    }
}

fn scientific(value: f64, places: usize) -> (String, Option<i32>) {
    let text = format!("{value:.places$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.into(), exponent.parse().ok())
}

fn general(value: f64, significant: usize) -> (String, Option<i32>) {
    match scientific(value, significant - 1) {
        (_, Some(exponent)) if (-4..significant as i32).contains(&exponent) => {
            let places = (significant as i32 - 1 - exponent) as usize;
            (format!("{value:.places$}"), None)
        }
        scientific => scientific,
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, Option<i32>) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let significand = u64::from(biased != 0) << 52 | fraction;
    let places = precision.unwrap_or(FRACTION_DIGITS);
    let kept = places.min(FRACTION_DIGITS);
    // A significand fits a double, and dividing it by a power of two is exact.
    let scale = (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64;
    let rounded = (significand as f64 / scale).round_ties_even() as u64;
    let text = format!("{rounded:0len$x}", len = kept + 1);
    let (whole, fraction) = text.split_at(1);
    (format!("{whole}.{fraction:0<places$}"), Some(exponent))
}

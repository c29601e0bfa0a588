//! One conversion of a format: `%[flags][width][.precision][vN][length]letter`.

use super::{ArgumentTag, Arguments, Error, float, take};

pub const MAX_WIDTH: usize = 1 << 14;

#[derive(Default)]
pub struct Conversion {
    left: bool,
    zeros: bool,
    alternate: bool,
    /// What a number that is not negative starts with.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    /// The number of elements.
    pub len: usize,
    /// The width of an integer, by the length modifier.
    bits: u32,
    letter: u8,
}

impl Conversion {
    /// Reads what follows the `%`.
    pub(super) fn parse(text: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<Self, Error> {
        let mut this = Self::default();
        while let Some((flag, rest)) = text.split_first() {
            match flag {
                b'-' => this.left = true,
                b'0' => this.zeros = true,
                b'#' => this.alternate = true,
                b'+' => this.plus = "+",
                b' ' => this.plus = this.plus.max(" "),
                _ => break,
            }
            *text = rest;
        }
        let width = number(text, arguments)?;
        (this.left, this.width) = (this.left || width < 0, width.unsigned_abs());
        if take(text, ".") {
            this.precision = number(text, arguments)?.try_into().ok();
        }
        let is_vector = take(text, "v");
        this.len = if is_vector { number(text, arguments)?.unsigned_abs() } else { 1 };
        let lengths = [
            ("hh", 8),
            ("hl", 32),
            ("h", 16),
            ("ll", 64),
            ("l", 64),
            ("z", 64),
            ("j", 64),
            ("t", 64),
        ];
        let unstated = if is_vector { 64 } else { 32 };
        this.bits =
            lengths.iter().find(|(name, _)| take(text, name)).map_or(unstated, |&(_, bits)| bits);
        this.letter = *text.split_off_first().ok_or(Error::Format)?;
        let is_valid = b"diouxXfFeEgGaAcsp".contains(&this.letter) && this.len > 0;
        if is_valid { Ok(this) } else { Err(Error::Format) }
    }

    /// Prints one element.
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        tag: ArgumentTag,
        word: u64,
        read_string: &impl Fn(u64) -> Vec<u8>,
    ) -> Result<(), Error> {
        let wants_float = b"fFeEgGaA".contains(&self.letter);
        if wants_float != (tag.int_bits == 0) || self.letter == b's' && tag.int_bits != 64 {
            return Err(Error::Argument);
        }
        match self.letter {
            b'c' => self.pad(out, "", &[word as u8], false),
            b's' => {
                let mut text = if word == 0 { b"(null)".into() } else { read_string(word) };
                text.truncate(self.precision.unwrap_or(usize::MAX));
                self.pad(out, "", &text, false);
            }
            b'p' => self.pad(out, "0x", format!("{word:x}").as_bytes(), false),
            _ if wants_float => self.float(out, f64::from_bits(word)),
            _ => self.integer(out, word, self.bits.min(tag.int_bits)),
        }
        Ok(())
    }

    fn integer(&self, out: &mut Vec<u8>, word: u64, bits: u32) {
        let unused = 64 - bits;
        let (unsigned, signed) = (word << unused >> unused, (word << unused) as i64 >> unused);
        let marked = |mark| if self.alternate && unsigned != 0 { mark } else { "" };
        let (prefix, digits) = match self.letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => (if signed < 0 { "-" } else { self.plus }, signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let octal_mark = usize::from(self.alternate && self.letter == b'o');
        let len = self.precision.unwrap_or(1).max(digits.len() + octal_mark);
        self.pad(out, prefix, format!("{digits:0>len$}").as_bytes(), self.precision.is_none());
    }

    fn float(&self, out: &mut Vec<u8>, value: f64) {
        let letter = self.letter.to_ascii_lowercase();
        let sign = if value.is_sign_negative() { "-" } else { self.plus };
        let base = if letter == b'a' && value.is_finite() { "0x" } else { "" };
        let mut parts = [
            format!("{sign}{base}"),
            float::digits(value.abs(), letter, self.precision, self.alternate),
        ];
        if self.letter.is_ascii_uppercase() {
            parts.iter_mut().for_each(|part| part.make_ascii_uppercase());
        }
        self.pad(out, &parts[0], parts[1].as_bytes(), value.is_finite());
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], allows_zeros: bool) {
        let fill = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        let prefix = prefix.as_bytes();
        out.extend(match (self.left, self.zeros && allows_zeros) {
            (true, _) => [prefix, body, &fill(b' ')].concat(),
            (false, true) => [prefix, &fill(b'0'), body].concat(),
            (false, false) => [&fill(b' '), prefix, body].concat(),
        });
    }
}

/// Digits, a `*` that takes an argument, or nothing, which is 0.
fn number(text: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<isize, Error> {
    let mut number = 0isize;
    if take(text, "*") {
        number = *arguments.next()?.1.first().ok_or(Error::Argument)? as i32 as isize;
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = number.saturating_mul(10).saturating_add((digit - b'0').into());
        *text = rest;
    }
    if number.unsigned_abs() <= MAX_WIDTH { Ok(number) } else { Err(Error::TooWide) }
}

//! What a buffer or an argument block starts with.

use fastrand::Rng;

/// Bytes, of which some words depend on where the buffers are.
#[derive(Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    /// By their offsets.
    pub words: Vec<(usize, Word)>,
}

/// A sum of numbers and of the addresses of buffers, such as `a+16` or `(b-a)/4`.
pub struct Word {
    /// Each with its sign.
    buffers: Vec<(i64, String)>,
    constant: i64,
    divisor: i64,
}

impl Contents {
    /// Contents that depend only on the name and the type.
    pub fn arbitrary(name: &str, type_name: &str, len: usize) -> Self {
        Self { bytes: arbitrary(name, type_name, len), words: Vec::new() }
    }

    pub fn zeros(len: usize) -> Self {
        Self { bytes: vec![0; len], words: Vec::new() }
    }

    /// Reads one word of 8 bytes, or a list of them in braces.
    pub fn parse(text: &str) -> Option<Self> {
        let mut contents = Self::default();
        for word in text.trim_matches(['{', '}']).split(',') {
            let word = Word::parse(word)?;
            let offset = contents.bytes.len();
            contents.bytes.extend((word.constant / word.divisor).to_le_bytes());
            if !word.buffers.is_empty() {
                contents.words.push((offset, word));
            }
        }
        Some(contents)
    }

    /// Puts `part` into a slot, as far as it fits.
    pub fn place(&mut self, offset: usize, size: usize, part: Self) {
        let size = size.min(part.bytes.len());
        self.bytes[offset..][..size].copy_from_slice(&part.bytes[..size]);
        let fitting = part.words.into_iter().filter(|(at, _)| at + 8 <= size);
        self.words.extend(fitting.map(|(at, word)| (offset + at, word)));
    }

    /// The buffers that the words name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.words.iter().flat_map(|(_, word)| &word.buffers).map(|(_, name)| name.as_str())
    }

    /// The bytes, given where the buffers are.
    pub fn resolved(&self, address: impl Fn(&str) -> u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for (offset, word) in &self.words {
            let terms = word.buffers.iter().map(|(sign, name)| sign * address(name) as i64);
            let value = (word.constant + terms.sum::<i64>()) / word.divisor;
            bytes[*offset..][..8].copy_from_slice(&value.to_le_bytes());
        }
        bytes
    }
}

impl Word {
    fn parse(text: &str) -> Option<Self> {
        let (sum, divisor) = text.split_once('/').unwrap_or((text, "1"));
        let divisor = divisor.trim().parse().ok().filter(|&divisor| divisor > 0)?;
        let sum = sum.replace(['(', ')', ' '], "").replace('-', "+-");
        let mut word = Self { buffers: Vec::new(), constant: 0, divisor };
        for term in sum.split('+').filter(|term| !term.is_empty()) {
            match (term.parse::<i64>(), term.strip_prefix('-')) {
                (Ok(number), _) => word.constant += number,
                (_, Some(name)) => word.buffers.push((-1, name.into())),
                (_, None) => word.buffers.push((1, term.into())),
            }
        }
        Some(word)
    }
}

/// Modest floats, or else words that are random, small, or extreme, and never a signaling NaN.
fn arbitrary(name: &str, type_name: &str, len: usize) -> Vec<u8> {
    let seed = name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
    let mut rng = Rng::with_seed(seed);
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let float = f32::from(rng.i8(..)) / 8.0;
        match type_name.trim_end_matches(|c: char| !c.is_alphabetic()) {
            "half" => bytes.extend(half::f16::from_f32(float).to_le_bytes()),
            "float" => bytes.extend(float.to_le_bytes()),
            "double" => bytes.extend(f64::from(float).to_le_bytes()),
            _ => {
                let words = [rng.u32(..), rng.u32(..), rng.u32(..16), 0, 1 << 31, u32::MAX];
                let word = words[rng.usize(..words.len())];
                let is_signaling = f32::from_bits(word).is_nan() && word & 1 << 22 == 0;
                bytes.extend((word | u32::from(is_signaling) << 22).to_le_bytes());
            }
        }
    }
    bytes.truncate(len);
    bytes
}

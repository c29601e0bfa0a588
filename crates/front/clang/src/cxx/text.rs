//! A file as one pass sees it after preprocessing.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::tokens::{Token, is_word_byte, tokenize};

/// What takes the place of a range of the text.
pub type Edit = (Range<usize>, Vec<u8>);

/// The output of `-E -dD`.
pub struct Text {
    bytes: Vec<u8>,
    /// The code and its pragmas.
    tokens: Vec<Token>,
    markers: Vec<Marker>,
    /// The `#define` and `#undef` lines.
    definitions: Vec<Token>,
    /// Each pragma that names macros, with their definitions. Only the compiler expands those.
    pragmas: Vec<(Token, Vec<Token>)>,
}

/// A line such as `# 12 "file.hpp" 1 3`.
struct Marker {
    /// Where the line that it numbers starts.
    offset: usize,
    line: usize,
    /// With its quotes and escapes.
    file: Range<usize>,
    is_system: bool,
}

/// A line of the source.
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub is_system: bool,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let (mut tokens, mut markers) = (Vec::new(), Vec::new());
        let (mut definitions, mut pragmas) = (Vec::new(), Vec::new());
        let mut macros = HashMap::new();
        for token in tokenize(&bytes) {
            let word = &bytes[token.clone()];
            if !word.starts_with(b"#") {
                tokens.push(token);
            } else if let Some(marker) = Marker::read(&bytes, &token) {
                markers.push(marker);
            } else if word.starts_with(b"#define ") {
                macros.insert(macro_name(word), token.clone());
                definitions.push(token);
            } else if word.starts_with(b"#undef ") {
                macros.remove(macro_name(word));
                definitions.push(token);
            } else {
                let needed = needed_definitions(&bytes, &token, &macros);
                pragmas.extend((!needed.is_empty()).then(|| (token.clone(), needed)));
                tokens.push(token);
            }
        }
        Self { bytes, tokens, markers, definitions, pragmas }
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.tokens.iter().map(|token| &self.bytes[token.clone()])
    }

    /// Whether both hold the same code, on whatever lines.
    pub fn has_code_of(&self, other: &Self) -> bool {
        self.words().eq(other.words())
            && self.joints().eq(other.joints())
            && self.pragma_macros().eq(other.pragma_macros())
    }

    /// Whether each token touches the next, as the signs of one operator do.
    fn joints(&self) -> impl Iterator<Item = bool> {
        self.tokens.windows(2).map(|pair| pair[0].end == pair[1].start)
    }

    fn pragma_macros(&self) -> impl Iterator<Item = &[u8]> {
        let definitions = self.pragmas.iter().flat_map(|(_, needed)| needed);
        definitions.map(|definition| &self.bytes[definition.clone()])
    }

    /// The files that were read.
    pub fn files(&self, with_system: bool) -> BTreeSet<PathBuf> {
        let chosen = self.markers.iter().filter(|marker| with_system || !marker.is_system);
        let quoted: BTreeSet<_> = chosen.map(|marker| &self.bytes[marker.file.clone()]).collect();
        quoted.into_iter().map(unquoted).filter(|path| path.is_file()).collect()
    }

    pub fn place(&self, offset: usize) -> Option<Location> {
        let (marker, line) = self.line_at(offset)?;
        let file = unquoted(&self.bytes[marker.file.clone()]);
        Some(Location { file, line, is_system: marker.is_system })
    }

    fn line_at(&self, offset: usize) -> Option<(&Marker, usize)> {
        let before = self.markers.partition_point(|marker| marker.offset <= offset);
        let marker = self.markers[..before].last()?;
        let lines = memchr::memchr_iter(b'\n', &self.bytes[marker.offset..offset]).count();
        Some((marker, marker.line + lines))
    }

    /// The text to compile. It keeps no macro in force, since each has been expanded.
    pub fn edited(&self, edits: &[Edit]) -> Vec<u8> {
        let line_ends = |token: &Token| {
            self.bytes[token.clone()].iter().copied().filter(|&byte| byte == b'\n').collect()
        };
        let mut all = edits.to_vec();
        all.extend(self.definitions.iter().map(|token| (token.clone(), line_ends(token))));
        all.extend(self.pragmas.iter().map(|(at, needed)| (at.clone(), self.enclose(at, needed))));
        all.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, new) in all {
            edited.extend_from_slice(&self.bytes[copied..range.start]);
            edited.extend(new);
            copied = range.end;
        }
        edited.extend_from_slice(&self.bytes[copied..]);
        edited
    }

    /// A pragma with its macros defined around it, on the line where it was.
    fn enclose(&self, pragma: &Token, needed: &[Token]) -> Vec<u8> {
        let marker = |lines_on: usize| {
            let Some((marker, line)) = self.line_at(pragma.start) else { return Vec::new() };
            let (number, file) =
                (format!("# {} ", line + lines_on), &self.bytes[marker.file.clone()]);
            [number.as_bytes(), file, if marker.is_system { b" 3" } else { b"" }].concat()
        };
        let definitions = || needed.iter().map(|definition| &self.bytes[definition.clone()]);
        let mut lines: Vec<Vec<u8>> = definitions().map(Vec::from).collect();
        lines.extend([marker(0), self.bytes[pragma.clone()].into()]);
        lines.extend(definitions().map(|definition| [b"#undef ", macro_name(definition)].concat()));
        lines.push(marker(1));
        lines.join(&b'\n')
    }
}

impl Marker {
    fn read(text: &[u8], token: &Token) -> Option<Self> {
        let directive = text[token.clone()].strip_prefix(b"# ")?;
        let opening = memchr::memchr(b'"', directive)?;
        let closing = memchr::memrchr(b'"', directive)?;
        let start = token.end - directive.len();
        Some(Self {
            offset: token.end + 1,
            line: str::from_utf8(&directive[..opening]).ok()?.trim().parse().ok()?,
            file: start + opening..start + closing + 1,
            is_system: directive[closing..].contains(&b'3'),
        })
    }
}

fn names(directive: &[u8]) -> impl Iterator<Item = &[u8]> {
    directive.split(|&byte| !is_word_byte(byte)).filter(|name| !name.is_empty())
}

fn macro_name(directive: &[u8]) -> &[u8] {
    names(directive).nth(1).unwrap_or_default()
}

/// The definitions of the macros that a directive names, and of those that they name.
fn needed_definitions(
    text: &[u8],
    directive: &Token,
    macros: &HashMap<&[u8], Token>,
) -> Vec<Token> {
    let (mut needed, mut pending) = (Vec::new(), vec![directive.clone()]);
    while let Some(token) = pending.pop() {
        for definition in names(&text[token]).skip(2).filter_map(|name| macros.get(name)) {
            if !needed.contains(definition) {
                needed.push(definition.clone());
                pending.push(definition.clone());
            }
        }
    }
    needed
}

/// Clang escapes quotes and backslashes, and writes bytes beyond ASCII in octal.
fn unquoted(quoted: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    let mut rest = quoted.get(1..quoted.len() - 1).unwrap_or_default();
    loop {
        let (byte, len) = match *rest {
            [b'\\', x @ b'0'..=b'3', y @ b'0'..=b'7', z @ b'0'..=b'7', ..] => {
                ([x, y, z].iter().fold(0, |number, digit| number * 8 + (digit - b'0')), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [plain, ..] => (plain, 1),
            [] => return OsString::from_vec(path).into(),
        };
        path.push(byte);
        rest = &rest[len..];
    }
}

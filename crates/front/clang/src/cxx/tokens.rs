//! Cuts preprocessed C++ into tokens.

use std::ops::Range;

/// Where a word, a literal, `::`, a single sign or a whole directive lies.
pub type Token = Range<usize>;

/// All but comments and blanks.
pub fn tokenize(text: &[u8]) -> Vec<Token> {
    let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
    while let rest @ [first, ..] = &text[start..] {
        let len = if *first == b'#' && starts_line { directive_len(rest) } else { piece_len(rest) };
        if first.is_ascii_whitespace() {
            starts_line |= *first == b'\n';
        } else if !(*first == b'/' && len > 1) {
            tokens.push(start..start + len);
            starts_line = false;
        }
        start += len;
    }
    tokens
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn directive_len(text: &[u8]) -> usize {
    let mut len = 0;
    while text.get(len).is_some_and(|&byte| byte != b'\n') {
        len += piece_len(&text[len..]);
    }
    len
}

/// The length of the token, the comment or the blank that a text starts with.
fn piece_len(text: &[u8]) -> usize {
    let through = |from: usize, end: &[u8]| {
        memchr::memmem::find(&text[from..], end).map_or(text.len(), |at| from + at + end.len())
    };
    let is_number = text[0].is_ascii_digit();
    let continues = |&&byte: &&u8| is_word_byte(byte) || is_number && byte == b'\'';
    let word = text.iter().take_while(continues).count();
    match text {
        [b'/', b'/', ..] => memchr::memchr(b'\n', text).unwrap_or(text.len()),
        [b'/', b'*', ..] => through(2, b"*/"),
        [b':', b':', ..] => 2,
        [b'"' | b'\'', ..] => literal_len(text),
        _ if text.get(word) == Some(&b'"') && is_raw_prefix(&text[..word]) => {
            let delimiter = text[word + 1..].split(|&byte| byte == b'(').next();
            through(word + 1, &[b")", delimiter.unwrap_or_default(), b"\""].concat())
        }
        _ => word.max(1),
    }
}

fn is_raw_prefix(word: &[u8]) -> bool {
    matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
}

/// A literal ends with its line at the latest, as the apostrophe in a `#pragma` does.
fn literal_len(text: &[u8]) -> usize {
    let mut len = 1;
    while let Some(&byte) = text.get(len).filter(|&&byte| byte != b'\n') {
        len += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    text.len().min(len)
}

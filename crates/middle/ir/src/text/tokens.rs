//! Cuts one line into words, strings and punctuation.

use std::str::FromStr;

/// Text that is not IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}, but found `{found}`")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// What could have stood here.
    pub expected: String,
    /// What did; empty at the end of the line.
    pub found: String,
}

pub(super) type Result<T> = std::result::Result<T, ParseError>;

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub(super) line: usize,
    pub(super) rest: &'a str,
}

impl<'a> Tokens<'a> {
    /// The next token; empty at the end of the line or at a comment.
    pub(super) fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let in_word = |c: char| c.is_alphanumeric() || "_.+-".contains(c);
        let len = match rest.chars().next() {
            None | Some(';') => 0,
            Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            Some(c) if in_word(c) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            Some(c) => c.len_utf8(),
        };
        &rest[..len]
    }

    pub(super) fn error(&self, expected: &str) -> ParseError {
        ParseError { line: self.line, expected: expected.into(), found: self.peek().into() }
    }

    /// Consumes the next token, if `read` makes sense of it.
    pub(super) fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let token = self.peek();
        let result = read(token)?;
        self.rest = &self.rest.trim_start()[token.len()..];
        Some(result)
    }

    pub(super) fn take<T>(
        &mut self,
        expected: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        self.accept(read).ok_or_else(|| self.error(expected))
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.accept(|next| (next == token).then_some(())).is_some()
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(&format!("`{token}`"))) }
    }

    pub(super) fn end(&self) -> Result<()> {
        if self.peek().is_empty() { Ok(()) } else { Err(self.error("the end of the line")) }
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Result<T> {
        self.take("a number", |token| token.parse().ok())
    }

    /// A number that follows `token`.
    pub(super) fn number_after<T: FromStr>(&mut self, token: &str) -> Result<T> {
        self.expect(token)?;
        self.number()
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.take("a string", |token| {
            let mut parts = token.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut string = parts.next()?.to_owned();
            for part in parts {
                let (code, rest) = part.split_once(';')?;
                string.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
                string.push_str(rest);
            }
            Some(string)
        })
    }

    /// Items between brackets, with commas; none, if there is no opening bracket.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(open) {
            while !self.eat(close) {
                if !items.is_empty() {
                    self.expect(",")?;
                }
                items.push(item(self)?);
            }
        }
        Ok(items)
    }
}

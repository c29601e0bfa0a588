//! Finds lists of attributes among tokens. Ranges here count tokens.

use std::ops::Range;

use crate::cxx::flags::is_among;
use crate::cxx::text::Text;
use crate::cxx::tokens::{Token, is_word_byte};

/// What may stand between a function's parameters and the attributes of its type.
const QUALIFIERS: &str = "const volatile __restrict __restrict__ & mutable constexpr consteval static noexcept override final";
/// The same, with something in parentheses.
const QUALIFIERS_WITH_ARGUMENTS: &str = "noexcept throw __attribute__ __attribute";
/// What may follow the attributes of a function's type, and cannot start a declaration.
const AFTER_DECLARATOR: &str = "{ ; - = , : requires try override final";

/// `[[…]]` or `__attribute__((…))`
pub struct List<'t> {
    pub tokens: Range<usize>,
    pub is_gnu: bool,
    /// `using NAMESPACE:`, or nothing.
    pub prefix: Range<usize>,
    pub items: Vec<Item<'t>>,
}

/// One attribute.
pub struct Item<'t> {
    pub tokens: Range<usize>,
    pub namespace: &'t str,
    /// Without the underscores that may enclose it.
    pub name: &'t str,
    /// What its parentheses hold.
    pub arguments: Range<usize>,
}

pub struct Words<'t> {
    words: Vec<&'t [u8]>,
    tokens: &'t [Token],
}

impl<'t> Words<'t> {
    pub fn of(text: &'t Text) -> Self {
        Self { words: text.words().collect(), tokens: text.tokens() }
    }

    pub fn lists(&self) -> Vec<List<'t>> {
        let (mut lists, mut next) = (Vec::new(), 0);
        while next < self.words.len() {
            let list = self.list_at(next);
            next = list.as_ref().map_or(next + 1, |list| list.tokens.end);
            lists.extend(list);
        }
        lists
    }

    /// The token before which an attribute of a list belongs to a declaration. After a function's
    /// parameters it would belong to the function's type, which cannot be annotated.
    pub fn place_for_function(&self, list: &List) -> usize {
        let mut after = list.tokens.end;
        while let Some(next) = self.list_at(after) {
            after = next.tokens.end;
        }
        let parameters = self.parameters_before(list.tokens.start);
        parameters.filter(|_| self.is_among(after, AFTER_DECLARATOR)).unwrap_or(list.tokens.start)
    }

    fn parameters_before(&self, mut end: usize) -> Option<usize> {
        loop {
            let last = end.checked_sub(1)?;
            end = match self.word(last) {
                _ if self.is_among(last, QUALIFIERS) => last,
                // A lambda needs no parameters.
                "]" if self.word(last.checked_sub(1)?) != "]" => return Some(end),
                "]" => self.opening(last).filter(|&start| self.list_at(start).is_some())?,
                ")" => match self.opening(last)?.checked_sub(1)? {
                    name if self.is_among(name, QUALIFIERS_WITH_ARGUMENTS) => name,
                    name => return Some(name + 1),
                },
                _ => return None,
            };
        }
    }

    /// The arguments of an attribute. A comma within what may be a template's arguments ends none.
    pub fn split_arguments(&self, all: Range<usize>) -> Vec<Range<usize>> {
        let mut arguments: Vec<Range<usize>> = Vec::new();
        let mut open_angles = 0;
        for piece in self.split_at_commas(all) {
            match arguments.last_mut().filter(|_| open_angles > 0) {
                Some(last) => last.end = piece.end,
                None => arguments.push(piece.clone()),
            }
            for index in self.outermost(piece) {
                let [before, after] = [index - 1, index + 1].map(|index| self.word(index));
                open_angles = match self.word(index) {
                    "<" if before != "<" && !["<", "="].contains(&after) => open_angles + 1,
                    ">" if before != "-" => (open_angles - 1).max(0),
                    "?" => 0,
                    _ => open_angles,
                };
            }
        }
        arguments
    }

    /// The tokens on one line.
    pub fn spell(&self, tokens: Range<usize>) -> String {
        let mut spelled = String::new();
        for index in tokens.clone() {
            if index > tokens.start && self.tokens[index - 1].end < self.tokens[index].start {
                spelled.push(' ');
            }
            spelled += &String::from_utf8_lossy(self.words[index]);
        }
        spelled
    }

    pub fn has_name(&self, tokens: Range<usize>) -> bool {
        self.words[tokens].iter().any(|word| is_word_byte(word[0]) && !word[0].is_ascii_digit())
    }

    fn list_at(&self, start: usize) -> Option<List<'t>> {
        let (is_gnu, outer) = match self.words.get(start..)? {
            [b"[", b"[", ..] => (false, start),
            [b"__attribute__" | b"__attribute", b"(", b"(", ..] => (true, start + 1),
            _ => return None,
        };
        let inner_end = self.closing(outer + 1)?;
        if self.closing(outer)? != inner_end + 1 {
            return None;
        }
        let first = outer + 2;
        let has_prefix = self.word(first) == "using" && self.word(first + 2) == ":";
        let prefix = first..if has_prefix { first + 3 } else { first };
        let usual_namespace = if has_prefix { self.word(first + 1) } else { "" };
        let pieces = self.split_at_commas(prefix.end..inner_end).into_iter();
        let items = pieces.map(|tokens| self.item(tokens, usual_namespace)).collect();
        Some(List { tokens: start..inner_end + 2, is_gnu, prefix, items })
    }

    fn item(&self, tokens: Range<usize>, usual_namespace: &'t str) -> Item<'t> {
        let (namespace, name) = match self.word(tokens.start + 1) {
            "::" => (self.word(tokens.start), tokens.start + 2),
            _ => (usual_namespace, tokens.start),
        };
        let end = (self.word(name + 1) == "(").then(|| self.closing(name + 1)).flatten();
        let arguments = end.map_or(0..0, |end| name + 2..end);
        let name = self.word(name);
        let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name);
        Item { tokens, namespace, name, arguments }
    }

    /// The pieces that are not empty.
    fn split_at_commas(&self, all: Range<usize>) -> Vec<Range<usize>> {
        let commas = self.outermost(all.clone()).filter(|&index| self.word(index) == ",");
        let mut start = all.start;
        let pieces = commas.chain([all.end]).map(|end| std::mem::replace(&mut start, end + 1)..end);
        pieces.filter(|piece| !piece.is_empty()).collect()
    }

    /// The tokens that are within no brackets.
    fn outermost(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        let mut depth = 0;
        tokens.filter(move |&index| {
            depth += self.nesting(index);
            depth == 0
        })
    }

    fn closing(&self, opening: usize) -> Option<usize> {
        self.outermost(opening..self.words.len()).next()
    }

    fn opening(&self, closing: usize) -> Option<usize> {
        let mut depth = 0;
        (0..=closing).rev().find(|&index| {
            depth += self.nesting(index);
            depth == 0
        })
    }

    fn nesting(&self, index: usize) -> i32 {
        match self.words[index] {
            b"(" | b"[" | b"{" => 1,
            b")" | b"]" | b"}" => -1,
            _ => 0,
        }
    }

    fn is_among(&self, index: usize, words: &str) -> bool {
        is_among(self.word(index), words)
    }

    /// It is empty past the end.
    fn word(&self, index: usize) -> &'t str {
        self.words.get(index).and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
    }
}

//! Source text in which some parts can give way to something simpler.
//!
//! The generator marks each such part as `⟦part¦simpler⟧`, and only where the kernel stays free
//! of races and of undefined behaviour either way. Shrinking then needs to know no grammar.

use std::ops::Range;

const OPEN: char = '⟦';
const OR: char = '¦';
const CLOSE: char = '⟧';

/// A kernel's source, with its optional parts marked.
#[derive(Clone, Debug)]
pub struct Draft(pub(crate) String);

/// Marks a part that can be replaced by `simpler`, which must hold no marks itself.
pub(crate) fn replaceable(part: &str, simpler: &str) -> String {
    format!("{OPEN}{part}{OR}{simpler}{CLOSE}")
}

/// Marks a part that can be left out.
pub(crate) fn optional(part: &str) -> String {
    replaceable(part, "")
}

impl Draft {
    /// The source with every part in place, indented.
    pub fn source(&self) -> String {
        let parts = self.0.split(CLOSE).map(|part| part.split(OR).next().unwrap_or_default());
        let plain = parts.collect::<String>().replace(OPEN, "");
        let (mut source, mut depth) = (String::new(), 0);
        for line in plain.lines().filter(|line| !line.is_empty()) {
            depth -= usize::from(line.starts_with('}'));
            source += &format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
        source
    }

    /// Replaces parts, outermost first, for as long as the source still `fails`.
    pub fn shrink(mut self, mut fails: impl FnMut(&str) -> bool) -> Self {
        loop {
            let (before, mut position) = (self.0.len(), 0);
            while let Some((part, simpler)) = self.part_from(position) {
                let mut smaller = self.clone();
                smaller.0.replace_range(part.clone(), simpler);
                position = part.start;
                if fails(&smaller.source()) {
                    self = smaller;
                } else {
                    position += OPEN.len_utf8();
                }
            }
            if self.0.len() == before {
                return self;
            }
        }
    }

    /// The first part that starts at `position` or later, and its replacement.
    fn part_from(&self, position: usize) -> Option<(Range<usize>, &str)> {
        let start = position + self.0[position..].find(OPEN)?;
        let mut depth = 0;
        let length = self.0[start..].find(|character| {
            depth += i32::from(character == OPEN) - i32::from(character == CLOSE);
            depth == 0
        })?;
        let (_, simpler) = self.0[start..start + length].rsplit_once(OR)?;
        Some((start..start + length + CLOSE.len_utf8(), simpler))
    }
}

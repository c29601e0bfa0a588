//! A generated program, as a tree of statements that can be cut down.

use std::fmt;

/// A line, or a block with the lines around it. What it declares is not seen after it, so a program
/// stays valid without it.
#[derive(Clone, Default)]
pub(crate) struct Statement {
    pub opening: String,
    pub body: Vec<Statement>,
    pub closing: String,
    /// Whether later statements need this one after all.
    pub is_needed: bool,
}

impl Statement {
    pub fn line(text: impl Into<String>) -> Self {
        Self { opening: text.into(), ..Self::default() }
    }

    pub fn block(opening: impl Into<String>, body: Vec<Self>, closing: impl Into<String>) -> Self {
        Self { opening: opening.into(), body, closing: closing.into(), is_needed: false }
    }

    pub fn needed(self) -> Self {
        Self { is_needed: true, ..self }
    }

    fn write(&self, f: &mut fmt::Formatter, depth: usize) -> fmt::Result {
        let write_lines = |f: &mut fmt::Formatter, text: &str| {
            text.lines().try_for_each(|line| writeln!(f, "{}{line}", "    ".repeat(depth)))
        };
        write_lines(f, &self.opening)?;
        self.body.iter().try_for_each(|inner| inner.write(f, depth + 1))?;
        write_lines(f, &self.closing)
    }
}

/// One seed's types and kernel. It displays as C++, in a namespace of its own.
#[derive(Clone)]
pub struct Program {
    pub(crate) seed: u64,
    pub(crate) statements: Vec<Statement>,
}

impl Program {
    /// The program without one of the statements that it can do without, if it has that many.
    pub(crate) fn without(&self, mut index: usize) -> Option<Self> {
        let mut smaller = self.clone();
        remove(&mut smaller.statements, &mut index).then_some(smaller)
    }
}

/// Removes the statement that comes after `skipped` others, not counting needed ones.
fn remove(statements: &mut Vec<Statement>, skipped: &mut usize) -> bool {
    for position in 0..statements.len() {
        if !statements[position].is_needed {
            if *skipped == 0 {
                statements.remove(position);
                return true;
            }
            *skipped -= 1;
        }
        if remove(&mut statements[position].body, skipped) {
            return true;
        }
    }
    false
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.statements.iter().try_for_each(|statement| statement.write(f, 0))
    }
}

/// A source file that runs `programs` in order. It needs the folder `harness` on its include path.
pub fn translation_unit(programs: &[Program]) -> String {
    let definitions: String = programs.iter().map(|program| format!("{program}\n")).collect();
    let entry = |program: &Program| format!("{{{0}u, seed_{0}::run}}", program.seed);
    let entries = programs.iter().map(entry).collect::<Vec<_>>().join(", ");
    format!(
        "#include \"harness.hpp\"\n\n{definitions}int main() {{ return run_all({{{entries}}}); }}\n"
    )
}

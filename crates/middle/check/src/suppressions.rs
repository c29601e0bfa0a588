//! The findings that a user has accepted. Each line of their file is `KIND: PATTERN`.

use std::path::{Path, PathBuf};

use crate::{Finding, FindingKind};

/// What is not to be reported.
#[derive(Default)]
pub struct Suppressions(Vec<Rule>);

struct Rule {
    /// Any, if absent.
    kind: Option<FindingKind>,
    pattern: String,
}

/// Why a file of suppressions cannot be used.
#[allow(missing_docs)]
#[derive(Debug, thiserror::Error)]
pub enum SuppressionsError {
    #[error("cannot read `{}`: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error("{}:{line}: expected a kind of finding or `*`, a colon and a pattern", path.display())]
    Rule { path: PathBuf, line: usize },
}

impl Suppressions {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, SuppressionsError> {
        let text = std::fs::read_to_string(path)
            .map_err(|cause| SuppressionsError::Read { path: path.into(), cause })?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let rules = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
        let parse = |(line, text)| {
            Rule::parse(text).ok_or_else(|| SuppressionsError::Rule { path: path.into(), line })
        };
        rules.map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// Whether a rule has its kind, and matches its kernel or one of its places.
    pub fn cover(&self, finding: &Finding) -> bool {
        let places = finding.place.iter().chain(&finding.other);
        let mut names: Vec<_> = places.map(|at| format!("{}:{}", at.file, at.line)).collect();
        names.push(finding.kernel.clone());
        let mut rules = self.0.iter().filter(|rule| rule.kind.is_none_or(|it| it == finding.kind));
        rules.any(|rule| names.iter().any(|name| rule.matches(name)))
    }
}

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        let (kind, pattern) = text.split_once(':').filter(|(_, rest)| !rest.is_empty())?;
        let kind = match kind.trim() {
            "*" => None,
            name => Some(name.parse().ok()?),
        };
        Some(Self { kind, pattern: pattern.trim().into() })
    }

    /// A pattern matches any part of a name, but line 1 is not line 12.
    fn matches(&self, name: &str) -> bool {
        let (first, last) = self.pattern.rsplit_once('*').unwrap_or(("", &self.pattern));
        let rest = first.split('*').try_fold(name, |rest, part| Some(rest.split_once(part)?.1));
        let has_line = last.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
        rest.is_some_and(|rest| if has_line { rest.ends_with(last) } else { rest.contains(last) })
    }
}

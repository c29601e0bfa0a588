//! A fault in a kernel, and its report.

use std::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

/// The kinds of fault.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    DataRace,
    BarrierDivergence,
    OutOfBounds,
    Uninitialized,
}

/// A place in the user's source.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The first time that one site was at fault in a launch. Its fields are those of the JSON form.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What is wrong.
    pub kind: FindingKind,
    /// Absent if the kernel has no debug information.
    #[serde(flatten)]
    pub place: Option<SourceLocation>,
    /// One sentence.
    pub message: String,
    /// The kernel's name.
    pub kernel: String,
    /// The global ids of the work-item at fault, and of the other one if there are two.
    pub work_items: Vec<Vec<u64>>,
    /// The variable or the argument, if it has a name.
    pub variable: Option<String>,
    /// In bytes, from its start.
    pub offset: Option<i64>,
    /// The other access of a race.
    pub other: Option<SourceLocation>,
    /// How often it happened in the launch.
    pub count: u64,
    /// Tells sites apart that have no place.
    #[serde(skip)]
    pub site: usize,
}

impl Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DataRace => "data race",
            Self::BarrierDivergence => "barrier divergence",
            Self::OutOfBounds => "out of bounds",
            Self::Uninitialized => "uninitialized",
        })
    }
}

impl Serialize for FindingKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Finding {
    /// The report. `source_of` gives the text of a file.
    pub fn report(&self, source_of: impl Fn(&str) -> Option<String>) -> String {
        let Self { kind, message, kernel, count, .. } = self;
        let mut text = String::new();
        // Writing to a string cannot fail.
        let mut say = |place: Option<&SourceLocation>, words: fmt::Arguments| {
            let _ = match place {
                Some(place) => write!(text, "{place}: {words}\n{}", excerpt(place, &source_of)),
                None => writeln!(text, "{words}"),
            };
        };
        say(self.place.as_ref(), format_args!("error: {kind}: {message}"));
        if let Some(other) = &self.other {
            say(Some(other), format_args!("note: the other access is here"));
        }
        let times = if *count == 1 { "once".into() } else { format!("{count} times") };
        say(None, format_args!("note: in kernel `{kernel}`, {times} in this launch"));
        if self.place.is_none() {
            say(None, format_args!("note: to see the line, compile the kernel with -g"));
        }
        text
    }
}

/// The line, with a mark under the column.
fn excerpt(place: &SourceLocation, source_of: impl Fn(&str) -> Option<String>) -> String {
    let source = source_of(&place.file).unwrap_or_default();
    let mut lines = source.trim_start_matches('\u{feff}').lines();
    let Some(line) = lines.nth((place.line as usize).saturating_sub(1)) else {
        return String::new();
    };
    let shown = line.replace(|c: char| c.is_control() && c != '\t', " ");
    let before = line.char_indices().take_while(|&(at, _)| at + 1 < place.column as usize);
    let indent: String = before.map(|(_, c)| if c == '\t' { c } else { ' ' }).collect();
    format!("{:5} | {shown}\n      | {indent}^\n", place.line)
}

//! A fault in a kernel, and its report.

use std::fmt::{self, Display, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The kinds of fault.
#[allow(missing_docs)]
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
pub enum FindingKind {
    #[strum(serialize = "data race")]
    DataRace,
    #[strum(serialize = "barrier divergence")]
    BarrierDivergence,
    #[strum(serialize = "out of bounds")]
    OutOfBounds,
    #[strum(serialize = "uninitialized")]
    Uninitialized,
    #[strum(serialize = "host memory")]
    HostMemory,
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
    /// The kernel's name; empty if no kernel is involved.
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
    /// For each of the two places, the source that came through the API.
    #[serde(skip)]
    pub sources: [Option<Arc<[u8]>>; 2],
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
    /// One that has happened once, with no more said about it.
    pub fn new(kind: FindingKind, place: Option<SourceLocation>, message: String) -> Self {
        Self {
            kind,
            place,
            message,
            kernel: String::new(),
            work_items: Vec::new(),
            variable: None,
            offset: None,
            other: None,
            count: 1,
            site: 0,
            sources: [None, None],
        }
    }

    /// The report. `text_of` gives the text of a file, from its name and its entry of `sources`.
    pub fn report(&self, text_of: impl Fn(&str, Option<&[u8]>) -> Option<String>) -> String {
        let Self { kind, message, kernel, count, sources, .. } = self;
        let at = |place: &Option<SourceLocation>, source: &Option<Arc<[u8]>>, words: &str| {
            let Some(place) = place else { return format!("{words}\n") };
            let text = text_of(&place.file, source.as_deref()).unwrap_or_default();
            format!("{place}: {words}\n{}", excerpt(place, &text))
        };
        let mut text = at(&self.place, &sources[0], &format!("error: {kind}: {message}"));
        if self.other.is_some() {
            let what =
                if *kind == FindingKind::DataRace { "the other access is" } else { "it is read" };
            text += &at(&self.other, &sources[1], &format!("note: {what} here"));
        }
        if !kernel.is_empty() {
            let times = if *count == 1 { "once".into() } else { format!("{count} times") };
            // Writing to a string cannot fail.
            let _ = writeln!(text, "note: in kernel `{kernel}`, {times} in this launch");
        }
        if self.place.is_none() {
            let subject = if kernel.is_empty() { "program" } else { "kernel" };
            let _ = writeln!(text, "note: to see the line, compile the {subject} with -g");
        }
        text
    }
}

/// The line, with a mark under the column.
fn excerpt(place: &SourceLocation, source: &str) -> String {
    let mut lines = source.trim_start_matches('\u{feff}').lines();
    let Some(line) = lines.nth((place.line as usize).saturating_sub(1)) else {
        return String::new();
    };
    let shown = line.replace(|c: char| c.is_control() && c != '\t', " ");
    let before = line.char_indices().take_while(|&(at, _)| at + 1 < place.column as usize);
    let indent: String = before.map(|(_, c)| if c == '\t' { c } else { ' ' }).collect();
    format!("{:5} | {shown}\n      | {indent}^\n", place.line)
}

//! A broken rule, with the way to it from a kernel.

use std::fmt;

use lockstep_llvm::{SourceFrame, Value};
use lockstep_module::{is_system_header, readable, shown_path};

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Location {
    /// `FILE:LINE`
    line: String,
    column: u32,
    pub is_users: bool,
}

impl Location {
    pub fn of(inst: Value<'_>) -> Option<Self> {
        inst.source_frames().find(|frame| frame.line != 0).map(Self::in_frame)
    }

    pub fn in_frame(frame: SourceFrame<'_>) -> Self {
        Self { column: frame.column.max(1), ..Self::on_line(&frame.path(), frame.line.into()) }
    }

    pub fn on_line(path: &str, line: u64) -> Self {
        let line = format!("{}:{line}", shown_path(path));
        Self { line, column: 1, is_users: !is_system_header(path) }
    }
}

/// An error in device code, or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: &'static str,
    kind: &'static str,
    message: String,
    /// The innermost line of the user's own.
    place: Option<Location>,
    notes: Vec<(Option<Location>, String)>,
}

impl Diagnostic {
    /// `chain` holds the calls that lead from a root to the fault, and then the fault itself.
    pub(crate) fn new(kind: &'static str, message: String, chain: &[Value<'_>]) -> Self {
        let places: Vec<_> = chain.iter().copied().map(Location::of).collect();
        let is_users =
            |place: &Option<Location>| place.as_ref().is_some_and(|place| place.is_users);
        // What comes before the user's code is the same for every kernel.
        let first = places.iter().position(is_users).unwrap_or(0);
        let last = places.iter().rposition(is_users).unwrap_or(chain.len().saturating_sub(1));
        let mut notes = Vec::new();
        for index in (first..chain.len()).rev().filter(|_| first + 1 < chain.len()) {
            let function = readable(&chain[index].block().function().name());
            let verb = if index + 1 == chain.len() { "in" } else { "called from" };
            notes.push((places[index].clone(), format!("{verb} `{function}`")));
        }
        Self { notes, ..Self::at(kind, message, places.get(last).cloned().flatten()) }
    }

    pub(crate) fn at(kind: &'static str, message: String, place: Option<Location>) -> Self {
        Self { severity: "error", kind, message, place, notes: Vec::new() }
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { severity: "warning", ..self }
    }

    pub(crate) fn with_note(mut self, place: Option<Location>, text: String) -> Self {
        self.notes.push((place, text));
        self
    }

    /// Adds another place that has a part in the fault, with the way to it.
    pub(crate) fn beside(self, other: Self) -> Self {
        let mut both = self.with_note(other.place, other.message);
        both.notes.extend(other.notes);
        both
    }

    /// Whether both are about the same line, where one fault tends to bring others.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.place.as_ref().map(|it| &it.line) == other.place.as_ref().map(|it| &it.line)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lead = |place: &Option<Location>| match place {
            Some(place) => format!("{}:{}: ", place.line, place.column),
            None => String::new(),
        };
        write!(f, "{}{}: {}: {}", lead(&self.place), self.severity, self.kind, self.message)?;
        self.notes.iter().try_for_each(|(place, text)| write!(f, "\n{}note: {text}", lead(place)))
    }
}

//! The line of the program's host code that this thread has come from.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_check::{Rank, SourceLocation, Visitor};
use lockstep_module::is_system_header;

const MAX_FRAMES: usize = 40;

/// A visitor that is no kernel. `interrupted` is the instruction at which a signal came.
pub fn visitor(name: &str, rank: Option<&Arc<Rank>>, interrupted: Option<usize>) -> Visitor {
    let mut returns = Vec::new();
    backtrace::trace(|frame| {
        // An address is looked up as the end of a call.
        let address = frame.ip() as usize;
        returns.push(address + usize::from(Some(address) == interrupted));
        returns.len() < MAX_FRAMES
    });
    Visitor {
        rank: rank.cloned(),
        name: name.into(),
        kernel: String::new(),
        source: None,
        caller: Box::new(move || returns.iter().find_map(|&address| users_line(address))),
        signals_host: false,
    }
}

fn users_line(address: usize) -> Option<SourceLocation> {
    let mut found = None;
    backtrace::resolve(address as *mut c_void, |frame| {
        // The source of libraries is seldom at hand.
        let path =
            frame.filename().filter(|it| it.is_file() && it.extension() != Some("rs".as_ref()));
        let file = path
            .and_then(|it| it.to_str())
            .filter(|it| !is_system_header(it) && !it.starts_with("/usr/"));
        if let (None, Some(file), Some(line @ 1..)) = (&found, file, frame.lineno()) {
            found = Some(SourceLocation {
                file: file.into(),
                line,
                column: frame.colno().unwrap_or(0),
            });
        }
    });
    found
}

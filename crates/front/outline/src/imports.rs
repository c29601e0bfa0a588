//! Device functions that cross files.
//!
//! A file that defines one exports a symbol for it, at the address of its module, and a file that
//! calls it refers to that symbol. So the system's linker finds the module, in archives and shared
//! libraries too, and fails if there is none. The caller carries the text for that failure.

use memchr::memmem;

use crate::Diagnostic;

const NOTICE: &str = "\0lockstep.if_missing\0";

pub fn link_symbol(function: &str) -> String {
    format!("__lockstep_external.{function}")
}

/// The function's name as a C string, and behind it what [`explain_link_failure`] looks for.
pub fn name_with_notice(function: &str, if_missing: &Diagnostic) -> String {
    format!("{function}{NOTICE}{}\0{if_missing}", link_symbol(function))
}

/// Whether some device code in a file calls that of another.
pub fn has_any(file: &[u8]) -> bool {
    memmem::find(file, NOTICE.as_bytes()).is_some()
}

/// The errors that an object file or a library has ready for the symbols that a linker missed.
pub fn explain_link_failure(linker_log: &str, input: &[u8]) -> Vec<String> {
    let words = || linker_log.split(|c: char| c.is_whitespace() || "`'‘’".contains(c));
    let notices = memmem::find_iter(input, NOTICE).filter_map(|start| {
        let mut texts = input[start + NOTICE.len()..].split(|&byte| byte == 0);
        let (symbol, error) = (texts.next()?, texts.next()?);
        words().any(|word| word.as_bytes() == symbol).then(|| String::from_utf8_lossy(error).into())
    });
    notices.collect()
}

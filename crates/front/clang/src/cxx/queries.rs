//! Makes `__has_cpp_attribute` know SYCL's attributes.
//!
//! Code that asks first would leave the attribute out. Clang's answer cannot be changed, so the
//! question is: Clang reads a copy of the file, which asks for an attribute that it has.

use memchr::memmem;

use super::attributes::MEANINGS;

const NAMESPACES: [&str; 3] = ["sycl::", "intel::", "cl::"];
const KNOWN: &str = "nodiscard";

/// A source file with its questions changed, if it has any.
pub fn answered(source: &[u8]) -> Option<Vec<u8>> {
    let mut copy = None;
    for (name, _) in MEANINGS {
        for start in memmem::find_iter(source, name) {
            let (before, after) = (&source[..start], &source[start + name.len()..]);
            let Some(namespace) = NAMESPACES.iter().find(|it| before.ends_with(it.as_bytes()))
            else {
                continue;
            };
            let start = start - namespace.len();
            // Unlike a use of the attribute, the question gives it no arguments.
            if after.trim_ascii_start().starts_with(b")") && is_question(&source[..start]) {
                let width = namespace.len() + name.len();
                let copy = copy.get_or_insert_with(|| source.to_vec());
                copy[start..start + width].copy_from_slice(format!("{KNOWN:width$}").as_bytes());
            }
        }
    }
    copy
}

/// Whether a text ends in the opening of a question, or of a macro that may wrap one.
fn is_question(before: &[u8]) -> bool {
    let Some(before) = before.trim_ascii_end().strip_suffix(b"(") else { return false };
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
    let directive = line.strip_prefix(b"#").unwrap_or_default().trim_ascii_start();
    line.ends_with(b"__has_cpp_attribute")
        || directive.starts_with(b"if")
        || directive.starts_with(b"elif")
}

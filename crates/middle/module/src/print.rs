//! The host's side of `printf` and of failed assertions.
//!
//! A kernel passes the address of a record of little-endian `u64` words.
//!
//! - For `printf`: the record's length in bytes, this word included; then for each argument a tag
//!   and a word for each element. Integers are zero-extended, and floats are doubles.
//! - For an assertion: the addresses of the expression and the file, the line, the address of the
//!   function's name, the three global ids and the three local ids. A trap has the same record, with
//!   all ones for the expression, and null or a reason for the name.

mod conversion;
mod float;

use conversion::Conversion;

/// The size of a failed assertion's record.
pub const REPORT_BYTES: usize = 80;

/// Stands for the expression in the record of a trap.
pub(crate) const TRAP: u64 = u64::MAX;

/// Why `printf` fails.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the format has an invalid conversion")]
    Format,
    #[error("a conversion has no argument, or one of the wrong kind")]
    Argument,
    #[error("a width or a precision is over {}", conversion::MAX_WIDTH)]
    TooWide,
}

/// What an argument is.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentTag {
    /// The number of elements.
    pub len: u32,
    /// The bits of each, or 0 for floats.
    pub int_bits: u32,
}

impl ArgumentTag {
    pub fn to_word(self) -> u64 {
        u64::from(self.int_bits) << 32 | u64::from(self.len)
    }
}

/// The arguments that are left.
struct Arguments<'a>(&'a [u64]);

impl<'a> Arguments<'a> {
    fn next(&mut self) -> Result<(ArgumentTag, &'a [u64]), Error> {
        let word = *self.0.split_off_first().ok_or(Error::Argument)?;
        let tag = ArgumentTag { len: word as u32, int_bits: (word >> 32).min(64) as u32 };
        Ok((tag, self.0.split_off(..tag.len as usize).ok_or(Error::Argument)?))
    }
}

fn words(record: &[u8]) -> Vec<u64> {
    record.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

/// What OpenCL C's `printf` prints. `arguments` is the whole record, and `read_string` gives the
/// bytes of the C string at an address.
pub fn format(
    mut format: &[u8],
    arguments: &[u8],
    read_string: impl Fn(u64) -> Vec<u8>,
) -> Result<Vec<u8>, Error> {
    let words = words(arguments);
    let mut arguments = Arguments(words.get(1..).unwrap_or_default());
    let mut out = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || take(&mut format, "%") {
            out.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut arguments)?;
        let (tag, elements) = arguments.next()?;
        for (index, &element) in
            elements.get(..conversion.len).ok_or(Error::Argument)?.iter().enumerate()
        {
            out.extend((index > 0).then_some(b','));
            conversion.write(&mut out, tag, element, &read_string)?;
        }
    }
    Ok(out)
}

/// Steps over `prefix`, if the text starts with it.
fn take(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

/// Whether a record tells of a trap, and not of a failed assertion.
pub fn is_trap(report: &[u8; REPORT_BYTES]) -> bool {
    report.starts_with(&TRAP.to_le_bytes())
}

/// The line that reports a trap, or a failed assertion in the form that SYCL programs expect.
pub fn assertion(report: &[u8; REPORT_BYTES], read_string: impl Fn(u64) -> Vec<u8>) -> String {
    let words = words(report);
    let text = |index: usize| match words[index] {
        0 => "<unknown>".into(),
        address => String::from_utf8_lossy(&read_string(address)).into_owned(),
    };
    let ids =
        |start: usize| format!("[{},{},{}]", words[start], words[start + 1], words[start + 2]);
    let (file, line) = (text(1), words[2]);
    let (global, local) = (ids(4), ids(7));
    if is_trap(report) {
        let reason = if words[3] == 0 { "reached a trap".into() } else { text(3) };
        return format!(
            "{file}:{line}: error: trap: the work-item with global id {global} {reason}\n"
        );
    }
    let (expression, function) = (text(0), text(3));
    format!(
        "{file}:{line}: {function}: global id: {global}, local id: {local} Assertion `{expression}` failed.\n"
    )
}

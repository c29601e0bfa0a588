//! Arguments of the form `@FILE`, which stand for the words in that file.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::{Error, about};

/// How deep response files may name each other.
pub const MAX_DEPTH: usize = 32;

/// Well below what the system takes in one command.
const MAX_COMMAND_BYTES: usize = 100_000;

/// The arguments with each file's words in its place. One that names no file stays, as with Clang.
pub fn expand(arguments: &[OsString]) -> Result<Vec<OsString>, Error> {
    let mut expanded = Vec::new();
    push_expanded(arguments, 0, &mut expanded)?;
    Ok(expanded)
}

fn push_expanded(
    arguments: &[OsString],
    depth: usize,
    all: &mut Vec<OsString>,
) -> Result<(), Error> {
    for argument in arguments {
        let named =
            argument.as_bytes().strip_prefix(b"@").map(|it| Path::new(OsStr::from_bytes(it)));
        match named.filter(|path| path.exists()) {
            Some(path) if depth == MAX_DEPTH => return Err(Error::NestedResponseFile(path.into())),
            Some(path) => {
                push_expanded(&split(&fs::read(path).map_err(about(path))?), depth + 1, all)?
            }
            None => all.push(argument.clone()),
        }
    }
    Ok(())
}

/// The words of a text, with quotes and backslashes as GCC and Clang take them.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if byte.is_ascii_whitespace() && quote.is_none() => {
                words.push(std::mem::take(&mut word))
            }
            _ => word.push(byte),
        }
    }
    words
        .into_iter()
        .chain([word])
        .filter(|word| !word.is_empty())
        .map(OsString::from_vec)
        .collect()
}

/// The arguments, or a file in `scratch` that holds them if they are too many for one command.
pub fn shorten(arguments: &[OsString], scratch: &Path) -> Result<Vec<OsString>, Error> {
    if arguments.iter().map(|argument| argument.len() + 1).sum::<usize>() <= MAX_COMMAND_BYTES {
        return Ok(arguments.into());
    }
    let mut text = Vec::new();
    for argument in arguments {
        text.extend(argument.as_bytes().iter().flat_map(|&byte| [b'\\', byte]));
        text.push(b'\n');
    }
    let path = scratch.join("arguments");
    fs::write(&path, text).map_err(about(&path))?;
    Ok(vec![[OsStr::new("@"), path.as_os_str()].join(OsStr::new(""))])
}

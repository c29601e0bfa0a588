//! Runs each module in `tests/files`, whose comments say what to expect:
//!
//! - `; check: TEXT`: the verified output holds this, after the previous check's text.
//! - `; not: TEXT`: it holds this nowhere.
//! - `; passes: PIPELINE`: LLVM runs this first.
//! - `; error: TEXT`: the module is refused with a message that holds this.

use std::path::PathBuf;

use crate::{assemble, through_llvm, translate};

pub fn all() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn directives<'a>(source: &'a str, kind: &str) -> Vec<&'a str> {
    source.lines().filter_map(|line| Some(line.split_once(&format!("; {kind}: "))?.1)).collect()
}

#[test]
fn modules_translate_as_their_comments_say() {
    for (path, source) in all() {
        let path = path.display();
        let (errors, checks) = (directives(&source, "error"), directives(&source, "check"));
        let (text, wanted) = match translate(&assemble(&source)) {
            Ok(text) => {
                let passes = directives(&source, "passes");
                (through_llvm(&text, passes.first().unwrap_or(&"verify")), checks)
            }
            Err(error) => (error.to_string(), errors),
        };
        assert!(!wanted.is_empty(), "{path}: unexpected outcome:\n{text}");
        let mut rest = text.as_str();
        for piece in wanted {
            let found = rest.split_once(piece);
            rest = found.unwrap_or_else(|| panic!("{path}: `{piece}` is missing:\n{text}")).1;
        }
        for piece in directives(&source, "not") {
            assert!(!text.contains(piece), "{path}: `{piece}` is present:\n{text}");
        }
    }
}

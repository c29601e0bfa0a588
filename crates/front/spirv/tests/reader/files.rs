//! Runs each module in `tests/files`, whose comments say what to expect:
//!
//! - The directives of the crate `filecheck`, such as `; check:`, hold for the verified output.
//! - `; passes: PIPELINE`: LLVM runs this first.
//! - `; error: TEXT`: the module is refused with a message that holds this.

use std::path::PathBuf;

use filecheck::{CheckerBuilder, NO_VARIABLES};

use crate::{assemble, through_llvm, translate};

pub fn all() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn directive<'a>(source: &'a str, kind: &str) -> Option<&'a str> {
    source.lines().find_map(|line| Some(line.split_once(&format!("; {kind}: "))?.1))
}

#[test]
fn modules_translate_as_their_comments_say() {
    for (path, source) in all() {
        let path = path.display();
        match (translate(&assemble(&source)), directive(&source, "error")) {
            (Ok(text), None) => {
                let text = through_llvm(&text, directive(&source, "passes").unwrap_or("verify"));
                let checker = CheckerBuilder::new().text(&source).unwrap().finish();
                let (holds, explanation) = checker.explain(&text, NO_VARIABLES).unwrap();
                assert!(holds && !checker.is_empty(), "{path}:\n{explanation}");
            }
            (Err(error), Some(wanted)) if error.to_string().contains(wanted) => {}
            (outcome, _) => panic!("{path}: {outcome:?}"),
        }
    }
}

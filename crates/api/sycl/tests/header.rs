//! `src/header.rs` must be what bindgen makes of the C headers. With `LOCKSTEP_UPDATE=1`, this test
//! writes it anew.

use std::fs;

const PREAMBLE: &str =
    "//! The constants and structs of `include/lockstep`, as `tests/header.rs` writes them.

#![allow(missing_docs, non_camel_case_types)]";

#[test]
fn the_rust_side_is_current() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let bindings = bindgen::builder()
        .headers(
            ["cuda", "graph", "opencl"]
                .map(|name| format!("{folder}/../../../include/lockstep/{name}.h")),
        )
        .allowlist_type("lockstep_.*")
        .allowlist_var("LOCKSTEP_.*")
        .prepend_enum_name(false)
        .generate_comments(false)
        .layout_tests(false)
        .derive_copy(false)
        .derive_debug(false)
        .disable_header_comment()
        .raw_line(PREAMBLE)
        .generate()
        .unwrap();
    let path = format!("{folder}/src/header.rs");
    if std::env::var_os("LOCKSTEP_UPDATE").is_some() {
        fs::write(&path, bindings.to_string()).unwrap();
    }
    let words = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "");
    assert!(words(&fs::read_to_string(path).unwrap()) == words(&bindings.to_string()));
}

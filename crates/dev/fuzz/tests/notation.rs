//! A case is run as its comments say, and a wrong result is noticed.
//!
//! Each kernel's twin states what the kernel should have been given.

use lockstep_fuzz::{Case, Failure, Judge, Variant};

fn verdict(source: &str) -> Result<(), Failure> {
    let cases = Case::build(&[source])?;
    Judge::new(&cases[0])?.judge(&Variant::default())
}

#[test]
fn words_name_buffers() {
    let source = "// launch: 1 / 1
// memory: far 64 zeros
kernel void k(global long *out /*32*/, global int *a /*64*/, global int *inner /*a+8*/,
              Span span /*{-3, far+4}*/, global long *distances /*{0, (far-a)/4}*/) {
    out[0] = twin(inner - a, 2);
    out[1] = twin(span.start, -3);
    out[2] = twin((ulong)span.at - (ulong)a - 4 * distances[1], 4);
    out[3] = twin(abs(distances[1]) >= 1 << 30, 1);
}";
    verdict(source).unwrap();
}

#[test]
fn each_launch_has_its_own_values() {
    let source = "// launch: 2 / 1
// then: 3 / any + 1
// then: 4 / 2
kernel void k(global int *out /*20*/, int size /*2 | 3*/) {
    out[get_global_id(0)] = twin(size, get_global_size(0));
}";
    let failure = verdict(source).unwrap_err();
    assert!(matches!(failure, Failure::Difference { launch: 2, .. }), "{failure}");
}

#[test]
fn stored_addresses_are_compared_by_where_they_lead() {
    let source = "// launch: 1 / 1
kernel void k(global int *global *out /*8 addresses*/, global int *a /*8*/, global int *b /*8*/) {
    *out = twin(a + 1, OTHER + 1);
}";
    verdict(&source.replace("OTHER", "a")).unwrap();
    let failure = verdict(&source.replace("OTHER", "b")).unwrap_err();
    assert!(matches!(failure, Failure::Difference { .. }), "{failure}");
}

#[test]
fn an_unknown_buffer_is_refused() {
    let failure = verdict("// launch: 1 / 1\nkernel void k(global int *a /*b+4*/) {}").unwrap_err();
    assert!(matches!(failure, Failure::Invalid(_)), "{failure}");
}

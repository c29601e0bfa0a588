//! `lockstep run --check`, on the files in `tests/check`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::{Folder, TESTS, fails, succeeds};

const KINDS: [&str; 5] =
    ["data race", "barrier divergence", "out of bounds", "uninitialized", "host memory"];

/// A folder with those files, saved as on Windows, and with `program` built from one of them.
fn project(main: &str) -> Folder {
    let folder = Folder::new();
    for file in fs::read_dir(format!("{TESTS}/check")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap().replace('\n', "\r\n");
        fs::write(folder.0.path().join(file.file_name()), text).unwrap();
    }
    succeeds(&mut folder.command(&format!("c++ -w -O1 -g {main} -o program -lOpenCL")));
    folder
}

/// Runs a program that must get just the reports that the comments in `file` give.
#[track_caller]
fn reports_as_marked(folder: &Folder, words: &str, file: &str, shown_as: &str) -> String {
    let output = folder.command(&format!("run --check -- {words}")).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let source = fs::read_to_string(folder.path(file)).unwrap();
    let mut errors = 0;
    for (number, line) in (1..).zip(source.lines()) {
        let comment = line.split_once(" // ").or_else(|| line.split_once(" ; "));
        let Some((kind, words)) = comment.and_then(|(_, mark)| mark.split_once(": ")) else {
            continue;
        };
        let (place, kind_is_error) = (format!("{shown_as}:{number}:"), KINDS.contains(&kind));
        let wanted =
            if kind_is_error { format!(": error: {kind}: ") } else { format!(": {kind}: ") };
        let fits =
            |said: &str| said.starts_with(&place) && said.contains(&wanted) && said.contains(words);
        assert!(log.lines().any(fits), "line {number} lacks its report:\n{log}");
        assert!(
            log.contains(&format!("{number:5} | {line}\n")),
            "line {number} is not shown:\n{log}"
        );
        errors += usize::from(kind_is_error);
    }
    assert_eq!((log.matches("error: ").count(), output.status.code()), (errors, Some(1)), "{log}");
    log
}

#[test]
fn faults_in_opencl_c_and_spirv_are_found() {
    let folder = project("host.cpp");
    let log = reports_as_marked(&folder, "./program faulty.cl", "faulty.cl", "<source>");
    assert!(log.contains("note: in kernel `sub_buffer`, 64 times in this launch"), "{log}");
    reports_as_marked(&folder, "./program faulty_memory.cl", "faulty_memory.cl", "<source>");

    let assemble = || {
        succeeds(Command::new("spirv-as").current_dir(&folder.0).args([
            "--target-env",
            "spv1.0",
            "faulty.spvasm",
        ]))
    };
    assemble();
    reports_as_marked(&folder, "./program out.spv", "faulty.spvasm", "faulty.spvasm");
    let source = fs::read_to_string(folder.path("faulty.spvasm")).unwrap();
    fs::write(folder.path("faulty.spvasm"), source.replace("OpLine %", "; %")).unwrap();
    assemble();
    fails(&mut folder.command("run --check ./program out.spv"), 1, "compile the kernel with -g");
}

#[test]
fn faults_in_sycl_are_found() {
    for file in ["faulty.cpp", "explicit.cpp"] {
        let log = reports_as_marked(&project(file), "./program", file, file);
        assert!(log.contains("in kernel `main::{lambda#1}") && !log.contains("operator"), "{log}");
    }
}

#[test]
fn races_between_commands_are_found_and_can_be_accepted() {
    reports_as_marked(&project("two_queues.cpp"), "./program", "two_queues.cpp", "two_queues.cpp");
    let folder = project("unordered.cpp");
    reports_as_marked(&folder, "./program", "unordered.cpp", "unordered.cpp");

    let run = "run --check --allow-host-memory --suppressions accepted ./program";
    let mut rules = "\u{feff}# Known\r\ndata race: unord*.cpp\r\n*: unordered.cpp:5\r\n".to_owned();
    fs::write(folder.path("accepted"), &rules).unwrap();
    fails(&mut folder.command(run), 1, "findings: 1,");
    rules += "uninitialized: main::{lambda\n";
    fs::write(folder.path("accepted"), &rules).unwrap();
    succeeds(&mut folder.command(run));
    fs::write(folder.path("accepted"), rules + "race: main").unwrap();
    fails(&mut folder.command(run), 1, "accepted:5: expected a kind");
}

#[test]
fn ordered_commands_get_no_report() {
    let output = project("ordered.cpp").command("run --check ./program").output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn valid_kernels_get_no_report() {
    let output = project("host.cpp").command("run --check ./program valid.cl").output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn findings_decide_the_status_and_go_to_json() {
    let folder = project("host.cpp");
    fs::write(folder.path("k.cl"), "kernel void k(global int *x) {\n  x[128] = 1; }").unwrap();
    let mut hidden = folder.command("run --check-json found.json -- sh -c");
    fails(hidden.arg("./program k.cl; true"), 1, "findings: 1, with 256 occurrences");
    let expected = concat!(
        r#"{"kind":"out of bounds","file":"<source>","line":2,"column":10,"message":"work-item 0 "#,
        r#"writes 4 bytes at offset 512 of `x`, which has 512 bytes","kernel":"k","#,
        r#""work_items":[[0]],"variable":"x","offset":512,"other":null,"count":128}"#,
    );
    assert_eq!(fs::read_to_string(folder.path("found.json")).unwrap().trim_end(), expected);

    let mut alone = Command::new(folder.path("program"));
    alone.arg(folder.path("k.cl")).env("OCL_ICD_VENDORS", folder.path(crate::DRIVER));
    fails(alone.env("LOCKSTEP_CHECK", "1"), 1, "out of bounds");
    fails(
        folder.command("run --check -- sh -c").arg("./program k.cl; exit 42"),
        42,
        "out of bounds",
    );
    let killed =
        folder.command("run --check -- sh -c").arg("kill -TERM $PPID; exec sleep 60").status();
    assert_eq!(killed.unwrap().signal(), Some(15));
}

#[test]
fn the_status_does_not_depend_on_the_file_of_findings() {
    let folder = project("host.cpp");
    fs::write(folder.path("k.cl"), "kernel void k(global int *x) { x[128] = 1; }").unwrap();
    let script = |flags: &str, text: &str| {
        let mut command = folder.command(&format!("run {flags} -- sh -c"));
        command.arg(text).env("LOCKSTEP", folder.command("").get_program());
        command
    };
    let lines_of = |name| fs::read_to_string(folder.path(name)).unwrap().lines().count();

    fails(&mut script("--check-json /dev/stderr", "./program k.cl; true"), 1, r#"{"kind":"#);
    let hidden = r#""$LOCKSTEP" run --check-json inner.json ./program k.cl; true"#;
    fails(&mut script("--check", hidden), 1, "out of bounds");

    // A later run inside the first must not empty its file, nor fail for what that holds.
    let nested = r#"./program k.cl; "$LOCKSTEP" run true && echo clean >&2"#;
    for _ in 0..2 {
        fails(&mut script("--check-json all.json", nested), 1, "clean");
        assert_eq!(lines_of("all.json"), 1);
    }
    fails(script("", "./program k.cl; true").env("LOCKSTEP_CHECK_JSON", "all.json"), 1, "bounds");
    succeeds(script("", "true").env("LOCKSTEP_CHECK_JSON", "all.json"));
    assert_eq!(lines_of("all.json"), 2);
}

#[test]
fn failed_calls_explain_themselves() {
    let folder = project("host.cpp");
    fs::write(folder.path("k.cl"), "kernel void k(char small) {}").unwrap();
    let reason = "clSetKernelArg: CL_INVALID_ARG_SIZE: kernel `k`: argument 0 has 1 bytes, not 8";
    fails(&mut folder.command("run --check ./program k.cl"), 71, reason);
}

#[test]
fn a_kernel_that_includes_its_body_is_reported_in_that_file() {
    let folder = Folder::new();
    let source = "#include <sycl/sycl.hpp>
        int main() {
            sycl::queue queue;
            int *items = sycl::malloc_device<int>(4, queue);
            queue.parallel_for(8, [=](auto index) {
#include \"body.inc\"
            }).wait();
        }";
    fs::write(folder.path("main.cpp"), source).unwrap();
    fs::write(folder.path("body.inc"), "\nitems[index] = 1;\n").unwrap();
    succeeds(&mut folder.command("c++ -O1 main.cpp -o program"));
    fails(&mut folder.command("run --check ./program"), 1, "body.inc:2:14: error: out of bounds");
}

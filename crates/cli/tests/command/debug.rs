//! gdb in kernels, on the files in `tests/debug`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::{Folder, TESTS, succeeds};

/// A folder with those files, and with `program` built from a file of `tests`.
fn project(main: &str) -> Folder {
    let folder = Folder::new();
    for file in fs::read_dir(format!("{TESTS}/debug")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
    }
    succeeds(folder.command("c++ -w -O2 -g -o program -lOpenCL").arg(format!("{TESTS}/{main}")));
    folder
}

/// The number of the line that ends in a comment.
fn line(file: &str, comment: &str) -> usize {
    let text = fs::read_to_string(format!("{TESTS}/debug/{file}")).unwrap();
    1 + text.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap()
}

/// `script` has one of gdb's commands on each line.
#[track_caller]
fn gdb_says(folder: &Folder, flags: &str, arguments: &str, script: &str, wanted: &[&str]) {
    let mut command = folder.command(&format!("run {flags} -- gdb -nx -batch"));
    command.args(script.lines().flat_map(|line| ["-ex", line.trim()]));
    command.args(["--args", "./program"]).args(arguments.split_whitespace());
    let output = command.env("XDG_CACHE_HOME", folder.path("cache")).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    wanted.iter().for_each(|it| assert!(said.contains(it), "no `{it}` in:\n{said}"));
}

#[test]
fn a_sycl_kernel_is_stepped_through_and_its_crash_has_frames() {
    let folder = project("debug/steps.cpp");
    let [before, after, norm, caller] =
        ["before", "after", "norm", "caller"].map(|it| line("steps.cpp", it));
    let script = format!(
        "break steps.cpp:{before} if work_item.global_id[0] == 1 && me == 5
         run
         print scale
         print work_item.local_id
         tbreak steps.cpp:{norm}
         continue
         print sum
         print point
         tbreak steps.cpp:{after} if me == 5
         continue
         print other
         set var other = 0.5
         continue"
    );
    let wanted =
        ["$1 = 3", "$2 = {0, 5, 0}", "$3 = 29", "$4 = {x = 5, y = 2}", "$5 = 2040", "result 0.5"];
    gdb_says(&folder, "--debug", "", &script, &wanted);

    let caller = format!("steps.cpp:{caller}\n");
    gdb_says(&folder, "", "crash", "run\nbacktrace 3", &["SIGSEGV", "operator()", &caller]);

    let crashed = folder.command("run ./program crash").output().unwrap();
    let said = String::from_utf8(crashed.stderr).unwrap();
    assert!(said.contains("died of SIGSEGV") && said.contains("--check"), "{said}");
    assert_eq!(crashed.status.signal(), Some(11));
}

#[test]
fn opencl_c_has_variables_and_spirv_has_lines() {
    let folder = project("check/host.cpp");
    let script = format!(
        "set breakpoint pending on
         tbreak twice if x == 5
         run
         next
         print doubled
         tbreak source.cl:{} if work_item.global_id[0] == 33
         continue
         print tile[31 - me]",
        line("steps.cl", "after")
    );
    let twice = format!("{}\t    return doubled;", line("steps.cl", "twice"));
    gdb_says(&folder, "--debug", "steps.cl", &script, &[&twice, "$1 = 10", "$2 = 60"]);

    let words = ["--target-env", "spv1.0", "crash.spvasm", "-o", "crash.spv"];
    succeeds(Command::new("spirv-as").current_dir(&folder.0).args(words));
    gdb_says(&folder, "", "crash.spv", "run\nbacktrace 1", &["SIGSEGV", "written.by.hand:77"]);
}

//! `lockstep c++`, on the files in `tests/sycl`, `tests/cxx` and `examples`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Folder, TESTS, sources, succeeds};

/// A folder with the files of `tests/cxx`, saved as on Windows.
pub fn project() -> Folder {
    let folder = Folder::new();
    for path in fs::read_dir(Path::new(TESTS).join("cxx")).unwrap().map(|file| file.unwrap().path())
    {
        let text = format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
        fs::write(folder.0.path().join(path.file_name().unwrap()), text).unwrap();
    }
    folder
}

pub fn errors(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

/// A line `// flags: ...` replaces the usual flags. One `// also with: ...` names variables, each
/// of which is set for one more run.
fn programs_pass(half: usize) {
    let folder = Folder::new();
    let all = ["sycl", "../examples", "../examples/esimd"].map(sources).concat();
    for source in all.into_iter().skip(half).step_by(2) {
        let text = fs::read_to_string(&source).unwrap();
        let flags = text.lines().find_map(|line| line.strip_prefix("// flags: ")).unwrap_or("-O1");
        succeeds(folder.command(&format!("c++ {flags} -o program")).arg(&source));
        let also = text.lines().find_map(|line| line.strip_prefix("// also with: ")).unwrap_or("");
        for variable in [None].into_iter().chain(also.split_whitespace().map(Some)) {
            let mut program = Command::new(folder.path("program"));
            let output = program.env_clear().envs(variable.map(|it| (it, "1"))).output().unwrap();
            assert!(output.status.success(), "{} {variable:?}: {output:?}", source.display());
        }
    }
}

#[test]
fn even_programs_pass() {
    programs_pass(0);
}

#[test]
fn odd_programs_pass() {
    programs_pass(1);
}

/// Compiles a file in which a comment after code is the error or the note that its line must get.
fn marked_errors(file: &str) -> String {
    let folder = project();
    fs::write(folder.path("out.o"), "stale").unwrap();
    let log = errors(&mut folder.command(&format!("c++ -c {file} -o out.o")));
    let source = fs::read_to_string(folder.path(file)).unwrap();
    let marked = (1..).zip(source.lines()).filter_map(|(number, line)| {
        Some((number, line.split_once(" // ").filter(|(code, _)| !code.trim().is_empty())?.1))
    });
    let mut expected_errors = 0;
    for (number, mark) in marked {
        let place = format!("{file}:{number}:");
        let is_said = log.lines().any(|line| line.starts_with(&place) && line.contains(mark));
        assert!(is_said, "no `{mark}` for line {number} in:\n{log}");
        expected_errors += usize::from(mark.starts_with("error"));
    }
    assert_eq!(log.matches(": error: ").count(), expected_errors, "{log}");
    assert!(!folder.path("out.o").exists());
    log
}

#[test]
fn broken_rules_are_reported_at_their_lines() {
    assert!(marked_errors("rules.cpp").contains("in kernel `main::Throws`"));
}

#[test]
fn broken_rules_of_shared_local_memory_are_reported_at_their_lines() {
    assert!(marked_errors("slm_rules.cpp").contains("in kernel `main::Twice`"));
}

#[test]
fn captures_that_differ_between_the_passes_are_named() {
    marked_errors("passes_differ.cpp");
}

#[test]
fn attributes_without_effect_are_reported() {
    marked_errors("attribute_rules.cpp");
}

#[test]
fn what_no_device_has_is_refused_before_any_launch() {
    marked_errors("unusual.cpp");
}

#[test]
fn an_unsupported_esimd_function_is_named() {
    marked_errors("esimd_unsupported.cpp");
}

#[test]
fn slm_init_is_counted_across_files() {
    let folder = project();
    succeeds(&mut folder.command("c++ -shared -fPIC slm_library.cpp -o libslm.so"));
    let link = "slm_program.cpp -L. -lslm -Wl,-rpath,$ORIGIN -o program";
    succeeds(&mut folder.command(&format!("c++ {link}")));
    succeeds(&mut Command::new(folder.path("program")));
    let log = errors(&mut folder.command(&format!("c++ -DTWICE {link}")));
    for said in ["slm_init is called more than once", "slm_library.cpp:5:", "slm_program.cpp:14:"] {
        assert!(log.contains(said), "{log}");
    }
    assert!(!folder.path("program").exists());
}

#[test]
fn esimd_vectors_reach_the_machine_code() {
    let source = format!("{TESTS}/cxx/esimd_vectors.cpp");
    let code = succeeds(Folder::new().command("compile --emit asm --cpu x86-64-v4").arg(source));
    let count = |text| code.lines().filter(|line| line.contains(text)).count();
    assert!(count("zmm") > 10 && count("ss\t") == count("broadcastss"), "{code}");
}

#[test]
fn device_code_links_across_objects_archives_and_shared_libraries() {
    let folder = project();
    succeeds(&mut folder.command("c++ -fsycl -fPIC -O2 -g -MMD -c library.cpp program.cpp"));
    assert!(fs::read_to_string(folder.path("library.d")).unwrap().contains("shared.hpp"));
    succeeds(Command::new("ar").current_dir(&folder.0).args(["rc", "libstatic.a", "library.o"]));
    succeeds(&mut folder.command("c++ -shared library.o -o libdynamic.so"));
    for library in ["library.o", "-L. -lstatic", "-L. -ldynamic -Wl,-rpath,$ORIGIN"] {
        succeeds(&mut folder.command(&format!("c++ -fsycl program.o {library} -o program")));
        assert_eq!(succeeds(Command::new(folder.path("program")).env_clear()), "18 3 104 4\n");
    }
    let log = errors(&mut folder.command("c++ program.o -o program"));
    assert!(log.starts_with("program.cpp:16:") && log.contains("function: `scaled`"), "{log}");
}

#[test]
fn a_plugin_shares_the_state_of_its_process() {
    let folder = project();
    succeeds(
        &mut folder.command("c++ -shared -fPIC -fvisibility=hidden plugin.cpp -o libplugin.so"),
    );
    succeeds(&mut folder.command("c++ -DPROGRAM plugin.cpp -ldl -o program"));
    succeeds(Command::new(folder.path("program")).current_dir(&folder.0));
}

#[test]
fn plain_files_and_questions_go_to_clang() {
    let folder = Folder::new();
    assert!(succeeds(Command::new(folder.path("lockstep-cxx")).arg("--version")).contains("clang"));

    fs::write(folder.path("plain.cpp"), "int main() { return WORD[1] != '$'; }").unwrap();
    let mut command = folder.command("c++ -x c++ - -o plain");
    command.stdin(fs::File::open(folder.path("plain.cpp")).unwrap());
    succeeds(command.arg("-DWORD=\"\\\"$(a b)\""));
    fs::remove_file(folder.path(crate::DRIVER)).unwrap();
    succeeds(&mut Command::new(folder.path("plain")));
}

#[test]
fn mistakes_are_clangs_to_explain() {
    let folder = Folder::new();
    fs::write(folder.path("bad.cpp"), "int main() {\n  return x;\n}").unwrap();
    assert!(errors(&mut folder.command("c++ bad.cpp")).starts_with("bad.cpp:2:10: error"));
    assert!(errors(&mut folder.command("c++ none.cpp")).contains("no such file"));
}

/// The first seeds. The `lockstep-fuzz-cxx` binary runs any number of them.
#[test]
fn generated_kernels_agree_with_the_host() {
    let folder = Folder::new();
    let runner = lockstep_fuzz_cxx::Runner::new(&folder.path("lockstep")).unwrap();
    for batch in lockstep_fuzz_cxx::campaign(&runner, 0..25) {
        let (findings, _) = batch.unwrap();
        assert!(findings.is_empty(), "{}", findings[0]);
    }
}

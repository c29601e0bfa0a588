//! What users install, and how programs find it afterwards.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{DRIVER, Folder, TESTS, fails, succeeds};

/// Lays out the folder's build as every package has it.
fn install(folder: &Folder, name: &str) {
    let mut stage = Command::new(format!("{TESTS}/../packaging/stage"));
    succeeds(stage.arg(folder.0.path()).arg(folder.path(name)));
}

fn compiler(folder: &Folder, prefix: &str, words: &str) -> Command {
    let mut command = Command::new(folder.path(prefix).join("bin/lockstep-cxx"));
    command.current_dir(&folder.0).args(words.split_whitespace());
    command
}

#[test]
fn an_installation_works_where_it_is_moved_and_programs_follow_it() {
    let folder = Folder::new();
    install(&folder, "first");
    fs::rename(folder.path("first"), folder.path("second")).unwrap();
    let mut build = compiler(&folder, "second", "-fsanitize=undefined -fopenmp -MD -o program");
    succeeds(build.arg(format!("{TESTS}/../examples/vector_add.cpp")));
    let headers = fs::read_to_string(folder.path("program.d")).unwrap();
    assert!(headers.contains("second/lib/lockstep/clang/include/stddef.h"), "{headers}");
    assert!(!headers.contains("llvm-22"), "{headers}");
    let program = || Command::new(folder.path("program"));
    succeeds(program().env_clear());

    let mut plain = compiler(&folder, "second", "-o program");
    succeeds(plain.arg(format!("{TESTS}/../examples/dot_product.cu")));
    fs::rename(folder.path("second"), folder.path("third")).unwrap();
    fails(program().env_clear(), 127, "Install Lockstep, and put its commands on PATH");
    succeeds(program().env_clear().env("PATH", folder.path("third/bin")));
    succeeds(program().env_clear().env("LD_LIBRARY_PATH", folder.path("third/lib/lockstep")));
}

#[test]
fn the_driver_needs_only_the_c_library_and_exports_only_its_own() {
    let folder = Folder::new();
    let read = |flag| succeeds(Command::new("readelf").args([flag, "-W"]).arg(folder.path(DRIVER)));
    let allowed = ["[libc.so", "[libm.so", "[libgcc_s.so", "[ld-linux"];
    for line in read("--dynamic").lines().filter(|line| line.contains("(NEEDED)")) {
        assert!(allowed.iter().any(|name| line.contains(name)), "{line}");
    }
    let symbols = read("--dyn-syms");
    let is_defined = |line: &&str| line.contains(" DEFAULT ") && !line.contains(" UND ");
    let names = symbols.lines().filter(is_defined).filter_map(|line| line.rsplit(' ').next());
    let others: Vec<_> = names.filter(|name| !name.starts_with("lockstep_")).collect();
    assert!(others.len() == 3 && others.iter().all(|name| name.starts_with("cl")), "{others:?}");
    // The oldest version that the documents promise is 2.34.
    let is_too_new =
        |line: &&str| (35..50).any(|minor| line.contains(&format!("@GLIBC_2.{minor} ")));
    let needs = symbols.lines().filter(|line| !line.contains(" WEAK ")).find(is_too_new);
    assert_eq!(needs, None);
}

#[test]
fn assembly_is_assembled_and_a_crash_is_reported() {
    let folder = Folder::new();
    fs::write(folder.path("value.S"), ".data\n.globl value\nvalue: .long ANSWER\n").unwrap();
    fs::write(folder.path("main.cpp"), "extern int value; int main() { return value; }").unwrap();
    succeeds(
        &mut folder.command("c++ -g -DANSWER=42 -save-temps -Wa,--noexecstack main.cpp value.S"),
    );
    assert_eq!(Command::new(folder.path("a.out")).status().unwrap().code(), Some(42));

    fs::write(folder.path("wrong.s"), "\nnonsense\n").unwrap();
    fails(&mut folder.command("c++ -c wrong.s"), 1, "wrong.s:2:1: error");
    assert!(!Path::exists(&folder.path("wrong.o")));
    fs::write(folder.path("main.cpp"), "#pragma clang __debug crash\n").unwrap();
    fails(&mut folder.command("c++ -c main.cpp"), 1, "error: Clang crashed");
}

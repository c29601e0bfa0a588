//! Objects, headers and binaries from `lockstep compile`, on the files in `tests/aot`.

use std::fs;
use std::process::Command;

use crate::{Folder, TESTS, fails, succeeds};

const LINUX: &str = "x86_64-unknown-linux-gnu";
const MICROSOFT: &str = "x86_64-pc-windows-msvc";

impl Folder {
    pub fn tool(&self, words: &str) -> Command {
        let mut words = words.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.current_dir(&self.0).args(words);
        command
    }

    /// Makes `STEM.o` and `STEM.h` from a file of the repository.
    fn compile(&self, source: &str, flags: &str) {
        let stem = source.rsplit(['/', '.']).nth(1).unwrap();
        for (kind, extension) in [("obj", "o"), ("header", "h")] {
            let words = format!("compile {flags} --emit {kind} -o {stem}.{extension}");
            succeeds(self.command(&words).arg(format!("{TESTS}/{source}")));
        }
    }

    fn symbols(&self, flags: &str) -> Vec<String> {
        let listed = succeeds(&mut self.tool(&format!("llvm-nm-22 --just-symbol-name {flags}")));
        listed.lines().map(String::from).collect()
    }

    /// Builds `tests/aot/main.c` as `main.exe`, and gives what the object imports.
    fn link(&self, flags: &str, compiler: &str) -> Vec<String> {
        self.compile("aot/kernels.cl", &format!("--options -cl-std=CL3.0 {flags}"));
        let mut command = self.tool(&format!("{compiler} -Wall -Wextra -Werror -I. -o main.exe"));
        succeeds(command.arg(format!("{TESTS}/aot/main.c")).args(["-xnone", "kernels.o"]));
        self.symbols("--undefined-only kernels.o")
    }

    #[track_caller]
    fn prints_the_same(&self, command: &mut Command) {
        // The last line sums up what processors with all the instructions compute.
        let expected = "41% ok  | 2.50 0xff,0x9 -3\n42% ok  | 2.50 0xff,0x9 -3\nbfc2d97462176bd4\n";
        assert_eq!(succeeds(command).replace('\r', ""), expected);
    }
}

#[test]
fn one_object_runs_on_each_level_of_x86() {
    let folder = Folder::new();
    let imports = folder.link("--local 24", "g++ -xc++ -pedantic");
    let c_library = ["abort", "fflush", "memcpy", "memset", "printf", "write"];
    assert!(imports.iter().all(|name| c_library.contains(&&**name)), "{imports:?}");
    folder.prints_the_same(&mut Command::new(folder.path("main.exe")));
    for cpu in ["qemu64", "Haswell"] {
        folder.prints_the_same(&mut folder.tool(&format!("qemu-x86_64 -cpu {cpu} main.exe")));
    }
}

#[test]
fn objects_run_on_windows() {
    let folder = Folder::new();
    for flags in [MICROSOFT, "x86_64-pc-windows-gnu --cpu x86-64"] {
        folder.link(&format!("--target {flags}"), "x86_64-w64-mingw32-gcc");
        if flags == MICROSOFT {
            let code = succeeds(&mut folder.tool("llvm-objdump-22 -dr kernels.o"));
            assert!(code.matches("__chkstk").count() > 1, "no large frame is probed");
        }
        assert!(succeeds(&mut folder.tool("llvm-objdump-22 -h kernels.o")).contains(".pdata"));
        let mut wine = folder.tool("wine main.exe");
        wine.env("WINEPREFIX", concat!(env!("CARGO_TARGET_TMPDIR"), "/wine"));
        folder.prints_the_same(wine.env("WINEDEBUG", "-all"));
    }
}

#[test]
fn an_object_runs_on_arm() {
    let folder = Folder::new();
    folder.link("--target aarch64-unknown-linux-gnu", "aarch64-linux-gnu-gcc -static");
    folder.prints_the_same(&mut folder.tool("qemu-aarch64 main.exe"));
}

/// An x86 orders these by itself, so running them under QEMU shows nothing.
#[test]
fn code_for_arm_keeps_the_order_of_memory() {
    let folder = Folder::new();
    let kernels = [
        ("*data = 1; atomic_store_explicit(flag, 1, memory_order_release);", "stlr"),
        ("if (atomic_load_explicit(flag, memory_order_acquire)) *data += 1;", "ldar"),
        ("*data = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); data[1] = 2;", "dmb\tish"),
        ("while (atomic_xchg((global int *)flag, 1)) {} *data += 1;", "ldaxr"),
    ];
    for (body, instruction) in kernels {
        let source =
            format!("kernel void k(global atomic_int *flag, global int *data) {{ {body} }}");
        fs::write(folder.path("k.cl"), source).unwrap();
        let words =
            "compile k.cl --emit asm --target aarch64-unknown-linux-gnu --options=-cl-std=CL3.0";
        assert!(succeeds(&mut folder.command(words)).contains(instruction), "{body}");
    }
}

#[test]
fn the_example_runs_on_all_cores() {
    let folder = Folder::new();
    folder.compile("../examples/aot/mandelbrot.cl", "");
    let mut command = folder.tool("cc -pthread -I. mandelbrot.o -o mandelbrot");
    succeeds(command.arg(format!("{TESTS}/../examples/aot/main.c")));
    assert!(succeeds(&mut Command::new(folder.path("mandelbrot"))).contains("####"));
}

#[test]
fn kernels_have_the_same_names_under_both_abis() {
    let folder = Folder::new();
    let [linux, microsoft] = [LINUX, MICROSOFT].map(|target| {
        folder.compile("aot/names.cpp", &format!("--target {target} --cpu x86-64"));
        let mut names = folder.symbols("--extern-only --defined-only names.o");
        names.retain(|name| name.ends_with("_run"));
        (names, fs::read_to_string(folder.path("names.h")).unwrap())
    });
    assert_eq!((linux.0.len(), &linux.0), (7, &microsoft.0));
    assert!(linux.0.contains(&"_ZTSN6shapes5ScaleIfLi3EEE_run".into()), "{linux:?}");
    assert!(linux.0.iter().all(|name| microsoft.1.contains(name)));
}

#[test]
fn a_kernel_that_needs_the_driver_is_refused_and_nothing_is_written() {
    let folder = Folder::new();
    fs::write(folder.path("image.cl"), "kernel void blur(read_only image2d_t from) {}").unwrap();
    fails(&mut folder.command("compile image.cl -o image.o"), 1, "kernel `blur` needs images");
    assert!(!folder.path("image.o").exists());
}

#[test]
fn a_program_built_ahead_of_time_compiles_nothing() {
    let folder = Folder::new();
    let source = format!("{TESTS}/../examples/matrix_multiply.cpp");
    succeeds(folder.command("c++ -fsycl-targets=native_cpu -O1 -o program").arg(source));
    let compiles = |variables: &[(&str, &str)]| {
        let mut program = Command::new(folder.path("program"));
        succeeds(program.env("LOCKSTEP_DUMP", folder.path("dump")).envs(variables.to_vec()));
        folder.path("dump").exists()
    };
    assert!(!compiles(&[]) && !compiles(&[("LOCKSTEP_CPU", "x86-64")]));
    assert!(compiles(&[("LOCKSTEP_LANES", "4")]));
}

//! `lockstep c++` under the tools and the flags of real builds.

use std::fs;
use std::process::Command;

use crate::cxx::{errors, project};
use crate::{Folder, TESTS, fails, succeeds};

/// What `sides.cpp` prints by default.
const USUAL: &str = "2 1 4 32\n";

impl Folder {
    fn cxx(&self, words: &str) {
        succeeds(&mut self.command(&format!("c++ {words}")));
    }

    fn program(&self) -> Command {
        self.tool("./program")
    }

    /// What the program prints that these words build.
    fn output(&self, words: &str) -> String {
        self.cxx(&format!("{words} -o program"));
        succeeds(&mut self.program())
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn preprocessed_text_and_dependencies_have_both_sides() {
    let folder = project();
    folder.cxx("-E -MMD sides.cpp -o sides.ii");
    assert!(folder.text("sides.d").contains("device_side.hpp"));
    assert!(succeeds(&mut folder.command("c++ -MM sides.cpp")).contains("device_side.hpp"));
    fs::remove_file(folder.path("device_side.hpp")).unwrap();
    assert_eq!(folder.output("-save-temps sides.ii"), USUAL);
    let log = errors(&mut folder.command("c++ -fsyntax-only sides.cpp"));
    assert!(log.contains("'device_side.hpp' file not found") && log.contains("for the device"));
}

#[test]
fn a_warning_for_the_device_alone_is_shown_once() {
    let folder = Folder::new();
    let code = "#warning both\n#ifdef __SPIR__\n#warning device\n#endif\nSYCL_EXTERNAL void f() {}";
    fs::write(folder.path("a.cpp"), code).unwrap();
    let output = folder.command("c++ -fsycl -c a.cpp").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(["warning: both", "warning: device"].map(|it| log.matches(it).count()), [1, 1]);
}

#[test]
fn a_precompiled_header_has_both_sides() {
    let folder = project();
    folder.cxx("-x c++-header sides.hpp -o sides.pch");
    assert_eq!(folder.output("-include-pch sides.pch sides.cpp"), USUAL);
}

#[test]
fn ccache_sees_an_edit_for_the_device() {
    let folder = project();
    for side in [5, 6] {
        fs::write(folder.path("device_side.hpp"), format!("#define SIDE {side}\n")).unwrap();
        let mut ccache = folder.tool("ccache");
        ccache.env("CCACHE_DIR", folder.path("cache"));
        succeeds(ccache.args(["./lockstep-cxx", "-c", "sides.cpp"]));
        assert_eq!(folder.output("sides.o"), format!("{side} 1 4 32\n"));
    }
}

#[test]
fn flags_for_the_host_stay_there() {
    let folder = project();
    let flags = "-O1 --coverage -fsanitize=undefined -fno-sanitize-recover -fstack-protector-all \
                 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fp-model strict";
    assert_eq!(folder.output(&format!("{flags} sides.cpp")), USUAL);
    for file in ["program-sides.gcno", "program-sides.gcda"] {
        assert!(fs::metadata(folder.path(file)).unwrap().len() > 1000, "{file}");
    }
}

#[test]
fn flags_reach_their_side_from_a_response_file() {
    let folder = project();
    let flags = "\u{feff}-fsycl -Xsycl-target-frontend \"-DSIDE=7 -DOTHER\"\r\n@inner\r\n";
    fs::write(folder.path("outer"), flags).unwrap();
    let flags = "-fsycl-host-compiler-options='-DSIDE=8 -O0' -fsycl-default-sub-group-size=8";
    fs::write(folder.path("inner"), flags).unwrap();
    assert_eq!(folder.output("@outer sides.cpp"), "7 8 4 8\n");
    assert_eq!(succeeds(folder.program().env("LOCKSTEP_SUB_GROUP_SIZE", "4")), "7 8 4 8\n");
    fs::write(folder.path("inner"), "@outer").unwrap();
    fails(&mut folder.command("c++ @outer sides.cpp"), 1, "nested more than 32 deep");
}

#[test]
fn a_chosen_sub_group_size_is_listed_alone() {
    let folder = Folder::new();
    let listed = |size| {
        let mut command = folder.command("run --device cpu -- clinfo --raw --prop SUB_GROUP_SIZES");
        succeeds(command.env("LOCKSTEP_SUB_GROUP_SIZE", size))
    };
    assert!(listed("").ends_with("  1 4 8 16 32\n"));
    assert!(listed("8").ends_with("  8\n"));
}

#[test]
fn variables_choose_for_a_program_that_is_built() {
    let folder = project();
    assert_eq!(folder.output("--aot sides.cpp"), USUAL);
    assert_eq!(succeeds(folder.program().env("LOCKSTEP_SUB_GROUP_SIZE", "16")), "2 1 4 16\n");
    assert_eq!(succeeds(folder.program().env("ONEAPI_DEVICE_SELECTOR", "opencl:cpu")), USUAL);
    for (variable, value, message) in [
        ("LOCKSTEP_SUB_GROUP_SIZE", "3", "LOCKSTEP_SUB_GROUP_SIZE is `3`"),
        ("ONEAPI_DEVICE_SELECTOR", "*:gpu", "no device matches"),
        ("ONEAPI_DEVICE_SELECTOR", "cpu", "ONEAPI_DEVICE_SELECTOR has `cpu`"),
    ] {
        let output = folder.program().env(variable, value).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}

#[test]
fn the_cpu_answers_as_a_gpu_only_if_asked() {
    let folder = project();
    succeeds(&mut folder.command("c++ on_gpu.cpp -o program"));
    let refused = folder.program().env("LOCKSTEP_DEVICE", "cpu").output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("LOCKSTEP_CPU_AS_GPU=1"));
    assert_eq!(succeeds(folder.program().env("LOCKSTEP_CPU_AS_GPU", "1")), "1 42\n");
}

#[test]
fn each_split_header_stands_alone() {
    let headers = fs::read_dir(format!("{TESTS}/../include/sycl/khr/split_headers")).unwrap();
    let headers = headers.map(|header| header.unwrap().path());
    let flags =
        "c++ -fsyntax-only -Wall -Wno-unused -Wno-unneeded-internal-declaration -Werror -x c++";
    succeeds(Folder::new().command(flags).args(headers));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn intels_flags_are_mapped_or_refused() {
    let folder = Folder::new();
    let code = "float f(float a, float b, float c) { return a * b + c; }";
    fs::write(folder.path("a.cpp"), code).unwrap();
    let fuses = |flags: &str| {
        let words = format!("c++ -Werror -O2 -xCORE-AVX2 -S -o - a.cpp {flags}");
        succeeds(&mut folder.command(&words)).contains("vfmadd")
    };
    assert!(fuses("-fp-model=fast=2 -ipo -qopt-report=3 -axCORE-AVX512 -ftz -qtbb -Xs -v"));
    assert!(!fuses("-no-fma -fp-model precise") && !fuses("-fp-model=consistent"));
    fails(&mut folder.command("c++ -c a.cpp -fp-model=extended"), 1, "`extended` is not a value");
    fails(&mut folder.command("c++ -c a.cpp -fsycl-default-sub-group-size=3"), 1, "`3` is not");
    fails(&mut folder.command("c++ -c a.cpp -fsycl-whatever"), 0, "`-fsycl-whatever` is unknown");

    let macros = |flags| succeeds(&mut folder.command(&format!("c++ -E -dM a.cpp {flags}")));
    assert!(macros("-fno-sycl -fsycl").contains("SYCL_LANGUAGE_VERSION"));
    assert!(!macros("-fsycl -fno-sycl").contains("SYCL_LANGUAGE_VERSION"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn what_has_no_meaning_in_a_kernel_is_an_error_at_its_line() {
    let folder = Folder::new();
    for (code, message) in [
        ("SYCL_EXTERNAL void f() { __builtin_ia32_pause(); }", "an instruction of the host"),
        ("struct [[sycl::reqd_sub_group_size(8)]] S {};", "only applies to functions"),
    ] {
        fs::write(folder.path("a.cpp"), format!("\n{code}")).unwrap();
        let log = errors(&mut folder.command("c++ -fsycl -c a.cpp"));
        assert!(log.starts_with("a.cpp:2:") && log.contains(message), "{log}");
    }
}

#[test]
fn a_device_link_and_a_class_from_another_file() {
    let folder = project();
    folder.cxx("-fsycl -O1 -DLIBRARY -c external_class.cpp -o class.o");
    folder.cxx("-fsycl -fsycl-link class.o -o device.o");
    assert_eq!(folder.output("-fsycl external_class.cpp class.o device.o"), "");
    fs::write(folder.path("plain.cpp"), "int main() {}").unwrap();
    assert_eq!(folder.output("-static plain.cpp"), "");
    fails(&mut folder.command("c++ -static plain.cpp class.o"), 1, "cannot be linked with -static");
}

const CMAKE_PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.21)
project(sides CXX)
find_package(IntelSYCL REQUIRED)
add_library(kernels STATIC sides.cpp)
add_sycl_to_target(TARGET kernels SOURCES sides.cpp)
set_target_properties(kernels PROPERTIES CXX_COMPILER_LAUNCHER "env;CCC_OVERRIDE_OPTIONS=# +-DSIDE=9")
add_executable(program empty.cpp)
target_link_libraries(program kernels)
"#;

#[test]
fn cmake_finds_a_toolchain_and_links_a_librarys_users() {
    let folder = project();
    for _ in 0..2 {
        succeeds(&mut folder.command("toolchain tools"));
    }
    assert!(succeeds(folder.tool("tools/bin/icpx").arg("--version")).contains("clang"));
    assert!(folder.path("tools/lib/libsycl.so").is_file());
    fs::write(folder.path("CMakeLists.txt"), CMAKE_PROJECT).unwrap();
    fs::write(folder.path("empty.cpp"), "").unwrap();
    let mut configure = folder.tool("cmake");
    configure.env("CMAKE_PREFIX_PATH", folder.path("tools")).env("CXX", "g++");
    succeeds(configure.args([".", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]));
    succeeds(folder.tool("cmake").args(["--build", "."]));
    assert_eq!(succeeds(&mut folder.program()), "9 9 4 32\n");
    assert!(folder.text("compile_commands.json").contains("-isystem"));
}

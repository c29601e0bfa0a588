//! CUDA and HIP: the programs in `tests/cuda`, and the builds that people have for such programs.

use std::fs;
use std::process::Command;

use crate::cxx::errors;
use crate::{Folder, TESTS, fails, sources, succeeds};

const REPORT: &str = "1003 2 42\n";

/// A folder with the files of `tests/cuda/builds`, saved as on Windows.
fn project() -> Folder {
    let folder = Folder::new();
    for file in fs::read_dir(format!("{TESTS}/cuda/builds")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap().replace('\n', "\r\n");
        fs::write(folder.0.path().join(file.file_name()), format!("\u{feff}{text}")).unwrap();
    }
    folder
}

/// Runs a line of the shell, with the folder's compilers at hand.
fn shell(folder: &Folder, line: &str) -> Command {
    let path = format!("{}:{}", folder.0.path().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", line]).current_dir(&folder.0).env("PATH", path);
    command.env("XDG_DATA_HOME", folder.path("data"));
    command
}

/// Each comment after code must be in a line of the log that starts with its place.
fn assert_marks(folder: &Folder, file: &str, log: &str) {
    let source = fs::read_to_string(folder.path(file)).unwrap();
    for (number, line) in (1..).zip(source.lines()) {
        let Some((_, mark)) = line.split_once("; // ") else { continue };
        let place = format!("{file}:{number}:");
        let is_said = log.lines().any(|line| line.starts_with(&place) && line.contains(mark));
        assert!(is_said, "no `{mark}` for line {number} in:\n{log}");
    }
}

/// Each also runs on simulated cards and, unless a line says `// skip: checker`, under the checker.
fn programs_pass(half: usize) {
    let folder = Folder::new();
    for source in sources("cuda").into_iter().skip(half).step_by(2) {
        let text = fs::read_to_string(&source).unwrap();
        let marked = |mark| text.lines().find_map(|line| line.strip_prefix(mark));
        let flags = marked("// flags: ").unwrap_or("-O1");
        succeeds(folder.command(&format!("c++ {flags} -Wall -Werror -o program")).arg(&source));
        let checked =
            Some(("LOCKSTEP_CHECK", "1")).filter(|_| marked("// skip: checker").is_none());
        let variables = [("LOCKSTEP_DEVICE", "cpu"), ("LOCKSTEP_SIMULATED_GPUS", "2")];
        for variable in variables.into_iter().chain(checked) {
            let mut program = Command::new(folder.path("program"));
            let output = program.env_clear().envs([variable]).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let is_right =
                output.status.success() && printed.contains(marked("// prints: ").unwrap_or(""));
            let is_quiet = Some(variable) != checked || output.stderr.is_empty();
            assert!(is_right && is_quiet, "{} {variable:?}: {output:?}", source.display());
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

#[test]
fn the_checker_names_each_fault() {
    let folder = project();
    let output =
        shell(&folder, "lockstep c++ faulty.cu -o program; lockstep run --check ./program")
            .output();
    let output = output.unwrap();
    assert!(!output.status.success());
    assert_marks(&folder, "faulty.cu", &String::from_utf8_lossy(&output.stderr));
}

#[test]
fn what_is_absent_is_named() {
    let folder = project();
    assert_marks(&folder, "absent.cu", &errors(&mut folder.command("c++ -c absent.cu")));
    let sources = [
        (
            "__global__ void inner() {} __global__ void outer() { inner<<<1, 1>>>(); }",
            "dynamic parallelism",
        ),
        ("#include <cuda.h>\nint main() { return cuInit(0); }", "'cuInit'"),
        ("#include <cufft.h>", "'cufft.h'"),
    ];
    for (source, name) in sources {
        fs::write(folder.path("one.cu"), source).unwrap();
        fails(&mut folder.command("c++ -fgpu-rdc -c one.cu"), 1, name);
    }
    fails(&mut folder.command("nvcc -ptx steps.cu"), 1, "does not have `-ptx`");
    let unlinked = "lockstep-nvcc -dc kernels.cu; lockstep-nvcc main.c kernels.o";
    fails(&mut shell(&folder, unlinked), 1, "kernels.cu:8:26: error: undefined function: `scaled`");
}

#[test]
fn nvcc_takes_its_flags_and_links_separate_device_code() {
    let folder = project();
    let build = "echo '-std c++14 --compiler-options -Wall,-Wextra -Werror all-warnings' > flags
        lockstep-nvcc --options-file flags -arch=sm_60 -lineinfo --use_fast_math -dc steps.cu
        ar rc libsteps.a steps.o
        lockstep-nvcc -gencode arch=compute_80,code=sm_80 -rdc=true -Xptxas -v -E kernels.cu -o text.cui
        lockstep-nvcc -rdc true -ccbin g++ -c text.cui -o kernels.o
        lockstep-nvcc -dlink kernels.o -L. -lsteps -o link.o
        lockstep-nvcc -m64 main.c kernels.o link.o -L. -lsteps -lcudart -o program
        ./program";
    assert_eq!(succeeds(&mut shell(&folder, build)), REPORT);
    for compiler in ["nvcc", "hipcc"] {
        assert!(
            succeeds(&mut folder.command(&format!("{compiler} --version"))).contains("is Lockstep")
        );
    }
    let explained = succeeds(&mut folder.command("explain faulty.cu --kernel in_turn"));
    assert!(
        explained.contains("kernel `in_turn`") && explained.contains("faulty.cu:13:"),
        "{explained}"
    );
}

#[test]
fn hipcc_takes_any_cxx_for_hip_and_serves_shared_libraries() {
    let folder = project();
    let build = "cp steps.cu steps.cpp
        lockstep-hipcc --offload-arch=gfx90a -fgpu-rdc -fPIC -shared steps.cpp kernels.cu -o libboth.so
        gcc -Wall -Wextra -Werror -Iinclude/cuda main.c -L. -lboth -llockstep_opencl -o program
        LD_LIBRARY_PATH=. ./program";
    assert_eq!(succeeds(&mut shell(&folder, build)), REPORT);
}

#[test]
fn cmake_takes_lockstep_for_cuda_and_for_hip() {
    let cuda = "project(p C CXX CUDA)
        find_package(CUDAToolkit REQUIRED)
        add_library(steps STATIC steps.cu)
        add_executable(program main.c kernels.cu)
        set_target_properties(steps program PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        target_link_libraries(program steps CUDA::cudart)";
    let hip = "project(p C HIP)
        find_package(hip REQUIRED HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT})
        set_source_files_properties(steps.cu kernels.cu PROPERTIES LANGUAGE HIP COMPILE_FLAGS -fgpu-rdc)
        add_executable(program main.c steps.cu kernels.cu)
        target_link_libraries(program hip::host)";
    for (text, compiler) in
        [(cuda, "CUDA_COMPILER=lockstep-nvcc"), (hip, "HIP_COMPILER=lockstep-cxx")]
    {
        let folder = project();
        let text = format!("cmake_minimum_required(VERSION 3.21)\n{text}\n");
        fs::write(folder.path("CMakeLists.txt"), text).unwrap();
        let build = format!(
            "cmake -B build -DCMAKE_{compiler} >&2; cmake --build build >&2; build/program"
        );
        assert_eq!(succeeds(&mut shell(&folder, &build)), REPORT);
    }
}

#[test]
fn gdb_stops_in_a_kernel() {
    let folder = project();
    let session = "lockstep c++ -g -fgpu-rdc -xc main.c -xcuda steps.cu kernels.cu -o program
        lockstep run --debug -- gdb -batch -ex 'set breakpoint pending on' \
            -ex 'break steps.cu:11 if x == 1' -ex run -ex backtrace ./program";
    let said = succeeds(&mut shell(&folder, session));
    assert!(said.contains("scaled (x=1)") && said.contains("kernels.cu:8"), "{said}");
}

//! The `lockstep` command, run as a user would.

mod aot;
mod builds;
mod check;
mod cuda;
mod cxx;
mod debug;
mod dpcpp;
mod explain;
mod gpu_code;
mod installing;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
const DRIVER: &str = "liblockstep_opencl.so";
const SOURCE: &str = "#include \"scale.h\"
kernel void scale(global float *x) { x[get_global_id(0)] *= SCALE; }
kernel void clear(global int *x) { x[get_global_id(0)] = 0; }
";

/// A folder with the command, the driver and a kernel, under a name that needs care.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let mut builder = tempfile::Builder::new();
        let folder = Self(builder.prefix("é b").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        // Cargo leaves a dependency's library beside the tests.
        let driver = std::env::current_exe().unwrap().with_file_name(DRIVER);
        fs::hard_link(driver, folder.path(DRIVER)).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_lockstep"), folder.path("lockstep")).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_lockstep-cxx"), folder.path("lockstep-cxx")).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_lockstep-nvcc"), folder.path("lockstep-nvcc")).unwrap();
        fs::hard_link(env!("CARGO_BIN_EXE_lockstep-hipcc"), folder.path("lockstep-hipcc")).unwrap();
        std::os::unix::fs::symlink(format!("{TESTS}/../include"), folder.path("include")).unwrap();
        fs::write(folder.path("k.cl"), SOURCE).unwrap();
        fs::write(folder.path("scale.h"), "#ifndef SCALE\n#define SCALE 3\n#endif\n").unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(self.path("lockstep"));
        command.current_dir(&self.0).args(words.split_whitespace());
        command
    }
}

/// The files of C++, CUDA and HIP in a folder of `tests`.
fn sources(folder: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(format!("{TESTS}/{folder}")).unwrap().map(|file| file.unwrap().path());
    let mut sources: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|it| it == "cpp" || it == "cu" || it == "hip"))
        .collect();
    sources.sort();
    assert!(!sources.is_empty());
    sources
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn fails(command: &mut Command, code: i32, message: &str) {
    let Output { status, stderr, .. } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(status.code() == Some(code) && stderr.contains(message), "{status}: {stderr}");
}

#[test]
fn run_offers_lockstep_alone() {
    let folder = Folder::new();
    let listed =
        succeeds(folder.command("run --device cpu -- clinfo -l").env("OCL_ICD_VENDORS", "/"));
    let platforms: Vec<_> = listed.lines().filter(|line| line.starts_with("Platform")).collect();
    assert_eq!(platforms, ["Platform #0: Lockstep"]);

    let others = [("ONEAPI_DEVICE_SELECTOR", "cuda:0"), ("OCL_ICD_FILENAMES", "libother.so")];
    let variables = succeeds(folder.command("run env").envs(others));
    assert!(variables.contains("SYCL_DEVICE_ALLOWLIST=BackendName:opencl\n"));
    // Some loaders read both variables, and would list the platform twice.
    assert!(others.iter().all(|(name, _)| !variables.contains(name)));
    let listed = succeeds(folder.command("run -- sh -c").arg(r#"cat "$OCL_ICD_VENDORS"*.icd"#));
    assert!(listed.lines().count() == 1 && listed.trim_end().ends_with(DRIVER), "{listed}");
}

#[test]
fn run_names_the_driver_itself_where_it_cannot_make_a_folder() {
    let folder = Folder::new();
    fs::write(folder.path(DRIVER).with_extension("vendors"), "").unwrap();
    let variables = succeeds(&mut folder.command("run env"));
    for start in ["OCL_ICD_VENDORS=/", "OCL_ICD_FILENAMES=/"] {
        assert!(variables.lines().any(|line| line.starts_with(start) && line.ends_with(DRIVER)));
    }
}

#[test]
fn run_passes_on_arguments_and_status() {
    let folder = Folder::new();
    assert_eq!(
        succeeds(folder.command("run -- echo --device --help").arg("a  b")),
        "--device --help a  b\n"
    );
    assert_eq!(
        succeeds(&mut folder.command("run echo a --help --device gpu")),
        "a --help --device gpu\n"
    );
    fails(folder.command("run -- sh -c").arg("echo oh >&2; exit 42"), 42, "oh");
    let killed = folder.command("run -- sh -c").arg("kill -TERM $$").status().unwrap();
    assert_eq!(killed.signal(), Some(15));
    fails(&mut folder.command("run -- ./absent"), 127, "cannot run `./absent`");
    fails(&mut folder.command("run -- ./k.cl"), 126, "cannot run `./k.cl`");
    fails(folder.command("run true").env("LOCKSTEP_DEVICE", "tpu"), 2, "'tpu'");
    fails(folder.command("run true").env("LOCKSTEP_LANES", "3"), 1, "LOCKSTEP_LANES is `3`");
}

#[test]
fn devices_says_what_is_there_and_what_is_missing() {
    let folder = Folder::new();
    let listed = succeeds(folder.command("devices").env("LOCKSTEP_THREADS", "3"));
    assert!(listed.starts_with("cpu: ") && listed.contains("threads   3\n"), "{listed}");
    assert!(listed.contains("SPIR-V, OpenCL C"), "{listed}");
    fs::remove_file(folder.path(DRIVER)).unwrap();
    for words in ["devices", "run clinfo -l"] {
        let mut command = folder.command(words);
        command.env("XDG_DATA_HOME", folder.path("data"));
        match option_env!("LOCKSTEP_UNBUNDLED") {
            Some(_) => fails(&mut command, 1, "cannot find the driver"),
            None => assert!(succeeds(&mut command).contains("ockstep")),
        }
    }
}

#[test]
fn completions_and_the_manual_know_the_flags() {
    let folder = Folder::new();
    assert!(succeeds(&mut folder.command("completions bash")).contains("--check-json"));
    succeeds(&mut folder.command("manual man"));
    assert!(fs::read_to_string(folder.path("man/lockstep-run.1")).unwrap().contains("data races"));
}

/// These files are never made again: see the README beside them.
#[test]
#[cfg(target_arch = "x86_64")]
fn what_earlier_releases_stored_still_runs() {
    let folder = Folder::new();
    succeeds(folder.command("c++ -w -o load -lOpenCL").arg(format!("{TESTS}/released/load.cpp")));
    for version in [1, 2] {
        let stored = |name| format!("{TESTS}/released/{version}/{name}");
        for binary in ["source.bin", "spirv.bin"] {
            assert_eq!(succeeds(folder.command("run ./load").arg(stored(binary))), "2016\n");
        }
        succeeds(folder.command("c++ -o embedded").arg(stored("embedded.o")));
        assert_eq!(succeeds(&mut Command::new(folder.path("embedded"))), "2016 64\n");
    }
}

#[test]
fn compile_writes_each_form_for_each_target() {
    let folder = Folder::new();
    let ir = succeeds(&mut folder.command("compile k.cl --emit ir --kernel scale"));
    assert_eq!(ir.parse::<lockstep_ir::Kernel>().unwrap().name, "scale");
    for (flags, expected) in [
        ("--emit llvm --target x86_64-pc-windows-msvc --cpu haswell", "fmul <8 x float>"),
        ("--emit llvm --options -DSCALE=5", "float 5.0"),
        ("--emit asm --target x86_64-unknown-linux-gnu --cpu x86-64-v4", "zmm"),
        ("--emit asm --target aarch64-unknown-linux-gnu", ".4s"),
    ] {
        assert_eq!(succeeds(&mut folder.command(&format!("compile k.cl {flags} -o out"))), "");
        let text = fs::read_to_string(folder.path("out")).unwrap();
        assert!(
            [expected, "scale.groups", "clear.groups"].iter().all(|it| text.contains(it)),
            "{text}"
        );
    }
}

#[test]
fn compile_reads_spirv() {
    #[rustfmt::skip]
    let words: &[&[u32]] = &[
        &[0x0723_0203, 0x0001_0000, 0, 5, 0],
        &[2 << 16 | 17, 4], &[2 << 16 | 17, 6],    // OpCapability Addresses and Kernel
        &[3 << 16 | 14, 2, 2],                     // OpMemoryModel Physical64 OpenCL
        &[4 << 16 | 15, 6, 3, u32::from(b'k')],    // OpEntryPoint Kernel %3 "k"
        &[2 << 16 | 19, 1], &[3 << 16 | 33, 2, 1], // OpTypeVoid, OpTypeFunction
        &[5 << 16 | 54, 1, 3, 0, 2],               // OpFunction
        &[2 << 16 | 248, 4], &[1 << 16 | 253],     // OpLabel, OpReturn
        &[1 << 16 | 56],                           // OpFunctionEnd
    ];
    let bytes: Vec<u8> = words.concat().into_iter().flat_map(u32::to_le_bytes).collect();
    let folder = Folder::new();
    fs::write(folder.path("k.spv"), &bytes).unwrap();
    let mut command = folder.command("compile k.spv --emit asm");
    assert!(succeeds(&mut command).contains("k.groups"));
    fs::write(folder.path("k.spv"), &bytes[..30]).unwrap();
    fails(&mut command, 1, "SPIR-V");
}

#[test]
fn compile_refuses_bad_input_and_keeps_the_output() {
    let folder = Folder::new();
    fs::write(folder.path("wrong.cl"), "\nkernel void k() { x = 1; }").unwrap();
    fs::write(folder.path("calls.cl"), "void f(void);\nkernel void k() { f(); }").unwrap();
    fs::write(folder.path("empty.cl"), "").unwrap();
    for (words, message) in [
        ("wrong.cl", "wrong.cl:2:19: error: use of undeclared identifier"),
        ("calls.cl", "calls.cl:2:19: error: kernel `k`: unresolved call to `f`"),
        ("empty.cl", "`empty.cl` has no kernels"),
        ("absent.cl", "cannot read `absent.cl`"),
        ("scale.h", "not OpenCL C"),
        ("k.cl --kernel other", "the kernels are scale, clear"),
        ("k.cl --target mips", "unknown target `mips`"),
        ("k.cl --cpu z80", "unknown CPU `z80`"),
        ("k.cl --options -fast", "unknown build option"),
        ("./k.cl", "would overwrite the input"),
    ] {
        fails(&mut folder.command(&format!("compile --emit asm -o k.cl {words}")), 1, message);
    }
    assert_eq!(fs::read_to_string(folder.path("k.cl")).unwrap(), SOURCE);
    fails(&mut folder.command("compile k.cl --emit ir -o no/out"), 1, "cannot write `no/out`");
}

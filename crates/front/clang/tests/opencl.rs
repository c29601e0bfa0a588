//! OpenCL C through the real Clang.

use std::process::Command;

use lockstep_clang::opencl::{
    Compiled, EXTENSIONS, Error, FEATURES, Options, OptionsError, compile,
};

const KERNEL: &str = "kernel void k(global float *a) { a[get_global_id(0)] = 1; }";

fn build(source: &str, options: &str) -> Result<Compiled, Error> {
    compile(source.as_bytes(), &Options::parse(options).unwrap(), &[])
}

#[track_caller]
fn builds_cleanly(source: &str, options: &str) {
    let compiled = build(source, options).unwrap_or_else(|error| panic!("{options}: {error}"));
    assert_eq!(compiled.log, "", "{options}");
    assert!(compiled.bitcode.starts_with(b"BC"));
}

/// Source that compiles only if the preprocessor finds `condition` true.
fn requiring(condition: &str) -> String {
    format!("#if !({condition})\n#error {condition}\n#endif\n")
}

#[test]
fn every_standard_and_option_is_accepted() {
    for standard in ["1.0", "1.1", "1.2", "2.0", "3.0"] {
        let number = format!("{}0", standard.replace('.', ""));
        let source = requiring(&format!("__OPENCL_C_VERSION__ == {number}")) + KERNEL;
        builds_cleanly(&source, &format!("-cl-std=CL{standard} -Werror -Wall"));
    }
    builds_cleanly(
        &(requiring("__FAST_RELAXED_MATH__ && __OPENCL_C_VERSION__ == 120") + KERNEL),
        "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt \
         -cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp \
         -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only \
         -cl-fast-relaxed-math -cl-kernel-arg-info -g -O3 -cl-nv-maxrregcount=32",
    );
}

#[test]
fn bad_options_are_named() {
    let refusal = |text| Options::parse(text).unwrap_err();
    assert_eq!(refusal("-w -load x.so"), OptionsError::Unknown("-load".into()));
    assert_eq!(refusal("@file"), OptionsError::Unknown("@file".into()));
    assert_eq!(refusal("-é"), OptionsError::Unknown("-é".into()));
    assert_eq!(refusal("-cl-std=CL9"), OptionsError::Standard("CL9".into()));
    assert_eq!(refusal("-DA -I"), OptionsError::MissingValue("-I".into()));
    assert_eq!(refusal("-I \"a b"), OptionsError::OpenQuote('"'));
}

#[test]
fn quoted_values_are_data() {
    let folder = tempfile::Builder::new().prefix("a é; b").tempdir().unwrap();
    std::fs::write(folder.path().join("h.h"), "\u{feff}#define FROM_FILE 1\r\n").unwrap();
    let source = "#include <h.h>\n".to_owned()
        + &requiring("FROM_FILE && SUM == 3 && LETTER == 97 && PLAIN == 1")
        + "_Static_assert(sizeof TEXT == 3, \"\");";
    let macros = r#"-D "SUM=(1 + 2)" -DLETTER='a' -D PLAIN -DTEXT=\"hi\""#;
    let path = folder.path().display();
    builds_cleanly(&source, &format!("-I \"{path}\" {macros}"));
    builds_cleanly(&source, &format!("-I'{path}'\n\t{macros}"));
}

#[test]
fn macros_describe_this_device() {
    let mut source =
        requiring("__OPENCL_VERSION__ == 300 && __ENDIAN_LITTLE__ && __IMAGE_SUPPORT__");
    for absent in ["__SPIR__", "__opencl_c_pipes", "cl_amd_media_ops"] {
        source += &requiring(&format!("!defined({absent})"));
    }
    source.extend(EXTENSIONS.iter().chain(FEATURES).map(|(name, _)| requiring(name)));
    builds_cleanly(&source, "-cl-std=CL3.0");
}

#[test]
fn extension_functions_are_declared_in_the_default_standard() {
    let source = "kernel void k(global uint *a) {
        a[0] = intel_sub_group_shuffle_down(a[1], a[2], 1) + intel_sub_group_block_read2(a).y
             + sub_group_shuffle(a[3], 2) + sub_group_ballot(a[4]).x + bit_reverse(a[5])
             + dot_4x8packed_uu_uint(a[6], a[7]) + sub_group_reduce_add(a[8]);
    }";
    builds_cleanly(source, "");
}

#[test]
fn diagnostics_name_the_line_however_the_file_was_saved() {
    for source in ["// é\nint f() { return x; }\n", "\u{feff}// é\r\nint f() { return x; }\r\n\0"]
    {
        let log = build(source, "").unwrap_err().to_string();
        assert!(log.starts_with("<source>:2:18: error: use of undeclared identifier 'x'"), "{log}");
        assert!(log.ends_with("\n1 error generated.\n"), "{log}");
    }
}

#[test]
fn warnings_follow_the_options() {
    let source = "kernel void k(global float *a) { global int *b = a; }";
    assert!(build(source, "").unwrap().log.contains("<source>:1:46: warning:"));
    builds_cleanly(source, "-w");
    assert!(matches!(build(source, "-Werror"), Err(Error::Rejected { .. })));
}

#[test]
fn embedded_headers_are_found_by_name() {
    let headers = [
        ("a b/one.h", "\u{feff}#include \"two.h\"\n#define ONE 1"),
        ("two.h", "#define TWO 2"),
        ("two.h", "#error the first of a name wins"),
        ("../up.h", "\n#warning here"),
    ]
    .map(|(name, text)| (name.to_owned(), text.as_bytes().to_vec()));
    let source =
        "#include <a b/one.h>\n#include \"../up.h\"\n".to_owned() + &requiring("ONE < TWO");
    let log = compile(source.as_bytes(), &Options::default(), &headers).unwrap().log;
    assert!(log.contains("from <source>:2:\n../up.h:2:2: warning: here"), "{log}");

    let absolute = [("/one.h".to_owned(), Vec::new())];
    assert!(matches!(compile(b"", &Options::default(), &absolute), Err(Error::Header { .. })));
}

#[test]
fn brackets_may_nest_as_deep_as_the_limit() {
    for (open, close) in [("(", ")"), ("f(", ")"), ("p[", "]"), ("({", ";})")] {
        let nested = |depth: usize| {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            format!("int f(int x); int g(int *p) {{ return {open}1{close}; }}")
        };
        builds_cleanly(&nested(2047), "-w");
        let refusal = build(&nested(2049), "-w").unwrap_err().to_string();
        assert!(refusal.contains("maximum of 2048"), "{open}");
    }
}

#[test]
fn deep_nesting_is_an_error() {
    for opening in ["(", "!"] {
        let source = format!("int f(int x) {{ return {}x; }}", opening.repeat(200_000));
        assert!(build(&source, "").unwrap_err().to_string().contains("nest"));
    }
}

/// Whether this is the process of its own that `test` needs. If not, runs the test in one.
fn is_alone(test: &str, variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("ALONE").is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test]).env("ALONE", "1").envs(variables.iter().copied());
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

#[test]
fn the_host_may_ignore_its_children() {
    if is_alone("the_host_may_ignore_its_children", &[]) {
        // SAFETY: no handler is installed, and nothing else in this process has children.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        builds_cleanly(KERNEL, "");
        assert!(matches!(build("nonsense", ""), Err(Error::Rejected { .. })));
    }
}

#[test]
fn a_crash_is_a_failed_build() {
    for kind in ["crash", "parser_crash", "llvm_fatal_error"] {
        let source = format!("#pragma clang __debug {kind}\n");
        assert!(build(&source, "").is_err(), "{kind}");
    }
    builds_cleanly(KERNEL, "");
}

#[test]
fn clang_has_its_own_headers() {
    let includes = "#include <stdbool.h>\n#include <stddef.h>\n#include <opencl-c.h>\n";
    builds_cleanly(
        &format!("{includes}constant size_t last = offsetof(struct {{ int a; int b; }}, b);"),
        "-w",
    );
}

#[test]
fn functions_that_clang_lacks_are_declared_however_they_are_named() {
    let calling = |name: &str| format!("kernel void k(global int *a) {{ *a = {name}(*a, 1u); }}");
    builds_cleanly(&calling("intel_sub_\\\ngroup_shuffle"), "");
    builds_cleanly(&calling("TURN"), "-DTURN=intel_sub_group_shuffle");
    let joining = "#define JOIN(a, b) a##b\n".to_owned();
    builds_cleanly(&(joining + &calling("JOIN(intel_sub, _group_shuffle)")), "");
}

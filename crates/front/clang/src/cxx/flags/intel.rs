//! The flags of Intel's compilers that are not about SYCL, in Clang's words.
//!
//! A flag is ignored only if it cannot change a result, or if it merely allows a less exact one.

use super::is_among;

pub const PRECISE_DIVISION: [&str; 2] = ["-fno-reciprocal-math", "-fno-approx-func"];

/// Whole flags, up to any `=`.
const IGNORED: &str = "-ipo -no-ipo -ip -no-ip -vec -static-intel -shared-intel -no-intel-lib \
    -static-libsycl -nolibsycl -fno-system-debug -fsystem-debug -no-prec-div -no-prec-sqrt \
    -fno-offload-fp32-prec-div -fno-offload-fp32-prec-sqrt -fast-transcendentals \
    -no-fast-transcendentals -fimf-precision -fimf-max-error -fimf-accuracy-bits \
    -fimf-absolute-error -fimf-domain-exclusion -fimf-use-svml -fimf-force-dynamic-target \
    -flink-huge-device-code -fpreview-breaking-changes --offload-compress --offload-new-driver \
    --offload-compression-level -Xshardware -Xsemulator -Xssimulation -qoverride-limits \
    -vec-threshold -traceback -notraceback -qopenmp-link -qopenmp-threadprivate -qnextgen -Rno-debug-disables-optimization";

/// The beginnings of flags that tune code or ask for reports.
const IGNORED_FAMILIES: &str = "-qopt- -qno-opt- -diag- -ftarget-compile- -ftarget-register- -ftarget-export- -fno-target-export-";

/// What stands for one of Intel's flags.
pub enum Translation {
    Here(Vec<String>),
    /// After all other arguments, since it is a library, or must override a model.
    Last(&'static str),
}

/// `None` if the flag is not Intel's.
pub fn translate(flag: &str) -> Option<Translation> {
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let flags: &[&str] = match (name, value) {
        ("-no-fma" | "-nofma", _) => return Some(Translation::Last("-ffp-contract=off")),
        ("-fma", _) => return Some(Translation::Last("-ffp-contract=fast")),
        ("-qtbb" | "-tbb", _) => return Some(Translation::Last("-ltbb")),
        ("-qmkl" | "-mkl", _) => return Some(Translation::Last("-lmkl_rt")),
        ("-qopenmp" | "-fiopenmp", _) => &["-fopenmp"],
        ("-qno-openmp" | "-fno-iopenmp", _) => &["-fno-openmp"],
        ("-qopenmp-simd" | "-fiopenmp-simd", _) => &["-fopenmp-simd"],
        ("-qno-openmp-simd", _) => &["-fno-openmp-simd"],
        ("-ftz", _) => &["-fdenormal-fp-math=preserve-sign", "-mdaz-ftz"],
        ("-no-ftz", _) => &["-fdenormal-fp-math=ieee", "-mno-daz-ftz"],
        ("-prec-div" | "-prec-sqrt", _) => &PRECISE_DIVISION,
        ("-fp-speculation", "fast") | ("-fimf-arch-consistency", "false") => &[],
        ("-fp-speculation", "safe") => &["-ffp-exception-behavior=maytrap"],
        ("-fp-speculation", "strict") => &["-ffp-exception-behavior=strict"],
        ("-no-vec", _) => &["-fno-vectorize", "-fno-slp-vectorize"],
        ("-unroll", _) => &["-funroll-loops"],
        ("-ansi-alias", _) => &["-fstrict-aliasing"],
        ("-no-ansi-alias", _) => &["-fno-strict-aliasing"],
        _ if is_among(name, IGNORED) => &[],
        _ if IGNORED_FAMILIES.split(' ').any(|start| name.starts_with(start)) => &[],
        // A second version of the code, for a later processor.
        _ if name.strip_prefix("-ax").is_some_and(is_processor) => &[],
        _ => {
            let processor = name.strip_prefix("-x").filter(|name| is_processor(name))?;
            return Some(Translation::Here(vec![format!("-march={}", clangs_name(processor))]));
        }
    };
    Some(Translation::Here(flags.iter().map(|&flag| flag.into()).collect()))
}

/// After `-x`, Clang's own values are languages, which are in lower case.
fn is_processor(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_uppercase())
        || ["host", "avx", "core-avx2", "core-avx512"].contains(&name)
}

fn clangs_name(processor: &str) -> String {
    let lower = processor.to_ascii_lowercase();
    let name = match lower.as_str() {
        "host" => "native",
        "sse2" => "x86-64",
        "sse3" => "nocona",
        "ssse3" => "core2",
        "sse4.1" => "penryn",
        "sse4.2" => "nehalem",
        "avx" => "sandybridge",
        "core-avx512" => "skylake-avx512",
        "common-avx512" => "x86-64-v4",
        same => same,
    };
    name.into()
}

/// The flags for a value of `-fp-model`.
pub fn floating_point_model(model: &str) -> Option<Vec<&'static str>> {
    let flags = |part| -> Option<&[&str]> {
        Some(match part {
            "precise" | "source" => &["-ffp-model=precise"],
            "consistent" => &["-ffp-model=precise", "-ffp-contract=off"],
            "strict" => &["-ffp-model=strict"],
            "fast" | "fast=1" => &["-ffp-model=fast"],
            "fast=2" | "aggressive" => &["-ffp-model=aggressive"],
            "except" => &["-ffp-exception-behavior=strict"],
            "no-except" => &["-ffp-exception-behavior=ignore"],
            "double" => &["-ffp-model=precise", "-ffp-eval-method=double"],
            _ => return None,
        })
    };
    let parts = model.split(',').map(flags).collect::<Option<Vec<_>>>()?;
    // In icpx a later flag overrides a model without a word.
    Some([parts.concat(), vec!["-Wno-overriding-option"]].concat())
}

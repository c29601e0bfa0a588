//! OpenCL C 1.0 to 3.1: one run of Clang's front end gives an unoptimized device module.

mod extensions;
mod options;

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

pub use extensions::{EXTENSIONS, FEATURES, VERSIONS, version};
pub use options::{Options, OptionsError, split_options};

use lockstep_cache::Cache;

use crate::clang;

/// The most bytes that a program's source and embedded headers may have together.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

/// What diagnostics and line tables call the program's source.
const SOURCE_NAME: &str = "<source>";

/// The built-in functions that Clang does not declare by itself.
const PRELUDE: &str = include_str!("opencl/prelude.h");

/// A program with none of these can do without the prelude, which takes a fifth of Clang's time.
/// The last ones are the spellings of the operator that joins tokens.
const PRELUDE_WORDS: [&str; 4] = ["intel_sub_group", "work_group_", "##", "%:"];

/// A program with none of these names no other file, and not the time.
const OUTSIDE_WORDS: [&str; 5] = ["include", "import", "embed", "__DATE__", "__TIME"];

const PRAGMAS: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
";

const FIXED_ARGUMENTS: &[&str] = &[
    "-cc1",
    "-triple=spir64-unknown-unknown",
    "-xcl",
    "-emit-llvm-bc",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    // The IR of an optimizing build, but no pass may run before the kernel is defended.
    "-O2",
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-disable-free",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-cl-kernel-arg-info",
    "-ferror-limit",
    "50",
    "-D__OPENCL_VERSION__=300",
    "-DCL_VERSION_3_1=310",
    "-D__LOCKSTEP__=1",
    // The target is only a stand-in, and programs take these to mean another implementation.
    "-U__SPIR",
    "-U__SPIR__",
    "-U__SPIR64",
    "-U__SPIR64__",
];

/// A compiled translation unit.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The device module.
    pub bitcode: Vec<u8>,
    /// Clang's warnings.
    pub log: String,
}

/// Why there is no module. Its text is the build log.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source has errors.
    #[error("{log}")]
    Rejected {
        /// Clang's diagnostics.
        log: String,
    },
    /// Clang ended with neither a module nor an error in the source.
    #[error(
        "{log}error: Clang stopped unexpectedly; the source may be too large, or nested too deeply"
    )]
    Crashed {
        /// What Clang said before its stack dump.
        log: String,
    },
    /// The source is over [`MAX_SOURCE_BYTES`].
    #[error("error: the source has {0} bytes, and the limit is {MAX_SOURCE_BYTES}")]
    TooLarge(usize),
    /// An embedded header cannot be given this name.
    #[error("error: cannot embed the header {name:?}: {cause}")]
    Header {
        /// The name to include it by.
        name: String,
        /// What is wrong.
        cause: std::io::Error,
    },
    /// Clang did not run.
    #[error("error: {0}")]
    Clang(#[from] clang::Error),
}

/// Compiles `source`. `#include` looks in `headers` first, where the first of a name wins.
pub fn compile(
    source: &[u8],
    options: &Options,
    headers: &[(String, Vec<u8>)],
) -> Result<Compiled, Error> {
    let bytes = source.len() + headers.iter().map(|(_, text)| text.len()).sum::<usize>();
    if bytes > MAX_SOURCE_BYTES {
        return Err(Error::TooLarge(bytes));
    }
    let name = options.file.as_deref().unwrap_or(SOURCE_NAME);
    let may_need_prelude = memchr::memmem::find(source, b"??").is_some()
        || mentions(source, options, &[&PRELUDE_WORDS[..], &OUTSIDE_WORDS].concat());
    let prelude = if may_need_prelude { PRELUDE } else { "" };
    let prelude = [PRAGMAS, prelude, options.directives()].concat();
    let text = [named("<built-in>", prelude.as_bytes()), named(name, source)].concat();
    let mut command = clang::command()?;
    command.args(FIXED_ARGUMENTS).args(extensions::clang_arguments()).args(["-o", "-"]);
    let run = if headers.is_empty() {
        clang::run(command.args(options.clang_arguments()).arg("-"), &text)?
    } else {
        run_beside_headers(command, &text, options, headers)?
    };

    let log = String::from_utf8_lossy(&run.log).into_owned();
    if !run.output.is_empty() && run.status.is_none_or(|status| status.success()) {
        return Ok(Compiled { bitcode: run.output, log });
    }
    Err(match log.split_once(clang::CRASH_NOTICE) {
        Some((before, _)) => Error::Crashed { log: before.to_owned() },
        None if log.contains("error") => Error::Rejected { log },
        None => Error::Crashed { log },
    })
}

/// As [`compile`], through the user's cache if the result depends on nothing but the arguments.
pub fn compile_or_recall(
    source: &[u8],
    options: &Options,
    headers: &[(String, Vec<u8>)],
) -> Result<Compiled, Error> {
    let Some(cache) = Cache::of_user().filter(|_| !mentions(source, options, &OUTSIDE_WORDS))
    else {
        return compile(source, options, headers);
    };
    let make = || compile(source, options, headers).map(|made| (made.bitcode, made.log));
    let (bitcode, log) = cache.get_or_make(&("OpenCL C", source, options), make)?;
    Ok(Compiled { bitcode, log })
}

/// A file with this source in the user's cache, if there is one.
pub fn keep_source(source: &[u8]) -> Option<std::path::PathBuf> {
    Cache::of_user()?.keep_file("source.cl", source)
}

/// Whether the text or the options may have any of these words. A backslash at the end of a line,
/// or its trigraph, may cut a word in two.
fn mentions(source: &[u8], options: &Options, words: &[&str]) -> bool {
    let flags = options.clang_arguments().concat() + options.directives();
    let is_joint = |byte: &u8| b"\\?/".contains(byte) || byte.is_ascii_whitespace();
    let text: Vec<u8> =
        source.iter().chain(flags.as_bytes()).copied().filter(|it| !is_joint(it)).collect();
    words.iter().any(|word| memchr::memmem::find(&text, word.as_bytes()).is_some())
}

/// Puts the source in one folder with its headers, which is where `#include` looks first.
fn run_beside_headers(
    mut command: Command,
    text: &[u8],
    options: &Options,
    headers: &[(String, Vec<u8>)],
) -> Result<clang::Run, Error> {
    let scratch = tempfile::tempdir().map_err(clang::Error::from)?;
    // The folder lies deep enough that no `..` in a name leads out of the scratch space.
    let depth = headers.iter().map(|(name, _)| name.matches("..").count()).max().unwrap_or(0);
    let folder = scratch.path().join(std::iter::repeat_n("_", depth).collect::<PathBuf>());
    let main = folder.join(SOURCE_NAME);
    for (name, header) in headers.iter().rev() {
        write_header(&folder, name, header)
            .map_err(|cause| Error::Header { name: name.clone(), cause })?;
    }
    fs::write(&main, text).map_err(clang::Error::from)?;
    command.arg("-I").arg(&folder).args(["-iquote", "."]).args(options.clang_arguments());
    command.arg(format!("-fdebug-prefix-map={}/=", folder.display()));
    Ok(clang::run(command.arg(main), &[])?)
}

fn write_header(folder: &Path, name: &str, text: &[u8]) -> std::io::Result<()> {
    if Path::new(name).components().any(|part| part == Component::RootDir) {
        return Err(std::io::Error::other("the name must be a relative path"));
    }
    let path = folder.join(name);
    fs::create_dir_all(folder)?;
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::write(path, named(name, text))
}

/// `text`, under a directive that gives it this name in diagnostics and line tables.
fn named(name: &str, text: &[u8]) -> Vec<u8> {
    let escaped: String = name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    // Programs often count a C string's terminator into its length.
    let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    [format!("#line 1 \"{escaped}\"\n").as_bytes(), &text[..end]].concat()
}

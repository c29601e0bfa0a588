//! The commands that Clang's driver plans.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Error, about};
use crate::clang;

/// What the front end can be asked to do that ends in code.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// Its other actions, and the flags that shape what they write.
const OTHER_ACTIONS: &str = "-E -Eonly -fsyntax-only -emit-pch -emit-module-interface \
    -emit-reduced-module-interface -emit-header-unit -emit-llvm-uselists -analyze -ast-dump \
    -P -C -CC -dM -dD -dI -fdirectives-only -frewrite-includes -fkeep-system-includes \
    -fminimize-whitespace -fuse-line-directives";
/// Flags with a value that preprocessing has used up.
const SOURCE_FLAGS: [&str; 6] = ["-D", "-U", "-include", "-imacros", "-include-pch", "-remap-file"];
/// Flags that only serve to write a dependency file, and whether each takes a value.
const DEPENDENCY_FLAGS: [(&str, bool); 6] = [
    ("-dependency-file", true),
    ("-MT", true),
    ("-MP", false),
    ("-MG", false),
    ("-sys-header-deps", false),
    ("-module-file-deps", false),
];

pub enum JobKind {
    /// Clang's front end, on C++.
    Cxx,
    /// The same on CUDA or HIP.
    Cuda,
    Link,
    Other,
}

/// A program and its arguments.
#[derive(Clone, PartialEq)]
pub struct Job(Vec<OsString>);

/// The jobs in the output of `-###`, and its other lines.
pub fn parse(mut text: &[u8]) -> (Vec<Job>, impl Iterator<Item = &[u8]>) {
    let (mut jobs, mut remarks) = (Vec::new(), Vec::new());
    while !text.is_empty() {
        let mut words = Vec::new();
        while let Some(rest) = text.strip_prefix(b" \"") {
            let (mut word, mut bytes) = (Vec::new(), rest.iter());
            while let Some(&byte) = bytes.next().filter(|&&byte| byte != b'"') {
                word.extend(if byte == b'\\' { bytes.next().copied() } else { Some(byte) });
            }
            words.push(OsString::from_vec(word));
            text = bytes.as_slice();
        }
        let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        text = &text[line.len()..];
        if words.is_empty() { remarks.push(line) } else { jobs.push(Job(words)) }
    }
    (jobs, remarks.into_iter())
}

impl Job {
    pub fn kind(&self) -> JobKind {
        let is_cxx = |language: &OsStr| language.to_string_lossy().starts_with("c++");
        let is_cuda = |language: &OsStr| {
            ["cuda", "hip"].iter().any(|name| language.to_string_lossy().starts_with(name))
        };
        if self.has("-cc1") && self.value("-x").is_some_and(is_cxx) {
            JobKind::Cxx
        } else if self.has("-cc1") && self.value("-x").is_some_and(is_cuda) {
            JobKind::Cuda
        } else if self.has("--eh-frame-hdr") && !self.has("-r") {
            JobKind::Link
        } else {
            JobKind::Other
        }
    }

    pub fn program(&self) -> &Path {
        Path::new(&self.0[0])
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.0[1..]
    }

    pub fn command(&self) -> Result<Command, clang::Error> {
        let is_clang = self.has("-cc1") || self.has("-cc1as");
        let mut command = if is_clang { clang::command()? } else { Command::new(self.program()) };
        command.args(self.arguments());
        Ok(command)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.after_prefix(prefix).is_some()
    }

    /// The rest of the last word that starts like this.
    pub fn after_prefix(&self, prefix: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|word| word.to_str()?.strip_prefix(prefix))
    }

    /// The word after the last use of a flag.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.0.windows(2).rfind(|pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    pub fn emits_code(&self) -> bool {
        CODE_ACTIONS.iter().any(|action| self.has(action))
    }

    /// The file that a front end reads.
    pub fn input(&self) -> &Path {
        Path::new(&self.0[self.0.len() - 1])
    }

    /// The front end's job on another file.
    pub fn with_input(mut self, language: &str, path: &Path) -> Self {
        self.0.truncate(self.0.len() - 3);
        self.0.extend(["-x".into(), language.into(), path.into()]);
        self
    }

    /// The front end's job with more flags. For an action or an output, the last one counts.
    pub fn with(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let before_input = self.0.len() - 3;
        self.0.splice(before_input..before_input, flags.into_iter().map(Into::into));
        self
    }

    pub fn without(mut self, flag: &str, takes_value: bool) -> Self {
        while let Some(index) = self.0.iter().position(|word| word == flag) {
            self.0.drain(index..=index + usize::from(takes_value));
        }
        self
    }

    /// The job with one flag in each place of another.
    pub fn renaming(mut self, old: &str, new: &str) -> Self {
        self.0.iter_mut().filter(|word| *word == old).for_each(|word| *word = new.into());
        self
    }

    /// The front end's job with flags before all of the user's.
    pub fn with_first(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.0.splice(2..2, flags.into_iter().map(Into::into));
        self
    }

    pub fn without_prefix(mut self, prefix: &str) -> Self {
        self.0.retain(|word| !word.as_encoded_bytes().starts_with(prefix.as_bytes()));
        self
    }

    /// The front end's job with another action, whose result goes to standard output.
    pub fn for_action<'a>(self, flags: impl IntoIterator<Item = &'a str>) -> Self {
        self.without_action().with(flags).with(["-o", "-"])
    }

    /// The front end's job on a file that has been preprocessed with its flags.
    pub fn on_text(self, path: &Path) -> Self {
        let job = SOURCE_FLAGS.iter().fold(self, |job, flag| job.without(flag, true));
        // Clang takes the file's name from the text only if it is told no other.
        let job = job.with(["-undef".as_ref(), "-main-file-name".as_ref(), path.as_os_str()]);
        job.without_dependency_file().with_input("c++-cpp-output", path)
    }

    pub fn without_dependency_file(self) -> Self {
        DEPENDENCY_FLAGS.iter().fold(self, |job, &(flag, value)| job.without(flag, value))
    }

    fn without_action(self) -> Self {
        let actions = CODE_ACTIONS.into_iter().chain(OTHER_ACTIONS.split(' '));
        actions.fold(self, |job, action| job.without(action, false))
    }

    /// As with Clang, a failure leaves no output that could pass for a good one.
    pub fn fail(&self, error: Error) -> Result<(), Error> {
        if let Some(output) = self.value("-o").map(Path::new).filter(|output| output.is_file()) {
            std::fs::remove_file(output).map_err(about(output))?;
        }
        Err(error)
    }

    /// The paths from which a linker may have taken users' code.
    pub fn linked_files(&self) -> impl Iterator<Item = PathBuf> {
        let after = |flag| self.0.iter().filter_map(move |word| word.to_str()?.strip_prefix(flag));
        let libraries =
            after("-l").flat_map(|name| ["a", "so"].map(|end| format!("lib{name}.{end}")));
        let searched =
            libraries.flat_map(move |name| after("-L").map(move |at| Path::new(at).join(&name)));
        self.0[1..].iter().map(PathBuf::from).chain(searched)
    }
}

/// Runs a command on this process's streams.
pub fn run_to_end(command: &mut Command) -> Result<(), Error> {
    let status = command.status().map_err(about(command.get_program()))?;
    if status.code().is_none() {
        eprintln!("error: a step of the compilation ended with {status}");
    }
    if status.success() { Ok(()) } else { Err(Error::Reported) }
}

/// Runs a command, and passes on what it says. The result is what it wrote to standard output.
pub fn output_of(job: &Job) -> Result<Vec<u8>, Error> {
    let run = clang::run(&mut job.command()?, &[])?;
    say(&run.log);
    if run.succeeded() { Ok(run.output) } else { Err(Error::Reported) }
}

/// Does two things at once.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Passes on what a tool said.
pub fn say(log: &[u8]) {
    // With no standard error there is nobody to tell.
    let _ = std::io::stderr().write_all(log);
}

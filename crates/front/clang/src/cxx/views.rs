//! Preprocesses a file for the host and for the device, to learn whether they see the same.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::attributes::{Respelling, respell};
use super::job::{Job, both, say};
use super::text::Text;
use super::{Error, about, queries};
use crate::clang;

pub const DEVICE_MACRO: &str = "__SYCL_DEVICE_ONLY__";

/// Code bases look for a target among these, and some leave their kernels empty without one.
const TARGET_MACROS: [&str; 6] =
    ["__SPIR__", "__SPIR", "__SPIR64__", "__SPIR64", "__SPIRV__", "__SPIRV64__"];

/// The front end's jobs for one file.
#[derive(Clone)]
pub struct Jobs {
    pub host: Job,
    /// The same but for the flags that were given to one side alone.
    pub device: Job,
}

/// A file as one side sees it.
pub struct View {
    /// The job that reads the source for this side.
    pub job: Job,
    pub text: Text,
    pub attributes: Respelling,
    /// What the preprocessor said.
    pub log: Vec<u8>,
    is_whole: bool,
}

/// Both views of a file that may have device code.
pub struct Views {
    pub host: View,
    pub device: View,
    pub have_same_code: bool,
    pub have_same_flags: bool,
}

impl Views {
    /// `None` for a file without device code, and for one with errors that compiling will report.
    pub fn of(jobs: &Jobs, scratch: &Path) -> Result<Option<Self>, Error> {
        let mut views = Self::read(jobs, &[])?;
        if !views.host.is_whole || !(views.host.has_device_code() || views.device.has_device_code())
        {
            return Ok(None);
        }
        let files = &views.host.text.files(true) | &views.device.text.files(true);
        let remaps = answer_queries(files, scratch)?;
        if !remaps.is_empty() {
            views = Self::read(jobs, &remaps)?;
        }
        if let Some(broken) = [&views.host, &views.device].into_iter().find(|view| !view.is_whole) {
            say(&broken.log);
            return Err(Error::DevicePass);
        }
        views.say_device_warnings();
        Ok(Some(views))
    }

    /// Builds learn of the device's target from a `#warning` that only its side reaches.
    fn say_device_warnings(&self) {
        let lines = |log| <[u8]>::split_inclusive(log, |&byte| byte == b'\n');
        let is_warning = |line: &&[u8]| memchr::memmem::find(line, b"warning: ").is_some();
        let is_new = |line: &&[u8]| lines(&self.host.log).all(|said| said != *line);
        lines(&self.device.log).filter(is_warning).filter(is_new).for_each(say);
    }

    fn read(jobs: &Jobs, remaps: &[OsString]) -> Result<Self, Error> {
        let macros = [DEVICE_MACRO].into_iter().chain(TARGET_MACROS);
        let defined = macros.flat_map(|name| ["-D".into(), format!("{name}=1")]);
        // A kernel has no use for the checks of the host's C library.
        let device = jobs.device.clone().with(defined).with(["-U", "_FORTIFY_SOURCE"]);
        let device = device.without_dependency_file().without("-v", false).without("-H", false);
        let (host, device) =
            both(|| View::read(jobs.host.clone().with(remaps)), || View::read(device.with(remaps)));
        let (host, device) = (host?, device?);
        let have_same_code = host.text.has_code_of(&device.text);
        Ok(Self { host, device, have_same_code, have_same_flags: jobs.host == jobs.device })
    }

    /// The flags that add the headers of the device's side to the host's dependency file.
    pub fn dependency_flags(&self) -> impl Iterator<Item = OsString> {
        let with_system = self.host.job.has("-sys-header-deps");
        let headers = &self.device.text.files(with_system) - &self.host.text.files(true);
        headers.into_iter().map(|path| joined("-fdepfile-entry=", &path))
    }

    /// The host's job on the source, where it passes over SYCL's attributes.
    pub fn source_job(&self) -> Job {
        let job = self.host.job.clone().with(self.dependency_flags());
        let job = job.with(&self.host.attributes.flags_for_source);
        // Clang refuses a precompiled header whose files have been replaced.
        if job.has("-include-pch") || job.has("-emit-pch") {
            job.without("-remap-file", true)
        } else {
            job
        }
    }
}

impl View {
    fn read(job: Job) -> Result<Self, Error> {
        let preprocessor =
            job.clone().without_dependency_file().for_action(["-E", "-dD", "-Wno-error"]);
        let run = clang::run(&mut preprocessor.command()?, &[])?;
        let is_whole = run.succeeded();
        let text = Text::new(run.output);
        Ok(Self { job, attributes: respell(&text), text, log: run.log, is_whole })
    }

    /// Every header that makes kernels has annotations. What a module holds cannot be seen here.
    fn has_device_code(&self) -> bool {
        let module_flags = ["-fmodule-file=", "-fprebuilt-module-path=", "-fimplicit-module-maps"];
        !self.attributes.is_empty()
            || self.text.words().any(|word| word.starts_with(b"\"lockstep."))
            || module_flags.iter().any(|flag| self.job.has_prefix(flag))
    }

    /// Whether the file is the interface of a C++20 module.
    pub fn exports_module(&self) -> bool {
        let mut pairs = self.text.words().zip(self.text.words().skip(1));
        pairs.any(|pair| pair == (b"export", b"module"))
    }

    /// The job on this text with its attributes respelled, which it writes to `path`.
    pub fn text_job(&self, path: &Path) -> Result<Job, Error> {
        fs::write(path, self.text.edited(&self.attributes.edits)).map_err(about(path))?;
        let job = self.job.clone().on_text(path).without("-v", false);
        Ok(job
            .without_prefix("-fmodule-output")
            .with(["-Wno-c++23-lambda-attributes", "-Wno-gcc-compat"]))
    }
}

/// The flags that make Clang read copies of the files that ask whether it has SYCL's attributes.
fn answer_queries(
    files: impl IntoIterator<Item = PathBuf>,
    scratch: &Path,
) -> Result<Vec<OsString>, Error> {
    let mut flags = Vec::new();
    for path in files {
        if let Some(text) = queries::answered(&fs::read(&path).map_err(about(&path))?) {
            let copy = scratch.join(format!("answered-{}", flags.len()));
            fs::write(&copy, text).map_err(about(&copy))?;
            flags.extend([
                "-remap-file".into(),
                [path.as_os_str(), copy.as_os_str()].join(OsStr::new(";")),
            ]);
        }
    }
    Ok(flags)
}

fn joined(flag: &str, path: &Path) -> OsString {
    let mut word = OsString::from(flag);
    word.push(path);
    word
}

//! Runs the front end for the host and, unless that would give the same, for the device.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lockstep_outline::{DebugInfo, Source};

use super::attributes::ONLY_ON_FUNCTIONS;
use super::flags::Options;
use super::job::{Job, both, output_of, say};
use super::views::Views;
use super::{Error, Precompile};
use crate::clang::{self, Run};

/// What is made of a file's unoptimized bitcode.
type Outliner = fn(&Source) -> Result<Vec<u8>, lockstep_outline::Error>;

/// What all files of a command share.
pub struct Build<'a> {
    pub options: Options,
    pub scratch: &'a Path,
    pub precompile: Precompile,
    pub cuda_include: PathBuf,
}

impl Build<'_> {
    pub fn outline(&self, views: &Views, outliner: Outliner) -> Result<Vec<u8>, Error> {
        // A profile names the file that was compiled, so the host's code must come from the source.
        let needs_source = views.host.job.has_prefix("-fprofile-instrument");
        if views.have_same_code && views.have_same_flags && !needs_source {
            let host = self.host_pass(views, DebugInfo::Lines, false)?;
            return self.finish(views, &host, None, outliner);
        }
        let (host, device) = both(
            || self.host_pass(views, DebugInfo::Types, needs_source),
            || self.device_pass(views, &[]),
        );
        let (host, device) = (host?, device?);
        if !device.succeeded() {
            return Err(refusal(&device, views));
        }
        let outlined = self.finish(views, &host, Some(&device.output), outliner);
        if let Err(Error::Outline(lockstep_outline::Error::Unpaired(_))) = outlined {
            // The kernel may lie in an inline function that only the host calls.
            let device = self.device_pass(views, &["-femit-all-decls"])?;
            if device.succeeded() {
                return self.finish(views, &host, Some(&device.output), outliner);
            }
        }
        outlined
    }

    /// Looks for errors in the device's code, and makes nothing.
    pub fn check_device(&self, views: &Views) -> Result<(), Error> {
        let job = views.device.text_job(&self.scratch.join("device.ii"))?;
        let run = clang::run(&mut job.for_action(["-fsyntax-only", "-w"]).command()?, &[])?;
        if run.succeeded() { Ok(()) } else { Err(refusal(&run, views)) }
    }

    fn host_pass(
        &self,
        views: &Views,
        needed: DebugInfo,
        needs_source: bool,
    ) -> Result<Vec<u8>, Error> {
        let source = views.source_job();
        if views.host.attributes.is_empty() || needs_source {
            return output_of(&front_end(source, needed));
        }
        let text = front_end(views.host.text_job(&self.scratch.join("host.ii"))?, needed);
        let mut run = clang::run(&mut text.command()?, &[])?;
        if !run.log.is_empty() || !views.host.log.is_empty() {
            // Only the source shows which warnings are due: Clang spares what macros wrote.
            output_of(&source.for_action(["-fsyntax-only"]))?;
            if !run.succeeded() {
                run = clang::run(&mut text.with(["-w"]).command()?, &[])?;
            }
        } else if source.has("-dependency-file") {
            output_of(&source.for_action(["-Eonly", "-w"]))?;
        }
        if run.succeeded() { Ok(run.output) } else { Err(refusal(&run, views)) }
    }

    fn device_pass(&self, views: &Views, flags: &[&str]) -> Result<Run, Error> {
        let job = views.device.text_job(&self.scratch.join("device.ii"))?.with(["-w"]).with(flags);
        Ok(clang::run(&mut front_end(job, DebugInfo::Types).command()?, &[])?)
    }

    fn finish(
        &self,
        views: &Views,
        host: &[u8],
        device: Option<&[u8]>,
        outliner: Outliner,
    ) -> Result<Vec<u8>, Error> {
        let job = &views.host.job;
        let warnings = RefCell::new(BTreeSet::from_iter(views.device.attributes.warnings.clone()));
        let triple = job.value("-triple").unwrap_or_default().to_string_lossy();
        let precompile = |unit| (self.precompile)(unit, &triple);
        let denormals = views.device.job.after_prefix("-fdenormal-fp-math=");
        let outlined = outliner(&Source {
            host,
            device,
            support: &|text| support(&triple, text),
            debug_info: wanted_debug_info(job),
            sub_group_size: self.options.sub_group_size,
            flushes_denormals: denormals.is_some_and(|mode| mode.starts_with("preserve-sign")),
            warn: &|warning| warnings.borrow_mut().extend([warning.to_string()]),
            precompile: self.options.precompiles.then_some(&precompile),
        });
        if !job.has("-w") {
            warnings.borrow().iter().for_each(|warning| eprintln!("{warning}"));
        }
        Ok(outlined?)
    }
}

/// The job for unoptimized bitcode, with the debug information that the outliner needs.
pub fn front_end(job: Job, needed: DebugInfo) -> Job {
    let kind = match needed {
        // Both passes must describe the same types.
        DebugInfo::Types if job.after_prefix("-debug-info-kind=") != Some("standalone") => {
            "limited"
        }
        _ => job.after_prefix("-debug-info-kind=").unwrap_or("line-tables-only"),
    };
    let kind = format!("-debug-info-kind={kind}");
    let job = job.without("-discard-value-names", false).without_prefix("-gsimple-template-names");
    job.for_action(["-emit-llvm-bc", "-disable-llvm-passes", &kind])
}

pub fn wanted_debug_info(job: &Job) -> DebugInfo {
    match job.after_prefix("-debug-info-kind=") {
        // gcov counts by the lines of the functions that are described.
        _ if job.has_prefix("-coverage-notes-file") || job.has_prefix("-coverage-data-file") => {
            DebugInfo::Types
        }
        Some(kind) if kind.starts_with("line-") => DebugInfo::Lines,
        Some(_) => DebugInfo::Types,
        None => DebugInfo::None,
    }
}

/// Reports the errors that Clang found in preprocessed text, and not in the host's source.
fn refusal(run: &Run, views: &Views) -> Error {
    let log = String::from_utf8_lossy(&run.log);
    let guards = [format!("'gnu::{ONLY_ON_FUNCTIONS}'"), format!("'{ONLY_ON_FUNCTIONS}'")];
    say(guards
        .iter()
        .fold(log.into_owned(), |log, guard| log.replace(guard, "a kernel"))
        .as_bytes());
    if views.have_same_code { Error::Reported } else { Error::DevicePass }
}

pub fn support(triple: &str, text: &str) -> Result<Vec<u8>, lockstep_outline::Error> {
    use lockstep_outline::Error::Support;
    let mut command = clang::command().map_err(|e| Support(e.to_string()))?;
    command.args(["-cc1", "-triple", triple]);
    command.args(["-xc++", "-std=c++17", "-fno-builtin", "-w", "-emit-llvm-bc", "-o", "-", "-"]);
    // Without a level, Clang drops the hints about which branches are rare.
    command.args(["-O1", "-disable-llvm-passes"]);
    let run = clang::run(&mut command, text.as_bytes()).map_err(|e| Support(e.to_string()))?;
    if run.output.is_empty() {
        Err(Support(String::from_utf8_lossy(&run.log).into()))
    } else {
        Ok(run.output)
    }
}

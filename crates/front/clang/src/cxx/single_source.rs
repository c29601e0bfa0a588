//! Does one job of Clang's front end on a C++ file that may have kernels.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use lockstep_module::container;
use lockstep_outline::outline;

use super::job::{Job, output_of, run_to_end};
use super::passes::Build;
use super::views::{DEVICE_MACRO, Jobs, Views};
use super::{Error, about};

pub fn compile(jobs: &Jobs, build: &Build) -> Result<(), Error> {
    let jobs = prepare(jobs, build.scratch)?;
    let run = || match Views::of(&jobs, build.scratch)? {
        Some(views) => compile_views(&views, build),
        None => run_to_end(&mut jobs.host.command()?),
    };
    run().or_else(|error| jobs.host.fail(error))
}

/// The kernels of a file, as a program binary.
pub fn device_code(jobs: &Jobs, build: &Build) -> Result<Vec<u8>, Error> {
    let jobs = prepare(jobs, build.scratch)?;
    match Views::of(&jobs, build.scratch)? {
        Some(views) => build.outline(&views, lockstep_outline::device_code),
        None => {
            output_of(&jobs.host.for_action(["-fsyntax-only"]))?;
            Ok(container::write(container::Stage::Object, &[]))
        }
    }
}

/// Turns SYCL on.
fn prepare(Jobs { host, device }: &Jobs, scratch: &Path) -> Result<Jobs, Error> {
    let input = lasting_input(host, scratch)?;
    let language = host.value("-x").unwrap_or_default().to_string_lossy();
    let ready = |job: &Job| job.clone().with_input(&language, &input).with(["-fsycl-is-host"]);
    Ok(Jobs { host: ready(host), device: ready(device) })
}

/// A job's input, or a copy if it can be read only once.
pub fn lasting_input(host: &Job, scratch: &Path) -> Result<PathBuf, Error> {
    let mut input = host.input().to_owned();
    if input == Path::new("-") || input.starts_with("/dev") || !input.is_file() {
        let text = if input == Path::new("-") { standard_input() } else { fs::read(&input) };
        let text = text.map_err(about(&input))?;
        input = scratch.join("<stdin>");
        fs::write(&input, text).map_err(about(&input))?;
    }
    Ok(input)
}

fn standard_input() -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text)?;
    Ok(text)
}

fn compile_views(views: &Views, build: &Build) -> Result<(), Error> {
    let job = &views.host.job;
    if job.has("-E") {
        return preprocess(views, build);
    } else if job.has("-Eonly") {
        return run_to_end(&mut views.source_job().command()?);
    }
    let has_attributes = !views.host.attributes.is_empty();
    // Its importers would get the host's code alone, without the attributes.
    if (has_attributes || !views.have_same_code) && views.host.exports_module() {
        return Err(Error::ModuleInterface(job.input().into()));
    }
    if !job.emits_code() {
        run_to_end(&mut views.source_job().command()?)?;
        let checks_device = job.has("-fsyntax-only") && (has_attributes || !views.have_same_code);
        return if checks_device { build.check_device(views) } else { Ok(()) };
    }
    generate_code(job, &build.outline(views, outline)?, build.scratch)
}

/// Does the second half of a job, on the bitcode that the outliner has left.
pub fn generate_code(job: &Job, bitcode: &[u8], scratch: &Path) -> Result<(), Error> {
    let host = scratch.join("host.bc");
    fs::write(&host, bitcode).map_err(about(&host))?;
    let back_end = job.clone().without_dependency_file().without("-v", false);
    let back_end = back_end.without("-discard-value-names", false).without("-fsycl-is-host", false);
    run_to_end(&mut back_end.with_input("ir", &host).command()?)
}

/// Writes the text of both sides if they differ, so that compiling or hashing it misses nothing.
fn preprocess(views: &Views, build: &Build) -> Result<(), Error> {
    let host = views.host.job.clone().with(views.dependency_flags());
    if build.options.is_device_only {
        return run_to_end(&mut views.device.job.command()?);
    } else if views.have_same_code || host.has("-dM") {
        return run_to_end(&mut host.command()?);
    }
    write_both_texts(&host, &views.device.job, DEVICE_MACRO)
}

/// Preprocesses for each side, and writes the two texts under a test of the device's macro.
pub fn write_both_texts(host: &Job, device: &Job, device_macro: &str) -> Result<(), Error> {
    let path = Path::new(host.value("-o").unwrap_or("-".as_ref()));
    let host_text = output_of(&host.clone().with(["-o", "-"]))?;
    let device_text = output_of(&device.clone().with(["-w", "-o", "-"]))?;
    // A first line that names the file gives its name to the object.
    let first_line = host_text.split_inclusive(|&byte| byte == b'\n').next();
    let name = first_line.filter(|line| line.starts_with(b"# ")).unwrap_or_default();
    let condition = format!("#ifdef {device_macro}\n");
    let parts: [&[u8]; 6] =
        [name, condition.as_bytes(), &device_text, b"#else\n", &host_text, b"#endif\n"];
    match path == Path::new("-") {
        true => io::stdout().write_all(&parts.concat()),
        false => fs::write(path, parts.concat()),
    }
    .map_err(about(path))
}

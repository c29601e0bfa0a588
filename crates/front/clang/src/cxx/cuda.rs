//! Does one job of Clang's front end on a file of CUDA or HIP.
//!
//! Both are compiled as CUDA, and differ only in their macros and headers. The device's job is made
//! from the host's, so that Clang's driver never looks for a toolkit.

use std::path::Path;

use lockstep_outline::{CudaOptions, DebugInfo, Source, cuda_device_code, outline_cuda};

use super::Error;
use super::job::{Job, both, output_of, run_to_end, say};
use super::passes::{Build, front_end, support, wanted_debug_info};
use super::single_source::{generate_code, lasting_input, write_both_texts};
use super::views::Jobs;
use crate::clang;

/// What Clang's driver is told when a command has such a file.
pub const DRIVER_FLAGS: [&str; 6] = [
    "--cuda-host-only",
    "-nogpuinc",
    "-nogpulib",
    "-no-hip-rt",
    "--no-offload-new-driver",
    "-Wno-unknown-cuda-version",
];

/// The oldest compute capability whose threads progress independently.
const OLDEST_ARCHITECTURE: u32 = 70;
const DEVICE_TRIPLE: &str = "nvptx64-nvidia-cuda";
/// The macro of the device's pass in both languages.
const DEVICE_MACRO: &str = "__LOCKSTEP_DEVICE_PASS__";

/// These make Clang list what both sides know, under names that no other file has.
const BOTH_SIDES: &str = "--offload-new-driver -fgpu-rdc -target-sdk-version=12.0";
/// Clang refuses these by default, and nvcc does not.
const TOLERATED: &str = "-Wno-c++11-narrowing -Wno-register -Wno-invalid-constexpr \
    -Wno-missing-template-arg-list-after-template-kw -Wno-reserved-user-defined-literal \
    -Wno-deprecated-builtins -Wno-deprecated-literal-operator -Wno-vla-cxx-extension";
const DEVICE_SIDE: &str = "-fcuda-is-device -target-cpu sm_70 -target-feature +ptx78 -w \
    -fno-threadsafe-statics -fno-builtin-printf -U__CUDA_ARCH__";
/// The beginnings of flags that mean nothing to the device, or that its target refuses.
const FOR_HOST_ALONE: &str = "-fopenmp -fmath-errno -fcf-protection -fstack-clash -mcmodel -flto \
    -fxray- -finstrument -pg -fsplit-stack -mfentry -mlong-double";

/// What is made of a file's unoptimized bitcode.
type Outliner = fn(&Source, CudaOptions) -> Result<Vec<u8>, lockstep_outline::Error>;

/// The front end's jobs for the two sides.
struct Sides {
    host: Job,
    device: Job,
    options: CudaOptions,
}

pub fn compile(jobs: &Jobs, build: &Build) -> Result<(), Error> {
    let sides = Sides::new(jobs, build)?;
    let Sides { host, device, .. } = &sides;
    if host.has("-E") && !host.has("-dM") {
        write_both_texts(host, device, DEVICE_MACRO)
    } else if host.has("-fsyntax-only") {
        run_to_end(&mut host.command()?)?;
        run_to_end(&mut device.command()?)
    } else if host.emits_code() {
        let bitcode = sides.outline(build, outline_cuda)?;
        generate_code(&without_offloading(jobs.host.clone()), &bitcode, build.scratch)
    } else {
        run_to_end(&mut host.command()?)
    }
}

/// The kernels of a file, as a program binary.
pub fn device_code(jobs: &Jobs, build: &Build) -> Result<Vec<u8>, Error> {
    Sides::new(jobs, build)?.outline(build, cuda_device_code)
}

impl Sides {
    fn new(jobs: &Jobs, build: &Build) -> Result<Self, Error> {
        let input = lasting_input(&jobs.host, build.scratch)?;
        let is_hip =
            jobs.host.value("-x").is_some_and(|it| it.as_encoded_bytes().starts_with(b"hip"));
        let architecture = build.options.architecture.unwrap_or(0).max(OLDEST_ARCHITECTURE);
        let [host, device] = [&jobs.host, &jobs.device].map(|job| {
            let identity = jobs.host.after_prefix("-cuid=").map(|id| format!("-cuid={id}"));
            as_cuda(job, &input, is_hip, architecture, build)
                .without_prefix("-cuid=")
                .with(identity)
        });
        let shared_bytes = if is_hip { 64 << 10 } else { 48 << 10 };
        let is_relocatable = build.options.is_relocatable;
        Ok(Self {
            host: host.with(["-aux-triple", DEVICE_TRIPLE]),
            device: for_device(device, is_hip, architecture),
            options: CudaOptions { is_relocatable, architecture, shared_bytes },
        })
    }

    fn outline(&self, build: &Build, outliner: Outliner) -> Result<Vec<u8>, Error> {
        let (host, device) = both(
            || output_of(&front_end(self.host.clone(), DebugInfo::Lines)),
            || clang::run(&mut front_end(self.device.clone(), DebugInfo::Lines).command()?, &[]),
        );
        let (host, device) = (host?, device?);
        if !device.succeeded() {
            say(&device.log);
            return Err(Error::Reported);
        }
        let triple = self.host.value("-triple").unwrap_or_default().to_string_lossy();
        let precompile = |unit| (build.precompile)(unit, &triple);
        let source = Source {
            host: &host,
            device: Some(&device.output),
            support: &|text| support(DEVICE_TRIPLE, text),
            debug_info: wanted_debug_info(&self.host),
            sub_group_size: None,
            flushes_denormals: build.options.flushes_denormals,
            warn: &|warning| eprintln!("{warning}"),
            precompile: build.options.precompiles.then_some(&precompile),
        };
        Ok(outliner(&source, self.options)?)
    }
}

fn without_offloading(job: Job) -> Job {
    let job = job.without("-aux-triple", true).without("-fcuda-allow-variadic-functions", false);
    job.without_prefix("-fhip-").without_prefix("-D__CUDA_ARCH_LIST__")
}

fn as_cuda(job: &Job, input: &Path, is_hip: bool, architecture: u32, build: &Build) -> Job {
    let is_text = job.value("-x").is_some_and(|it| it.as_encoded_bytes().ends_with(b"cpp-output"));
    let mut job = without_offloading(job.clone()).with_input("cuda", input);
    job = job.with_first(TOLERATED.split_whitespace()).with(BOTH_SIDES.split(' '));
    job = job.with([format!("-D__CUDA_ARCH_LIST__={architecture}0")]);
    if is_text {
        return job;
    }
    if let Some(resources) = job.value("-resource-dir").filter(|_| is_hip) {
        // They give the device `new` and parts of the C++ library. The driver adds them for CUDA.
        let wrappers = Path::new(resources).join("include/cuda_wrappers");
        job = job.with_first(["-internal-isystem".as_ref(), wrappers.as_os_str()]);
    }
    let prelude = if is_hip { "detail/hip_prelude.hpp" } else { "detail/cuda_prelude.hpp" };
    let job = job.with(["-isystem".as_ref(), build.cuda_include.as_os_str()]);
    job.with_first(["-include".into(), build.cuda_include.join(prelude).into_os_string()])
}

fn for_device(job: Job, is_hip: bool, architecture: u32) -> Job {
    // The device's pass ignores OpenMP's pragmas, but must see the same declarations.
    let openmp = job.has("-fopenmp").then_some("-D_OPENMP=201511");
    let job = FOR_HOST_ALONE.split_whitespace().fold(job, Job::without_prefix);
    let job = job.without("-tune-cpu", true).without("-target-abi", true);
    let job = job.without("-stack-protector", true).without("-v", false);
    let job = job.renaming("-triple", "-aux-triple").renaming("-target-cpu", "-aux-target-cpu");
    let job = job.renaming("-target-feature", "-aux-target-feature").without_dependency_file();
    let job =
        job.with(["-triple", DEVICE_TRIPLE]).with(DEVICE_SIDE.split_whitespace()).with(openmp);
    let version = (!is_hip).then(|| format!("-D__CUDA_ARCH__={architecture}0"));
    job.with([format!("-D{DEVICE_MACRO}")]).with(version)
}

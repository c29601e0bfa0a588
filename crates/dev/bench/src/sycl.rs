//! Builds the SYCL workloads, with Lockstep's compiler and with Intel's DPC++.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use crate::workloads::Workload;

/// A program, or a sentence for the report.
pub type Built = Result<PathBuf, String>;

/// A workload's source file, with its header beside it.
pub struct Source(PathBuf);

impl Source {
    pub fn write(workload: &Workload, folder: &Path) -> io::Result<Self> {
        let path = folder.join(workload.name).with_extension("cpp");
        fs::write(folder.join("harness.hpp"), include_str!("../sycl/harness.hpp"))?;
        fs::write(&path, workload.source).map(|()| Self(path))
    }

    /// Uses the compiler beside this program.
    pub fn build_with_lockstep(&self, aot: bool) -> io::Result<Built> {
        let compiler = env::current_exe()?.with_file_name("lockstep");
        Ok(self.build(Command::new(compiler).arg("c++").args(aot.then_some("--aot")), "lockstep"))
    }

    pub fn build_with_dpcpp(&self, dpcpp: &Path) -> io::Result<Built> {
        // The compiler looks for its own tools on the path.
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([dpcpp.join("bin")].into_iter().chain(env::split_paths(&path)));
        let mut icpx = Command::new(dpcpp.join("bin/icpx"));
        icpx.env("PATH", path.map_err(io::Error::other)?).args(["-fsycl", "-fp-model=precise"]);
        icpx.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(dpcpp.join("lib"));
        Ok(self.build(&mut icpx, "dpcpp"))
    }

    fn build(&self, compiler: &mut Command, extension: &str) -> Built {
        let program = self.0.with_extension(extension);
        match compiler.arg("-O2").arg(&self.0).arg("-o").arg(&program).output() {
            Ok(output) if output.status.success() => Ok(program),
            Ok(output) => {
                Err(format!("the build failed: {}", String::from_utf8_lossy(&output.stderr)))
            }
            Err(why) => Err(format!("cannot run {}: {why}", compiler.get_program().display())),
        }
    }
}

pub fn command(program: PathBuf, items: usize, duration: Duration) -> Command {
    let mut command = Command::new(program);
    command.args([items.to_string(), duration.as_secs_f64().to_string()]);
    // By default DPC++ hides the drivers of other vendors, and prefers those that are not OpenCL.
    command.env("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl");
    command
}

//! The drivers to compare. Each measurement gets a process of its own, with empty caches.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::{env, fs, io};

use wait4::Wait4;

/// What a workload took on one driver.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cold: f64,
    pub steady: f64,
    pub slowest: f64,
    /// The peak resident bytes of the process, or of its compiler if that took more.
    pub memory: f64,
}

#[derive(Clone)]
pub struct Driver {
    pub name: String,
    /// A library, an `.icd` file or a folder of those.
    path: PathBuf,
    variables: Vec<(String, String)>,
}

impl FromStr for Driver {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair =
            |part: &str| part.split_once('=').map(|(name, value)| (name.into(), value.into()));
        let mut variables: Vec<(String, String)> = text
            .split(',')
            .map(pair)
            .collect::<Option<_>>()
            .ok_or("expected NAME=PATH[,VAR=VALUE...]")?;
        let (name, path) = variables.remove(0);
        let path = fs::canonicalize(path).map_err(|_| "there is nothing at that path")?;
        Ok(Self { name, path, variables })
    }
}

impl Driver {
    /// The Lockstep driver beside this program.
    pub fn lockstep() -> io::Result<Self> {
        let path = env::current_exe()?.with_file_name("liblockstep_opencl.so");
        Ok(Self { name: "lockstep".into(), path, variables: Vec::new() })
    }

    /// Those that the system has registered.
    pub fn installed() -> Vec<Self> {
        let entries = fs::read_dir("/etc/OpenCL/vendors").into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        let driver = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".icd")?.into();
            Some(Self { name, path, variables: Vec::new() })
        };
        paths.into_iter().filter_map(driver).collect()
    }

    /// A folder with only this driver, which is the one form that every loader takes.
    fn vendors<'a>(&'a self, empty: &'a Path) -> io::Result<&'a Path> {
        let entry = match self.path.extension() {
            _ if self.path.is_dir() => return Ok(&self.path),
            Some(extension) if extension == "icd" => fs::read(&self.path)?,
            _ => self.path.as_os_str().as_encoded_bytes().into(),
        };
        fs::write(empty.join("only.icd"), entry).map(|()| empty)
    }

    /// Runs a program that prints its times. The error is a sentence for the report.
    pub fn measure(&self, mut program: Command) -> io::Result<Result<Cost, String>> {
        let folder = tempfile::tempdir()?;
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.path().join(name));
        let end = program
            .env("OCL_ICD_VENDORS", self.vendors(folder.path())?.join(""))
            .env_remove("OCL_ICD_FILENAMES")
            .envs(
                ["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"]
                    .map(|name| (name, folder.path())),
            )
            .envs(self.variables.clone())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()?
            .wait4()?;
        let (stdout, stderr) = (fs::read(stdout)?, fs::read(stderr)?);
        let cost = || {
            let stdout = String::from_utf8_lossy(&stdout);
            let mut times = stdout.lines().last()?.split(' ').map(|time| time.parse().ok());
            let [cold, steady, slowest] = [times.next()??, times.next()??, times.next()??];
            Some(Cost { cold, steady, slowest, memory: end.rusage.maxrss as f64 })
        };
        Ok(cost()
            .filter(|_| end.status.success())
            .ok_or_else(|| format!("{} ({})", String::from_utf8_lossy(&stderr).trim(), end.status)))
    }
}

//! Builds programs with `lockstep c++`, and runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

use tempfile::TempDir;

use crate::{Program, translation_unit};

const HARNESS: [(&str, &str); 4] = [
    ("calls.hpp", include_str!("../harness/calls.hpp")),
    ("harness.hpp", include_str!("../harness/harness.hpp")),
    ("groups.hpp", include_str!("../harness/groups.hpp")),
    ("values.hpp", include_str!("../harness/values.hpp")),
];

/// Why programs could not be checked at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder for sources and executables, or a file in it.
    #[error("cannot write a temporary file: {0}")]
    Write(#[source] io::Error),
    /// The compiler, or what it built.
    #[error("cannot run `{}`: {source}", program.display())]
    Start {
        /// The executable.
        program: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

/// How a check of some programs failed.
pub(crate) struct Failure {
    /// The step that failed, and how it ended.
    pub step: String,
    pub message: String,
    /// The program that was running.
    pub seed: Option<u64>,
}

/// A `lockstep` command, and a folder to build in.
pub struct Runner {
    lockstep: PathBuf,
    folder: TempDir,
}

impl Runner {
    /// Prepares to check the command at `lockstep`.
    pub fn new(lockstep: &Path) -> Result<Self, Error> {
        let folder = tempfile::tempdir().map_err(Error::Write)?;
        for (name, text) in HARNESS {
            fs::write(folder.path().join(name), text).map_err(Error::Write)?;
        }
        Ok(Self { lockstep: lockstep.into(), folder })
    }

    /// Builds `programs` as one file, and runs it with the first code that kernels get and with
    /// that of hot ones.
    pub(crate) fn check(
        &self,
        programs: &[Program],
        level: &str,
    ) -> Result<Option<Failure>, Error> {
        let source = self.folder.path().join("programs.cpp");
        let executable = source.with_extension("");
        fs::write(&source, translation_unit(programs)).map_err(Error::Write)?;
        let mut build = Command::new(&self.lockstep);
        build.args(["c++", "-w", level]).arg(&source).arg("-o").arg(&executable);
        if let Some(failure) = run(&mut build, "the build")? {
            return Ok(Some(failure));
        }
        let mut program = Command::new(&executable);
        program.env("LOCKSTEP_CACHE_SIZE", "0").env_remove("LOCKSTEP_EAGER");
        if let Some(failure) = run(&mut program, "the run")? {
            return Ok(Some(failure));
        }
        run(program.env("LOCKSTEP_EAGER", "1"), "the run with LOCKSTEP_EAGER=1")
    }
}

fn run(command: &mut Command, step: &str) -> Result<Option<Failure>, Error> {
    let Output { status, stdout, stderr } = command
        .output()
        .map_err(|source| Error::Start { program: command.get_program().into(), source })?;
    if status.success() {
        return Ok(None);
    }
    Ok(Some(Failure {
        step: format!("{step} ended with {status}"),
        message: String::from_utf8_lossy(&stderr).trim_end().into(),
        seed: String::from_utf8_lossy(&stdout).lines().last().and_then(|line| line.parse().ok()),
    }))
}

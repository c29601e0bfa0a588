//! `lockstep completions` and `lockstep manual`

use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Command;
use crate::error::Error;

pub fn completions(shell: Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "lockstep", &mut script);
    let failed = |cause| Error::Write { path: "standard output".into(), cause };
    io::stdout().write_all(&script).map_err(failed)
}

pub fn manual(folder: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Command::command(), folder))
        .map_err(|cause| Error::Write { path: folder.into(), cause })
}

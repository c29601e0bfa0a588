//! A file of kernels, as the commands that take one read it.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use lockstep_frontend::cxx;
use lockstep_frontend::opencl::{self, Options};
use lockstep_module::{Prepared, Program, Signature, Unit, container};

use crate::driver::installation;
use crate::error::Error;

#[derive(clap::Args)]
pub struct Source {
    /// OpenCL C (.cl), SPIR-V (.spv) or C++ (.cpp)
    pub file: PathBuf,
    /// Take only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// OpenCL build options or C++ flags, such as "-cl-std=CL3.0 -DTILE=16"
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
}

impl Source {
    /// The kernels that were asked for.
    pub fn kernels(&self) -> Result<Vec<(Signature, Prepared)>, Error> {
        let program = Program::link(&self.units()?)?;
        let known: Vec<_> = program.kernels().iter().map(|kernel| kernel.name.clone()).collect();
        let chosen = match &self.kernel {
            _ if known.is_empty() => return Err(Error::NoKernels(self.file.clone())),
            None => 0..known.len(),
            Some(wanted) => match known.iter().position(|name| name == wanted) {
                Some(index) => index..index + 1,
                None => return Err(Error::UnknownKernel { wanted: wanted.clone(), known }),
            },
        };
        chosen
            .map(|index| Ok((program.kernels()[index].clone(), program.prepare(index)?)))
            .collect()
    }

    fn units(&self) -> Result<Vec<Unit>, Error> {
        let (path, options) = (self.file.as_path(), self.options.as_deref().unwrap_or_default());
        let bytes = || fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause });
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("spv") => Ok(vec![Unit::from_spirv(&bytes()?)?]),
            Some("cpp" | "cc" | "cxx") => {
                let flags = opencl::split_options(options)?.into_iter().map(OsString::from);
                let arguments: Vec<_> = flags.chain([path.into()]).collect();
                Ok(container::read(&cxx::device_code(&arguments, &installation()?)?)?.1)
            }
            Some("cl") => {
                let mut options = Options::parse(options)?;
                options.name_file(path);
                let compiled = opencl::compile(&bytes()?, &options, &[])?;
                eprint!("{}", compiled.log);
                Ok(vec![Unit::from_bitcode(compiled.bitcode)?])
            }
            _ => Err(Error::Language(path.into())),
        }
    }
}

//! A file of kernels, as the commands that take one read it.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use lockstep_clang::cxx;
use lockstep_clang::opencl::{self, Options};
use lockstep_module::{Prepared, Program, Purpose, Unit, container};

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
    /// The size of a group to expect
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',')]
    local: Vec<u32>,
}

/// A file that has been compiled and linked.
pub struct Loaded {
    pub units: Vec<Unit>,
    pub program: Program,
    /// Those that were asked for.
    pub kernels: Vec<Prepared>,
}

impl Source {
    /// C++ takes the layout of its types from `triple`.
    pub fn load(&self, triple: &str, purpose: Purpose) -> Result<Loaded, Error> {
        let units = self.units(triple)?;
        let program = Program::link(&units)?;
        let known: Vec<_> = program.kernels().iter().map(|kernel| kernel.name.clone()).collect();
        let chosen = match &self.kernel {
            _ if known.is_empty() => return Err(Error::NoKernels(self.file.clone())),
            None => 0..known.len(),
            Some(wanted) => match known.iter().position(|name| name == wanted) {
                Some(index) => index..index + 1,
                None => return Err(Error::UnknownKernel { wanted: wanted.clone(), known }),
            },
        };
        let kernels =
            chosen.map(|index| program.prepare_for(index, purpose)).collect::<Result<_, _>>()?;
        Ok(Loaded { units, program, kernels })
    }

    /// The size of group that the user gave, if any.
    pub fn local(&self) -> Result<Option<[u32; 3]>, Error> {
        let size = [0, 1, 2].map(|dim| self.local.get(dim).copied().unwrap_or(1));
        let is_valid = self.local.len() <= 3 && lockstep_codegen::is_group(size);
        is_valid.then_some((!self.local.is_empty()).then_some(size)).ok_or(Error::GroupSize)
    }

    fn units(&self, triple: &str) -> Result<Vec<Unit>, Error> {
        let (path, options) = (self.file.as_path(), self.options.as_deref().unwrap_or_default());
        let bytes = || fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause });
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("spv") => Ok(vec![Unit::from_spirv(&bytes()?)?]),
            Some("cpp" | "cc" | "cxx") => {
                let flags = opencl::split_options(options)?.into_iter().map(OsString::from);
                // Clang's default for Microsoft's ABI is too old for SYCL.
                let defaults = ["-std=gnu++17".into(), format!("--target={triple}").into()];
                let arguments: Vec<_> =
                    defaults.into_iter().chain(flags).chain([path.into()]).collect();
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

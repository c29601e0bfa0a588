//! A file of kernels, as the commands that take one read it.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use lockstep_clang::cxx;
use lockstep_clang::opencl::{self, Options};
use lockstep_ir::WHOLE_WARPS_PREFIX;
use lockstep_module::{Prepared, Program, Purpose, Unit, container, readable};

use crate::driver::installation;
use crate::error::Error;

#[derive(clap::Args)]
pub struct Source {
    /// OpenCL C (.cl), SPIR-V (.spv), C++ (.cpp), CUDA (.cu) or HIP (.hip)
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
        // A kernel of CUDA is there twice, and this takes the one that is right for any group.
        let names = program.kernels().iter().map(|kernel| kernel.name.clone()).enumerate();
        let all: Vec<_> = names.filter(|(_, name)| !name.starts_with(WHOLE_WARPS_PREFIX)).collect();
        let is_chosen = |name: &str| {
            self.kernel.as_deref().is_none_or(|wanted| wanted == name || wanted == readable(name))
        };
        let chosen: Vec<_> = all.iter().filter(|it| is_chosen(&it.1)).map(|it| it.0).collect();
        if all.is_empty() {
            return Err(Error::NoKernels(self.file.clone()));
        } else if let Some(wanted) = self.kernel.clone().filter(|_| chosen.is_empty()) {
            let known = all.into_iter().map(|(_, name)| name).collect();
            return Err(Error::UnknownKernel { wanted, known });
        }
        let kernels = chosen
            .into_iter()
            .map(|index| program.prepare_for(index, purpose))
            .collect::<Result<_, _>>()?;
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
            Some("cpp" | "cc" | "cxx" | "cu" | "hip") => {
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

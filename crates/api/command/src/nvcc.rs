//! `lockstep nvcc` and `lockstep hipcc`

use std::ffi::OsString;

use lockstep_clang::cxx::{self, Request};

use crate::driver::installation;
use crate::error::Error;
use crate::toolchain;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn nvcc(arguments: &[OsString]) -> Result<(), Error> {
    let request = cxx::from_nvcc(arguments)?;
    if request.wants_version {
        // CMake and most Makefiles look for the second line's words.
        println!("lockstep-nvcc {VERSION}. This is Lockstep, and not NVIDIA's compiler.");
        println!("It stands in for `nvcc: NVIDIA (R) Cuda compiler driver`, release 12.0, V12.0.0");
        return Ok(());
    } else if request.is_verbose {
        describe_toolkit()?;
    }
    compile(request)
}

pub fn hipcc(arguments: &[OsString]) -> Result<(), Error> {
    let request = cxx::from_hipcc(arguments)?;
    if request.wants_version {
        println!("lockstep-hipcc {VERSION}. This is Lockstep, and not AMD's compiler.");
        println!("It stands in for HIP version: 6.0.0");
    }
    compile(request)
}

fn compile(Request { mut arguments, .. }: Request) -> Result<(), Error> {
    let headers = installation()?.cuda_include();
    let quiet = ["--start-no-unused-arguments", "-isystem"].map(OsString::from);
    arguments.extend(quiet.into_iter().chain([headers.into(), "--end-no-unused-arguments".into()]));
    crate::cxx::cxx(&arguments)
}

/// The lines of `nvcc -v` from which CMake learns how to link, and where the toolkit is.
fn describe_toolkit() -> Result<(), Error> {
    let folder = toolchain::own()?;
    let folder = folder.display();
    let libraries = format!("\"-L{folder}/lib\"");
    eprintln!("#$ TOP={folder}");
    eprintln!("#$ INCLUDES=\"-I{folder}/include\"");
    eprintln!("#$ LIBRARIES={libraries}");
    eprintln!("#$ lockstep -arch compute_70");
    eprintln!(
        "#$ \"{folder}/bin/lockstep-cxx\" {libraries} \"{folder}/lib/liblockstep_opencl.so\" -lcudart"
    );
    Ok(())
}

/// The line of `clang++ -v` from which CMake learns where HIP is, and its usual target.
pub fn describe_hip() -> Result<(), Error> {
    let folder = toolchain::own()?;
    eprintln!(
        "Found HIP installation: {}, version 6.0.0, with -target-cpu generic ",
        folder.display()
    );
    Ok(())
}

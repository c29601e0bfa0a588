//! Link settings of the shared library.

fn main() {
    // A loader may close the driver at exit, while its threads still run its code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,liblockstep_opencl.so");
    // See src/exit.rs.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=__cxa_atexit");
}

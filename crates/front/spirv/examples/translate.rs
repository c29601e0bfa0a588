//! Prints the device module of a SPIR-V file: `translate FILE [KERNEL]`.

use lockstep_spirv::{Module, Roots, SpecValues};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let file = arguments.first().ok_or("usage: translate FILE [KERNEL]")?;
    let roots = arguments.get(1).map_or(Roots::All, |kernel| Roots::Kernel(kernel));
    let module = Module::parse(&std::fs::read(file)?).map_err(|error| error.to_string())?;
    print!("{}", module.translate(roots, &SpecValues::new()).map_err(|error| error.to_string())?);
    Ok(())
}

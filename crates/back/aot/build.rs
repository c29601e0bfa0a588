//! Compiles `support/*.c` to LLVM IR that suits every target, so that making an object needs no Clang.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// The targets agree on the layout of these files' types, and no aggregate is passed by value.
const ARGUMENTS: &str = "-cc1 -triple x86_64-unknown-linux-gnu -emit-llvm -O2 -disable-llvm-passes \
    -ffreestanding -fno-builtin -ffp-contract=off -pic-level 2 -funwind-tables=2 -fwrapv \
    -relaxed-aliasing -Wall -Werror -I ../planner/src -o -";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=support");
    println!("cargo::rerun-if-changed=../planner/src");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = env::var_os("LLVM_SYS_221_PREFIX").unwrap_or_else(|| "/usr/lib/llvm-22".into());
    let clang = Path::new(&prefix).join("bin/clang");
    for name in ["launch", "services", "soft_float", "x86"] {
        let mut command = Command::new(&clang);
        let output =
            command.args(ARGUMENTS.split(' ')).arg(format!("support/{name}.c")).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let text = String::from_utf8(output.stdout)?.replace("\"target-features\"", "\"unused\"");
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name).with_extension("ll"), text)?;
    }
    Ok(())
}

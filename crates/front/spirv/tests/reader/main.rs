//! Tests of the reader. Modules are written as assembly, for `spirv-as` from SPIRV-Tools.

mod files;
mod hostile;
mod interface;
mod results;
mod values;

use std::process::Command;

use lockstep_spirv::{Error, Module, Roots, SpecValues};

/// What every test module starts with, so that a test holds only its own point.
const PRELUDE: &str = include_str!("../prelude.spvasm");

/// Assembles the prelude and `text`. The reader does not depend on the order of sections.
fn assemble(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("module.spvasm");
    std::fs::write(&source, [PRELUDE, text].concat()).unwrap();
    let output = Command::new("spirv-as").arg(source).args(["-o", "-"]).output();
    let output = output.expect("spirv-as, from the package spirv-tools, should run");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A kernel `k` of one block that holds `body`, with a global pointer `%out`.
fn kernel(body: &str) -> String {
    format!(
        "OpEntryPoint Kernel %k \"k\"
         %k = OpFunction %void None %any_function
         %out = OpFunctionParameter %global_i32
         %k_entry = OpLabel
         {body}
         OpReturn
         OpFunctionEnd\n"
    )
}

fn translate(bytes: &[u8]) -> Result<String, Error> {
    Module::parse(bytes)?.translate(Roots::All, &SpecValues::new())
}

/// Checks `text` with LLVM's verifier, runs `passes`, and gives what LLVM then prints.
fn through_llvm(text: &str, passes: &str) -> String {
    let context = lockstep_llvm::Context::new();
    let mut module = context.parse_text(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module.verify().unwrap_or_else(|error| panic!("{error}\n{text}"));
    module.run_passes(passes, None).unwrap();
    module.to_text()
}

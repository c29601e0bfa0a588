//! The debug information of a group function: its lines, and the calls that were inlined.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use lockstep_ir::{Kernel, Location};

use super::operand::Escaped;

/// What follows the attributes of the function's definition.
pub const ATTACHMENT: &str = "!dbg !0";

/// The nodes of the function, of its unit and of a flag.
const OWN_NODES: usize = 3;

/// What follows each instruction from a place. The files come after the kernel's own nodes, and then
/// two nodes for each call: its function, and the place that it is called from.
pub fn suffix(files: usize, location: Location) -> Option<String> {
    Some(format!(", !dbg {}", node(files, location)?))
}

fn node(files: usize, Location { line, column, call, .. }: Location) -> Option<String> {
    let scope = OWN_NODES + files + 2 * call?.index();
    // A column has 16 bits.
    let column = u16::try_from(column).unwrap_or(0);
    Some(format!(
        "!DILocation(line: {line}, column: {column}, scope: !{scope}, inlinedAt: !{})",
        scope + 1
    ))
}

pub fn metadata(kernel: &Kernel) -> String {
    let function = |name: &str, file: usize| {
        let name = Escaped(name.as_bytes());
        format!(
            "distinct !DISubprogram(name: \"{name}\", file: !{file}, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !1)"
        )
    };
    let mut nodes = vec![
        function(&format!("kernel {}", lockstep_module::brief(&kernel.name)), OWN_NODES),
        format!(
            "distinct !DICompileUnit(language: DW_LANG_C11, file: !{OWN_NODES}, isOptimized: true, emissionKind: FullDebug)"
        ),
        "!{i32 2, !\"Debug Info Version\", i32 3}".into(),
    ];
    for path in kernel.files.values() {
        nodes.push(format!("!DIFile(filename: \"{}\", directory: \"\")", Escaped(path.as_bytes())));
    }
    for call in kernel.calls.values() {
        let caller = call.caller.and_then(|at| node(kernel.files.len(), at));
        nodes.push(function(&call.function, OWN_NODES + call.file.index()));
        nodes.push(format!(
            "distinct {}",
            caller.as_deref().unwrap_or("!DILocation(line: 0, scope: !0)")
        ));
    }
    let mut text = String::from("!llvm.dbg.cu = !{!1}\n!llvm.module.flags = !{!2}\n");
    for (number, node) in nodes.iter().enumerate() {
        // Writing to a string cannot fail.
        let _ = writeln!(text, "!{number} = {node}");
    }
    text
}

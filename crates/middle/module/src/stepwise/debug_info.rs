//! Rewrites what gdb cannot read in a module's debug information. LLVM's C interface has no means
//! to change those nodes, so this works on its text.

use rustc_hash::FxHashSet;

/// Clang puts a kernel's body into a function with this before its name.
const BODY_PREFIX: &str = "linkageName: \"__clang_ocl_kern_imp_";

pub fn for_gdb(text: &str) -> String {
    let is_local =
        |node: &str| ["!DISubprogram(", "!DILexicalBlock"].iter().any(|it| node.contains(it));
    let nodes =
        text.lines().filter(|line| line.starts_with('!')).filter_map(|it| it.split_once(" = "));
    let local_scopes: FxHashSet<_> =
        nodes.filter(|(_, node)| is_local(node)).map(|it| it.0).collect();
    let lines: Vec<_> =
        text.lines().map(|line| without_key(without_local_scope(line, &local_scopes))).collect();
    // All address spaces are one here.
    let in_space = |space| format!("DW_OP_constu, {space}, DW_OP_swap, DW_OP_xderef");
    let flatten =
        |text: String, steps: String| text.replace(&format!("{steps}, "), "").replace(&steps, "");
    (0..=4).map(in_space).fold(lines.join("\n"), flatten).replace(BODY_PREFIX, "linkageName: \"")
}

/// gdb shows no members of a type within a function that has no code here, such as a lambda in `main`.
fn without_local_scope(line: &str, local_scopes: &FxHashSet<&str>) -> String {
    let is_type = line.starts_with('!') && line.contains("!DICompositeType(");
    let parts =
        line.split_once("scope: ").and_then(|(start, rest)| Some((start, rest.split_once(", ")?)));
    match parts {
        Some((start, (scope, rest))) if is_type && local_scopes.contains(scope) => {
            [start, rest].concat()
        }
        _ => line.into(),
    }
}

/// Optimized code stops only at the *key* instruction of a statement, after its operands are read.
fn without_key(line: String) -> String {
    let start = [", atomGroup: ", ", keyInstructions: true"].iter().find_map(|key| line.find(key));
    start
        .filter(|_| line.starts_with('!'))
        .map(|start| format!("{})", &line[..start]))
        .unwrap_or(line)
}

//! Reads Clang's list of the kernels and the variables that both sides know.

use lockstep_llvm::{Module, Value, ValueKind};

const PREFIX: &str = ".offloading.entry.";

/// A kernel or a variable.
pub struct Entry {
    /// The name of what stands for it on the host: a function that launches it, or a variable.
    pub host: String,
    /// Its name in the device's pass.
    pub device: String,
    pub is_kernel: bool,
}

/// Removes the list, which is meant for another linker.
pub fn take(host: &mut Module<'_>) -> Vec<Entry> {
    let records = || host.variables().filter(|variable| variable.name().starts_with(PREFIX));
    let entries = records().filter_map(read).collect();
    for name in records().map(Value::name).collect::<Vec<_>>() {
        host.erase_variable(&name);
    }
    entries
}

/// The fifth and the sixth member of a record are the address and the name.
fn read(record: Value<'_>) -> Option<Entry> {
    let content = record.initializer()?;
    let (global, name) = (content.member(4)?, content.member(5)?.initializer()?);
    let device = String::from_utf8_lossy(name.as_bytes()?.strip_suffix(b"\0")?).into();
    Some(Entry { host: global.name(), device, is_kernel: global.kind() == ValueKind::Function })
}

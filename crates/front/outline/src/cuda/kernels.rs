//! Gives each `__global__` function an entry that takes one block of arguments, as all of C++ does.

use lockstep_ir::{ANY_WARPS_PREFIX, WHOLE_WARPS_PREFIX};
use lockstep_llvm::{Builder, Module, Opcode, TypeKind, Value};
use lockstep_module::Field;

use super::entries::Entry;
use super::{CudaOptions, SymbolKind};
use crate::device::Symbol;
use crate::marks::{Kernel, Marks};

/// Also gives the host a `lockstep_cuda_kernel` for each.
pub fn add_entries(
    host: &Module<'_>,
    module: &Module<'_>,
    entries: &[Entry],
    marks: &mut Marks,
    options: CudaOptions,
) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for entry in entries.iter().filter(|entry| entry.is_kernel) {
        let function = module.function(&entry.device).filter(|it| !it.is_declaration());
        let Some((function, stub)) = function.zip(host.function(&entry.host)) else { continue };
        let (kernel, places) = add_entry(module, function);
        for prefix in [WHOLE_WARPS_PREFIX, ANY_WARPS_PREFIX] {
            marks
                .kernels
                .push(Kernel { name: format!("{prefix}{}", entry.device), ..kernel.clone() });
        }
        let bound = function.attribute_text("nvvm.maxntid").and_then(|text| text.parse().ok());
        let CudaOptions { architecture, shared_bytes, .. } = options;
        let numbers = [bound.unwrap_or(0), architecture, shared_bytes, places.len() as u32];
        let numbers = numbers.into_iter().chain(places.into_iter().flatten());
        let numbers = numbers.map(|number| host.context().int(32).constant(number.into()));
        let members: Vec<_> = [stub].into_iter().chain(numbers).collect();
        let record = host.add_constant("lockstep.kernel", host.context().record(&members));
        let name = entry.device.clone();
        symbols.push(Symbol::Cuda { kind: SymbolKind::Kernel, host: record.name(), name });
    }
    symbols
}

/// Gives the kernel without its name, and the offset and the size of each argument.
fn add_entry<'c>(module: &'c Module<'c>, function: Value<'c>) -> (Kernel, Vec<[u32; 2]>) {
    let (context, layout) = (module.context(), module.layout());
    let name = format!("lockstep.entry.{}", function.name());
    let entry = module.declare(&name, context.void().function(&[context.pointer(0)]));
    let (b, byte) = (Builder::at_end(entry.add_block()), context.int(8));
    let block = entry.params().next().expect("it has just been given one");
    let (mut arguments, mut places, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    let (mut end, mut block_align) = (0_u64, 8);
    for (index, param) in (0..).zip(function.params()) {
        let by_value = function.by_value_type(index);
        let ty = by_value.unwrap_or(param.ty());
        let align = by_value.and(function.param_align(index)).unwrap_or(layout.align(ty));
        let offset = end.next_multiple_of(align.into());
        let address = b.element_ptr(byte, block, context.int(64).constant(offset as i64));
        arguments.push(match ty.kind() {
            _ if by_value.is_some() => address,
            TypeKind::Int(1) => b.cast(Opcode::Trunc, b.load(byte, address, 1), ty),
            _ => b.load(ty, address, align),
        });
        let own = Field::of_type(layout, ty, &|_| None).into_iter();
        fields.extend(own.map(|field| field.moved(offset as u32)));
        places.push([offset as u32, layout.size(ty) as u32]);
        (end, block_align) = (offset + layout.size(ty), block_align.max(align));
    }
    function.reset_convention();
    b.return_result(b.call(function, &arguments));
    let kernel = Kernel {
        entry: name.clone(),
        copy: name,
        size: end.next_multiple_of(block_align.into()).max(1),
        align: block_align.into(),
        fields,
        ..Kernel::default()
    };
    (kernel, places)
}

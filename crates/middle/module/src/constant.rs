//! Reads constants as bytes and as addresses.

use lockstep_llvm::{Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};

use crate::{Cause, Error};

/// The most bytes in one constant, or in all of a program's variables.
pub const MAX_BYTES: u64 = 1 << 31;

/// A variable's address, stored in a constant.
pub struct StoredAddress<'c> {
    /// Where it is stored.
    pub at: u64,
    pub variable: Value<'c>,
    /// How far into the variable it points.
    pub offset: u64,
}

/// The size of an object of this type.
pub fn checked_size(layout: Layout<'_>, ty: Type<'_>) -> Result<u64, Cause> {
    match ty.is_sized().then(|| layout.size(ty)) {
        Some(size @ ..=MAX_BYTES) => Ok(size),
        Some(_) => Err(Cause::Limit { what: "bytes in a variable", limit: MAX_BYTES }),
        None => Err(Cause::unsupported(ty)),
    }
}

/// The alignment of a global variable. LLVM assumes up to 16 bytes for one that states none.
pub fn variable_align(layout: Layout<'_>, variable: Value<'_>) -> u32 {
    match variable.align() {
        0 => layout.align(variable.content_type()).max(16),
        stated => stated,
    }
}

/// The first value of a variable that holds no address.
pub fn plain_bytes<'c>(module: &'c Module<'c>, variable: Value<'c>) -> Result<Vec<u8>, Error> {
    let read = || {
        let content = variable.initializer().ok_or(Cause::UnresolvedVariable(variable.name()))?;
        let mut bytes = vec![0; checked_size(module.layout(), content.ty())? as usize];
        let mut addresses = Vec::new();
        write(module.layout(), content, &mut bytes, 0, &mut addresses)?;
        if addresses.is_empty() { Ok(bytes) } else { Err(Cause::unsupported(content)) }
    };
    read().map_err(|cause| Error::Variable { name: variable.name(), cause })
}

/// Writes a constant over zeros at `bytes[at..]`. Addresses are listed and not written.
pub fn write<'c>(
    layout: Layout<'_>,
    constant: Value<'c>,
    bytes: &mut [u8],
    at: u64,
    addresses: &mut Vec<StoredAddress<'c>>,
) -> Result<(), Cause> {
    let ty = constant.ty();
    let place = &mut bytes[at as usize..][..layout.store_size(ty) as usize];
    if matches!(constant.kind(), ValueKind::Zero | ValueKind::Undefined) {
        return Ok(());
    } else if let Some(data) = constant.as_bytes() {
        place[..data.len()].copy_from_slice(data);
    } else if let Some(words) = constant.as_words() {
        write_words(&words, place);
    } else if let TypeKind::Vector(_) | TypeKind::Array(_) | TypeKind::Struct = ty.kind() {
        let element = ty.scalar();
        // The elements of such a vector are packed bit by bit.
        let is_packed = matches!(element.kind(), TypeKind::Int(bits) if u64::from(bits) != 8 * layout.size(element));
        for index in 0..ty.member_count() {
            let member = constant.member(index as u32).filter(|_| !is_packed);
            let member = member.ok_or_else(|| Cause::unsupported(constant))?;
            write(layout, member, bytes, at + layout.offset(ty, index), addresses)?;
        }
    } else {
        match address(layout, constant).filter(|_| place.len() == 8) {
            Some((Some(variable), offset)) => {
                addresses.push(StoredAddress { at, variable, offset })
            }
            Some((None, number)) => write_words(&[number], place),
            None => return Err(Cause::unsupported(constant)),
        }
    }
    Ok(())
}

fn write_words(words: &[u64], place: &mut [u8]) {
    for (to, from) in place.iter_mut().zip(words.iter().flat_map(|word| word.to_le_bytes())) {
        *to = from;
    }
}

/// A constant address: a variable and an offset, or a plain number. A function's address is zero,
/// since nothing can call through it.
fn address<'c>(layout: Layout<'_>, constant: Value<'c>) -> Option<(Option<Value<'c>>, u64)> {
    match (constant.kind(), constant.opcode()) {
        (ValueKind::Variable, _) => Some((Some(constant), 0)),
        (ValueKind::Zero | ValueKind::Undefined | ValueKind::Function, _) => Some((None, 0)),
        (ValueKind::Int, _) => Some((None, constant.as_unsigned()?)),
        (_, Some(Opcode::SpaceCast | Opcode::Bitcast | Opcode::PtrToInt | Opcode::IntToPtr)) => {
            address(layout, constant.operand(0))
        }
        (_, Some(Opcode::ElementPtr)) => {
            let (base, offset) = address(layout, constant.operand(0))?;
            let step = Displacement::of(layout, constant);
            step.scaled.is_empty().then_some((base, offset.wrapping_add(step.fixed)))
        }
        _ => None,
    }
}

/// The bytes that a `getelementptr` adds.
pub struct Displacement<'c> {
    pub fixed: u64,
    /// Each variable index, with its stride.
    pub scaled: Vec<(Value<'c>, u64)>,
}

impl<'c> Displacement<'c> {
    pub fn of(layout: Layout<'_>, element_ptr: Value<'c>) -> Self {
        let mut step = Self { fixed: 0, scaled: Vec::new() };
        let mut ty = element_ptr.indexed_type();
        for (position, index) in element_ptr.operands().skip(1).enumerate() {
            if position > 0 && ty.kind() == TypeKind::Struct {
                // The index is a vector of copies where the address is a vector.
                let field = index.member(0).unwrap_or(index).as_unsigned().unwrap_or(0);
                step.fixed = step.fixed.wrapping_add(layout.offset(ty, field));
                ty = ty.member(field);
                continue;
            }
            if position > 0 {
                ty = ty.member(0);
            }
            match (index.as_signed(), layout.size(ty)) {
                (Some(count), size) => {
                    step.fixed = step.fixed.wrapping_add(size.wrapping_mul(count as u64));
                }
                (None, size) => step.scaled.push((index, size)),
            }
        }
        step
    }
}

/// A pointer as another plus a constant. An image counts as a pointer to its descriptor.
pub fn fixed_place<'c>(layout: Layout<'_>, mut pointer: Value<'c>) -> Option<(Value<'c>, u64)> {
    let mut offset = 0u64;
    while pointer.is(Opcode::ElementPtr) || pointer.is(Opcode::SpaceCast) {
        if pointer.is(Opcode::ElementPtr) {
            let step = Displacement::of(layout, pointer);
            offset = step.scaled.is_empty().then_some(offset.wrapping_add(step.fixed))?;
        }
        pointer = pointer.operand(0);
    }
    Some((crate::image::described(pointer).unwrap_or(pointer), offset))
}

//! Tables of virtual functions. They also say where virtual bases lie.

use lockstep_llvm::{Module, Opcode, TypeKind, Value, ValueKind};

/// Whether it is a class's table, or one that serves while a base is constructed.
pub fn is_table(variable: Value<'_>) -> bool {
    let name = variable.name();
    name.starts_with("_ZTV") || name.starts_with("_ZTC")
}

/// The table's offsets and the ids of its functions, with zeros in place of its type information.
pub fn as_numbers<'c>(module: &'c Module<'c>, table: Value<'c>) -> Value<'c> {
    let Some(content) = table.initializer() else { return table.content_type().zero() };
    let mut words = Vec::new();
    push_words(module, content, &mut words);
    module.context().record(&words)
}

fn push_words<'c>(module: &'c Module<'c>, content: Value<'c>, words: &mut Vec<Value<'c>>) {
    if matches!(content.ty().kind(), TypeKind::Struct | TypeKind::Array(_)) {
        let members = (0..content.ty().member_count() as u32).filter_map(|at| content.member(at));
        return members.for_each(|member| push_words(module, member, words));
    }
    let offset = content.is(Opcode::IntToPtr).then(|| content.operand(0).as_signed()).flatten();
    words.push(module.context().int(64).constant(offset.unwrap_or(0)));
}

/// Whether a constant points into a table with offsets of bases that only another file defines.
pub fn hides_bases(pointer: Value<'_>) -> bool {
    if !pointer.is(Opcode::ElementPtr) {
        return false;
    }
    let table = pointer.operand(0);
    let is_elsewhere =
        table.kind() == ValueKind::Variable && is_table(table) && table.is_declaration();
    // An object points behind the offsets, and behind two words that every table has.
    is_elsewhere && !pointer.to_string().contains("inrange(-16,")
}

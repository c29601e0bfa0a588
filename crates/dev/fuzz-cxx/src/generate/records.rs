//! Structs: with padding, bit-fields, odd alignments, bases of every kind, and member functions.

use std::rc::Rc;

use super::types::Type;
use super::{Generator, Scope};
use crate::program::Statement;

/// The most leaves of one member.
const MEMBER_LEAVES: usize = 6;

/// A struct. Its lists include what it inherits, and each name is unique in its program.
#[derive(Default)]
pub(super) struct Record {
    pub name: String,
    pub members: Vec<Member>,
    pub methods: Vec<Method>,
    /// It is then not copied by its bytes, and no kernel may capture it.
    pub has_virtual_base: bool,
    pub ancestors: Vec<Rc<Record>>,
    /// Whether others inherit it as a virtual base.
    is_virtual: bool,
}

#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    pub ty: Type,
}

/// It takes `sum`, `i` and a pointer, and returns the new sum.
#[derive(Clone)]
pub(super) struct Method {
    pub name: String,
    pub is_const: bool,
}

impl Record {
    fn has_ancestor(&self, other: &Self) -> bool {
        self.ancestors.iter().any(|ancestor| ancestor.name == other.name)
    }

    /// Whether inheriting `base` too leaves every name unambiguous.
    fn can_inherit(&self, base: &Self) -> bool {
        let is_repeated = |other: &Rc<Self>| self.has_ancestor(other) && !other.is_virtual;
        !self.has_ancestor(base) && !base.ancestors.iter().any(is_repeated)
    }

    fn inherit(&mut self, base: &Rc<Self>) {
        self.members.extend(base.members.iter().cloned());
        self.methods.extend(base.methods.iter().cloned());
        self.has_virtual_base |= base.is_virtual || base.has_virtual_base;
        self.ancestors.extend(base.ancestors.iter().chain([base]).cloned());
    }
}

/// The text of a struct's data, and of the two functions that the harness calls.
#[derive(Default)]
struct Layout {
    declarations: Vec<String>,
    fills: String,
    digests: String,
}

impl Generator {
    pub(super) fn define_record(&mut self) -> Statement {
        let mut record = Record { name: self.name("Record"), ..Record::default() };
        let mut layout = Layout::default();
        let bases = self.add_bases(&mut record, &mut layout);
        // Only a root is a virtual base, so that all it holds is in its heirs once.
        record.is_virtual = bases.is_empty() && self.one_in(3);
        let is_packed = bases.is_empty() && self.one_in(8);
        let attribute = match self.one_in(8) {
            _ if is_packed => "[[gnu::packed]] ".into(),
            // Unlike `alignas`, this may ask for less than the members need.
            true => format!("[[gnu::aligned({})]] ", self.pick(&[32, 64, 128, 256, 512])),
            false => String::new(),
        };
        let member_count = if self.one_in(8) { 0 } else { self.rng.u32(1..=4) };
        for _ in 0..member_count {
            self.add_member(&mut record, &mut layout, is_packed);
        }

        let Layout { declarations, fills, digests } = layout;
        let harness = [
            format!("void fill(Source &source) {{{fills} }}"),
            format!("u32 digest() const {{ u32 sum = 0;{digests} return sum; }}"),
        ];
        let lines = declarations.into_iter().chain(harness);
        let mut body: Vec<_> = lines.map(|line| Statement::line(line).needed()).collect();
        if self.rng.bool() {
            body.push(self.add_method(&mut record).needed());
        }
        let colon = if bases.is_empty() { "" } else { " : " };
        let opening = format!("struct {attribute}{}{colon}{} {{", record.name, bases.join(", "));
        self.records.push(record.into());
        Statement::block(opening, body, "};")
    }

    fn add_bases(&mut self, record: &mut Record, layout: &mut Layout) -> Vec<String> {
        let mut bases = Vec::new();
        for base in self.records.clone() {
            if self.rng.bool() && record.can_inherit(&base) {
                record.inherit(&base);
                let name = &base.name;
                bases.push(if base.is_virtual { format!("virtual {name}") } else { name.clone() });
                layout.fills += &format!(" {name}::fill(source);");
                layout.digests += &format!(" sum = mix(sum, {name}::digest());");
            }
        }
        bases
    }

    fn add_member(&mut self, record: &mut Record, layout: &mut Layout, is_packed: bool) {
        let name = self.name("member");
        let (ty, width) = if self.one_in(5) {
            let ty = Type::Number(self.pick(&["u32", "int", "unsigned long"]).into());
            (ty, format!(" : {}", self.rng.u32(2..=21)))
        } else if is_packed {
            (self.scalar_type(), String::new())
        } else {
            (self.capturable_type(MEMBER_LEAVES), String::new())
        };
        layout.declarations.push(format!("{ty} {name}{width};"));
        // No reference may bind to a bit-field or a packed member.
        if ty.is_leaf() {
            layout.fills += &format!(" {name} = source.next<{ty}>();");
            layout.digests += &format!(" sum = mix(sum, word({name}));");
        } else {
            layout.fills += &format!(" ::fill({name}, source);");
            layout.digests += &format!(" sum = mix(sum, ::digest({name}));");
        }
        record.members.push(Member { name, ty });
    }

    fn add_method(&mut self, record: &mut Record) -> Statement {
        let method = Method { name: self.name("apply"), is_const: self.rng.bool() };
        let body = self.nested(|generator| {
            generator.scope = Scope::Method;
            generator.declare("given", Type::Pointer, false);
            for member in &record.members {
                generator.declare(&member.name, member.ty.clone(), !method.is_const);
            }
            generator.statements(2, 0)
        });
        let qualifier = if method.is_const { " const" } else { "" };
        let opening = format!("u32 {}(u32 sum, size_t i, u32 *given){qualifier} {{", method.name);
        record.methods.push(method);
        Statement::block(opening, body, "    return sum;\n}")
    }
}

//! Statements. Each writer gives `None` where the scope has nothing for it to work on.

use super::expression::{SLOTS, WHOLE_LEAVES};
use super::types::Type;
use super::{Generator, Lvalue, Scope, Sharing};
use crate::program::Statement;

/// Each leaves its result in `sum` or in the words from `first` to `last`.
const ALGORITHMS: [&str; 14] = [
    "std::reverse(first, last);",
    "std::rotate(first, first + sum % (last - first), last);",
    "std::iota(first, last, sum);",
    "std::fill(first + 1, last, sum);",
    "std::partial_sum(first, last, first);",
    "std::copy(first + 1, last, first);",
    "std::copy_backward(first, last - 1, last);",
    "std::transform(first, last, first, [=](u32 x) { return x ^ sum; });",
    "std::make_heap(first, last);",
    "sum += std::next_permutation(first, last);",
    "sum = std::accumulate(first, last, sum, [](u32 a, u32 b) { return mix(a, b); });",
    "sum += std::max_element(first, last) - first;",
    "sum += std::find_if(first, last, [](u32 x) { return x % 3 == 0; }) - first;",
    "std::iter_swap(first, std::min_element(first, last));",
];

fn is_small_aggregate(ty: &Type) -> bool {
    ty.is_aggregate() && ty.leaves() <= WHOLE_LEAVES
}

fn is_word_array(ty: &Type) -> bool {
    matches!(ty, Type::Array { element, .. } if element.to_string() == "u32")
}

fn digest(place: &Lvalue) -> String {
    format!("sum = mix(sum, ::digest({}));", place.text)
}

impl Generator {
    /// Up to `count` statements, with blocks nested up to `depth` deep.
    pub(super) fn statements(&mut self, count: u32, depth: u32) -> Vec<Statement> {
        let count = self.rng.u32(count.div_ceil(2)..=count);
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        loop {
            let statement = if depth > 0 && self.rng.bool() {
                self.nested(|generator| generator.block(depth - 1))
            } else {
                self.simple_statement().map(Statement::line)
            };
            if let Some(statement) = statement {
                return statement;
            }
        }
    }

    fn simple_statement(&mut self) -> Option<String> {
        let has_item = self.scope != Scope::Group;
        match self.rng.u32(..18) {
            0 | 1 => Some(format!("sum = mix(sum, {});", self.word(2))),
            2..=4 => self.assignment(),
            5 => self.whole_assignment(),
            6 => Some(digest(&self.find(is_small_aggregate)?)),
            7 => self.vector_statement(),
            8 => self.algorithm(),
            9 | 10 if has_item => self.method_call(),
            11 | 12 => self.atomic(),
            13 if matches!(self.scope, Scope::Item(_)) && self.rng.bool() => {
                Some(format!("stored[i] = {};", self.any_pointer()))
            }
            13 => Some(format!("sum += misalignment({});", self.find(Type::is_aggregate)?.text)),
            _ if has_item => {
                let operator = self.pick(&["=", "=", "+=", "^="]);
                Some(format!("{} {operator} {};", self.own_word(), self.word(1)))
            }
            _ => None,
        }
    }

    fn assignment(&mut self) -> Option<String> {
        let Lvalue { text, ty, .. } = self.find_writable(Type::is_leaf)?;
        let value = self.word(1);
        let pointer = if ty.may_point() { self.pointer() } else { "nullptr".into() };
        Some(format!("{text} = make<{ty}>({value}, {pointer});"))
    }

    fn whole_assignment(&mut self) -> Option<String> {
        let target = self.find_writable(is_small_aggregate)?;
        let name = target.ty.to_string();
        let source = self.find(|ty| ty.to_string() == name)?;
        // The library's swap of variants can throw, which a kernel must not.
        let may_swap = source.is_writable && self.rng.bool() && !name.contains("variant");
        Some(if may_swap {
            format!("std::swap({}, {});", target.text, source.text)
        } else {
            format!("{} = {};", target.text, source.text)
        })
    }

    fn vector_statement(&mut self) -> Option<String> {
        let vector = self.find_writable(|ty| matches!(ty, Type::Vector { .. }))?;
        let Type::Vector { element, .. } = &vector.ty else { return None };
        let text = vector.text;
        let change = match self.rng.bool() {
            true if element.to_string() == "u32" => format!("vector += vector * {};", self.word(0)),
            _ => format!(
                "vector.template swizzle<1, 0>() = sycl::vec<{element}, 2>(vector.x(), vector.y());"
            ),
        };
        Some(format!("{{ auto &vector = {text}; {change} }}"))
    }

    fn algorithm(&mut self) -> Option<String> {
        let (first, length) = match self.find_writable(is_word_array) {
            Some(Lvalue { text, ty: Type::Array { length, .. }, .. }) => {
                (format!("&{text}[0]"), length)
            }
            _ if self.slots_are_adjacent && self.scope != Scope::Group => {
                (format!("{} + slot(i, 0)", self.pointer()), SLOTS)
            }
            _ => return None,
        };
        let algorithm = self.pick(&ALGORITHMS);
        Some(format!("{{ u32 *first = {first}, *last = first + {length}; {algorithm} }}"))
    }

    fn method_call(&mut self) -> Option<String> {
        let object = self.find(|ty| matches!(ty, Type::Record(it) if !it.methods.is_empty()))?;
        let Type::Record(record) = &object.ty else { return None };
        let method = self.pick(&record.methods);
        (method.is_const || object.is_writable)
            .then(|| format!("sum = {}.{}(sum, i, {});", object.text, method.name, self.pointer()))
    }

    fn atomic(&mut self) -> Option<String> {
        const OPERATIONS: [&str; 4] = ["fetch_add", "fetch_xor", "fetch_max", "fetch_min"];
        let value = self.word(0);
        let kind = self.rng.usize(..OPERATIONS.len());
        let operation = OPERATIONS[kind];
        // A counter only ever meets one kind of update.
        let counters = self.pick(&["counters", "counters", "also_counters"]);
        let count =
            format!("atomic({counters}[{kind} + 4 * ({})]).{operation}({value});", self.index(4));
        match self.scope {
            Scope::Group => Some(format!("once(group, [&] {{ {count} }});")),
            Scope::Item(Some(Sharing::AddToAny)) => {
                Some(format!("atomic(shared[sum % group_size]).fetch_add({value});"))
            }
            Scope::Item(_) if self.rng.bool() => Some(count),
            _ => {
                let order = self.pick(&["relaxed", "acq_rel", "seq_cst"]);
                let operation = self.pick(&[operation, "exchange"]);
                let pointer = self.pointer();
                let slot = self.slot_of(&pointer);
                Some(format!(
                    "sum += atomic<sycl::memory_order::{order}>({slot}).{operation}({value});"
                ))
            }
        }
    }

    /// The caller forgets what this declares.
    fn block(&mut self, depth: u32) -> Option<Statement> {
        let outer_variables = self.variables.len();
        let (opening, closing) = match self.rng.u32(..13) {
            0..=3 if self.scope == Scope::Group => return Some(self.item_step(depth)),
            0 | 1 | 3 => return self.loop_over_pointers(depth),
            2 | 4 => (format!("if ({}) {{", self.condition()), "}"),
            5 => (self.counted_loop(), "}"),
            6 | 7 => (format!("{{ {}", self.alias_or_copy()?), "}"),
            8 => (format!("{{ {}", self.new_variable()), "}"),
            9 => (format!("{{ {}", self.view_of_base()?), "}"),
            10 if self.scope != Scope::Group => (format!("{{ {}", self.chosen_reference()), "}"),
            11 => (self.lambda()?, "}();"),
            // A group's own memory is out of a subroutine's reach.
            12 if self.scope == Scope::Item(None) => {
                let caller = self.pick(&["recurse", "call_virtually", "call_through_pointer"]);
                (format!("{caller}({} % 3, [&] {{", self.word(0)), "});")
            }
            _ => return None,
        };
        let mut body = self.statements(3, depth);
        // What the block has declared would often be left unread.
        let declared = self.variables[outer_variables..].iter();
        let small = declared.filter(|variable| is_small_aggregate(&variable.ty));
        body.extend(small.map(|variable| Statement::line(digest(variable))));
        Some(Statement::block(opening, body, closing))
    }

    fn counted_loop(&mut self) -> String {
        let bound = if self.rng.bool() {
            self.rng.u32(2..=4).to_string()
        } else {
            format!("{} % 4", self.word(0))
        };
        let counter = self.name("k");
        self.loop_counters.push(counter.clone());
        format!("for (u32 {counter} = 0, end = {bound}; {counter} < end; {counter}++) {{")
    }

    /// Passes values back and forth between each pointer of an array and another one.
    fn loop_over_pointers(&mut self, depth: u32) -> Option<Statement> {
        let array = self.find(
            |ty| matches!(ty, Type::Array { element, .. } if matches!(**element, Type::Pointer)),
        )?;
        let Type::Array { length, .. } = array.ty else { return None };
        let (other, each) = (self.plain_pointer(), self.name("each"));
        let opening = match self.rng.bool() {
            true => format!("for (u32 *{each} : {}) {{", array.text),
            false => {
                format!("for (int k = 0; k < {length}; k++) {{ u32 *{each} = {}[k];", array.text)
            }
        };
        self.declare(&each, Type::Pointer, false);
        let mut body = self.statements(1, depth);
        for (to, from) in [(1, 0), (0, 1)] {
            let line = format!("{other}[slot(i, {to})] = {each}[slot(i, {from})] + 10;");
            body.push(Statement::line(line));
        }
        Some(Statement::block(opening, body, "}"))
    }

    fn alias_or_copy(&mut self) -> Option<String> {
        let Lvalue { text, ty, is_writable } = self.find(Type::is_aggregate)?;
        let is_copy = !self.one_in(3);
        let name = self.name(if is_copy { "copy" } else { "alias" });
        self.declare(&name, ty, is_copy || is_writable);
        Some(format!("auto {}{name} = {text};", if is_copy { "" } else { "&" }))
    }

    /// A value of any type, even one with a virtual base, made in the kernel.
    fn new_variable(&mut self) -> String {
        let record = Type::Record(self.pick(&self.records.clone()));
        let ty = match self.rng.u32(..3) {
            0 if record.leaves() <= WHOLE_LEAVES => record,
            1 => Type::array(Type::word(), self.rng.usize(2..=9)),
            _ => self.capturable_type(WHOLE_LEAVES / 2),
        };
        let name = self.name("made");
        let text = format!("{ty} {name}; ::fill({name}, {}, {});", self.word(0), self.pointer());
        self.declare(&name, ty, true);
        text
    }

    fn view_of_base(&mut self) -> Option<String> {
        let object = self.find(|ty| matches!(ty, Type::Record(it) if !it.ancestors.is_empty()))?;
        let Type::Record(record) = &object.ty else { return None };
        let (base, name) = (Type::Record(self.pick(&record.ancestors)), self.name("base"));
        let qualifier = if object.is_writable { "" } else { "const " };
        let text = format!("{qualifier}{base} &{name} = {};", object.text);
        self.declare(&name, base, object.is_writable);
        Some(text)
    }

    /// A reference that leads to private memory for some work-items, and to global for others.
    fn chosen_reference(&mut self) -> String {
        let name = self.name("chosen");
        let text = format!("u32 &{name} = {} ? sum : {};", self.condition(), self.own_word());
        self.declare(&name, Type::word(), true);
        text
    }

    /// A lambda that is called at once. It may change its own copy of a value.
    fn lambda(&mut self) -> Option<String> {
        if self.rng.bool() {
            return Some("[&] {".into());
        }
        let Lvalue { text, ty, .. } = self.find(Type::is_aggregate)?;
        let name = self.name("kept");
        self.declare(&name, ty, true);
        Some(format!("[&, {name} = {text}]() mutable {{"))
    }
}

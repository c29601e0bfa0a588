//! Writes the program of a seed: some structs, values of them to capture, and one kernel.
//!
//! All arithmetic is on unsigned words, every index is reduced to its range, and expressions have
//! no effects. Every pointer that a program can choose leads to a buffer of rows, and is used only
//! for the running work-item's own slots.

mod expression;
mod kernel;
mod records;
mod statement;
mod types;

use std::rc::Rc;

use self::records::Record;
use self::types::Type;
use crate::Program;
use crate::program::Statement;

/// The program of `seed`.
pub fn generate(seed: u64) -> Program {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generator = Generator {
        slots_are_adjacent: rng.bool(),
        rng,
        records: Vec::new(),
        variables: Vec::new(),
        loop_counters: Vec::new(),
        objects: None,
        own: None,
        scope: Scope::Method,
        names: 0,
    };
    Program { seed, statements: generator.program(seed) }
}

struct Generator {
    rng: fastrand::Rng,
    /// Whether a work-item's slots lie side by side, and not each in a plane of its own.
    slots_are_adjacent: bool,
    records: Vec<Rc<Record>>,
    /// What the code being written can name. There is always a plain pointer among them.
    variables: Vec<Lvalue>,
    loop_counters: Vec<String>,
    /// The type of the object that the host makes for each work-item.
    objects: Option<Type>,
    /// The type of what each work-item of a group keeps across barriers.
    own: Option<Type>,
    scope: Scope,
    names: u32,
}

/// A variable, or a part of one.
#[derive(Clone)]
struct Lvalue {
    text: String,
    ty: Type,
    is_writable: bool,
}

/// Where code stands. Each scope has a word `sum` that gathers what the code has read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// In a member function, which knows its work-item `i`, but none of the kernel's buffers.
    Method,
    /// In a kernel, outside its work-items.
    Group,
    /// In a kernel's work-item `i`. If it has a group, it is number `local` there.
    Item(Option<Sharing>),
}

/// What all work-items may do with their group's array `shared`, until the next barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    OwnElement,
    ReadAny,
    AddToAny,
}

impl Generator {
    fn program(mut self, seed: u64) -> Vec<Statement> {
        let (item_step, slot_step) =
            if self.slots_are_adjacent { ("slots_per_item", "1") } else { ("1", "max_items") };
        let mut statements = vec![Statement::line(format!(
            "namespace seed_{seed} {{
constexpr size_t slot_step = {slot_step};
inline size_t slot(size_t i, size_t k) {{ return i * {item_step} + k * slot_step; }}"
        ))];
        for _ in 0..self.rng.u32(1..=4) {
            statements.push(self.define_record());
        }
        statements.push(Statement::line("}"));
        for record in self.records.iter().filter(|record| !record.has_virtual_base) {
            statements.push(Statement::line(format!(
                "template <> struct sycl::is_device_copyable<seed_{seed}::{}> : std::true_type {{}};",
                record.name
            )));
        }
        statements.push(Statement::line(format!("namespace seed_{seed} {{")));
        statements.push(self.run_function(seed));
        statements.push(Statement::line("}"));
        statements.into_iter().map(Statement::needed).collect()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Runs `write`, and then forgets the variables that it added and the scope that it entered.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.variables.clone(), self.loop_counters.clone(), self.scope);
        let result = write(self);
        (self.variables, self.loop_counters, self.scope) = outer;
        result
    }

    fn declare(&mut self, text: &str, ty: Type, is_writable: bool) {
        self.variables.push(Lvalue { text: text.into(), ty, is_writable });
    }

    fn make_variables_read_only(&mut self) {
        self.variables.iter_mut().for_each(|variable| variable.is_writable = false);
    }
}

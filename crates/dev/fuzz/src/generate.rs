//! Generates OpenCL C kernels that are valid, free of races, and have exactly one right result.
//!
//! - **Convergence.** Each variable and each place in the code has a [`Level`]. A barrier stands
//!   only where the whole group arrives, and nothing jumps over one unless the whole group does.
//! - **Races.** A work-item writes only the slots that it owns, and reads those of others only
//!   between two barriers with no write between. Shared counters take commutative updates.
//! - **Bounds.** The launches are chosen first, so the range of each index is known.
//! - **Arithmetic.** What may overflow is unsigned. Floats take only correctly rounded operations,
//!   and neither the bits of a NaN nor the outcome of a tie between zeros is ever looked at. Only a
//!   kernel with [`Feature::Rounding`] has several right results, of which it must keep to one.

mod aliases;
mod atomics;
mod calls;
mod components;
mod control;
mod dice;
mod expression;
mod feature;
mod group;
mod index;
mod launches;
mod locks;
mod memory;
mod patterns;
mod pointers;
mod protocol;
mod rounding;
mod types;
mod waits;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;

use self::dice::Dice;
pub use self::feature::{Feature, features};
use self::index::Index;
use self::launches::Launches;
use self::memory::{Input, Output};
use self::types::Type;
use crate::draft::{Draft, optional};

/// The kernel `k<seed>`, with its launches. Kernels of different seeds can share a program.
pub fn generate(seed: u64) -> Draft {
    let dice = Dice::new(seed);
    let features = feature::choose(&dice);
    let launches = if features.contains(&Feature::Series) { dice.within(2..=3) } else { 1 };
    let relaxation =
        features.contains(&Feature::Rounding).then(|| dice.pick(rounding::RELAXATIONS));
    // Most faults need few statements, and a long kernel takes the time of many short ones.
    let statements = if features.is_empty() { dice.pick(&[4, 6, 18]) } else { 2 };
    let mut generator = Generator {
        launches: Launches::new(&dice, launches, features.contains(&Feature::Waits)),
        seed,
        features,
        relaxed_options: relaxation.map(|(options, _)| options),
        has_floats: relaxation.is_none_or(|(_, keeps_special_values)| keeps_special_values),
        index_type: dice.pick(&["int", "int", "int", "uint", "long", "ulong"]),
        is_plain: dice.one_in(2),
        budget: Cell::new(dice.within(1..=statements)),
        ..Generator::default()
    };
    generator.dice = dice;
    Draft(generator.kernel())
}

/// How widely a value is the same, or how many work-items are sure to reach a place together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    #[default]
    Group,
    SubGroup,
    Item,
}

/// What may be done at one place in the code.
#[derive(Clone, Default)]
struct Scope {
    level: Level,
    /// Jumps may have split a sub-group, so that it is unspecified who takes part in a collective.
    scattered: bool,
    /// Statements that jump out, each with the most divergent level from which it may.
    exits: Vec<(String, Level)>,
    /// The counters of the loops around.
    counters: Vec<Index>,
    /// The tiles that nobody writes here, so that anybody may read all of them.
    frozen: Vec<String>,
    /// The most times that one work-item gets here, less one.
    repeats: i64,
}

/// Something that holds a value and can be assigned.
#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    level: Level,
}

/// The state of one kernel. Parameters and memory are declared when a statement first wants them.
#[derive(Default)]
struct Generator {
    seed: u64,
    dice: Dice,
    launches: Launches,
    features: Vec<Feature>,
    /// The build options, if rounding is left open.
    relaxed_options: Option<&'static str>,
    /// Any expression may be of floats, and so may be a NaN or infinite.
    has_floats: bool,
    index_type: &'static str,
    /// Keeps to loads, sums and 32-bit types, as most real kernels do. Only code that is this
    /// light gets wide tiles.
    is_plain: bool,
    /// How many more statements to write.
    budget: Cell<i64>,
    names: Cell<u32>,
    /// The runners that the kernel is not for.
    skipped: RefCell<BTreeSet<&'static str>>,
    /// The lines that declare buffers which are no parameters.
    memory: RefCell<String>,
    /// The functions that the kernel calls.
    functions: RefCell<String>,
    parameters: RefCell<String>,
    declarations: RefCell<String>,
    /// Statements that fold memory into the result, `h`.
    epilogue: RefCell<String>,
    variables: RefCell<Vec<Variable>>,
    inputs: RefCell<Vec<Input>>,
    outputs: RefCell<Vec<Output>>,
    arrays: RefCell<Vec<(Variable, i64)>>,
    tiles: RefCell<Vec<Variable>>,
}

impl Generator {
    fn kernel(&self) -> String {
        let ids = self.ids();
        let most_variables = if self.is_short() { 1 } else { 3 };
        let mut levels = vec![Level::Item; self.dice.within(1..=most_variables) as usize];
        levels.push(Level::Group);
        levels.extend(self.launches.sub_group.map(|_| Level::SubGroup));
        levels.into_iter().for_each(|level| self.declare_variable(level));

        // Work-items may return one by one only after the last barrier.
        let mut body = String::new();
        let tail = self.dice.pick(&[0, self.budget.get() / 2]);
        for (level, keep) in [(Level::Group, tail), (Level::Item, 0)] {
            let exits = vec![("goto finish;".into(), level), ("return;".into(), level)];
            let scope = Scope { level, exits, scattered: level == Level::Item, ..Scope::default() };
            while self.budget.get() > keep {
                body += &self.statement(&scope);
            }
        }
        format!(
            "{}{}{}kernel void k{}(global ulong *result /*{}*/{}) {{\n\
             {ids}{}{body}finish:;\nulong h = 0;\n{}result[g] = h;\n}}\n",
            self.header(),
            self.function_definitions(),
            self.attributes(),
            self.seed,
            8 * self.launches.items(),
            self.parameters.borrow(),
            self.declarations.borrow(),
            self.epilogue.borrow(),
        )
    }

    /// Whether few statements are left to write.
    fn is_short(&self) -> bool {
        self.budget.get() <= 3
    }

    /// The comments before the kernel.
    fn header(&self) -> String {
        let launch = |(number, grid)| match number {
            0 => format!("// launch: {grid}\n"),
            _ => optional(&format!("// then: {grid}\n")),
        };
        let mut header: String = self.launches.spellings().enumerate().map(launch).collect();
        header.extend(self.relaxed_options.map(|options| format!("// relaxed: {options}\n")));
        header.extend(self.skipped.borrow().iter().map(|runner| format!("// skip: {runner}\n")));
        header + &self.memory.borrow()
    }

    fn attributes(&self) -> String {
        let sub_group =
            self.launches.sub_group.map(|size| format!("intel_reqd_sub_group_size({size})"));
        let required = self.launches.required_size().filter(|_| self.dice.one_in(6));
        let group = required.map(|[x, y, z]| format!("reqd_work_group_size({x}, {y}, {z})"));
        sub_group
            .into_iter()
            .chain(group)
            .map(|text| format!("__attribute__(({text}))\n"))
            .collect()
    }

    fn declare_variable(&self, level: Level) {
        let (name, ty) = (self.name("v"), self.any_type());
        let value = self.expression(&Scope::default(), ty, level, (!self.is_short()).into());
        self.declare(&format!("{ty} {name} = {value};"));
        self.observe(&name, ty);
        self.variables.borrow_mut().push(Variable { name, ty, level });
    }

    fn name(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.names.replace(self.names.get() + 1))
    }

    fn declare(&self, declaration: &str) {
        *self.declarations.borrow_mut() += &optional(&format!("{declaration}\n"));
    }

    /// Adds a parameter, given the bytes that it points to or its value, and returns its name.
    fn parameter(&self, ty: &str, prefix: &str, comment: impl Display) -> String {
        let name = self.name(prefix);
        *self.parameters.borrow_mut() += &optional(&format!(", {ty} {name} /*{comment}*/"));
        name
    }

    /// Adds a buffer that only the comments of parameters can name, and returns its name.
    fn memory(&self, prefix: &str, bytes: i64) -> String {
        let name = self.name(prefix);
        *self.memory.borrow_mut() += &optional(&format!("// memory: {name} {bytes}\n"));
        name
    }

    /// A parameter's comment with a value for each launch, which is often the one before.
    fn for_each_launch(&self, value: impl Fn() -> String) -> String {
        let mut values = vec![value()];
        for before in 0..self.launches.launches() - 1 {
            values.push(if self.dice.one_in(3) { values[before].clone() } else { value() });
        }
        // The last value serves all launches that follow.
        while values.len() > 1 && values.last() == values.get(values.len() - 2) {
            values.pop();
        }
        values.join(" | ")
    }

    fn skip(&self, runner: &'static str) {
        self.skipped.borrow_mut().insert(runner);
    }

    /// Makes the kernel's result depend on a value at its end.
    fn observe(&self, value: &str, ty: Type) {
        for element in [0, ty.len - 1].into_iter().take(ty.len as usize) {
            let bits = ty.scalar().bits_of(&ty.element(value, element));
            *self.epilogue.borrow_mut() += &optional(&format!("h = h * 33 + {bits};\n"));
        }
    }

    /// A level no more divergent than `limit`, and most often that one.
    fn level_up_to(&self, limit: Level) -> Level {
        let middle = if self.launches.sub_group.is_some() { Level::SubGroup } else { limit };
        self.dice.pick(&[Level::Group, middle, limit, limit]).min(limit)
    }
}

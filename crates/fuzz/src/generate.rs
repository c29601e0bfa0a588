//! Generates OpenCL C kernels that are valid, free of races, and have exactly one right result.
//!
//! - **Convergence.** Each variable and each place in the code has a [`Level`]. A barrier stands
//!   only where the whole group arrives, and nothing jumps over one unless the whole group does.
//! - **Races.** A work-item writes only the slots that it owns, and reads those of others only
//!   between two barriers with no write between. Shared counters take commutative updates.
//! - **Bounds.** The launch is chosen first, so the range of each index is known.
//! - **Arithmetic.** What may overflow is unsigned. Floats take only correctly rounded operations,
//!   and neither the bits of a NaN nor the outcome of a tie between zeros is ever looked at.

mod control;
mod expression;
mod group;
mod index;
mod memory;
mod patterns;
mod shape;
mod types;

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;

use self::index::Index;
use self::memory::{Input, Output};
use self::shape::Shape;
use self::types::Type;
use crate::draft::{Draft, optional};

/// The kernel `k<seed>`, with its launch. Kernels of different seeds can share a program.
pub fn generate(seed: u64) -> Draft {
    let dice = Dice(RefCell::new(fastrand::Rng::with_seed(seed)));
    let mut generator = Generator {
        shape: Shape::new(&dice),
        index_type: dice.pick(&["int", "int", "int", "uint", "long", "ulong"]),
        is_plain: dice.one_in(2),
        budget: Cell::new(dice.within(2..=18)),
        ..Generator::default()
    };
    generator.dice = dice;
    Draft(generator.kernel(seed))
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
    dice: Dice,
    shape: Shape,
    index_type: &'static str,
    /// Keeps to loads, sums and 32-bit types, as most real kernels do. Only code that is this
    /// light gets wide tiles.
    is_plain: bool,
    /// How many more statements to write.
    budget: Cell<i64>,
    names: Cell<u32>,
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
    fn kernel(&self, seed: u64) -> String {
        let ids = self.ids();
        let mut levels = vec![Level::Item; self.dice.within(1..=3) as usize];
        levels.push(Level::Group);
        levels.extend(self.shape.sub_group.map(|_| Level::SubGroup));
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
            "// launch: {}\n{}kernel void k{seed}(global ulong *result /*{}*/{}) {{\n\
             {ids}{}{body}finish:;\nulong h = 0;\n{}result[g] = h;\n}}\n",
            self.shape,
            self.attributes(),
            8 * self.shape.items(),
            self.parameters.borrow(),
            self.declarations.borrow(),
            self.epilogue.borrow(),
        )
    }

    fn attributes(&self) -> String {
        let sub_group =
            self.shape.sub_group.map(|size| format!("intel_reqd_sub_group_size({size})"));
        let required = self.shape.required_size().filter(|_| self.dice.one_in(6));
        let group = required.map(|[x, y, z]| format!("reqd_work_group_size({x}, {y}, {z})"));
        sub_group
            .into_iter()
            .chain(group)
            .map(|text| format!("__attribute__(({text}))\n"))
            .collect()
    }

    fn declare_variable(&self, level: Level) {
        let (name, ty) = (self.name("v"), self.any_type());
        let value = self.expression(&Scope::default(), ty, level, 1);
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
    fn parameter(&self, ty: &str, prefix: &str, number: i64) -> String {
        let name = self.name(prefix);
        *self.parameters.borrow_mut() += &optional(&format!(", {ty} {name} /*{number}*/"));
        name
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
        let middle = if self.shape.sub_group.is_some() { Level::SubGroup } else { limit };
        self.dice.pick(&[Level::Group, middle, limit, limit]).min(limit)
    }
}

/// Random choices, through a shared reference so that calls can nest.
#[derive(Default)]
struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    fn within(&self, range: RangeInclusive<i64>) -> i64 {
        self.0.borrow_mut().i64(range)
    }

    fn below(&self, end: i64) -> i64 {
        self.within(0..=end - 1)
    }

    fn one_in(&self, times: i64) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len() as i64) as usize].clone()
    }

    /// One of the first `limit` things of a kind, made now if it does not exist yet.
    fn old_or_new<T: Clone>(&self, all: &RefCell<Vec<T>>, limit: i64, new: impl Fn() -> T) -> T {
        let old = all.borrow().get(self.below(limit) as usize).cloned();
        old.unwrap_or_else(|| {
            let made = new();
            all.borrow_mut().push(made.clone());
            made
        })
    }
}

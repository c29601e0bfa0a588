//! Many routes to the same few buffers.
//!
//! The buffers have one layout, in which a work-item owns the same slots of each. So wherever a
//! route leads in a launch, there is no race, and only the order of a work-item's own accesses counts.

use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope};
use crate::draft::optional;

/// The pointers in each of the prelude's structs, and in a table.
const ENTRIES: i64 = 4;

/// Buffers with one layout.
struct Pool {
    ty: Type,
    /// The first is a parameter.
    names: Vec<String>,
    /// The elements from one of a work-item's slots to the next.
    step: i64,
    /// The most slots that a pointer may lie past the start of its buffer.
    slack: i64,
}

/// A way to the buffers of a pool, in which `ENTRY` stands for a number below [`ENTRIES`].
#[derive(Clone)]
struct Route {
    pointer: String,
    /// What must be added to each index, with its `+`.
    offset: String,
}

impl Generator {
    /// Moves values between a work-item's own slots, by routes that may lead to the same buffer.
    pub(super) fn aliased_moves(&self, scope: &Scope, is_far: bool) -> String {
        let ty = if self.dice.one_in(4) { self.any_type() } else { Type::UINT };
        let ty =
            Type { len: if ty.len == 3 { 1 } else { ty.len }, ..ty.of_kind(ScalarKind::Unsigned) };
        let (slots, slack) = (self.dice.within(2..=3), self.dice.pick(&[0, 0, 1]));
        let (items, pitch) = (self.launches.items(), slots + slack);
        let (row, step) = match self.dice.below(4) {
            0 => ("g".to_owned(), items),
            _ => (format!("g * {}", self.number(pitch)), 1),
        };
        let bytes = items * pitch * ty.bytes();
        let mut names = vec![self.parameter(&format!("global {ty} *"), "pool", bytes)];
        if is_far || self.dice.one_in(2) {
            names.push(self.memory("pool", bytes));
        }
        let pool = Pool { ty, names, step, slack };

        let mut routes = vec![Route { pointer: pool.names[0].clone(), offset: String::new() }];
        for _ in 0..self.dice.within(1..=2) {
            routes.push(if is_far { self.far_route(&pool) } else { self.near_route(scope, &pool) });
        }
        let is_loop = !self.dice.one_in(3);
        let element = || {
            let Route { pointer, offset } = self.dice.pick(&routes);
            let entry = match is_loop && !self.dice.one_in(4) {
                true => "entry".into(),
                false => self.subscript(scope, ENTRIES),
            };
            let slot = self.dice.below(slots) * step;
            format!("{pointer}[{offset}{row} + {slot}]").replace("ENTRY", &entry)
        };
        let one_move = |_| optional(&(self.aliased_move(ty, &element(), &element()) + "\n"));
        let moves: String = (0..self.dice.within(2..=5)).map(one_move).collect();
        if !is_loop {
            return moves;
        }
        let trips = self.number(self.dice.within(2..=ENTRIES));
        format!("for ({} entry = 0; entry < {trips}; entry++) {{\n{moves}}}\n", self.index_type)
    }

    fn aliased_move(&self, ty: Type, to: &str, from: &str) -> String {
        match self.dice.below(8) {
            0 => self.assign(Level::Item, from, ty),
            1 if ty.len == 1 && ty.bits >= 32 => {
                let operation = self.commutative_operation();
                self.atomic_update(operation, "global", ty, &format!("&{to}"), from) + ";"
            }
            2 => format!("{to} += {from};"),
            _ => format!("{to} = {from} + {};", self.literal(ty)),
        }
    }

    /// An address in the pool, for an argument's comment.
    fn address_in(&self, pool: &Pool) -> String {
        let bytes = self.dice.within(0..=pool.slack) * pool.step * pool.ty.bytes();
        format!("{}+{bytes}", self.dice.pick(&pool.names))
    }

    /// A parameter with a word for each entry.
    fn entries(&self, ty: &str, prefix: &str, word: impl Fn() -> String) -> String {
        let list = || (0..ENTRIES).map(|_| word()).collect::<Vec<_>>().join(", ");
        self.parameter(ty, prefix, self.for_each_launch(|| format!("{{{}}}", list())))
    }

    fn near_route(&self, scope: &Scope, pool: &Pool) -> Route {
        let pointer_type = format!("global {} *", pool.ty);
        let address = || self.address_in(pool);
        let argument = |ty: &str| self.parameter(ty, "alias", self.for_each_launch(address));
        let pointer = match self.dice.below(10) {
            0 => argument(&pointer_type),
            1 => argument("ulong"),
            2..=4 => format!("{}.at[ENTRY]", self.entries("Pointers", "pointers", address)),
            5 => {
                let spans = self.entries("Spans", "spans", || format!("0, {}", address()));
                format!("{spans}.spans[ENTRY].at")
            }
            6 => {
                let member = self.dice.pick(&["at", "bits"]);
                format!("{}.words[ENTRY].{member}", self.entries("Words", "words", address))
            }
            7 => {
                let ty = self.dice.pick(&["global void *global *", "const global ulong *"]);
                format!("{}[ENTRY]", self.entries(ty, "table", address))
            }
            8 => {
                let (table, first) = (self.name("table"), &pool.names[0]);
                let [second, third] = [(); 2].map(|()| argument(&pointer_type));
                let list = format!("{second}, {first}, {third}, {first}");
                self.declare(&format!("{pointer_type}{table}[] = {{{list}}};"));
                format!("{table}[ENTRY]")
            }
            _ => {
                let choice = self.condition(scope, self.level_up_to(Level::Item), 0);
                format!("({choice} ? {} : {})", pool.names[0], argument(&pointer_type))
            }
        };
        Route { pointer: format!("(({pointer_type}){pointer})"), offset: String::new() }
    }

    /// C leaves such offsets undefined, but batched code and other drivers rely on them.
    fn far_route(&self, pool: &Pool) -> Route {
        self.skip("checker");
        self.skip("gpu");
        let (pointer_type, size) = (format!("global {} *", pool.ty), pool.ty.bytes());
        let address = || self.address_in(pool);
        let mut base = match self.dice.below(2) {
            0 => pool.names[0].clone(),
            _ => self.parameter(&pointer_type, "decoy", self.dice.pick(&[1, 16, 4096]) * size),
        };
        let distance = || format!("({}-{base})/{size}", address());
        let offset = match self.dice.below(7) {
            0 | 1 => {
                let ty = self.dice.pick(&["long", "ulong"]);
                self.parameter(ty, "distance", self.for_each_launch(distance))
            }
            2 | 3 => {
                format!("{}[ENTRY]", self.entries("const global long *", "distances", distance))
            }
            4 => {
                let spans = self.entries("Spans", "spans", || format!("{}, {base}", distance()));
                base = format!("(({pointer_type}){spans}.spans[ENTRY].at)");
                format!("{spans}.spans[ENTRY].start")
            }
            5 => {
                let other = self.parameter(&pointer_type, "other", self.for_each_launch(address));
                format!("({other} - {base})")
            }
            // A pointer that lies in no allocation.
            _ => {
                let bias = self.dice.pick(&[1 << 31, 1 << 32, 5 << 30, -(1i64 << 32)]);
                let biased = self.for_each_launch(|| format!("{}{:+}", address(), -bias));
                base = self.parameter(&pointer_type, "biased", biased);
                match self.dice.below(2) {
                    0 => format!("({}L)", bias / size),
                    _ => self.parameter("long", "bias", bias / size),
                }
            }
        };
        let pointer = match self.dice.below(5) {
            0 => format!("({base} + {offset})"),
            1 => format!("(({pointer_type})((global char *){base} + {offset} * {size}))"),
            2 => format!("(({pointer_type})((ulong){base} + {offset} * {size}))"),
            _ => return Route { pointer: base, offset: format!("{offset} + ") },
        };
        Route { pointer, offset: String::new() }
    }
}

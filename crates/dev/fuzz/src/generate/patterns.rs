//! Runs of related accesses, which random statements would seldom make.

use super::types::Type;
use super::{Generator, Level, Scope};
use crate::draft::optional;

impl Generator {
    pub(super) fn pattern(&self, scope: &Scope) -> String {
        let ty = if self.dice.one_in(4) { self.any_type() } else { self.scalar_type() };
        let body = match self.dice.below(13) {
            12 => self.column_walk(ty),
            7 => self.choice_of_neighbours(scope, ty),
            8 => self.box_guard(ty),
            9 => self.halved_index(ty),
            10 | 11 if self.launches.has_groups && scope.level == Level::Group => {
                self.local_matrix(scope, ty)
            }
            4 => self.butterfly(scope),
            5 => self.far_strides(ty),
            6 => self.split_position(scope, ty),
            0 => self.neighbours(scope, ty),
            1 => self.moves(scope, ty.scalar()),
            _ => self.walk(scope, ty),
        };
        format!("{{\n{body}}}")
    }

    fn buffer(&self, ty: Type, len: i64) -> String {
        self.parameter(&format!("global {ty} *"), "b", len * ty.bytes())
    }

    /// A declaration of `at`, which is below the returned end wherever the condition holds.
    fn position(&self, scope: &Scope) -> (String, String, i64) {
        let index = self.index(scope, self.level_up_to(Level::Item), self.dice.below(3));
        let declaration = format!("const {} at = {index};\n", self.index_type);
        if index.min >= 0 && self.dice.one_in(2) {
            return (declaration, "1".into(), index.max + 1);
        }
        let end = (index.max + 1 - self.dice.below(4)).max(1);
        (declaration, format!("at >= 0 && at < {}", self.number(end)), end)
    }

    /// Reads some of the elements that follow a position, as a stencil or a record does.
    fn neighbours(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let pitch = self.dice.pick(&[1, 1, 2, 3, 4, 6, 8]);
        let steps: Vec<_> = (0..=self.dice.below(4)).map(|_| self.dice.below(pitch + 2)).collect();
        let buffer =
            self.buffer(ty, (end - 1) * pitch + steps.iter().fold(0, |x, &y| y.max(x)) + 1);
        let read = |step| {
            let element = format!("{buffer}[at * {pitch} + {step}]");
            optional(&(self.assign(Level::Item, &element, ty) + "\n"))
        };
        format!("{declaration}if ({inside}) {{\n{}}}\n", steps.iter().map(read).collect::<String>())
    }

    /// Shifts values among a work-item's own elements, through indices that may be equal.
    fn moves(&self, scope: &Scope, ty: Type) -> String {
        let len = self.dice.within(2..=5);
        let buffer = self.buffer(ty, self.launches.items() * len);
        let element = || match self.dice.below(4) {
            0 => format!("own[{}]", self.subscript(scope, len)),
            _ => format!("own[{}]", self.dice.below(len)),
        };
        let one_move = |_| {
            let from = if self.dice.one_in(3) { self.literal(ty) } else { element() };
            optional(&format!("{} = {from};\n", element()))
        };
        let moves: String = (0..self.dice.within(2..=6)).map(one_move).collect();
        format!("global {ty} *own = {buffer} + g * {len};\n{moves}")
    }

    /// Exchanges a pair of elements that bits of the id give to this work-item alone.
    fn butterfly(&self, scope: &Scope) -> String {
        let ty = if self.dice.one_in(4) { self.any_type() } else { self.scalar_type() };
        let span = self.number(self.dice.pick(&[1, 2, 4, 8, 16]));
        let (first, distance) = match self.dice.below(3) {
            0 => (format!("2 * (g ^ {span})"), "1".into()),
            1 => (format!("g / {span} * 2 * {span} + g % {span}"), span),
            _ => (format!("2 * g - (g & ({span} - 1))"), span),
        };
        let buffer = self.buffer(ty, 2 * self.launches.items() + 64);
        let condition = self.condition(scope, self.level_up_to(Level::Item), 0);
        format!(
            "global {ty} *low = {buffer} + ({first}), *high = low + {distance};\n\
             const {ty} kept = *low;\nif ({condition}) *low = *high, *high = kept;\n"
        )
    }

    /// Reads one of two neighbours, as an upwind scheme does. The one not taken may not be there.
    fn choice_of_neighbours(&self, scope: &Scope, ty: Type) -> String {
        let (items, distance) = (self.launches.items(), self.dice.within(1..=9));
        let condition = self.condition(scope, Level::Item, 0);
        let [first, second] = [(); 2].map(|()| self.buffer(ty, items + distance));
        let step = self.number(distance);
        let element = match self.dice.below(3) {
            0 => format!("(is_back ? {first} : {second} + {step})[g]"),
            1 => format!("{first}[g + (is_back ? 0 : {step})]"),
            _ => format!("{first}[is_back ? g - {step} : g + {step}]"),
        };
        let read = self.assign(Level::Item, &element, ty);
        format!("const bool is_back = g >= {step} && {condition};\n{read}\n")
    }

    /// Reads under tests on two ids, which LLVM joins where the limit is a power of two.
    fn box_guard(&self, ty: Type) -> String {
        let (size, margin) = (1 << self.dice.below(6), self.dice.below(3));
        let (element, limit) = (format!("{}[u + v]", self.buffer(ty, 2 * size)), self.number(size));
        let test = match self.dice.below(3) {
            0 => format!("!(u >= {limit} || v >= {limit})"),
            1 => format!("(int)u >= 0 && (int)v >= 0 && u + v < {limit}"),
            _ => format!("u < {limit} && v < {limit}"),
        };
        let read = self.assign(Level::Item, &element, ty);
        format!("const uint u = x - {margin}, v = y - {margin};\nif ({test}) {read}\n")
    }

    /// Divides a multiple of the id again, on both sides of zero.
    fn halved_index(&self, ty: Type) -> String {
        let (divisor, start) = (self.dice.pick(&[2, 2, 3, 4]), self.dice.below(40));
        let factor = divisor * self.dice.within(1..=2);
        let buffer = self.buffer(ty, 2 * self.launches.items() + 50);
        let operator = self.dice.pick(&['/', '/', '%']);
        let element = format!(
            "{buffer}[({factor} * (int)g - (int){}) {operator} {divisor} + 40]",
            self.number(start)
        );
        self.assign(Level::Item, &element, ty) + "\n"
    }

    /// Each work-item fills a row of a local array, and then reads anywhere in it.
    fn local_matrix(&self, scope: &Scope, ty: Type) -> String {
        let ty = if ty.len == 3 { ty.scalar() } else { ty };
        let (name, columns) = (self.name("matrix"), self.dice.pick(&[2, 3, 4, 8]));
        let len = self.launches.group_items() * columns;
        *self.declarations.borrow_mut() += &format!("local {ty} {name}[{len}];\n");
        let value = ty.settled(&self.value(scope, ty, Level::Item));
        let read = |_| {
            let index = match self.dice.below(4) {
                0 => format!("l * {columns} + {}", self.subscript(scope, columns)),
                1 => format!("(n - 1 - l) * {columns} + {}", self.subscript(scope, columns)),
                2 => format!("{} * n + l", self.subscript(scope, columns)),
                _ => format!("{} % (n * {columns})", self.subscript(scope, len)),
            };
            optional(&(self.assign(Level::Item, &format!("{name}[{index}]"), ty) + "\n"))
        };
        format!(
            "barrier(CLK_LOCAL_MEM_FENCE);\nfor (int k = 0; k < {columns}; k++)\n\
             {name}[l * {columns} + k] = k == l % {columns} ? ({ty})({value}) : ({ty})(k);\n\
             barrier(CLK_LOCAL_MEM_FENCE);\n{}",
            (0..=self.dice.below(3)).map(read).collect::<String>()
        )
    }

    /// Reads, for a fixed number of turns, what all work-items of a column read, as a product of
    /// matrices does. Some rows may not come to the loop.
    fn column_walk(&self, ty: Type) -> String {
        let (width, turns) = (self.launches.global[0], self.dice.within(8..=40));
        let (pitch, step) = self.dice.pick(&[(1, width.max(32)), (turns, 1), (2, 2 * width + 1)]);
        let first = self.dice.below(3);
        let buffer = self.buffer(ty, (width + 1) * pitch + (first + turns) * step);
        let row = self.dice.pick(&["0", "0", "0", "y % 2", "z % 2"]);
        let element = format!("{buffer}[(x + {row}) * {pitch} + k * {}]", self.number(step));
        let guard = self.dice.pick(&["1", "1", "y > 0", "(x + y) % 3 != 0", "y >= x"]);
        format!(
            "if ({guard})\n#pragma nounroll\nfor ({} k = {first}; k < {}; k++) {}\n",
            self.index_type,
            self.number(first + turns),
            self.assign(Level::Item, &element, ty)
        )
    }

    /// Reads every element of a buffer, in strides as long as the launch.
    fn far_strides(&self, ty: Type) -> String {
        let len = self.dice.within(1..=4 * self.launches.global[0]);
        let element = format!("{}[i]", self.buffer(ty, len));
        let (index, end, read) =
            (self.index_type, self.number(len), self.assign(Level::Item, &element, ty));
        format!("for ({index} i = x; i < {end}; i += get_global_size(0)) {read}\n")
    }

    /// Splits a position into a row and a column, and reads at about that place again.
    fn split_position(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let width = self.dice.within(2..=40);
        let [divisor, pitch] = [width, width + self.dice.below(4) / 3].map(|n| self.number(n));
        let buffer = self.buffer(ty, (end / width + 2) * (width + 1));
        let element = format!(
            "{buffer}[(at / {divisor} + {}) * {pitch} + at % {divisor}]",
            self.dice.below(2)
        );
        format!("{declaration}if ({inside}) {}\n", self.assign(Level::Item, &element, ty))
    }

    /// Steps a pointer along a row or a column of one of two buffers.
    fn walk(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let trips = self.dice.within(2..=if end < 1000 { 21 } else { 6 });
        let (pitch, step) = self.dice.pick(&[(trips, 1), (trips, 1), (1, end)]);
        let buffer = || self.buffer(ty, end * trips);
        let start = match self.dice.below(4) {
            0 => {
                let choice = self.condition(scope, self.level_up_to(Level::Item), 0);
                format!("({choice} ? {} : {})", buffer(), buffer())
            }
            _ => buffer(),
        };
        let count = match self.dice.below(3) {
            0 => self.value_below(scope, self.level_up_to(Level::Item), trips + 1),
            _ => self.parameter("int", "c", trips),
        };
        format!(
            "{declaration}if ({inside}) {{\nconst global {ty} *from = {start} + at * {};\n\
             for (int left = {count}; left > 0; left--, from += {}) {}\n}}\n",
            self.number(pitch),
            self.number(step),
            self.assign(Level::Item, "(*from)", ty),
        )
    }
}
